// The step "My ears": a hearing test, a choice by ear, or neither for a wearer of hearing aids.
import { confirmDeletion } from "../../components/confirmations.js";
import * as ui from "../../components/view.js";
import { getLimitedEar } from "../../hearing/volume-policy.js";
import { removeAudiogram } from "../../store/audiogram-form.js";
import { getCheckpoint } from "../../store/checkpoints.js";
import { getListenerLabel } from "../../store/names.js";
import { PLAIN_SOUND, selectPlainSound } from "../../store/prescription-fitting.js";
import { state } from "../../store/state.js";
import { createByEarScreen, getByEarProgress } from "./by-ear.js";
import { createHearingTestScreen } from "./hearing-test.js";
import { createReportScreen } from "./report.js";

function describeAmplification() {
  const { audiogram, preferred_sound } = state.profile;
  if (audiogram) return "Your hearing test is in use.";
  if (preferred_sound === PLAIN_SOUND) return "The plain sound is in use.";
  return preferred_sound ? "The sound you chose by ear is in use." : "";
}

function describeLimitedEar() {
  const ear = getLimitedEar(state.profile)?.ear;
  return ear
    ? `Your ${ear} ear gets less help than your test calls for, because more would be too loud for headphones. Tell your audiologist.`
    : "";
}

async function usePlainSound() {
  const { audiogram, preferred_sound } = state.profile;
  if (audiogram || (preferred_sound && preferred_sound !== PLAIN_SOUND)) {
    const lost = audiogram ? "Your hearing test" : "The sound you chose by ear";
    const text = `${lost} will be deleted from nearvoice.`;
    if (!(await confirmDeletion("Use the plain sound?", text, "Delete it"))) return;
  }
  if (audiogram) removeAudiogram();
  selectPlainSound();
  ui.navigateWithMessage("setup", "The plain sound is in use.");
}

const createEarsScreen = () => [
  ui.createOptionalParagraph(() => `${describeAmplification()} ${describeLimitedEar()}`.trim()),
  ui.createCard(
    ui.createParagraph("With the result of a hearing test, each ear gets the help it needs."),
    ui.createLink("My hearing test", "hearing-test", "button primary"),
  ),
  ui.createCard(
    ui.createParagraph("No test? Pick the sound that you hear best."),
    ui.createLink("Choose by ear", "by-ear"),
  ),
  ui.createCard(
    ui.createParagraph("If you listen through hearing aids, or hear well, you need neither."),
    ui.createButton("Use the plain sound", usePlainSound),
  ),
];

/** @type {import("./checklist.js").SetupStep} */
export const EARS_STEP = {
  screens: {
    ears: { title: "My ears", create: createEarsScreen, parent: "setup" },
    "hearing-test": { title: "My hearing test", create: createHearingTestScreen, parent: "ears" },
    "by-ear": { title: "Choose by ear", create: createByEarScreen, parent: "ears" },
    report: { title: "Report", create: createReportScreen, parent: "setup" },
  },
  isDone: () => describeAmplification() !== "",
  getStatus: () =>
    getCheckpoint("AudiogramCheckpoint")
      ? "Your new hearing test is not in use yet."
      : getByEarProgress() || describeAmplification(),
  getScope: () => `Changes every situation for “${getListenerLabel()}”.`,
};
