// The open listener's situations and their settings. A ready-made one is stored when first edited.
/** @import { Profile } from "../hearing/types.js" */
/** @import { Settings } from "../types.js" */
import { config } from "../assets.js";
import { findName } from "../hearing/names.js";
import { getSettings } from "../hearing/profile.js";
import { renameCheckpointSituation } from "./checkpoints.js";
import { isDeepEqual } from "./equality.js";
import { getSituationLabels, validateNewName } from "./names.js";
import { commitProfile, editProfile } from "./profile.js";
import { getCurrentSettings, setState, state } from "./state.js";
import { saveDevice } from "./storage.js";

/** @param {string} situation */
export function selectSituation(situation) {
  setState({ situation, musicBoostDb: 0 });
  saveDevice({ listener: state.profile.name, situation });
}

/** @type {(profile: Profile, situation: string, changes: Partial<Settings>) => Profile["situations"]} */
export const mergeSettings = (profile, situation, changes) => ({
  ...profile.situations,
  [situation]: { ...config.defaults, ...getSettings(profile, situation), ...changes },
});

/** @param {Partial<Settings>} changes */
export function changeSettings(changes) {
  editProfile((profile) => ({ situations: mergeSettings(profile, state.situation, changes) }));
}

/** @param {boolean} isRemovingNoise */
export const setNoiseRemoval = (isRemovingNoise) => setState({ isRemovingNoise });

/** Returns the ready-made settings of the selected situation, or the defaults for a custom one. */
export const getDefaultSettings = () =>
  config.situations[findName(Object.keys(config.situations), state.situation) ?? ""] ??
  config.defaults;

export const hasDefaultSettings = () => isDeepEqual(getCurrentSettings(), getDefaultSettings());

/** @type {(settings: Settings) => Partial<Settings>} */
export const pickFittedFields = (settings) =>
  Object.fromEntries(config.profile.fitted_fields.map((name) => [name, settings[name]]));

export const getLastFitting = () =>
  state.profile.fittings.findLast(({ situation }) => situation === state.situation);

export function hasFittedSettings() {
  const result = getLastFitting()?.result;
  if (!result) return false;
  return isDeepEqual(pickFittedFields(result), pickFittedFields(getCurrentSettings()));
}

export function restoreFittedSettings() {
  changeSettings(pickFittedFields(getLastFitting()?.result ?? getCurrentSettings()));
}

/** Whether the selected situation can be renamed and deleted. */
export const isCustomSituation = () => !Object.hasOwn(config.situations, state.situation);

/** @type {(text: string, renamed?: string) => string} */
function validateSituationName(text, renamed) {
  const others = [...getSituationLabels()].filter(([name]) => name !== renamed);
  return validateNewName(text, "situation", others.flat());
}

/** @param {string} text The new situation copies the selected one's settings. */
export function addSituation(text) {
  const name = validateSituationName(text);
  const settings = getCurrentSettings();
  commitProfile(({ situations }) => ({ situations: { ...situations, [name]: settings } }));
  selectSituation(name);
}

/** @param {string} text */
export function renameSituation(text) {
  const oldName = state.situation;
  const newName = validateSituationName(text, oldName);
  /** @type {<T extends { situation: string | null }>(record: T) => T} */
  const renameRecord = (record) =>
    record.situation === oldName ? { ...record, situation: newName } : record;
  commitProfile(
    ({ situations, fittings, digit_tests }) => ({
      situations: Object.fromEntries(
        Object.entries(situations).map(([name, value]) => [
          name === oldName ? newName : name,
          value,
        ]),
      ),
      fittings: fittings.map(renameRecord),
      digit_tests: digit_tests.map(renameRecord),
    }),
    newName,
  );
  renameCheckpointSituation(oldName, newName);
  selectSituation(newName);
}

/** Deletes the selected situation, with its fittings and checkpoints. */
export function deleteSituation() {
  const deleted = state.situation;
  commitProfile(({ situations, fittings }) => ({
    situations: Object.fromEntries(Object.entries(situations).filter(([name]) => name !== deleted)),
    fittings: fittings.filter(({ situation }) => situation !== deleted),
  }));
  renameCheckpointSituation(deleted, null);
  selectSituation(config.profile.situation);
}
