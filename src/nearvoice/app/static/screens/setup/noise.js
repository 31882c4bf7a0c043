// The step "How much noise to remove".
import { config } from "../../assets.js";
import { createOldNewButtons, createPairCard } from "../../components/comparison-cards.js";
import { confirmDropAnswers } from "../../components/confirmations.js";
import { formatDate } from "../../components/dates.js";
import { createFilePicker, createRadioGroup } from "../../components/inputs.js";
import { createResumeControls, formatProgress } from "../../components/resume.js";
import { createSituationPicker, createVolumeControl } from "../../components/sound-controls.js";
import * as ui from "../../components/view.js";
import { getCheckpoint } from "../../store/checkpoints.js";
import { getListenerLabel, getSituationLabel } from "../../store/names.js";
import * as actions from "../../store/noise-fitting.js";
import { setFormState, state } from "../../store/state.js";

const fitting = actions.noiseFitting;
const RECORDING_LABELS = { sample: "The example", room: "This room", file: "My own recording" };
// Below this confidence the advice is to answer more pairs, up to twice the advised number.
const MIN_CONFIDENCE = 0.5;
const ADVICE_TEXTS = {
  save: ["Your new sound is ready", "Compare it with your old sound."],
  more: ["Nearly there", "Your answers lean towards the new sound. A few more would make sure."],
  keep: ["No clear favourite", "Your answers do not favour any one sound, so keep the old one."],
};

const getLabel = () => getSituationLabel(actions.getFittingSituation());

function getProgressText() {
  const checkpoint = getCheckpoint(fitting.kind);
  return checkpoint ? formatProgress(checkpoint.answers.length, config.fitting.advised) : "";
}

function createIntroCard() {
  const getRecording = () => getCheckpoint(fitting.kind)?.recording;
  const options = ui.createStack(
    createSituationPicker(),
    createRadioGroup({
      legend: "Listen to",
      getOptions: () => Object.entries(RECORDING_LABELS),
      getValue: actions.getRecordingKind,
      onSelect: (kind) => setFormState("recordingKind", kind),
    }),
  );
  const filePicker = ui.createStack(
    createFilePicker({
      id: "recording-file",
      label: "Choose the recording",
      suffixes: ".wav,.mp3,.m4a,.aac,.flac,.ogg,.opus,.webm",
      onFile: actions.selectRecording,
    }),
    ui.createParagraph(() => state.formState.recording?.file.name ?? "None is chosen."),
  );
  return ui.createCard(
    ui.createParagraph(
      "Put on your headphones. You will hear two sounds, A and B, and choose the one you like better. It takes about three minutes.",
    ),
    ui.createParagraph(() => {
      const { name, kind } = getRecording() ?? {};
      const began = kind ? ` You began with “${name || RECORDING_LABELS[kind]}”.` : "";
      return `This changes ${getLabel()} for “${getListenerLabel()}”.${began}`;
    }),
    ui.showWhen(() => actions.getRecordingKind() === "file", filePicker),
    createResumeControls({
      kind: fitting.kind,
      getProgressText,
      onStart: actions.startNoiseFitting,
    }),
    ui.showWhen(
      () => !getRecording(),
      ui.createView(
        "details",
        {},
        ui.createView("summary", {}, "Another situation or sound"),
        options,
      ),
    ),
  );
}

/** @returns {keyof typeof ADVICE_TEXTS} */
function getAdvice() {
  const result = fitting.getResult();
  if (!result?.proposal.hasPreference) return "keep";
  const canImprove = result.checkpoint.answers.length < 2 * config.fitting.advised;
  return result.proposal.confidence < MIN_CONFIDENCE && canImprove ? "more" : "save";
}

function saveNewSound() {
  const label = getLabel();
  actions.saveNoiseFitting("new");
  ui.navigateWithMessage("setup", `The new sound is in use for ${label}.`);
}

async function keepOldSound() {
  if (getAdvice() === "keep") actions.saveNoiseFitting("old");
  else if (await confirmDropAnswers()) fitting.close();
  else return;
  ui.navigateWithMessage("setup", "Your old sound stays.");
}

function createResultCard() {
  /** @param {keyof typeof ADVICE_TEXTS} advice */
  const highlightFor = (advice) => () => (getAdvice() === advice ? "primary advised" : "");
  const hasNewSound = () => getAdvice() !== "keep";
  const getExplanation = () => {
    const removesNothing = hasNewSound() && !fitting.getResult()?.proposal.best.max_reduction_db;
    return `${removesNothing ? "You prefer no noise removal. " : ""}${ADVICE_TEXTS[getAdvice()][1]}`;
  };
  return ui.createCard(
    ui.createFocusedHeading(
      "h3",
      () => ADVICE_TEXTS[getAdvice()][0],
      () => Boolean(fitting.getResult()),
    ),
    ui.createNote(() => `For ${getLabel()}`),
    ui.createParagraph(getExplanation),
    ui.showWhen(hasNewSound, createOldNewButtons(fitting)),
    ui.createStack(
      ui.showWhen(
        hasNewSound,
        ui.createButton("Use the new sound", saveNewSound, highlightFor("save")),
      ),
      ui.createButton("Keep the old sound", keepOldSound, highlightFor("keep")),
      ui.createButton("Ask me more", fitting.requestMorePairs, highlightFor("more")),
      ui.createButton("Undo my last answer", fitting.undoAnswer),
    ),
  );
}

const createNoiseScreen = () => [
  ui.showWhen(() => !fitting.getProgress(), createIntroCard()),
  createPairCard(fitting),
  ui.showWhen(fitting.getResult, createResultCard()),
  ui.showWhen(fitting.getProgress, createVolumeControl()),
];

const findLastFitting = () =>
  state.profile.fittings.findLast(({ situation }) => situation === actions.getFittingSituation());

/** @type {import("./checklist.js").SetupStep} */
export const NOISE_STEP = {
  screens: {
    noise: { title: "How much noise to remove", create: createNoiseScreen, parent: "setup" },
  },
  isDone: () => findLastFitting() !== undefined,
  getStatus() {
    const date = findLastFitting()?.date;
    return getProgressText() || (date ? `Last fitted on ${formatDate(date)}.` : "");
  },
  getScope: () => `Changes ${getLabel()} for “${getListenerLabel()}”.`,
};
