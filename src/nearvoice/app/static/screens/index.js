// The routing table.
import { createAdjustScreen } from "./adjust.js";
import { createAdvancedScreen } from "./advanced.js";
import { createCreditsScreen } from "./credits.js";
import { createListenScreen } from "./listen.js";
import { createPhoneCheckScreen } from "./phone-check.js";
import {
  createListenersScreen,
  createMicrophoneScreen,
  createSettingsScreen,
  createSituationsScreen,
} from "./settings.js";
import { createChecklistScreen, SETUP_STEPS } from "./setup/checklist.js";

/**
 * @typedef {object} Screen
 * @property {string} title
 * @property {() => Node[]} create Called once.
 * @property {string} [parent] The screen that Back leads to. A screen without one is a tab.
 */

/** @type {Record<string, Screen>} By URL fragment. */
export const SCREENS = {
  listen: { title: "Listen", create: createListenScreen },
  adjust: { title: "Adjust the sound", create: createAdjustScreen, parent: "listen" },
  setup: { title: "Set up", create: createChecklistScreen },
  ...Object.assign({}, ...SETUP_STEPS.map(({ screens }) => screens)),
  settings: { title: "Settings", create: createSettingsScreen },
  listeners: { title: "Listeners", create: createListenersScreen, parent: "settings" },
  situations: { title: "Situations", create: createSituationsScreen, parent: "settings" },
  microphone: { title: "Microphone", create: createMicrophoneScreen, parent: "settings" },
  check: { title: "Check this phone", create: createPhoneCheckScreen, parent: "settings" },
  advanced: { title: "Advanced", create: createAdvancedScreen, parent: "settings" },
  credits: { title: "Credits", create: createCreditsScreen, parent: "settings" },
};
