// Changes to the open listener's profile, with the volume policy applied to each.
/** @import { Profile } from "../hearing/types.js" */
import { config } from "../assets.js";
import { withErrorHandler } from "../dom.js";
import { findName } from "../hearing/names.js";
import { listSituations } from "../hearing/profile.js";
import { applyVolumePolicy, INITIAL_VOLUME_DB, limitVolumeDb } from "../hearing/volume-policy.js";
import { setState, state, subscribe } from "./state.js";
import { isProfileChangedElsewhere, loadDocument, saveDocument } from "./storage.js";

/** The note under Volume, by the policy's reason. */
export const VOLUME_NOTES = {
  initial: "The volume starts low. Turn it up slowly.",
  capped: "You left the volume high, so it starts lower.",
  lowered: "Your sound has changed, so the volume was turned down.",
  switched: "The volume starts low for this listener.",
};

/** @type {(profile: Profile, situation: string) => string} Falls back to the default situation. */
export const resolveSituation = (profile, situation) =>
  findName(listSituations(profile).keys(), situation) ?? config.profile.situation;

/**
 * Puts `profile` in use, and lowers the running volume by the gain that it adds.
 * @param {Profile} profile
 */
function applyProfile(profile, situation = state.situation, maxVolumeDb = Infinity) {
  // The stored reference describes the running volume only while the two are equal.
  const { volume_db, volume_reference } = state.profile;
  const isStoredVolume = state.volumeDb === (volume_db ?? INITIAL_VOLUME_DB);
  const reference = (isStoredVolume && volume_reference) || undefined;
  const limitedDb = limitVolumeDb(state.volumeDb, state.profile, profile, reference);
  const isLowered = limitedDb < state.volumeDb;
  setState({
    profile,
    situation: resolveSituation(profile, situation),
    volumeDb: Math.min(limitedDb, maxVolumeDb),
    ...(isLowered && { volumeNote: VOLUME_NOTES.lowered, musicBoostDb: 0 }),
  });
}

/** Adopts what another tab has stored. That may lower this tab's volume, and never raises it. */
export function refreshProfile() {
  if (!isProfileChangedElsewhere(state.profile.name)) return;
  const stored = loadDocument("Profile", state.profile.name);
  if (stored instanceof Error) setState({ isProfileUnreadable: true });
  else if (stored) {
    applyProfile(stored, state.situation, stored.volume_db ?? INITIAL_VOLUME_DB);
  }
}

/** @typedef {(profile: Profile) => Partial<Profile>} Edit Receives the profile as it is stored. */

/** @param {Edit} edit */
function buildEditedProfile(edit) {
  refreshProfile();
  return applyVolumePolicy(state.profile, { ...state.profile, ...edit(state.profile) });
}

/** Writes the profile in use, unless that would overwrite an unreadable one. */
export function saveProfile() {
  if (!state.isProfileUnreadable) saveDocument("Profile", state.profile.name, state.profile);
}

/** @param {Edit} edit For a control: the edit takes effect even if it cannot be stored. */
export function editProfile(edit) {
  applyProfile(buildEditedProfile(edit));
  saveProfile();
}

/**
 * For a result: the edit takes effect only once it is stored, so a retry cannot apply it twice.
 * @param {Edit} edit
 */
export function commitProfile(edit, situation = state.situation) {
  const profile = buildEditedProfile(edit);
  assertProfileWritable();
  saveDocument("Profile", profile.name, profile);
  applyProfile(profile, situation);
}

export function assertProfileWritable() {
  if (state.isProfileUnreadable) {
    throw new Error(
      "This listener's settings cannot be opened, so nothing can be saved in them. Under Settings, press “Add listener”.",
    );
  }
}

// Once the listener has heard a new level, later changes are measured from it.
subscribe(
  () => state.sound?.kind === "microphone" && state.sound.phase === "playing",
  withErrorHandler((isListening) => {
    if (!isListening || !state.profile.volume_reference) return;
    refreshProfile();
    setState({ profile: { ...state.profile, volume_reference: null } });
    saveProfile();
  }),
);
