// Documents in local storage. A key is a prefix for the document's kind, then the listener's name.
/** @import { Checkpoints, Device, Documents } from "../types.js" */
import { applyDefaults, parseDocument } from "../formats.js";

/** @typedef {keyof Documents} Kind */

/** @type {Record<keyof Checkpoints, string>} */
const CHECKPOINT_PREFIXES = {
  FittingCheckpoint: "nearvoice fitting:",
  PrescriptionCheckpoint: "nearvoice prescription:",
  DigitTestCheckpoint: "nearvoice digit test:",
  AudiogramCheckpoint: "nearvoice audiogram:",
};
const LISTENER_PREFIXES = { Profile: "nearvoice profile:", ...CHECKPOINT_PREFIXES };
const PREFIXES = { ...LISTENER_PREFIXES, Device: "nearvoice device" };
export const CHECKPOINT_KINDS = /** @type {(keyof Checkpoints)[]} */ (
  Object.keys(CHECKPOINT_PREFIXES)
);

/** @type {Map<string, string | null>} The text that this tab last read or wrote, by key. */
const lastSeenText = new Map();

/** @type {(kind: Kind, listener?: string) => string | null} */
export const readText = (kind, listener = "") => localStorage.getItem(PREFIXES[kind] + listener);

/** Returns the names that have a profile or a checkpoint. */
export function listStoredListeners() {
  const keys = Object.keys(localStorage);
  const names = Object.values(LISTENER_PREFIXES).flatMap((prefix) =>
    keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)),
  );
  return [...new Set(names)];
}

/** @param {string} listener */
export const isProfileChangedElsewhere = (listener) =>
  readText("Profile", listener) !== lastSeenText.get(PREFIXES.Profile + listener);

export const isFirstVisit = () =>
  !Object.keys(localStorage).some((key) => key.startsWith("nearvoice "));

/**
 * Returns the document, the error that parsing it raised, or null if none is stored.
 * @template {Kind} K
 * @param {K} kind
 * @returns {Documents[K] | Error | null}
 */
export function loadDocument(kind, listener = "") {
  const text = readText(kind, listener);
  lastSeenText.set(PREFIXES[kind] + listener, text);
  try {
    return text === null ? null : parseDocument(kind, text);
  } catch (error) {
    return /** @type {Error} */ (error);
  }
}

/** @type {(kind: Kind, listener: string, text: string) => void} */
export function writeText(kind, listener, text) {
  try {
    localStorage.setItem(PREFIXES[kind] + listener, text);
  } catch {
    throw new Error("This could not be saved: the browser's storage is full or turned off.");
  }
  lastSeenText.set(PREFIXES[kind] + listener, text);
}

let hasRequestedPersistence = false;

/**
 * Validates `document`, so that nothing unreadable is stored, and writes it.
 * @template {Kind} K
 * @param {K} kind
 * @param {string} listener
 * @param {Documents[K]} document
 */
export function saveDocument(kind, listener, document) {
  writeText(kind, listener, JSON.stringify(applyDefaults(kind, document), null, 1));
  // Firefox prompts for this, so it waits until there is something of the listener's to keep.
  if (kind === "Device" || hasRequestedPersistence) return;
  hasRequestedPersistence = true;
  navigator.storage?.persist?.();
}

/** @type {(kind: Kind, listener: string) => void} */
export const deleteDocument = (kind, listener) =>
  localStorage.removeItem(PREFIXES[kind] + listener);

/** Returns the defaults if the stored document is missing or unreadable. */
export function loadDevice() {
  const stored = loadDocument("Device");
  return stored && !(stored instanceof Error) ? stored : applyDefaults("Device", {});
}

/** @param {Partial<Device>} changes */
export function saveDevice(changes) {
  if (loadDocument("Device") instanceof Error) return; // it may be a newer version's
  saveDocument("Device", "", { ...loadDevice(), ...changes });
}
