// Unfinished work: one checkpoint of each kind for each listener, stored at every change.
/** @import { Checkpoints } from "../types.js" */
import { setState, state } from "./state.js";
import {
  CHECKPOINT_KINDS,
  deleteDocument,
  loadDocument,
  readText,
  saveDocument,
  writeText,
} from "./storage.js";

/** @type {(listener: string) => typeof state.checkpoints} */
export const loadCheckpoints = (listener) =>
  Object.fromEntries(CHECKPOINT_KINDS.map((kind) => [kind, loadDocument(kind, listener)]));

/**
 * Returns the open listener's checkpoint, or null if it is missing or unreadable.
 * @template {keyof Checkpoints} Kind
 * @param {Kind} kind
 */
export function getCheckpoint(kind) {
  const checkpoint = state.checkpoints[kind];
  return /** @type {Checkpoints[Kind] | null} */ (
    checkpoint instanceof Error ? null : (checkpoint ?? null)
  );
}

/**
 * Updates the state first, so that the work continues in memory if storage is full.
 * @template {keyof Checkpoints} Kind
 * @param {Kind} kind
 * @param {Checkpoints[Kind]} checkpoint
 */
export function saveCheckpoint(kind, checkpoint) {
  setState({ checkpoints: { ...state.checkpoints, [kind]: checkpoint } });
  saveDocument(kind, state.profile.name, /** @type {any} */ (checkpoint));
}

/** @param {keyof Checkpoints} kind */
export function deleteCheckpoint(kind) {
  deleteDocument(kind, state.profile.name);
  setState({ checkpoints: { ...state.checkpoints, [kind]: null } });
}

/** @param {string} listener */
export function deleteAllCheckpoints(listener) {
  for (const kind of CHECKPOINT_KINDS) deleteDocument(kind, listener);
}

/** @type {(source: string, target: string) => void} Copies text, so unreadable ones survive too. */
export function copyAllCheckpoints(source, target) {
  for (const kind of CHECKPOINT_KINDS) {
    const text = readText(kind, source);
    if (text !== null) writeText(kind, target, text);
  }
}

/** @type {(oldName: string, newName: string | null) => void} Null deletes those checkpoints. */
export function renameCheckpointSituation(oldName, newName) {
  for (const kind of /** @type {const} */ (["FittingCheckpoint", "DigitTestCheckpoint"])) {
    const checkpoint = getCheckpoint(kind);
    if (checkpoint?.situation !== oldName) continue;
    if (newName) saveCheckpoint(kind, { ...checkpoint, situation: newName });
    else deleteCheckpoint(kind);
  }
}
