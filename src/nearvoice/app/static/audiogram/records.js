// The intermediate representation of every file format, and the classification of its cells.
import { config } from "../assets.js";
import { parseLabel, SIDES, TESTS } from "./labels.js";

/**
 * @typedef {"level" | "frequency" | "descriptor" | "flag" | "subject" | "metadata" | "unknown"} Role
 * @typedef {{ title: string, text: string, role: Role }} Cell
 * @typedef {object} FileRecord A row of a table, or an object of a JSON file.
 * @property {string} location For messages.
 * @property {Cell[]} cells
 * @property {string[]} keys The keys that it is nested under.
 * @property {string[]} captions The lines of text directly above its table.
 * @property {string[]} comments Other text that may refer to it.
 */

export const MAX_CELLS = 20_000;
const BOOLEANS = [...config.vocabulary.yes, ...config.vocabulary.no];

/** @type {(title: string, isBoolean?: boolean) => Role} */
export function classifyTitle(title, isBoolean = false) {
  const label = parseLabel(title);
  const hasOneSide = label.filterTags(SIDES).length === 1;
  const hasOneTest = label.filterTags(TESTS).length === 1;
  const namesLevel = label.has("level") || label.hasNumber;
  if (label.has("metadata", "summary")) return "metadata";
  if (label.has("subject") && !(hasOneSide || label.has("level", "test", "ear", ...TESTS))) {
    return "subject";
  }
  if (isBoolean && !namesLevel) {
    const isOtherTest = label.has("other test") && !hasOneSide;
    if (isOtherTest || label.has("masked", "masking", "no response")) return "flag";
  }
  if (label.hasUnknownWords) return hasOneTest && label.has("other test") ? "level" : "unknown";
  if (label.has("kind")) return "descriptor";
  if (label.has("masking")) return hasOneSide ? "metadata" : "flag";
  if (label.has("frequency") && !label.hasNumber) return "frequency";
  if (hasOneSide || hasOneTest || namesLevel || label.has("masked", "unmasked", "other unit")) {
    return "level";
  }
  return label.has("ear", "test", "no response", ...SIDES, ...TESTS) ? "descriptor" : "unknown";
}

/** @type {(title: string, text: string) => Cell} */
export const createCell = (title, text) => ({
  title,
  text,
  role: classifyTitle(title, BOOLEANS.includes(text.toLowerCase())),
});

/** @type {(location: string, fields?: Partial<FileRecord>) => FileRecord} */
export const createRecord = (location, fields) => ({
  cells: [],
  keys: [],
  captions: [],
  comments: [],
  ...fields,
  location,
});

/** @type {(record: FileRecord, ...roles: Role[]) => Cell[]} */
export const selectCells = (record, ...roles) =>
  record.cells.filter((cell) => roles.includes(cell.role));

/** @param {number} count */
export function checkCellCount(count) {
  if (count > MAX_CELLS) throw new Error(`it is over the limit of ${MAX_CELLS} cells`);
}
