// The rules of hearing/volume_policy.py, which documents them, over the table that it exports.
/** @import { Settings } from "../types.js" */
/** @import { Amplification, Ear, Profile, StartVolume, VoiceGainTable, VolumeReference } from "./types.js" */
import { config } from "../assets.js";
import { lookUpGainsDb } from "./gain-table.js";

const policy = config.volume_policy;
/** @type {Ear[]} */
export const EARS = ["left", "right"];
export const INITIAL_VOLUME_DB = policy.initial_db;

/** @param {{ volume_db?: number | null }} profile */
export const getVolumeDb = (profile) => profile.volume_db ?? INITIAL_VOLUME_DB;

/** @type {(amplification: Amplification, voice: VoiceGainTable) => number[]} Broadband, by ear. */
function computeSpeechGainsDb({ audiogram }, voice) {
  return EARS.map((ear) => {
    const power = lookUpGainsDb(voice, audiogram?.[ear] ?? {}).reduce(
      (sum, gainDb, channel) => sum + voice.power_fractions[channel] * 10 ** (gainDb / 10),
      0,
    );
    return 10 * Math.log10(power);
  });
}

/**
 * Returns the level of live speech at a volume of 0 dB, by voice, talker level and ear.
 * @param {Amplification} amplification
 * @param {boolean} hasAttenuationLimit False models the engine of 0.3.0.
 */
export function estimateSpeechLevelsDb(amplification, hasAttenuationLimit = true) {
  const floorsDb = EARS.map((ear) => {
    if (!hasAttenuationLimit) return -Infinity;
    return Object.keys(amplification.audiogram?.[ear] ?? {}).length
      ? -policy.max_attenuation_db
      : 0;
  });
  return policy.voices.flatMap((voice) => {
    const gainsDb = computeSpeechGainsDb(amplification, voice);
    return policy.talker_levels_db.flatMap((talkerDb) => {
      const inputDb = amplification.auto_level ? 0 : talkerDb;
      const trimDb = Math.min(policy.headroom_db - inputDb - Math.max(...gainsDb), 0);
      return gainsDb.map(
        (gainDb, ear) =>
          Math.round(100 * (inputDb + Math.max(gainDb + trimDb, floorsDb[ear]))) / 100,
      );
    });
  });
}

/** @type {(volumeDb: number, amplification: Amplification) => VolumeReference} */
const createReference = (volumeDb, amplification) => ({
  volume_db: volumeDb,
  speech_levels_db: estimateSpeechLevelsDb(amplification),
});

/** @type {(first: Amplification, second: Amplification) => boolean} */
function hasSameLevels(first, second) {
  const [firstKey, secondKey] = [first, second].map(({ audiogram, auto_level }) =>
    JSON.stringify([audiogram?.left, audiogram?.right, Boolean(auto_level)]),
  );
  return firstKey === secondKey;
}

/**
 * Lowers `volumeDb`, in whole decibels, until neither ear is louder than at `reference`.
 * @type {(volumeDb: number, reference: VolumeReference, amplification: Amplification) => number}
 */
export function limitToReference(volumeDb, reference, amplification) {
  const increasesDb = estimateSpeechLevelsDb(amplification).map(
    (levelDb, index) => levelDb - reference.speech_levels_db[index],
  );
  const excessDb = volumeDb - reference.volume_db + Math.max(...increasesDb);
  return Math.max(volumeDb - Math.max(Math.ceil(excessDb - policy.tolerance_db), 0), policy.min_db);
}

/**
 * Returns the volume for `after`, which replaces `before` at `volumeDb`.
 * @param {number} volumeDb
 * @param {Amplification} before
 * @param {Amplification} after
 * @param {VolumeReference} [reference] Defaults to `before`.
 */
export function limitVolumeDb(volumeDb, before, after, reference) {
  if (hasSameLevels(before, after)) return volumeDb;
  const limitDb = limitToReference(volumeDb, reference ?? createReference(volumeDb, before), after);
  const isSwitched =
    !before.auto_level !== !after.auto_level || !before.audiogram !== !after.audiogram;
  return isSwitched ? Math.min(limitDb, INITIAL_VOLUME_DB) : limitDb;
}

/**
 * Returns `after`, an edit of `before`, with its stored volume lowered by what the edit adds.
 * @type {(before: Profile, after: Profile) => Profile}
 */
export function applyVolumePolicy(before, after) {
  if (after.volume_db !== before.volume_db) return { ...after, volume_reference: null };
  if (hasSameLevels(before, after) || (before.volume_db === null && !before.audiogram))
    return after;
  const previousDb = getVolumeDb(before);
  const reference = before.volume_reference ?? createReference(previousDb, before);
  const volumeDb = limitVolumeDb(previousDb, before, after, reference);
  return {
    ...after,
    volume_db: volumeDb === previousDb ? before.volume_db : volumeDb,
    volume_reference: reference,
  };
}

/**
 * Returns whether `settings` switch the AGC off. A volume raised then is too high for speech.
 * @type {(profile: Amplification, settings?: Settings) => boolean}
 */
export const suspendsAgc = (profile, settings) =>
  Boolean(profile.auto_level) && settings?.content === "music";

/**
 * Returns `profile` with the volume that the listener chose while `settings` were playing.
 * @type {(profile: Profile, volumeDb: number, settings?: Settings) => Profile}
 */
export function chooseVolume(profile, volumeDb, settings) {
  const isTooHigh = suspendsAgc(profile, settings) && volumeDb > getVolumeDb(profile);
  return {
    ...profile,
    volume_db: isTooHigh ? profile.volume_db : volumeDb,
    volume_reference: null,
  };
}

/** @type {(profile: Amplification & Partial<Profile>) => StartVolume} */
function getOwnStartVolume({ volume_db = null, volume_reference, auto_level, audiogram }) {
  if (volume_db === null) {
    if (auto_level || audiogram) return { volumeDb: INITIAL_VOLUME_DB, reason: "initial" };
    return { volumeDb: 0, reason: null };
  }
  if (volume_db > policy.max_start_db) return { volumeDb: policy.max_start_db, reason: "capped" };
  const isLowered = volume_reference && volume_db < volume_reference.volume_db;
  return { volumeDb: volume_db, reason: isLowered ? "lowered" : null };
}

/**
 * Returns the volume at which live playback starts.
 * @param {Amplification & Partial<Profile>} profile
 * @param {{ profile: Amplification, volumeDb: number }} [previous] What was open before. Neither
 *   ear starts louder than that played.
 * @returns {StartVolume}
 */
export function getStartVolume(profile, previous) {
  const start = getOwnStartVolume(profile);
  if (!previous) return start;
  const reference = createReference(previous.volumeDb, previous.profile);
  const volumeDb = limitToReference(start.volumeDb, reference, profile);
  return volumeDb < start.volumeDb ? { volumeDb, reason: "switched" } : start;
}

/**
 * Returns the ear whose gain the live ceiling limits more than the other's, or null.
 * @param {Amplification} amplification
 */
export function getLimitedEar(amplification) {
  const [leftGainDb, rightGainDb] = computeSpeechGainsDb(amplification, policy.voices[0]);
  const [leftDb, rightDb] = estimateSpeechLevelsDb(amplification);
  const shortfallDb = Math.round(Math.abs(leftGainDb - rightGainDb) - Math.abs(leftDb - rightDb));
  if (shortfallDb < policy.min_reported_shortfall_db) return null;
  return { ear: EARS[leftGainDb > rightGainDb ? 0 : 1], shortfallDb };
}
