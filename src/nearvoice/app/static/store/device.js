// State that belongs to this device and to no listener: the screen, the guide and the inputs.
/** @import { Microphone } from "../types.js" */
import { createMicrophoneSource, listMicrophones } from "../audio/microphone.js";
import { SAMPLE_SOURCE } from "../audio/sources.js";
import { createTabSource, stopTabCapture } from "../audio/tab.js";
import { showMessage, withErrorHandler } from "../dom.js";
import { startSound, stopSound } from "./sound.js";
import { setState, state, subscribe } from "./state.js";
import { isFirstVisit, loadDevice, saveDevice } from "./storage.js";

export function loadDeviceState() {
  const { microphone, guide_step } = loadDevice();
  setState({ microphone, guideStep: guide_step });
  if (isFirstVisit()) withErrorHandler(setGuideStep)(0);
  navigator.mediaDevices?.addEventListener("devicechange", refreshMicrophones);
  subscribe(() => state.sound?.microphone, refreshMicrophones); // labels need an open microphone
}

/** @param {string} screen Leaving a screen stops its sound, unless that is the Listen screen. */
export function showScreen(screen) {
  if (state.sound && !["listen", screen].includes(state.sound.screen)) stopSound();
  showMessage("");
  setState({ screen });
}

/** @param {number | null} guideStep Null closes the guide. */
export function setGuideStep(guideStep) {
  if (guideStep !== null) stopSound();
  setState({ guideStep });
  saveDevice({ guide_step: guideStep });
}

async function refreshMicrophones() {
  setState({ microphones: await listMicrophones() });
}

/** @param {Microphone | null} microphone */
export function selectMicrophone(microphone) {
  if (state.sound?.kind === "microphone") {
    stopSound();
    showMessage("The microphone was changed. Press Start on the Listen screen.", true);
  }
  setState({ microphone });
  saveDevice({ microphone });
}

/** @type {(source: import("../audio/sources.js").Source, restart: () => unknown) => Promise<boolean>} */
const startListening = (source, restart) =>
  startSound(source, { screen: "listen", hasReplay: true, restart });

/** @returns {Promise<boolean>} */
export const startMicrophone = () =>
  startListening(createMicrophoneSource(state.microphone), startMicrophone);

/** @returns {Promise<boolean>} */
export const startExample = () => startListening(SAMPLE_SOURCE, startExample);

/** @returns {Promise<boolean>} */
export const startTab = () =>
  startListening(
    createTabSource((isTabCaptured) => setState({ isTabCaptured })),
    startTab,
  );

export function releaseTabCapture() {
  if (state.sound?.kind === "tab") stopSound();
  stopTabCapture();
  setState({ isTabCaptured: false, tabVolumeDb: 0 });
}

// Unloading the page releases the capture, so the browser must ask first.
addEventListener("beforeunload", (event) => {
  if (!state.isTabCaptured) return;
  event.preventDefault();
  event.returnValue = "A tab is held."; // Chrome before 119 ignores preventDefault here
});
