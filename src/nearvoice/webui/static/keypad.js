// The keypad of the digits test, for the app and for listening studies.
import { createElement, withErrorHandler } from "./dom.js";

const DIGIT_COUNT = 3;

/**
 * Builds the keypad in `root`. It also takes the keyboard's keys while `root` is displayed.
 * @param {HTMLElement} root
 * @param {(typed: string) => unknown} onAnswer
 * @returns {(trial: { done: number, total: number, isAsking: boolean }) => void} Shows a trial.
 */
export function createKeypad(root, onAnswer) {
  let typed = "";
  let isAsking = false;
  const title = createElement("h3", { tabIndex: -1 });
  const progress = createElement("progress", { ariaLabel: "Progress" });
  const output = createElement("output", { className: "typed" });
  /** @type {(label: string, key: string, properties?: Partial<HTMLButtonElement>) => HTMLButtonElement} */
  const createKey = (label, key, properties) =>
    createElement(
      "button",
      { value: key, onclick: withErrorHandler(() => pressKey(key)), ...properties },
      label,
    );
  const keys = [
    ...[..."123456789"].map((digit) => createKey(digit, digit)),
    createKey("⌫", "Backspace", { ariaLabel: "Delete" }),
    createKey("0", "0"),
    createKey("OK", "Enter", { className: "primary" }),
  ];
  root.append(title, progress, output, createElement("div", { className: "keypad" }, ...keys));

  /** @param {string} key */
  function isKeyEnabled(key) {
    if (key === "Backspace") return isAsking && typed.length > 0;
    return (
      isAsking &&
      (key === "Enter"
        ? typed.length === DIGIT_COUNT
        : /^\d$/.test(key) && typed.length < DIGIT_COUNT)
    );
  }

  function renderKeys() {
    output.textContent = isAsking ? [...typed.padEnd(DIGIT_COUNT, "_")].join(" ") : "Listen…";
    for (const key of keys) {
      key.disabled = !isKeyEnabled(key.value);
      // For the app's tap guard: a second tap on the digit just typed would type it again.
      if (key.value === typed.at(-1)) key.dataset.meaning = `${title.textContent} ${typed}`;
    }
  }

  /** @param {string} key */
  function pressKey(key) {
    // Disabling the keys at "Enter" makes a double tap submit once.
    if (key === "Enter") isAsking = false;
    else typed = key === "Backspace" ? typed.slice(0, -1) : typed + key;
    renderKeys();
    return key === "Enter" && onAnswer(typed);
  }

  document.addEventListener(
    "keydown",
    withErrorHandler((event) => {
      const isForButton = event.key === "Enter" && event.target instanceof HTMLButtonElement;
      return root.offsetParent && !isForButton && isKeyEnabled(event.key) && pressKey(event.key);
    }),
  );

  return (trial) => {
    ({ isAsking } = trial);
    typed = "";
    title.textContent = `Digits ${trial.done + 1} of ${trial.total}`;
    Object.assign(progress, { max: trial.total, value: trial.done });
    renderKeys();
    title.focus({ preventScroll: true });
  };
}
