// A slider that cannot jump. A native one moves to wherever a finger lands, even a scrolling one,
// so pointer events never reach it. A drag is previewed, and takes effect only on release.
/** @import { Controls, Range } from "../types.js" */
import { createElement, withErrorHandler } from "../dom.js";
import { previewControls } from "../store/sound.js";
import { subscribe } from "../store/state.js";
import { observeDrags } from "./drag.js";
import { createButton } from "./view.js";

const TICK_MS = 20;
let sliderCount = 0;

/**
 * Returns a function from a current and a requested value to the value allowed now. Each rise
 * blocks the next for as long as it would take at `maxRisePerS`. A fall is never limited.
 * @param {number} maxRisePerS
 * @returns {(current: number, requested: number, maxStep: number) => number}
 */
function createRiseLimiter(maxRisePerS) {
  let blockedUntilMs = 0;
  return (current, requested, maxStep) => {
    if (requested <= current || maxRisePerS === Infinity) return requested;
    if (performance.now() < blockedUntilMs) return current;
    const rise = Math.min(requested - current, maxStep);
    blockedUntilMs = performance.now() + (1000 * rise) / maxRisePerS;
    return current + rise;
  };
}

/**
 * @param {object} options
 * @param {string} options.label
 * @param {Range} options.range
 * @param {number} [options.step]
 * @param {number} [options.buttonStep]
 * @param {number} [options.maxRisePerS] It limits drags, buttons and keys together.
 * @param {() => number} options.getValue
 * @param {(value: number, isPreview: boolean) => string} options.formatValue
 * @param {(value: number) => Controls} options.getPreviewControls
 * @param {(value: number) => unknown} options.onChange
 * @param {[decrease: string, increase: string]} options.buttonNames
 * @param {[decrease: string, increase: string]} [options.buttonTexts] They replace − and +.
 */
export function createSlider(options) {
  const { label, range, step = 1, buttonStep = step, maxRisePerS = Infinity } = options;
  const { getValue, formatValue, getPreviewControls, buttonNames, buttonTexts } = options;
  const [min, max] = range;
  const id = `slider-${sliderCount++}`;
  const limits = { min: `${min}`, max: `${max}`, step: `${step}` };
  const input = createElement("input", { id, type: "range", ...limits });
  const track = createElement("div", { className: "track" }, input);
  const valueText = createElement("span", { ariaHidden: "true" });
  const limitRise = createRiseLimiter(maxRisePerS);
  /** @type {{ value: number, target: number | null, timer: number } | null} A null target returns to the stored value. */
  let preview = null;

  const getShownValue = () => preview?.value ?? getValue();
  const getFraction = () => (getShownValue() - min) / (max - min);

  /** @param {number} value Returns it within the range and on a step. */
  function snapValue(value) {
    const snapped = min + step * Math.round((value - min) / step);
    return Number(Math.min(Math.max(snapped, min), max).toFixed(6));
  }

  function render() {
    const text = formatValue(getShownValue(), preview !== null);
    input.valueAsNumber = getShownValue();
    input.style.setProperty("--filled", `${100 * getFraction()}%`);
    input.setAttribute("aria-valuetext", text);
    valueText.textContent = text;
  }

  function endPreview() {
    if (!preview) return;
    clearInterval(preview.timer);
    preview = null;
    previewControls({});
    render();
  }

  function advancePreview() {
    if (!preview) return;
    const value = limitRise(preview.value, preview.target ?? getValue(), step);
    if (preview.target === null && value === getValue()) return endPreview();
    if (value === preview.value) return;
    preview.value = value;
    previewControls(getPreviewControls(value));
    render();
  }

  const commitValue = withErrorHandler((/** @type {number} */ value) => {
    try {
      if (value !== getValue()) options.onChange(value);
    } finally {
      endPreview();
      render();
    }
  });

  /** @param {number} requested */
  const stepTo = (requested) =>
    commitValue(limitRise(getShownValue(), snapValue(requested), buttonStep));

  observeDrags(track, {
    getFraction,
    onMove(fraction) {
      const timer = preview?.timer ?? window.setInterval(advancePreview, TICK_MS);
      preview = { value: getShownValue(), target: snapValue(min + fraction * (max - min)), timer };
      advancePreview();
    },
    onCommit: () => commitValue(getShownValue()),
    onCancel() {
      if (preview) preview.target = null;
      advancePreview();
    },
  });
  input.oninput = () => stepTo(input.valueAsNumber);
  subscribe(() => `${getValue()} ${formatValue(getValue(), false)}`, render);

  const [decreaseText, increaseText] = buttonTexts ?? ["−", "+"];
  return createElement(
    "div",
    { className: buttonTexts ? "slider worded" : "slider" },
    createElement(
      "div",
      { className: "heading" },
      createElement("label", { htmlFor: id }, label),
      valueText,
    ),
    createButton(decreaseText, () => stepTo(getShownValue() - buttonStep), "urgent", {
      ariaLabel: buttonNames[0],
    }),
    track,
    createButton(increaseText, () => stepTo(getShownValue() + buttonStep), "", {
      ariaLabel: buttonNames[1],
    }),
  );
}
