// Reads an audiogram file. It gives the same thresholds as Python does, or an error.
/** @import { Audiogram } from "../hearing/types.js" */
/** @import { FileRecord } from "./records.js" */
import { readAppleHealthRecords } from "./from-apple-health.js";
import { readJsonRecords } from "./from-json.js";
import { readTableRecords } from "./from-table.js";
import { checkCellCount, selectCells } from "./records.js";
import { AudiogramParser } from "./rules.js";

const LIMIT_MB = 1;
// Control characters other than tab and line breaks, and the decoder's mark for invalid UTF-8.
const BINARY_DATA = /[^\P{Cc}\t\r\n]|\ufffd/u;

/** @type {(file: File) => Promise<{ records: FileRecord[], notes: string[] }>} */
async function readRecords(file) {
  if (/\.xml$/i.test(file.name)) return readAppleHealthRecords(file);
  const text = await file.slice(0, LIMIT_MB * 1e6).text();
  if (BINARY_DATA.test(text.slice(0, -1))) {
    throw new Error("it is not a table of text. From a spreadsheet, save it as “CSV UTF-8”");
  }
  if (file.size > LIMIT_MB * 1e6) throw new Error(`it is larger than ${LIMIT_MB} MB`);
  return {
    records: (/\.json$/i.test(file.name) ? readJsonRecords : readTableRecords)(text),
    notes: [],
  };
}

/** @param {FileRecord[]} records */
function checkSingleSubject(records) {
  const identifiers = records
    .filter((record) => selectCells(record, "level").length > 0)
    .map((record) => `${selectCells(record, "subject").flatMap(({ text }) => text || [])}`);
  if (new Set(identifiers).size > 1) throw new Error("it holds more than one person");
}

/**
 * Throws an Error whose message is for the user if the file is ambiguous or invalid.
 * @param {File} file A CSV table, a JSON file or Apple Health's export.xml.
 * @returns {Promise<{ audiogram: Audiogram, notes: string[] }>} With what was ignored or assumed.
 */
export async function readAudiogram(file) {
  try {
    const { records, notes } = await readRecords(file);
    checkCellCount(
      records.reduce((sum, { captions, comments }) => sum + captions.length + comments.length, 0),
    );
    checkSingleSubject(records);
    const parser = new AudiogramParser();
    const audiogram = parser.parse(records, file.name.replace(/\.[^.]*$/, ""));
    return { audiogram, notes: [...notes, ...parser.notes] };
  } catch (error) {
    const isExplained = error instanceof Error && error.constructor === Error;
    const cause = isExplained ? error.message : "it could not be read";
    throw new Error(`“${file.name}” was not used: ${cause}. You can type the numbers in instead.`, {
      cause: error,
    });
  }
}
