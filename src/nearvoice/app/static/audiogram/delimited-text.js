// Comma-separated values, with any of the usual delimiters.
import { checkCellCount } from "./records.js";

/** @typedef {{ number: number, texts: string[] }} Line */

const MAX_HEADER_ROW = 50;

/**
 * Yields the non-empty rows. A quoted cell may hold delimiters, quotes and line breaks.
 * @type {(text: string, delimiter: string) => Generator<Line>}
 */
function* parseRows(text, delimiter) {
  const cell = new RegExp(
    ` *(?:"([^"]*(?:""[^"]*)*)")?([^${delimiter}\r\n]*)([${delimiter}]|\r\n?|\n|$)`,
    "gy",
  );
  let texts = [];
  let number = 1;
  for (const [, quoted = "", unquoted, terminator] of text.matchAll(cell)) {
    const continuations = quoted.split(/\r\n?|\n/).slice(1);
    if (unquoted.startsWith('"') || continuations.some((line) => line.includes(delimiter))) {
      throw new Error(`on line ${number} a quote (") is left open, and takes in the rows below`);
    }
    number += continuations.length;
    // A spreadsheet writes an apostrophe before text that looks like a formula.
    texts.push(`${quoted.replaceAll('""', '"')}${unquoted}`.trim().replace(/^'(?=[=+@-])/, ""));
    if (terminator === delimiter) continue;
    if (texts.some(Boolean)) yield { number, texts };
    if (!terminator) return;
    texts = [];
    number++;
  }
}

/**
 * Returns the non-empty rows, under the delimiter that gives the header with the most titles.
 * @param {string} text
 * @param {(texts: string[]) => boolean} isHeader
 */
export function parseDelimitedText(text, isHeader) {
  let best = { delimiter: "", titleCount: 0 };
  for (const delimiter of "\t;,|") {
    let rowCount = 0;
    try {
      for (const { texts } of parseRows(text, delimiter)) {
        const titleCount = new Set(texts).size;
        if (titleCount > best.titleCount && isHeader(texts)) best = { delimiter, titleCount };
        if (++rowCount === MAX_HEADER_ROW) break;
      }
    } catch {
      // If this delimiter is chosen, the error recurs below.
    }
  }
  if (!best.delimiter) {
    throw new Error(text.trim() ? "it has no column or row of frequencies" : "it is empty");
  }
  const lines = [...parseRows(text, best.delimiter)];
  checkCellCount(
    lines.length * lines.reduce((width, line) => Math.max(width, line.texts.length), 0),
  );
  return lines;
}
