// Queries on a profile, as in hearing/profile.py.
/** @import { Settings } from "../types.js" */
/** @import { DigitResult, Profile } from "./types.js" */
import { config } from "../assets.js";
import { findName } from "./names.js";

/**
 * Returns the stored situations, then the ready-made ones that none of them replaces.
 * @param {Profile} profile
 * @returns {Map<string, Settings>}
 */
export function listSituations({ situations }) {
  const readyMade = Object.entries(config.situations).filter(
    ([name]) => findName(Object.keys(situations), name) === undefined,
  );
  return new Map([...Object.entries(situations), ...readyMade]);
}

/**
 * Returns the settings of a stored or ready-made situation, or undefined if there is none.
 * @param {Profile} profile
 * @param {string} name
 */
export function getSettings(profile, name) {
  const situations = listSituations(profile);
  return situations.get(findName(situations.keys(), name) ?? name);
}

/** @param {string} name */
export const isReadyMade = (name) => findName(Object.keys(config.situations), name) !== undefined;

/** Returns the local date as YYYY-MM-DD. */
export function formatLocalDate(date = new Date()) {
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()]
    .map((part) => String(part).padStart(2, "0"))
    .join("-");
}

/**
 * Returns the measured audiogram, or else the thresholds of the preferred sound, or else null.
 * @param {Pick<Profile, "audiogram" | "preferred_sound">} profile
 */
export function getEffectiveAudiogram({ audiogram, preferred_sound }) {
  if (audiogram || !preferred_sound) return audiogram;
  const thresholds = config.sounds.thresholds[preferred_sound];
  return { left: thresholds, right: thresholds };
}

/**
 * Returns the key of `config.report.digit_findings` that applies to a digits test.
 * @param {Pick<DigitResult, "benefit" | "trials">} result
 */
export function classifyDigitResult({ benefit, trials }) {
  if (!benefit) {
    const correctCount = trials.filter(({ spoken, typed }) => spoken === typed).length;
    return correctCount > config.report.too_easy_fraction * trials.length ? "too easy" : "uneven";
  }
  if (benefit.low_db > 0) return "better";
  return benefit.high_db < 0 ? "worse" : "same";
}
