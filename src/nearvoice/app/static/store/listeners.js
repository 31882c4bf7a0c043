// Opening, adding, renaming, deleting, importing and exporting listeners.
/** @import { Profile } from "../hearing/types.js" */
import { config } from "../assets.js";
import { downloadJson, showMessage } from "../dom.js";
import { applyDefaults, parseDocument } from "../formats.js";
import { findName } from "../hearing/names.js";
import { applyVolumePolicy, chooseVolume, getStartVolume } from "../hearing/volume-policy.js";
import { copyAllCheckpoints, deleteAllCheckpoints, loadCheckpoints } from "./checkpoints.js";
import { describeDocumentError } from "./document-errors.js";
import {
  formatListenerName,
  getListenerLabel,
  getListenerLabels,
  makeUniqueName,
  validateNewName,
} from "./names.js";
import {
  assertProfileWritable,
  refreshProfile,
  resolveSituation,
  saveProfile,
  VOLUME_NOTES,
} from "./profile.js";
import { stopSound } from "./sound.js";
import { setState, state } from "./state.js";
import {
  deleteDocument,
  isProfileChangedElsewhere,
  listStoredListeners,
  loadDevice,
  loadDocument,
  readText,
  saveDevice,
  saveDocument,
} from "./storage.js";

const { name: DEFAULT_NAME, situation: DEFAULT_SITUATION, limit_mb } = config.profile;

/** @param {string} openName The open listener, who may have nothing stored yet. */
const listListeners = (openName) =>
  [...new Set([openName, ...listStoredListeners()])].sort((a, b) => a.localeCompare(b));

/**
 * Stops the sound and replaces all of the previous listener's state.
 * @param {string} name
 * @param {{ situation?: string, previous?: { profile: Profile, volumeDb: number } }} options
 *   The device's own volume was set for `previous`, so the new listener starts no louder.
 */
function openListener(name, { situation = DEFAULT_SITUATION, previous }) {
  stopSound();
  showMessage("");
  const stored = loadDocument("Profile", name);
  const isProfileUnreadable = stored instanceof Error;
  const profile = stored && !isProfileUnreadable ? stored : applyDefaults("Profile", { name });
  const { volumeDb, reason } = getStartVolume(profile, previous);
  setState({
    profile,
    isProfileUnreadable,
    listeners: listListeners(name),
    situation: resolveSituation(profile, situation),
    volumeDb,
    volumeNote: reason ? VOLUME_NOTES[reason] : "",
    musicBoostDb: 0,
    tabVolumeDb: 0,
    isRemovingNoise: true,
    formState: {},
    checkpoints: loadCheckpoints(name),
  });
  if (isProfileUnreadable) {
    showMessage(
      `The settings of “${getListenerLabel()}” cannot be opened: ${describeDocumentError(stored)}. They are left as they are. To save changes, press “Add listener” under Settings.`,
    );
  }
  return reason;
}

const getPlaybackLevel = () => ({ profile: state.profile, volumeDb: state.volumeDb });

export function openLastListener() {
  const { listener, situation } = loadDevice();
  openListener(listener, { situation });
}

/** @param {string} name */
export function selectListener(name) {
  const reason = openListener(name, { previous: getPlaybackLevel() });
  saveDevice({ listener: name, situation: state.situation });
  if (reason !== "switched" || state.profile.volume_db !== null) return;
  // A listener with no volume of their own keeps this one, or a reload would raise it.
  setState({ profile: chooseVolume(state.profile, state.volumeDb) });
  saveProfile();
}

/** Stores an unedited profile too, so that the listener stays listed beside a new one. */
function storeOpenListener() {
  if (readText("Profile", state.profile.name) === null) saveProfile();
}

/** @type {(text: string, renamed?: string) => string} */
function validateListenerName(text, renamed) {
  const others = [...getListenerLabels()].filter(([name]) => name !== renamed);
  const name = validateNewName(
    text,
    "listener",
    others.flatMap(([name, label]) => [label, name]),
  );
  return validateNewName(formatListenerName(name), "listener", others.flat());
}

/** @param {string} text */
export function addListener(text) {
  const name = validateListenerName(text);
  storeOpenListener();
  saveDocument("Profile", name, applyDefaults("Profile", { name }));
  selectListener(name);
}

/** @param {string} name */
function deleteStoredListener(name) {
  deleteDocument("Profile", name);
  deleteAllCheckpoints(name);
}

/** @param {string} text */
export function renameListener(text) {
  refreshProfile();
  assertProfileWritable();
  const oldName = state.profile.name;
  const name = validateListenerName(text, oldName);
  if (name === oldName) return;
  const profile = { ...state.profile, name };
  saveDocument("Profile", name, profile);
  copyAllCheckpoints(oldName, name);
  deleteStoredListener(oldName);
  setState({ profile, listeners: listListeners(name) });
  saveDevice({ listener: name });
}

/** Returns the listener that deleting the open one would select. */
export const getNextListener = () =>
  state.listeners.find((name) => name !== state.profile.name) ?? DEFAULT_NAME;

export function deleteListener() {
  const deletedLabel = getListenerLabel();
  const nextName = getNextListener();
  deleteStoredListener(state.profile.name);
  selectListener(nextName);
  if (state.isProfileUnreadable) return;
  showMessage(
    `“${deletedLabel}” was deleted. The settings of “${getListenerLabel()}” are now in use.`,
    true,
  );
}

export function exportListener() {
  refreshProfile();
  const unreadableText = state.isProfileUnreadable && readText("Profile", state.profile.name);
  const text = unreadableText || JSON.stringify(state.profile, null, 1);
  downloadJson(`${getListenerLabel()}.nearvoice.json`, text);
}

/** @param {File} file */
export async function readProfileFile(file) {
  /** @param {string} cause */
  const createError = (cause) =>
    new Error(`That file was not imported: ${cause}. Choose a file that “Export” saved.`);
  if (file.size > limit_mb * 1e6) throw createError(`it is larger than ${limit_mb} MB`);
  const bytes = await file.arrayBuffer();
  try {
    return parseDocument("Profile", new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw createError(describeDocumentError(error));
  }
}

/** @param {string} name Returns the stored listener whose name is confusable with it, if any. */
export function findStoredListener(name) {
  const storedNames = listStoredListeners();
  if (storedNames.includes(name)) return name;
  return storedNames.find((stored) =>
    findName([formatListenerName(stored)], formatListenerName(name)),
  );
}

/**
 * Stores `imported` and opens it, without the file's volume, which suited other headphones.
 * @param {Profile} imported
 * @param {string} [replacedName] The listener to replace. Without one, the name is made unique.
 */
export function importListener(imported, replacedName) {
  const replaced = replacedName === undefined ? null : loadDocument("Profile", replacedName);
  if (replaced instanceof Error) {
    throw new Error(
      `“${getListenerLabel(replacedName)}” was not replaced, because ${describeDocumentError(replaced)}.`,
    );
  }
  if (imported.name !== state.profile.name) storeOpenListener();
  const usedLabels = listStoredListeners().map(formatListenerName);
  const name =
    replacedName ??
    (findStoredListener(imported.name) === undefined
      ? imported.name
      : makeUniqueName(formatListenerName(imported.name), usedLabels));
  const { volume_db = null, volume_reference = null } = replaced ?? {};
  const profile = { ...imported, name, volume_db, volume_reference };
  saveDocument("Profile", name, replaced ? applyVolumePolicy(replaced, profile) : profile);
  deleteAllCheckpoints(name);
  selectListener(name);
  showMessage(`Imported “${getListenerLabel()}”. These settings are now in use.`, true);
}

addEventListener("storage", () => {
  const { name } = state.profile;
  if (isProfileChangedElsewhere(name) && readText("Profile", name) === null) {
    const label = getListenerLabel();
    const nextName = listStoredListeners().find((stored) => stored === loadDevice().listener);
    openListener(nextName ?? listStoredListeners()[0] ?? DEFAULT_NAME, {
      previous: getPlaybackLevel(),
    });
    showMessage(
      `“${label}” was renamed or deleted in another tab. The settings of “${getListenerLabel()}” are now in use.`,
    );
  } else {
    refreshProfile();
    setState({ listeners: listListeners(name), checkpoints: loadCheckpoints(name) });
  }
});
