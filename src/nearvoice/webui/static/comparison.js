// The paired-comparison and rating form, for the app's fittings and for listening studies.
import { createElement, withErrorHandler } from "./dom.js";

/**
 * Builds the form in `root`. The answers are disabled until every side has been heard.
 * @param {HTMLElement} root
 * @param {object} options
 * @param {string[]} [options.sides]
 * @param {Record<string, string>} options.answers The buttons' labels, by choice.
 * @param {(side: string) => unknown} options.onHear Plays a side, which counts as heard when the
 *   returned promise resolves, unless another trial has begun by then.
 * @param {(choice: string) => unknown} options.onAnswer
 * @param {() => unknown} [options.onUndo]
 * @returns {(trial: { done: number, total: number, playing?: string }) => void} Shows a trial.
 */
export function createComparison(root, { sides = ["a", "b"], answers, onHear, onAnswer, onUndo }) {
  const isPair = sides.length > 1;
  let heardSides = new Set();
  /** @type {string | undefined} */
  let playingSide;

  /** @type {(label: string, className: string, action: () => unknown) => HTMLButtonElement} */
  const createButton = (label, className, action) =>
    createElement(
      "button",
      { className, ariaLabel: label, onclick: withErrorHandler(action) },
      label,
    );

  const title = createElement("h3", { tabIndex: -1 });
  const progress = createElement("progress", { ariaLabel: "Progress" });
  const hint = createElement("p");
  const playButtons = sides.map((side) =>
    createButton(isPair ? `Hear ${side.toUpperCase()}` : "Play", "side", () => playSide(side)),
  );
  const answerButtons = Object.entries(answers).map(([choice, label]) =>
    createButton(label, "primary", () => submitAnswer(choice)),
  );
  const undoButton = createButton("Undo my last answer", "", () => onUndo?.());
  undoButton.hidden = !onUndo;
  const playRow = createElement("div", { className: "pair" }, ...playButtons);
  root.append(title, progress, playRow, hint, ...answerButtons, undoButton);

  function renderButtons() {
    const canAnswer = heardSides.size === sides.length;
    for (const [index, button] of playButtons.entries()) {
      button.ariaPressed = `${sides[index] === playingSide}`;
    }
    for (const button of answerButtons) button.disabled = !canAnswer;
    if (canAnswer) hint.textContent = "Now choose.";
    else hint.textContent = isPair ? "Hear both first." : "Hear it first.";
  }

  function resetTrial() {
    heardSides = new Set(); // a pending `playSide` keeps the previous set
    playingSide = undefined;
    renderButtons();
  }

  /** @param {string} side */
  async function playSide(side) {
    const trialSides = heardSides;
    playingSide = side;
    renderButtons();
    await onHear(side);
    trialSides.add(side);
    renderButtons();
  }

  /** @param {string} choice */
  function submitAnswer(choice) {
    resetTrial(); // disables the answers, so that a double tap submits once
    return onAnswer(choice);
  }

  return ({ done, total, playing }) => {
    resetTrial();
    root.dataset.meaning = `${done}`; // read by the app's tap guard
    title.textContent = `${isPair ? "Pair" : "Sound"} ${done + 1} of ${total}`;
    Object.assign(progress, { max: total, value: done });
    undoButton.disabled = done === 0;
    title.focus();
    if (playing) playSide(playing);
  };
}
