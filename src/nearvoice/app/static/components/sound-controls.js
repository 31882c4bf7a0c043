// The controls that several screens share: Stop, the situation, the volume and the balance.
import { config } from "../assets.js";
import { getSituationLabels } from "../store/names.js";
import { selectSituation } from "../store/situations.js";
import { stopSound } from "../store/sound.js";
import { state } from "../store/state.js";
import { getVolumeDb, setVolume } from "../store/volume.js";
import { createRadioGroup } from "./inputs.js";
import { createSlider } from "./slider.js";
import { createButton, createView, showWhen } from "./view.js";

const VOLUME_BUTTON_STEP_DB = 2;
const MAX_VOLUME_RISE_DB_PER_S = 6;

/** @param {string} className */
export const createStopButton = (className) =>
  createButton("Stop", stopSound, `stop urgent ${className}`);

export const createSituationPicker = (className = "") =>
  createRadioGroup({
    legend: "Situation",
    className: `situations ${className}`,
    getOptions: () => [...getSituationLabels()],
    getValue: () => state.situation,
    onSelect: selectSituation,
  });

export function createVolumeControl() {
  const [minDb, maxDb] = config.ranges.volume_db;
  const slider = createSlider({
    label: "Volume",
    range: [minDb, maxDb],
    buttonStep: VOLUME_BUTTON_STEP_DB,
    maxRisePerS: MAX_VOLUME_RISE_DB_PER_S,
    getValue: getVolumeDb,
    formatValue: (volumeDb) => `${Math.round(volumeDb - minDb)} of ${maxDb - minDb}`,
    getPreviewControls: (volume_db) => ({ volume_db }),
    onChange: setVolume,
    buttonNames: ["Quieter", "Louder"],
  });
  const getNote = () => (state.sound?.kind === "tab" ? "" : state.volumeNote);
  const note = createView("p", { className: "note", role: "status" }, getNote);
  return createView("div", { className: "card" }, slider, showWhen(getNote, note));
}

/** @type {(negative: string, zero: string, positive: string) => (value: number) => string} */
export const createSignedFormat = (negative, zero, positive) => (value) =>
  value === 0 ? zero : `${value < 0 ? negative : positive} ${Math.abs(value)}`;

/** @type {(getValue: () => number, onChange: (balanceDb: number) => unknown) => HTMLElement} */
export const createBalanceSlider = (getValue, onChange) =>
  createSlider({
    label: "Balance",
    range: config.ranges.balance_db,
    getValue,
    formatValue: createSignedFormat("Left", "Centre", "Right"),
    getPreviewControls: (balance_db) => ({ balance_db }),
    onChange,
    buttonNames: ["Left", "Right"],
    buttonTexts: ["Left", "Right"],
  });
