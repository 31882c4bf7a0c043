// The interpretation of records as thresholds. Any text that could determine the ear, the test or
// the unit is either understood or quoted in an error.
/** @import { Audiogram, Ear, Thresholds } from "../hearing/types.js" */
/** @import { Label, Threshold } from "./labels.js" */
/** @import { Cell, FileRecord } from "./records.js" */
import { config } from "../assets.js";
import { EARS } from "../hearing/volume-policy.js";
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
import { selectCells } from "./records.js";

/**
 * @typedef {{ side?: string, hz: number, levelDb: number, isMasked: boolean }} Point
 * @typedef {Map<string, string>} FreeTextTags From each tag to a text that has it.
 */

const { yes, no, no_response_db, no_response_step_db } = config.vocabulary;
const { frequency_hz, threshold_db, max_points } = config.audiogram;
const RELEVANT_TAGS = [
  ...SIDES,
  ...TESTS,
  "ear",
  "test",
  "kind",
  "level",
  "other unit",
  "masked",
  "frequency",
];
const ANNOTATION_TAGS = [
  "level",
  "hearing level",
  "masked",
  "unmasked",
  "no response",
  "other unit",
];
const NOT_BONE_TAGS = ["air", "unrelated test", "other unit", "no response", "summary", "metadata"];

/** @type {(value: number, range: number[]) => boolean} */
const isWithin = (value, [minimum, maximum]) => value >= minimum && value <= maximum;
/** @param {Cell} cell */
const formatCell = ({ title, text }) => `${title}: ${text}`;
/** @param {string} [side] */
const expandSide = (side = "both") => EARS.filter((ear) => side === ear || side === "both");

/** @type {(texts: string[]) => [tag: string, text: string][]} */
const findFreeTextTags = (texts) =>
  texts.flatMap((text) => parseLabel(text).unambiguousTags.map((tag) => [tag, text]));

/**
 * Returns whether `text` is given as the frequency of a level that has a numeric one too.
 * @type {(text: string, record: FileRecord, title: Label) => boolean}
 */
function contradictsFrequency(text, record, title) {
  const texts = selectCells(record, "frequency").map((cell) => cell.text);
  return texts.includes(text) && [title, ...texts.map(parseLabel)].some((label) => label.hasNumber);
}

/** @type {(cell: Cell) => Label[]} What a descriptor or a flag says about its record's levels. */
function parseQualifier(cell) {
  const heading = parseLabel(cell.title);
  const value = parseLabel(cell.text);
  if (cell.role === "descriptor") {
    // A value with no tags is an unknown word, or a code such as ear 1.
    value.hasUnknownWords ||= value.tags.length === 0 || value.has("metadata", "subject");
    if (value.hasUnknownWords) value.text = formatCell(cell);
    value.tags = value.tags.filter((tag) => tag !== "metadata" && tag !== "summary");
    value.hasNumber = false;
    return [value];
  }
  if (no.includes(cell.text.toLowerCase()) || value.has("unmasked")) return [];
  if (yes.includes(cell.text.toLowerCase()) || value.has("masked") || parseThreshold(cell.text)) {
    if (heading.has("masking")) heading.tags.push("masked");
    return [heading];
  }
  return [Object.assign(parseLabel(""), { text: formatCell(cell), hasUnknownWords: true })];
}

/** @type {(record: FileRecord, index: number) => Label[]} All that describe the level at `index`. */
function collectLabels(record, index) {
  const title = parseLabel(record.cells[index].title);
  // With tables side by side, the nearest frequency column to the left applies.
  const frequency =
    record.cells.slice(0, index).findLast(({ role }) => role === "frequency") ??
    selectCells(record, "frequency")[0];
  const frequencyTexts =
    frequency && !isBlank(frequency.text) ? [frequency.title, frequency.text] : [];
  const qualifiers = selectCells(record, "descriptor", "flag").filter((cell) => {
    const scope = parseLabel(cell.title).filterTags(SIDES);
    const isForOtherSide =
      scope.length === 1 && title.has(...SIDES.filter((side) => side !== scope[0]));
    return !isBlank(cell.text) && !isForOtherSide;
  });
  return [
    title,
    ...[...record.keys, ...frequencyTexts].map(parseLabel),
    ...qualifiers.flatMap(parseQualifier),
  ];
}

/** @type {(labels: Label[], tags: string[]) => number} NaN unless all numeric labels agree. */
function findFrequencyHz(labels, tags) {
  const values = labels
    .filter((label) => label.hasNumber)
    .map((label) => parseFrequencyHz(label.text, tags.includes("kilo")));
  return new Set(values).size === 1 ? Math.round(values[0]) : NaN;
}

/** @type {(threshold: Threshold, labels: Label[], tags: string[]) => Point | null} */
function parseBonePoint({ levelDb, label }, labels, labelTags) {
  const tags = [...labelTags, ...label.tags];
  const sides = SIDES.filter((side) => tags.includes(side));
  const hz = findFrequencyHz(labels, tags);
  const isPlain =
    tags.includes("bone") &&
    !tags.some((tag) => NOT_BONE_TAGS.includes(tag)) &&
    !labels.some(({ hasUnknownWords }) => hasUnknownWords) &&
    sides.length <= 1 &&
    isWithin(hz, frequency_hz);
  if (!isPlain || levelDb === null || !isWithin(levelDb, threshold_db)) return null;
  return { side: sides[0], hz, levelDb, isMasked: tags.includes("masked") };
}

/**
 * Throws if the level may be in another unit, from another test, or that of a masker.
 * @type {(record: FileRecord, labels: Label[], tags: string[], freeText: FreeTextTags) => void}
 */
function checkIsAirThreshold(record, labels, tags, freeText) {
  const unit = labels.find((label) => label.has("other unit"));
  if (unit) throw new Error(`thresholds must be in dB HL, not ${quote(unit.text)}`);
  for (const [tag, overridingTag] of [
    ["other test", "air"],
    ["other unit", "hearing level"],
  ]) {
    const text = freeText.get(tag);
    if (text && !tags.includes(overridingTag)) {
      throw new Error(
        `${quote(text)} may mean that these are not air-conduction thresholds in dB HL`,
      );
    }
  }
  const [title] = labels;
  const hasUnmaskedColumn = record.cells.some((cell) => parseLabel(cell.title).has("unmasked"));
  if (`${title.tags}` === "masked" && !title.hasNumber && !hasUnmaskedColumn) {
    throw new Error(`${quote(title.text)} may be a threshold or the level of the masking noise`);
  }
}

/** @type {(cell: Cell, ears: Ear[], isVarying: boolean) => boolean} */
function mayAffectThresholds(cell, ears, isVarying) {
  const title = parseLabel(cell.title);
  const isNumber = parseThreshold(cell.text.split(/\s/)[0]) !== null;
  if (cell.role === "metadata") {
    return isNumber && ears.length > 0 && title.has(...EARS.filter((ear) => !ears.includes(ear)));
  }
  return (
    title.has(...RELEVANT_TAGS) ||
    isStandardFrequency(cell.title) ||
    isVarying ||
    ears.length === 0 ||
    (isNumber && ears.length < 2)
  );
}

/**
 * Throws if any text may name the ear of thresholds that would otherwise apply to both.
 * @type {(records: FileRecord[], fileName: string) => void}
 */
function checkEarIsUnspecified(records, fileName) {
  /** @type {(text: string, sides: string[]) => boolean} */
  const namesSide = (text, sides) =>
    parseLabel(text).unambiguousTags.some((tag) => sides.includes(tag));
  const texts = records.flatMap(({ keys, captions, comments, cells }) => [
    ...keys,
    ...captions,
    ...comments,
    ...cells.map((cell) =>
      cell.role === "subject" && !namesSide(cell.text, SIDES) ? cell.title : formatCell(cell),
    ),
  ]);
  const hint = namesSide(fileName, EARS)
    ? fileName
    : texts.find((text) => {
        const label = parseLabel(text);
        const isForeign =
          label.hasUnknownWords && !(label.tags.length > 0 && /^\p{ASCII}*$/u.test(text));
        return label.has(...EARS) || (!label.has("both") && (label.has("ear") || isForeign));
      });
  if (hint) throw new Error(`it does not say which ear each value is for (see ${quote(hint)})`);
}

/** Parses one subject's records. `notes` then says what was ignored or assumed. */
export class AudiogramParser {
  /** @type {Set<string>} */
  notes = new Set();
  /** @type {Point[]} */
  #airPoints = [];
  /** @type {Point[]} */
  #bonePoints = [];

  /** @type {(records: FileRecord[], fileName: string) => Audiogram} */
  parse(records, fileName) {
    const hasLevels = (/** @type {FileRecord} */ record) => selectCells(record, "level").length > 0;
    const dataRecords = records.filter(hasLevels);
    const freeText = new Map(
      findFreeTextTags(
        records
          .filter((record) => !hasLevels(record))
          .flatMap(({ keys, comments, cells }) => [...keys, ...comments, ...cells.map(formatCell)]),
      ),
    );
    for (const record of dataRecords) this.#parseRecord(record, freeText);
    if (this.#airPoints.length === 0) throw new Error("it holds no thresholds by air conduction");
    const hasNoSide = this.#airPoints.some(({ side }) => !side);
    if (hasNoSide) {
      checkEarIsUnspecified(records, fileName);
      this.notes.add("It names no ear, so both ears get the same marks.");
    }
    const ears = EARS.filter((ear) =>
      this.#airPoints.some(({ side }) => side === ear || side === "both"),
    );
    this.#checkIgnoredCells(records, dataRecords, ears);
    return { ...this.#mergeAirPoints(), bone: this.#mergeBonePoints(hasNoSide) };
  }

  /** @type {(record: FileRecord, fileFreeText: FreeTextTags) => void} */
  #parseRecord(record, fileFreeText) {
    const texts = selectCells(record, "metadata", "unknown", "subject").map(({ text }) => text);
    const freeText = new Map([
      ...fileFreeText,
      ...findFreeTextTags([...record.captions, ...record.comments, ...texts]),
    ]);
    for (const [index, cell] of record.cells.entries()) {
      if (cell.role !== "level") continue;
      const labels = collectLabels(record, index);
      if (isBlank(cell.text) && !labels.some((label) => label.has("no response"))) continue;
      try {
        this.#parseLevel(record, cell, labels, freeText);
      } catch (error) {
        if (error instanceof Error) error.message = `on ${record.location}, ${error.message}`;
        throw error;
      }
    }
  }

  /** @type {(record: FileRecord, cell: Cell, labels: Label[], freeText: FreeTextTags) => void} */
  #parseLevel(record, cell, labels, freeText) {
    const threshold = parseThreshold(isBlank(cell.text) ? "nr" : cell.text);
    const ownTags = labels.flatMap((label) => label.tags);
    const captionTags = record.captions.flatMap(parseCaptionTags);
    const tags = [...ownTags, ...captionTags];
    if (ownTags.includes("air") && captionTags.includes("other test")) {
      throw new Error("air conduction stands under the title of another test");
    }
    if (tags.includes("other test") && (threshold || parseLabel(cell.text).hasNumber)) {
      const name =
        labels.findLast((label) => label.has("other test"))?.text ?? record.captions.at(-1);
      const point = threshold && parseBonePoint(threshold, labels, tags);
      if (point) this.#bonePoints.push(point);
      const purpose = point ? "Only the report uses" : "Set aside";
      this.notes.add(`${purpose} ${quote(name ?? "")}, which is another kind of test.`);
      return;
    }
    const ignored = labels.find(
      (label) => label.has("metadata") || (label.has("summary") && !label.has("air")),
    );
    if (ignored) {
      if (threshold && contradictsFrequency(ignored.text, record, labels[0])) {
        throw new Error(`${quote(ignored.text)} is not the frequency of ${quote(cell.text)}`);
      }
      this.notes.add(`Set aside ${quote(ignored.text)}.`);
      return;
    }
    const unknown = labels.find((label) => label.hasUnknownWords);
    if (unknown) throw new Error(`${quote(unknown.text)} is not understood`);
    if (!threshold?.label.hasOnly(ANNOTATION_TAGS))
      throw new Error(`${quote(cell.text)} is not a number`);
    tags.push(...threshold.label.tags);
    checkIsAirThreshold(record, [...labels, threshold.label], tags, freeText);
    const sides = SIDES.filter((side) => tags.includes(side));
    if (EARS.every((ear) => sides.includes(ear)))
      throw new Error("one value names both the left and the right ear");
    const hz = findFrequencyHz(labels, tags);
    if (!isWithin(hz, frequency_hz)) {
      throw new Error(
        `${quote(cell.text)} needs one frequency from ${frequency_hz.join(" to ")} Hz`,
      );
    }
    let levelDb = threshold.levelDb ?? no_response_db;
    if (tags.includes("no response")) {
      if (threshold.levelDb !== null && levelDb <= threshold_db[1]) {
        levelDb = Math.min(levelDb + no_response_step_db, threshold_db[1]);
      }
      this.notes.add(`No response at ${hz} Hz is marked at ${levelDb}.`);
    }
    if (!isWithin(levelDb, threshold_db)) {
      throw new Error(`${quote(cell.text)} is not from ${threshold_db.join(" to ")} dB HL`);
    }
    this.#airPoints.push({ side: sides[0], hz, levelDb, isMasked: tags.includes("masked") });
  }

  /**
   * An unknown column is ignored only if it can neither distinguish rows nor be an ear.
   * @type {(records: FileRecord[], dataRecords: FileRecord[], ears: Ear[]) => void}
   */
  #checkIgnoredCells(records, dataRecords, ears) {
    /** @type {Map<string, string[]>} */
    const textsByTitle = new Map();
    for (const { title, text } of dataRecords.flatMap((record) => selectCells(record, "unknown"))) {
      textsByTitle.set(title, [...(textsByTitle.get(title) ?? []), text]);
    }
    for (const record of records) {
      for (const caption of record.captions) {
        if (parseCaptionTags(caption).length === 0) this.notes.add(`Set aside ${quote(caption)}.`);
      }
      for (const cell of selectCells(record, "unknown", "metadata")) {
        if (isBlank(cell.text)) continue;
        const texts = textsByTitle.get(cell.title);
        const isVarying = texts && (new Set(texts).size > 1 || texts.length < dataRecords.length);
        const name = quote(cell.title || cell.text);
        if (mayAffectThresholds(cell, ears, Boolean(isVarying)))
          throw new Error(`${name} is not understood`);
        this.notes.add(`Set aside ${name}.`);
      }
    }
  }

  #mergeAirPoints() {
    /** @type {Record<Ear, Thresholds>[]} */
    const [unmasked, masked] = [0, 1].map(() => ({ left: {}, right: {} }));
    for (const { side, hz, levelDb, isMasked } of this.#airPoints) {
      for (const ear of expandSide(side)) {
        const thresholds = (isMasked ? masked : unmasked)[ear];
        thresholds[hz] ??= levelDb;
        if (thresholds[hz] !== levelDb)
          throw new Error(`the ${ear} ear has two values at ${hz} Hz`);
      }
    }
    const [left, right] = EARS.map((ear) => ({ ...unmasked[ear], ...masked[ear] }));
    if ([left, right].some((thresholds) => Object.keys(thresholds).length > max_points)) {
      throw new Error(`it has more than ${max_points} frequencies for one ear`);
    }
    return { left, right };
  }

  /** @param {boolean} allowsNoSide */
  #mergeBonePoints(allowsNoSide) {
    const points = this.#bonePoints
      .filter(({ side }) => side || allowsNoSide)
      .sort((a, b) => Number(a.isMasked) - Number(b.isMasked));
    return Object.fromEntries(
      EARS.flatMap((ear) => {
        const earPoints = points.filter(({ side }) => expandSide(side).includes(ear));
        const thresholds = Object.fromEntries(earPoints.map(({ hz, levelDb }) => [hz, levelDb]));
        return isWithin(Object.keys(thresholds).length, [1, max_points]) ? [[ear, thresholds]] : [];
      }),
    );
  }
}
