// The step "Does it help?", a digits-in-noise test.
/** @import { DigitResult } from "../../hearing/types.js" */
import { config } from "../../assets.js";
import { formatDate } from "../../components/dates.js";
import { createResumeControls, formatProgress } from "../../components/resume.js";
import { createSituationPicker, createVolumeControl } from "../../components/sound-controls.js";
import * as ui from "../../components/view.js";
import { createElement } from "../../dom.js";
import { createKeypad } from "../../keypad.js";
import { getCheckpoint } from "../../store/checkpoints.js";
import * as actions from "../../store/digit-test.js";
import { getListenerLabel, getSituationLabel } from "../../store/names.js";
import { setFormState, state, subscribe } from "../../store/state.js";

const KIND = "DigitTestCheckpoint";
const HISTORY_LENGTH = 5;
const CEILING_SCORE = 0.85; // the adaptive procedure aims at about half

const getLabel = () => getSituationLabel(actions.getTestSituation());

function getProgressText() {
  const checkpoint = getCheckpoint(KIND);
  return checkpoint ? formatProgress(checkpoint.trials.length, config.digit_trials) : "";
}

/** @param {DigitResult["trials"]} trials Returns the fraction of digits that were correct. */
function computeScore(trials) {
  const results = trials.flatMap(({ spoken, typed }) =>
    [...spoken].map((digit, index) => digit === typed[index]),
  );
  return results.filter(Boolean).length / results.length;
}

/** @param {number} benefitDb Returns the change in words, as a ratio of noise power. */
function describeNoiseRatio(benefitDb) {
  const ratio = 10 ** (Math.abs(benefitDb) / 10);
  return ratio < 1.75
    ? "a somewhat larger crowd"
    : `a crowd about ${Math.round(ratio)} times as large`;
}

/** @type {(result: DigitResult) => [title: string, explanation: string]} */
function describeResult({ benefit, trials }) {
  if (!benefit) {
    return computeScore(trials) >= CEILING_SCORE
      ? [
          "You heard nearly every digit",
          "You did so with and without noise removal, so this test cannot tell them apart.",
        ]
      : [
          "It could not be measured",
          "Too few digits were heard, or the answers were too uneven. Set a comfortable volume and try again.",
        ];
  }
  const crowd = describeNoiseRatio(benefit.estimate_db);
  if (benefit.low_db > 0) {
    return [
      "Noise removal helped you",
      `With it, you could follow the digits in ${crowd}. Leave it on.`,
    ];
  }
  if (benefit.high_db < 0) {
    return [
      "Noise removal made it harder",
      `Without it, you could follow the digits in ${crowd}. Try a lower Strength under “Adjust the sound”.`,
    ];
  }
  return [
    "No clear difference",
    "This test is too short to show a small change. Use whichever is more comfortable.",
  ];
}

/** @param {DigitResult} result */
function formatContext({ situation, date }) {
  const dateText = formatDate(date);
  return situation ? `${getSituationLabel(situation)}, ${dateText}` : dateText;
}

function createResultCard() {
  /** @type {(format: (result: DigitResult) => string) => () => string} */
  const fromResult = (format) => () =>
    state.formState.digitResult ? format(state.formState.digitResult) : "";
  const getTitle = fromResult((result) => describeResult(result)[0]);
  return ui.createCard(
    ui.createFocusedHeading("h3", getTitle, () => state.formState.digitResult),
    ui.createParagraph(fromResult((result) => describeResult(result)[1])),
    ui.createNote(fromResult(formatContext)),
    ui.createLink("Go to Listen", "listen", "button primary"),
  );
}

function createHistory() {
  const list = ui.createStack();
  subscribe(
    () => state.profile.digit_tests,
    (results) => {
      const cards = results.slice(-HISTORY_LENGTH).map((result) => {
        const [title, explanation] = describeResult(result);
        const heading = createElement("h3", {}, title);
        return ui.createCard(
          heading,
          ui.createParagraph(explanation),
          ui.createNote(formatContext(result)),
        );
      });
      list.replaceChildren(...cards.reverse());
    },
  );
  return list;
}

const createIntroCard = () =>
  ui.createCard(
    ui.createParagraph(
      "Put on your headphones. A voice says three digits in a crowd, and you type them. It is meant to be hard, so guess when you are not sure. It takes about three minutes.",
    ),
    ui.createParagraph(() => `It compares ${getLabel()} with no noise removal.`),
    createResumeControls({
      kind: KIND,
      getProgressText,
      onStart: actions.startDigitTest,
      getStaleReason: () =>
        actions.isCheckpointStale()
          ? "You have changed the sound since then, so those answers no longer count. Drop them, and begin again."
          : "",
    }),
    ui.showWhen(
      () => !getCheckpoint(KIND),
      ui.createView(
        "details",
        {},
        ui.createView("summary", {}, "Another situation"),
        createSituationPicker(),
      ),
    ),
  );

function createKeypadCard() {
  const card = ui.showWhen(actions.getActiveTest, ui.createCard());
  const showTrial = createKeypad(card, actions.recordAnswer);
  subscribe(actions.getActiveTest, (test) => {
    if (!test) return;
    const done = test.checkpoint.trials.length;
    showTrial({ done, total: config.digit_trials, isAsking: test.isAsking });
  });
  return card;
}

function createDigitsScreen() {
  const hasNewResult = () => state.formState.digitResult;
  subscribe(
    () => state.screen !== "digits" && hasNewResult(),
    (hasLeft) => hasLeft && setFormState("digitResult", undefined),
  );
  return [
    ui.showWhen(hasNewResult, createResultCard()),
    ui.showWhen(
      () => !actions.getActiveTest() && !hasNewResult(),
      ui.createStack(createIntroCard(), createHistory()),
    ),
    createKeypadCard(),
    ui.showWhen(actions.getActiveTest, createVolumeControl()),
  ];
}

const findLastResult = () =>
  state.profile.digit_tests.findLast(({ situation }) =>
    [null, actions.getTestSituation()].includes(situation),
  );

/** @type {import("./checklist.js").SetupStep} */
export const DIGITS_STEP = {
  screens: { digits: { title: "Does it help?", create: createDigitsScreen, parent: "setup" } },
  isDone: () => findLastResult() !== undefined,
  getStatus() {
    const result = findLastResult();
    return getProgressText() || (result ? `${describeResult(result)[0]}.` : "");
  },
  getScope: () => `Tests ${getLabel()} for “${getListenerLabel()}”, and changes nothing.`,
};
