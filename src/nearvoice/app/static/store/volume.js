// The volume. Only that of levelled microphone sound is stored: a volume that suits a source
// without the AGC would be too loud with it.
import { chooseVolume, suspendsAgc } from "../hearing/volume-policy.js";
import { refreshProfile, saveProfile } from "./profile.js";
import { getCurrentSettings, setState, state } from "./state.js";

const isPlayingTab = () => state.sound?.kind === "tab";

const isAgcSuspended = () => suspendsAgc(state.profile, getCurrentSettings());

export function getVolumeDb() {
  if (isPlayingTab()) return state.tabVolumeDb;
  return isAgcSuspended() ? state.volumeDb + state.musicBoostDb : state.volumeDb;
}

/** @param {number} volumeDb */
export function setVolume(volumeDb) {
  if (isPlayingTab()) {
    setState({ tabVolumeDb: volumeDb });
  } else if (isAgcSuspended() && volumeDb >= state.volumeDb) {
    setState({ musicBoostDb: volumeDb - state.volumeDb, volumeNote: "" });
  } else {
    refreshProfile();
    const profile = chooseVolume(state.profile, volumeDb);
    setState({ profile, volumeDb, musicBoostDb: 0, volumeNote: "" });
    saveProfile();
  }
}
