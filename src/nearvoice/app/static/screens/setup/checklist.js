// The Set up tab. To add a step, export a `SetupStep` from a file here and list it below.
import * as ui from "../../components/view.js";
import { DIGITS_STEP } from "./digits.js";
import { EARS_STEP } from "./ears.js";
import { NOISE_STEP } from "./noise.js";

/**
 * @typedef {object} SetupStep
 * @property {Record<string, import("../index.js").Screen>} screens By URL fragment. The first is
 *   the step's entry, and gives it its title.
 * @property {() => boolean} isDone
 * @property {() => string} getStatus A sentence about the result or the unfinished work, or "".
 * @property {() => string} getScope A sentence that says whose settings the step changes.
 */

/** @type {SetupStep[]} In the advised order. */
export const SETUP_STEPS = [EARS_STEP, NOISE_STEP, DIGITS_STEP];

/** @type {(step: SetupStep, index: number) => HTMLElement} */
function createStepItem(step, index) {
  const [[screen, { title }]] = Object.entries(step.screens);
  const isNext = () => SETUP_STEPS.find(({ isDone }) => !isDone()) === step;
  const badge = ui.createView("b", { className: () => (step.isDone() ? "done" : "") }, () =>
    step.isDone() ? "✓ Done." : "Not done.",
  );
  const link = ui.createView(
    "a",
    { href: `#${screen}`, className: () => (isNext() ? "button primary" : "button") },
    `${index + 1}. ${title}`,
  );
  const details = ui.createNote(badge, () => ` ${step.getStatus()} ${step.getScope()}`);
  return ui.createView("li", { className: "card stack" }, link, details);
}

export const createChecklistScreen = () => [
  ui.createParagraph("These steps fit the sound to you. Do them in order."),
  ui.createView("ol", { className: "stack checklist" }, ...SETUP_STEPS.map(createStepItem)),
  ui.createLink("Report for my audiologist", "report"),
];
