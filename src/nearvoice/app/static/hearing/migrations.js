// Migrations of validated documents, as in hearing/profile_migrations.py and fitting/checkpoints.py.
/** @import { FittingCheckpoint, Profile } from "./types.js" */
import { config } from "../assets.js";
import { estimateSpeechLevelsDb, getVolumeDb, limitToReference } from "./volume-policy.js";

/** @type {(profile: Profile, version: number) => Profile} */
function addDefaultSituation(profile, version) {
  const { situation } = config.profile;
  if (Object.hasOwn(profile.situations, situation)) return profile;
  // Version 1 played the first situation if it had none named "everyday".
  const settings = (version === 1 && Object.values(profile.situations)[0]) || config.defaults;
  return { ...profile, situations: { [situation]: settings, ...profile.situations } };
}

/**
 * Lowers the volume by the level that the better ear has gained since version 2.
 * @param {Profile} profile
 */
function compensateEarLevels(profile) {
  const reference = {
    volume_db: getVolumeDb(profile),
    speech_levels_db: estimateSpeechLevelsDb(profile, false),
  };
  const volumeDb = limitToReference(reference.volume_db, reference, profile);
  if (volumeDb === reference.volume_db) return profile;
  return { ...profile, volume_db: volumeDb, volume_reference: reference };
}

/**
 * By document kind, the steps that default values cannot express.
 * @type {Record<string, (document: any, version: number) => any>}
 */
export const MIGRATIONS = {
  /** @type {(profile: Profile, version: number) => Profile} */
  Profile(profile, version) {
    const migrated = addDefaultSituation(profile, version);
    return version < 3 ? compensateEarLevels(migrated) : migrated;
  },
  /** @type {(checkpoint: FittingCheckpoint, version: number) => FittingCheckpoint} */
  FittingCheckpoint: (checkpoint, version) =>
    version < 3 && checkpoint.start.focus === "near"
      ? { ...checkpoint, focus: "near" }
      : checkpoint,
};
