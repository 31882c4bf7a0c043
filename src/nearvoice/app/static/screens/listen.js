// The Listen screen. All of it but the card for films fits a small phone without scrolling.
import { canCaptureTab } from "../audio/tab.js";
import { confirmTabRelease } from "../components/confirmations.js";
import { createLevelBars } from "../components/level-bars.js";
import {
  createSituationPicker,
  createStopButton,
  createVolumeControl,
} from "../components/sound-controls.js";
import * as ui from "../components/view.js";
import { getLimitedEar } from "../hearing/volume-policy.js";
import { getCheckpoint } from "../store/checkpoints.js";
import { releaseTabCapture, startExample, startMicrophone, startTab } from "../store/device.js";
import { setNoiseRemoval } from "../store/situations.js";
import { startReplay, stopReplay } from "../store/sound.js";
import { getCurrentSettings, state } from "../store/state.js";
import { createGuide } from "./guide.js";

/** @type {Record<string, string>} */
const PLAYING_TEXTS = { microphone: "Listening", recording: "Example", tab: "Other tab" };

function getStatusText() {
  const { sound } = state;
  if (!sound) return "Ready";
  if (sound.isReplaying) return "Repeating";
  const texts = { starting: "Starting…", silent: "No sound", playing: PLAYING_TEXTS[sound.kind] };
  return texts[sound.phase];
}

function createTransport() {
  const isReplaying = () => state.sound?.isReplaying;
  const replayButton = ui.createButton(
    () => (isReplaying() ? "Back to live" : "Repeat that"),
    () => (isReplaying() ? stopReplay() : startReplay()),
    "primary large",
    { disabled: () => state.sound?.phase === "starting" },
  );
  /** @type {(isShown: () => unknown, ...buttons: Node[]) => HTMLElement} */
  const createButtonRow = (isShown, ...buttons) =>
    ui.showWhen(isShown, ui.createView("div", { className: "transport" }, ...buttons));
  return [
    createButtonRow(
      () => !state.sound,
      ui.createButton("Start", startMicrophone, "primary huge"),
      ui.createButton("Try it", startExample),
    ),
    createButtonRow(() => state.sound, createStopButton("huge"), replayButton),
  ];
}

/** @type {(isShown: () => unknown, text: ui.Child, ...action: Node[]) => HTMLElement} */
const createNotice = (isShown, text, ...action) =>
  ui.showWhen(
    isShown,
    ui.createView("div", { className: "notice" }, ui.createParagraph(text), ...action),
  );

function createNotices() {
  const releaseTab = async () => (await confirmTabRelease("Let it play")) && releaseTabCapture();
  const hasNoStrength = () => {
    const { max_reduction_db, content } = getCurrentSettings();
    return state.isRemovingNoise && max_reduction_db === 0 && content !== "music";
  };
  return [
    createNotice(
      () => !state.isRemovingNoise,
      "Noise removal is off.",
      ui.createButton("Turn on", () => setNoiseRemoval(true)),
    ),
    createNotice(hasNoStrength, "Noise removal is off: Strength is None."),
    createNotice(
      () => state.isTabCaptured,
      "Another tab is held.",
      ui.createButton("Let it go", releaseTab),
    ),
    createNotice(
      () => getCheckpoint("AudiogramCheckpoint"),
      "Your new hearing test is not in use.",
      ui.createLink("Finish", "hearing-test"),
    ),
    createNotice(
      () => state.sound?.mayScreenLock,
      "The sound may stop if the screen locks. In the phone's settings, set Auto-Lock to Never.",
    ),
    createNotice(
      () => getLimitedEar(state.profile),
      () => `The help for your ${getLimitedEar(state.profile)?.ear} ear is limited.`,
      ui.createLink("Why?", "ears"),
    ),
  ];
}

const createTabCard = () =>
  ui.showWhen(
    () => state.sound?.kind !== "tab",
    ui.createCard(
      ui.createParagraph("Clear up a film or a call that plays in another tab of this browser."),
      ui.createButton("Use another tab's sound", startTab),
    ),
  );

export function createListenScreen() {
  const status = ui.createView("p", { id: "status", role: "status" }, getStatusText);
  const controls = ui.createView(
    "div",
    { className: "stack listen" },
    ui.createView("div", { className: "status" }, status, createLevelBars()),
    ...createTransport(),
    createVolumeControl(),
    createSituationPicker("compact"),
    ...createNotices(),
    ui.createLink("Adjust the sound", "adjust"),
    ...(canCaptureTab() ? [createTabCard()] : []),
  );
  return [
    ui.showWhen(() => state.guideStep !== null, createGuide()),
    ui.showWhen(() => state.guideStep === null, controls),
  ];
}
