// Parsers of one piece of text. This directory is a port of hearing/audiogram_files, which
// documents the rules, and a test holds both to the same results.
import { config } from "../assets.js";

const { tags, phrases, ambiguous, blank } = config.vocabulary;
const PHRASE = new RegExp(`\\b(${Object.keys(phrases).join("|")})\\b`, "g");
const CAMEL_CASE_BOUNDARY = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g;
const THRESHOLD = /^([^\d.,+-]*)([+-]?\d+(?:[.,]\d+)?)?([^\d.,]*)$/;
const MAX_THRESHOLD_LENGTH = 100;

export const SIDES = ["left", "right", "both"];
export const TESTS = ["air", "other test"];
const OTHER_TESTS = ["bone", "unrelated test"];
const CAPTION_TAGS = [...SIDES, ...TESTS, ...OTHER_TESTS, "masked", "hearing level", "kilo"];

/** A text and the vocabulary's tags for its words. */
export class Label {
  /** @param {string} text */
  constructor(text) {
    const spaced = text.replaceAll("dB", " db ").replace(CAMEL_CASE_BOUNDARY, " ");
    const folded = spaced.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
    const joined = (folded.toLowerCase().match(/\p{L}+/gu) ?? []).join(" ");
    const words = joined.replace(PHRASE, (phrase) => phrases[phrase]).match(/\S+/g) ?? [];
    const knownWords = words.filter((word) => Object.hasOwn(tags, word));
    this.text = text;
    this.tags = [...new Set(knownWords.flatMap((word) => tags[word]))];
    this.unambiguousTags = knownWords.flatMap((word) =>
      ambiguous.includes(word) ? [] : tags[word],
    );
    this.hasUnknownWords = knownWords.length < words.length;
    this.hasNumber = /\p{Nd}/u.test(text);
  }

  /** @param {string[]} candidates Returns those that are among its tags. */
  filterTags(candidates) {
    return candidates.filter((tag) => this.tags.includes(tag));
  }

  /** @param {string[]} candidates */
  has(...candidates) {
    return this.filterTags(candidates).length > 0;
  }

  /** @param {string[]} allowed */
  hasOnly(allowed) {
    return this.tags.every((tag) => allowed.includes(tag));
  }
}

/** @param {string} text */
export const parseLabel = (text) => new Label(text);

/** @param {string} text */
export const isBlank = (text) => blank.includes(text.toLowerCase());

/** @param {string} text Quotes a file's text for a message. */
export const quote = (text) => `“${text.slice(0, 60)}”`;

/** @type {(text: string, inKilohertz?: boolean) => number} NaN if it is not one frequency. */
export function parseFrequencyHz(text, inKilohertz = false) {
  const label = parseLabel(text);
  const isKilo = label.has("kilo") || (inKilohertz && !label.has("frequency"));
  let digits = text.replace(/(?<=\d)k(?=\d)/gi, ".");
  if (!isKilo) digits = digits.replace(/(?<=\d)(?<!\b0)[, \xa0\u202f](?=\d{3}(?!\d))/g, "");
  const numbers = digits.match(/\d+(?:[.,_]\d+)?|(?<![\p{L}\d])[.,]\d+/gu) ?? [];
  if (numbers.length !== 1 || /^[-−]/.test(digits)) return NaN;
  const number = Number(numbers[0].replace(/[,_]/, "."));
  return Number((isKilo || number < 20 ? 1000 * number : number).toFixed(3));
}

/** @param {string} text */
export function isStandardFrequency(text) {
  const hz = parseFrequencyHz(text);
  return hz > 0 && hz % 125 === 0;
}

/** @typedef {{ levelDb: number | null, label: Label }} Threshold The level is null for "NR". */

/** @type {(text: string) => Threshold | null} */
export function parseThreshold(text) {
  const match = text.length <= MAX_THRESHOLD_LENGTH && THRESHOLD.exec(text.replace(/[−–]/g, "-"));
  if (!match) return null;
  const annotation = `${match[1]} ${match[3]}`.replace(/[>≥+↓↘↙]=?/g, " nr ").trim();
  const label = parseLabel(annotation);
  if (label.hasUnknownWords || /[^\p{L}\p{N}_\s()/]/u.test(annotation)) return null;
  if (!match[2]) return label.has("no response") ? { levelDb: null, label } : null;
  return { levelDb: Number(Number(match[2].replace(",", ".")).toFixed(4)), label };
}

/** @param {string} caption Returns the tags that free text asserts for a table. */
export function parseCaptionTags(caption) {
  const label = parseLabel(caption);
  if (label.has("metadata") && !/\bdat(e|um)\b/i.test(caption)) return [];
  let asserted = label.tags;
  if (label.hasUnknownWords || label.has("subject")) {
    asserted = caption
      .split(/[,;|()–—]| - /)
      .map(parseLabel)
      .filter((clause) => !clause.hasUnknownWords && !clause.has("subject"))
      .flatMap((clause) => clause.unambiguousTags);
  }
  const excluded = [SIDES, TESTS, ["masked", "unmasked"]]
    .filter((group) => label.filterTags(group).length > 1)
    .flat();
  if (excluded.includes("other test")) excluded.push(...OTHER_TESTS);
  return CAPTION_TAGS.filter((tag) => asserted.includes(tag) && !excluded.includes(tag));
}
