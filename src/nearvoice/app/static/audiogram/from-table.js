// Records from a table, with its captions, multi-row headers, sections and merged cells.
/** @import { Line } from "./delimited-text.js" */
/** @import { FileRecord } from "./records.js" */
import { config } from "../assets.js";
import { parseDelimitedText } from "./delimited-text.js";
import {
  isBlank,
  isStandardFrequency,
  parseCaptionTags,
  parseFrequencyHz,
  parseLabel,
  parseThreshold,
  quote,
  SIDES,
  TESTS,
} from "./labels.js";
import { classifyTitle, createCell, createRecord, selectCells } from "./records.js";

const SCIENTIFIC_NOTATION = /^-?\d(\.\d+)?e[+-]\d\d$/i;

/** @param {string} text Composes accents, and writes numbers in ASCII without an exponent. */
function normaliseCell(text) {
  if (SCIENTIFIC_NOTATION.test(text)) return `${Number(Number(text).toFixed(6))}`;
  return text.normalize("NFC").replace(/[０-９]/g, (digit) => digit.normalize("NFKC"));
}

/** @param {string[]} texts */
function isHeader(texts) {
  if (texts.length < 2) return false;
  const titles = texts.filter(Boolean).map(parseLabel);
  const numericTitles = titles.filter((title) => title.hasNumber && !title.hasUnknownWords);
  const bareNumbers = numericTitles.filter((title) => title.tags.length === 0);
  if (bareNumbers.length === 0) {
    const roles = titles.map((title) => classifyTitle(title.text));
    const hasUntitledFrequency = !texts[0] && roles.filter((role) => role === "level").length > 1;
    if ((roles.includes("frequency") && roles.length > 1) || hasUntitledFrequency) return true;
  }
  const standard = numericTitles.filter((title) => isStandardFrequency(title.text));
  if (standard.length < 2 || !bareNumbers.every((title) => standard.includes(title))) return false;
  return (
    bareNumbers.length === 0 ||
    standard.some((title) => parseFrequencyHz(title.text) <= 1000) ||
    titles.some((title) => title.has("frequency", "kilo"))
  );
}

/** @param {string[]} texts Whether the row adds to the column titles, as "Hz, dB HL" does. */
function isHeaderContinuation(texts) {
  const labels = texts.filter(Boolean).map(parseLabel);
  if (labels.length > 2 && labels[0].has("subject")) labels.shift();
  return (
    texts.slice(1).some(Boolean) &&
    labels.every(
      (label) =>
        label.tags.length > 0 &&
        !(label.hasUnknownWords || label.hasNumber) &&
        !label.has("no response", "subject", "metadata"),
    )
  );
}

/** @param {string[][]} rows Returns one title per column. A merged cell has text in its first. */
function mergeHeaderRows(rows) {
  let spanning = rows.map(() => "");
  return Array.from({ length: Math.max(...rows.map((row) => row.length)) }, (_, index) => {
    const column = rows.map((row) => row[index] ?? "");
    const firstRow = Math.max(column.findIndex(Boolean), 0);
    spanning = [...spanning.slice(0, firstRow), ...column.slice(firstRow)];
    if (index === 1 && !parseLabel(spanning[0]).has(...SIDES, ...TESTS) && !column[0]) {
      spanning[0] = ""; // the top left title does not span
    }
    return spanning.filter(Boolean).join(" ");
  });
}

/** @param {string} text Whether it is a threshold, as opposed to a frequency in a header. */
function isLevel(text) {
  const threshold = parseThreshold(text);
  return threshold !== null && (threshold.levelDb ?? 0) <= config.audiogram.threshold_db[1];
}

/** A header and the rows below it. */
class Table {
  /** @type {FileRecord[]} */
  records = [];

  /** @param {string[][]} headerRows */
  constructor(headerRows) {
    this.headerRows = headerRows;
    this.titles = mergeHeaderRows(headerRows);
    this.roles = this.titles.map((title) => classifyTitle(title));
    this.isWide = this.titles.some(
      (title, index) => parseLabel(title).hasNumber && this.roles[index] === "level",
    );
    if (!this.titles[0] && !this.isWide && !this.roles.includes("frequency")) {
      this.titles[0] = this.roles[0] = "frequency";
    }
  }

  /** @param {string[]} texts Whether it is a row of this table, and no caption or new header. */
  isDataRow(texts) {
    const filled = this.roles.flatMap((role, i) => (texts[i] ? [{ role, text: texts[i] }] : []));
    const levels = filled.filter(({ role }) => role === "level");
    if (levels.some(({ text }) => isLevel(text))) {
      const repeatsHeader = this.headerRows.some(
        (row) => `${row.slice(1)}` === `${texts.slice(1)}`,
      );
      return !(this.isWide && repeatsHeader && isHeader(texts));
    }
    if (filled.length === 1 && !texts.slice(this.roles.length).some(Boolean)) {
      const [{ role, text }] = filled;
      const label = parseLabel(text);
      const isEar = label.has(...SIDES) && label.hasOnly([...SIDES, "ear"]);
      const isRowLabel = role === "descriptor" || this.isWide;
      const isFrequency = role === "frequency" && label.hasNumber && !label.has(...TESTS);
      return !label.hasUnknownWords && ((isEar && isRowLabel) || isFrequency);
    }
    if (isHeader(texts) || isHeaderContinuation(texts)) return levels.length === 0;
    return !parseLabel(texts[0]).has("metadata");
  }

  /** @type {(line: Line, captions: string[], comments: string[]) => void} */
  addRow({ number, texts }, captions, comments) {
    if (texts.slice(this.titles.length).some(Boolean)) {
      throw new Error(`line ${number} has more values than there are column titles`);
    }
    const first = parseLabel(texts[0]);
    const isSummary = first.has("summary") && !first.hasUnknownWords && !first.has("air");
    // A total in the ear's column may have summed the frequencies too.
    const labelRoles =
      this.roles[0] === "descriptor" ? ["descriptor"] : ["descriptor", "frequency"];
    const hasOwnLabel = texts.some(
      (text, index) => index > 0 && text && labelRoles.includes(this.roles[index]),
    );
    // The parser ignores the levels under a summary's key.
    const keys = isSummary && !hasOwnLabel && this.roles[0] !== "metadata" ? [texts[0]] : [];
    const cells = this.titles.map((title, i) =>
      createCell(title, i < keys.length ? "" : (texts[i] ?? "")),
    );
    this.records.push(createRecord(`line ${number}`, { cells, keys, captions, comments }));
  }

  /** Names an untitled first column, fills merged cells downwards, and returns the records. */
  finishRecords() {
    if (!this.titles[0]) {
      const isIndex = this.records.every(({ cells }) => /^\d+$/.test(cells[0].text));
      for (const { cells } of this.records) {
        cells[0] = createCell(isIndex ? "row" : "type", cells[0].text);
      }
    }
    for (const [index, { role, text }] of this.records[0].cells.entries()) {
      const isRowLabel = role === "subject" || role === "descriptor";
      if (text && (isRowLabel || (role === "frequency" && this.isWide)))
        this.fillMergedCells(index);
    }
    return this.records;
  }

  /** @param {number} index A column with consecutive equal values has no merged cells. */
  fillMergedCells(index) {
    const texts = this.records.map(({ cells }) => cells[index].text);
    const hasRepeats = texts.some((text, row) => text && text === texts[row + 1]);
    for (const [row, record] of this.records.entries()) {
      if (texts[row]) continue;
      const hasLevels = selectCells(record, "level").some((cell) => !isBlank(cell.text));
      if (hasRepeats && hasLevels && record.keys.length === 0) {
        throw new Error(`on ${record.location}, ${quote(record.cells[index].title)} is empty`);
      }
      record.cells[index] = this.records[row - 1].cells[index];
    }
  }
}

/** @param {Line} line */
function joinCells({ texts }) {
  const filled = texts.filter(Boolean);
  return filled.join(filled.length === 2 ? ": " : ", ");
}

/** @param {string} text */
export function readTableRecords(text) {
  /** @type {Table[]} */
  const sections = [];
  /** @type {Line[]} Since the last data row. */
  const textLines = [];
  /** @type {string[]} */
  let captions = [];
  /** @type {string[]} The captions of earlier sections. */
  let comments = [];
  for (const line of parseDelimitedText(text, isHeader)) {
    const texts = line.texts.map(normaliseCell);
    const { number } = line;
    const table = sections.at(-1);
    const isTableEmpty = table?.records.length === 0;
    if (isTableEmpty && textLines.length === 0 && isHeaderContinuation(texts)) {
      sections[sections.length - 1] = new Table([...table.headerRows, texts]);
    } else if (table?.isDataRow(texts)) {
      if (textLines.length > 0 || (isTableEmpty && sections.length > 1)) {
        comments = [...comments, ...captions];
        captions = textLines.splice(0).map(joinCells);
        const isUnexplained =
          captions.length > 0 && captions.flatMap(parseCaptionTags).length === 0;
        if (isUnexplained && sections[0].records.length > 0) {
          throw new Error(
            `${quote(captions[0])} begins a new part of the table, but names no ear or test`,
          );
        }
      }
      table.addRow({ number, texts }, captions, comments);
    } else if (isHeader(texts)) {
      const start = textLines.findLastIndex((above) => !isHeaderContinuation(above.texts)) + 1;
      const headerRows = [...textLines.splice(start).map((above) => above.texts), texts];
      if (isTableEmpty) {
        // The previous header was a caption.
        textLines.unshift(...table.headerRows.map((row) => ({ number, texts: row })));
        sections.pop();
      }
      sections.push(new Table(headerRows));
    } else {
      textLines.push({ number, texts });
    }
  }
  if (!sections.at(-1)?.records.length) throw new Error("it has no rows below the column titles");
  return [
    ...sections.flatMap((table) => table.finishRecords()),
    ...textLines.map((line) =>
      createRecord(`line ${line.number}`, { comments: [joinCells(line)] }),
    ),
  ];
}
