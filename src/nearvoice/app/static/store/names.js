// Labels for listeners and situations, and validation of new names. No two labels are confusable.
import { config } from "../assets.js";
import { findName } from "../hearing/names.js";
import { listSituations } from "../hearing/profile.js";
import { state } from "./state.js";

const { name: DEFAULT_NAME, name_length: MAX_NAME_LENGTH } = config.profile;
const DEFAULT_LABEL = "Me";
const SUFFIX_LENGTH = " (999)".length;
/** @type {Map<string, string>} */
const SITUATION_LABELS = new Map([
  ["everyday", "Everyday"],
  ["restaurant", "Restaurant"],
  ["lecture", "Lecture"],
  ["television", "Television"],
  ["music", "Music"],
]);

/** @type {(name: string, usedNames: string[]) => string} Appends " (2)", " (3)", ... if needed. */
export function makeUniqueName(name, usedNames) {
  const stem = [...name].slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH).join("");
  let unique = name;
  for (let number = 2; findName(usedNames, unique) !== undefined; number++) {
    unique = `${stem} (${number})`;
  }
  return unique;
}

/**
 * Maps names to labels. Earlier releases stored confusable names, whose labels are numbered.
 * @type {(names: string[], format: (name: string) => string) => Map<string, string>}
 */
function buildLabels(names, format) {
  const labels = new Map();
  for (const name of names) labels.set(name, makeUniqueName(format(name), [...labels.values()]));
  return labels;
}

/** @param {string} name Also covers "default (2)", as earlier releases named an import. */
export const formatListenerName = (name) =>
  name.replace(new RegExp(`^${DEFAULT_NAME}(?=$| \\(\\d+\\)$)`), DEFAULT_LABEL);

export const getListenerLabels = () => buildLabels(state.listeners, formatListenerName);

export const getListenerLabel = (name = state.profile.name) =>
  getListenerLabels().get(name) ?? formatListenerName(name);

export function getSituationLabels() {
  const readyMade = [...SITUATION_LABELS.keys()];
  // Ready-made situations keep their positions when they become stored.
  const getRank = (/** @type {string} */ name) =>
    readyMade.indexOf(findName(readyMade, name) ?? "") + 1 || readyMade.length + 1;
  const names = [...listSituations(state.profile).keys()].sort((a, b) => getRank(a) - getRank(b));
  return buildLabels(names, (name) => SITUATION_LABELS.get(name) ?? name);
}

export const getSituationLabel = (name = state.situation) => getSituationLabels().get(name) ?? name;

/**
 * Returns `text` trimmed. Throws if it is empty, too long or confusable with one of `usedLabels`.
 * @type {(text: string, noun: "listener" | "situation", usedLabels: string[]) => string}
 */
export function validateNewName(text, noun, usedLabels) {
  const name = text.trim().toWellFormed();
  if (!name || [...name].length > MAX_NAME_LENGTH) {
    throw new Error(`Under Name, type a name of up to ${MAX_NAME_LENGTH} letters.`);
  }
  const existing = findName(usedLabels, name);
  if (existing !== undefined) {
    throw new Error(`There is a ${noun} “${existing}” already. Type another name.`);
  }
  return name;
}
