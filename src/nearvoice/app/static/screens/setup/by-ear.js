// The screen of the prescription fitting.
import { config } from "../../assets.js";
import { createOldNewButtons, createPairCard } from "../../components/comparison-cards.js";
import { confirmDropAnswers } from "../../components/confirmations.js";
import { createResumeControls, formatProgress } from "../../components/resume.js";
import { createBalanceSlider, createVolumeControl } from "../../components/sound-controls.js";
import * as ui from "../../components/view.js";
import { getCheckpoint } from "../../store/checkpoints.js";
import * as actions from "../../store/prescription-fitting.js";
import { state } from "../../store/state.js";

const fitting = actions.prescriptionFitting;

export function getByEarProgress() {
  const checkpoint = getCheckpoint(fitting.kind);
  return checkpoint ? formatProgress(checkpoint.answers.length, config.sounds.advised) : "";
}

const createIntroCard = () =>
  ui.createCard(
    ui.createParagraph(
      "Put on your headphones. Ten times you will hear speech in two ways, and choose the one that is clearer and comfortable. This does not test your hearing.",
    ),
    createResumeControls({
      kind: fitting.kind,
      getProgressText: getByEarProgress,
      onStart: actions.startPrescriptionFitting,
      getStaleReason: () =>
        state.profile.audiogram
          ? "Your hearing test is in use, and fits you better. To choose by ear instead, first press “Delete my hearing test” under My hearing test."
          : "",
    }),
  );

function saveNewSound() {
  actions.savePrescriptionFitting();
  ui.navigateWithMessage("setup", "The new sound is in use.");
}

async function keepOldSound() {
  if (fitting.getResult()?.proposal.hasPreference && !(await confirmDropAnswers())) return;
  actions.keepOldPrescription();
  ui.navigateWithMessage("setup", "Your old sound stays.");
}

function createResultCard() {
  const hasPreference = () => fitting.getResult()?.proposal.hasPreference;
  const newSoundControls = ui.createStack(
    ui.createParagraph(
      "Compare it with your old sound. Then move Balance until the voice is in the middle of your head.",
    ),
    createOldNewButtons(fitting),
    createBalanceSlider(actions.getProposedBalanceDb, actions.proposeBalance),
    ui.createButton("Use the new sound", saveNewSound, "primary"),
  );
  return ui.createCard(
    ui.createFocusedHeading(
      "h3",
      () => (hasPreference() ? "Your new sound is ready" : "No clear favourite"),
      () => Boolean(fitting.getResult()),
    ),
    ui.showWhen(hasPreference, newSoundControls),
    ui.showWhen(
      () => !hasPreference(),
      ui.createParagraph("Your answers do not favour any one sound, so keep the old one."),
    ),
    ui.createButton("Keep the old sound", keepOldSound, () => (hasPreference() ? "" : "primary")),
    ui.createButton("Undo my last answer", fitting.undoAnswer),
    ui.createNote(
      "If you often miss what people say, or one ear is much worse, have your hearing checked.",
    ),
  );
}

export const createByEarScreen = () => [
  ui.showWhen(() => !fitting.getProgress(), createIntroCard()),
  createPairCard(fitting),
  ui.showWhen(fitting.getResult, createResultCard()),
  ui.showWhen(fitting.getProgress, createVolumeControl()),
];
