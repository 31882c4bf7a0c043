// Strength, focus, tone and balance. The sound of the Listen screen continues here.
import { config } from "../assets.js";
import { createRadioGroup, createSwitch } from "../components/inputs.js";
import { createSlider } from "../components/slider.js";
import { createBalanceSlider, createSignedFormat } from "../components/sound-controls.js";
import * as ui from "../components/view.js";
import { getSituationLabel } from "../store/names.js";
import { editProfile } from "../store/profile.js";
import * as situations from "../store/situations.js";
import { getCurrentSettings, state } from "../store/state.js";

const MAX_STRENGTH = config.strengths.length - 1;
/** @type {[value: string, label: string][]} */
const FOCUS_OPTIONS = [
  ["all", "Everyone"],
  ["near", "Nearest voices"],
  ["distant", "A voice far away"],
];

/** @param {number} strength */
function getStrengthSettings(strength) {
  const [beta, max_reduction_db] = config.strengths[strength];
  return { beta, max_reduction_db };
}

/** Returns the step whose maximum reduction is nearest to the situation's. */
function findNearestStrength() {
  const { max_reduction_db } = getCurrentSettings();
  const distances = config.strengths.map(([, stepDb]) => Math.abs(stepDb - max_reduction_db));
  return distances.indexOf(Math.min(...distances));
}

/** @type {(strength: number, isPreview: boolean) => string} */
function formatStrength(strength, isPreview) {
  const step = getStrengthSettings(strength);
  const { beta, max_reduction_db } = isPreview ? step : getCurrentSettings();
  if (!isPreview && situations.hasFittedSettings()) return "Fitted to you";
  if (max_reduction_db === 0) return "None";
  const isOnStep = beta === step.beta && max_reduction_db === step.max_reduction_db;
  return isOnStep ? `${strength} of ${MAX_STRENGTH}` : "Custom";
}

const createSituationCard = () =>
  ui.createCard(
    ui.createView("h3", {}, () => `For ${getSituationLabel()}`),
    createSlider({
      label: "Strength",
      range: [0, MAX_STRENGTH],
      getValue: findNearestStrength,
      formatValue: formatStrength,
      getPreviewControls: getStrengthSettings,
      onChange: (strength) => situations.changeSettings(getStrengthSettings(strength)),
      buttonNames: ["Weaker", "Stronger"],
    }),
    ui.showWhen(
      () => situations.getLastFitting() && !situations.hasFittedSettings(),
      ui.createButton("Back to my fitted sound", situations.restoreFittedSettings),
    ),
    createRadioGroup({
      legend: "Focus",
      getOptions: () => FOCUS_OPTIONS,
      getValue: () => getCurrentSettings().focus,
      onSelect: (focus) => situations.changeSettings({ focus }),
    }),
  );

export const createAdjustScreen = () => [
  createSituationCard(),
  ui.createCard(
    ui.createView("h3", {}, "For every situation"),
    createSlider({
      label: "Tone",
      range: config.ranges.tone_db,
      getValue: () => state.profile.tone_db,
      formatValue: createSignedFormat("Duller", "Natural", "Brighter"),
      getPreviewControls: (tone_db) => ({ tone_db }),
      onChange: (tone_db) => editProfile(() => ({ tone_db })),
      buttonNames: ["Duller", "Brighter"],
    }),
    createBalanceSlider(
      () => state.profile.balance_db,
      (balance_db) => editProfile(() => ({ balance_db })),
    ),
    createSwitch("Noise removal", () => state.isRemovingNoise, situations.setNoiseRemoval),
    createSwitch(
      "Bring quiet voices up",
      () => state.profile.auto_level,
      (auto_level) => editProfile(() => ({ auto_level })),
    ),
  ),
];
