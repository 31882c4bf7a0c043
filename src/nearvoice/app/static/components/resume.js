// The controls that begin a task, or resume or drop its checkpoint.
/** @import { Checkpoints } from "../types.js" */
import { deleteCheckpoint, getCheckpoint } from "../store/checkpoints.js";
import { describeDocumentError } from "../store/document-errors.js";
import { state } from "../store/state.js";
import { confirmDropAnswers } from "./confirmations.js";
import * as ui from "./view.js";

/** @type {(count: number, total: number) => string} */
export const formatProgress = (count, total) =>
  `You have answered ${count} of ${Math.max(count, total)}.`;

/**
 * @param {object} options
 * @param {keyof Checkpoints} options.kind
 * @param {() => string} options.getProgressText
 * @param {() => unknown} options.onStart
 * @param {() => string} [options.getStaleReason] Why a readable checkpoint cannot be resumed.
 */
export function createResumeControls({ kind, getProgressText, onStart, getStaleReason }) {
  const getObstacle = () => {
    const checkpoint = state.checkpoints[kind];
    return checkpoint instanceof Error
      ? `Your earlier work cannot be opened: ${describeDocumentError(checkpoint)}.`
      : (getStaleReason?.() ?? "");
  };
  const getLabel = () => (getCheckpoint(kind) ? "Go on where I stopped" : "Begin");
  const dropAnswers = async () => (await confirmDropAnswers()) && deleteCheckpoint(kind);
  const isStarting = () => state.sound?.screen === state.screen;
  return ui.createStack(
    ui.createOptionalParagraph(getProgressText),
    ui.createOptionalParagraph(getObstacle),
    ui.showWhen(
      () => !getObstacle(),
      ui.createButton(getLabel, onStart, "primary", { disabled: isStarting }),
    ),
    ui.showWhen(
      () => state.checkpoints[kind] && !isStarting(),
      ui.createButton("Drop my answers", dropAnswers, "danger"),
    ),
  );
}
