// The one rule against second taps: a control that has just appeared, moved or changed its meaning
// ignores taps until the finger has rested for GUARD_MS. Components need no code for it. Where a
// meaning changes and the label does not, an ancestor's `data-meaning` must change.

const GUARD_MS = 700;
const CONTROL_SELECTOR = "a, button, summary, .choices label, .switch, .chart";

/** @type {Map<Element, string>} The signature of each operable control. */
let signatures = new Map();
/** @type {WeakMap<Element, number>} */
const releaseTimers = new WeakMap();
let lastClickMs = Number.NEGATIVE_INFINITY;

/** @param {Element} control Returns "" if it cannot be tapped. */
function computeSignature(control) {
  const isInert = !(document.querySelector("dialog[open]") ?? document).contains(control);
  if (isInert || !(control instanceof HTMLElement) || !control.offsetParent) return "";
  const meaning = control.closest("[data-meaning]")?.getAttribute("data-meaning");
  // Offsets, unlike client rectangles, do not change with scrolling.
  return JSON.stringify([control.textContent, meaning, control.offsetLeft, control.offsetTop]);
}

/** @param {Element} control */
function guardControl(control) {
  const target = control.querySelector("input") ?? control;
  target.setAttribute("aria-disabled", "true");
  clearTimeout(releaseTimers.get(control));
  const release = () => {
    target.removeAttribute("aria-disabled");
    releaseTimers.delete(control);
  };
  releaseTimers.set(control, window.setTimeout(release, GUARD_MS));
}

function guardChangedControls() {
  const previous = signatures;
  signatures = new Map();
  for (const control of document.querySelectorAll(CONTROL_SELECTOR)) {
    signatures.set(control, computeSignature(control));
  }
  for (const [control, signature] of signatures) {
    if (signature && signature !== previous.get(control)) guardControl(control);
  }
}

/** @param {MouseEvent} event */
function blockGuardedClick(event) {
  const control = event.target instanceof Element && event.target.closest(CONTROL_SELECTOR);
  if (!control) return;
  lastClickMs = performance.now();
  if (!releaseTimers.has(control)) return;
  event.preventDefault();
  event.stopPropagation();
  // A tremor prolongs the guard, except on a control that quietens the sound.
  if (!control.matches(".urgent")) guardControl(control);
}

/** A scroll just after a click, such as one to a message, puts other controls under the finger. */
function guardAfterScroll() {
  if (performance.now() - lastClickMs > GUARD_MS) return;
  for (const control of signatures.keys()) if (control.closest("main")) guardControl(control);
}

export function installTapGuard() {
  guardChangedControls();
  new MutationObserver(guardChangedControls).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["hidden", "open", "data-meaning"],
  });
  addEventListener("scroll", guardAfterScroll);
  addEventListener("resize", guardChangedControls);
  addEventListener("click", blockGuardedClick, { capture: true });
}
