// The app's single state. Screens render from it; only the modules in this directory change it.
/** @import { Source } from "../audio/sources.js" */
/** @import { Profile } from "../hearing/types.js" */
/** @import { Checkpoints, Controls, Microphone } from "../types.js" */
import { config } from "../assets.js";
import { applyDefaults } from "../formats.js";
import { getSettings } from "../hearing/profile.js";
import { INITIAL_VOLUME_DB } from "../hearing/volume-policy.js";

/**
 * @typedef {object} Sound
 * @property {string} screen The screen that started it.
 * @property {Source["kind"]} kind
 * @property {"starting" | "playing" | "silent"} phase
 * @property {Controls} overrides They replace the listener's settings, as in a comparison.
 * @property {string} microphone The label of the one in use.
 * @property {boolean} isReplaying
 * @property {boolean} mayScreenLock No wake lock is held.
 *
 * @typedef {object} State
 * @property {string} screen
 * @property {string[]} listeners Their stored names.
 * @property {Profile} profile
 * @property {boolean} isProfileUnreadable The stored profile did not parse, and is never overwritten.
 * @property {string} situation
 * @property {number} volumeDb
 * @property {string} volumeNote Why the volume is not where the listener left it.
 * @property {number} musicBoostDb Added to `volumeDb` in a situation that disables the AGC.
 * @property {number} tabVolumeDb Replaces `volumeDb` for a captured tab.
 * @property {boolean} isRemovingNoise
 * @property {Controls} previewControls The value of a slider that is being dragged.
 * @property {Record<string, any>} formState This listener's transient input, by name.
 * @property {{ [Kind in keyof Checkpoints]?: Checkpoints[Kind] | Error | null }} checkpoints
 * @property {Sound | null} sound
 * @property {boolean} isTabCaptured
 * @property {Microphone | null} microphone Null selects one automatically.
 * @property {Microphone[]} microphones
 * @property {number | null} guideStep
 * @property {"none" | "offered" | "required"} update
 */

/** @type {Readonly<State>} */
export const state = {
  screen: "",
  listeners: [],
  profile: applyDefaults("Profile", {}),
  isProfileUnreadable: false,
  situation: config.profile.situation,
  volumeDb: INITIAL_VOLUME_DB,
  volumeNote: "",
  musicBoostDb: 0,
  tabVolumeDb: 0,
  isRemovingNoise: true,
  previewControls: {},
  formState: {},
  checkpoints: {},
  sound: null,
  isTabCaptured: false,
  microphone: null,
  microphones: [],
  guideStep: null,
  update: "none",
};

/** @type {(() => void)[]} */
const subscribers = [];

/** @param {Partial<State>} changes */
export function setState(changes) {
  Object.assign(state, changes);
  for (const notify of subscribers) notify();
}

/**
 * Calls `onChange` now, and whenever `select` returns another value. Subscriptions are permanent.
 * @template T
 * @param {() => T} select
 * @param {(value: T) => unknown} onChange
 */
export function subscribe(select, onChange) {
  let lastValue = select();
  subscribers.push(() => {
    const value = select();
    if (Object.is(value, lastValue)) return;
    lastValue = value;
    onChange(value);
  });
  onChange(lastValue);
}

/** Returns the settings of the selected situation. */
export const getCurrentSettings = () =>
  getSettings(state.profile, state.situation) ?? config.defaults;

/**
 * Keeps `value` in memory until the listener changes.
 * @param {string} name
 * @param {unknown} value
 */
export function setFormState(name, value) {
  setState({ formState: { ...state.formState, [name]: value } });
}
