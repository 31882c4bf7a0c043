// The parts that both fittings' screens share.
/** @import { Choice } from "../hearing/types.js" */
import { createComparison } from "../comparison.js";
import { subscribe } from "../store/state.js";
import * as ui from "./view.js";

/** @typedef {typeof import("../store/noise-fitting.js").noiseFitting | typeof import("../store/prescription-fitting.js").prescriptionFitting} Fitting */

/** @param {Fitting} fitting */
export function createPairCard(fitting) {
  const getPairProgress = () => (fitting.getResult() ? undefined : fitting.getProgress());
  const card = ui.showWhen(getPairProgress, ui.createCard());
  const showPair = createComparison(card, {
    answers: { a: "A is better", b: "B is better", same: "They are the same" },
    onHear: (side) => fitting.playSide(side === "a" ? "a" : "b"),
    onAnswer: (choice) => fitting.recordAnswer(/** @type {Choice} */ (choice)),
    onUndo: fitting.undoAnswer,
  });
  subscribe(
    () => getPairProgress()?.checkpoint.answers.length,
    (done) => {
      const total = getPairProgress()?.targetCount;
      if (done !== undefined && total) showPair({ done, total, playing: "a" });
    },
  );
  return card;
}

/** @param {Fitting} fitting */
export const createOldNewButtons = (fitting) =>
  ui.createRow(
    .../** @type {const} */ (["old", "new"]).map((side) =>
      ui.createButton(`Hear ${side}`, () => fitting.playResult(side), "side", {
        ariaLabel: `Hear ${side}`,
        ariaPressed: () => `${fitting.getResult()?.resultSide === side}`,
      }),
    ),
  );
