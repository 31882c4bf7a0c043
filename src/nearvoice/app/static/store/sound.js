// Playback: one sound at a time, whose engine controls are derived from the state.
/** @import { Source } from "../audio/sources.js" */
/** @import { Audiogram } from "../hearing/types.js" */
/** @import { Meters } from "../nearvoice.js" */
/** @import { Controls } from "../types.js" */
import { AssetError, config } from "../assets.js";
import { createReplay } from "../audio/replay.js";
import { Session } from "../audio/session.js";
import { holdWakeLock } from "../audio/wake-lock.js";
import { confirmHeadphones } from "../components/headphone-question.js";
import { getErrorMessage, showMessage } from "../dom.js";
import { getCurrentSettings, setState, state, subscribe } from "./state.js";
import { getVolumeDb } from "./volume.js";

// A tab keeps its own level, so that the listener leaves the computer's volume where it suits it.
const TAB_CONTROLS = { auto_level: false, keep_level: true };

/** @type {Session | null} */
let activeSession = null;
/** @type {Awaited<ReturnType<typeof createReplay>> | null} */
let replay = null;
/** @type {((meters: Meters) => void)[]} Meters change too often to pass through the state. */
export const meterSubscribers = [];

/**
 * A measured audiogram takes precedence over a preferred sound, which makes speech no louder.
 * @type {(audiogram: Audiogram | null, preferredSound: string | null) => Controls}
 */
export function getAmplificationControls(audiogram, preferredSound) {
  const thresholds = preferredSound && config.sounds.thresholds[preferredSound];
  return {
    audiogram: audiogram ?? (thresholds ? { left: thresholds, right: thresholds } : null),
    keep_level: !audiogram,
  };
}

/** @returns {Controls} */
function getControls() {
  const { audiogram, preferred_sound, tone_db, balance_db, auto_level } = state.profile;
  return {
    ...getCurrentSettings(),
    ...getAmplificationControls(audiogram, preferred_sound),
    tone_db,
    balance_db,
    auto_level,
    volume_db: getVolumeDb(),
    ...(state.sound?.kind === "tab" && TAB_CONTROLS),
    ...(!state.isRemovingNoise && { max_reduction_db: 0 }),
    ...state.sound?.overrides,
    ...state.previewControls,
  };
}

/** @param {Partial<import("./state.js").Sound>} changes */
function updateSound(changes) {
  if (state.sound) setState({ sound: { ...state.sound, ...changes } });
}

/** @param {Controls} overrides They replace the previous overrides. */
export const overrideControls = (overrides) => updateSound({ overrides });

/** @param {Controls} previewControls They are played and not stored. Pass {} to end the preview. */
export const previewControls = (previewControls) => setState({ previewControls });

export const startReplay = () =>
  replay?.start().catch((error) => {
    if (error.name !== "AbortError") throw error;
  });
export const stopReplay = () => replay?.stop();

export function stopSound() {
  if (!activeSession) return;
  activeSession.end();
  activeSession = null;
  replay = null;
  if (state.sound?.phase === "silent") showMessage("");
  setState({ sound: null });
}

/** @type {(kind: Source["kind"], restart: () => unknown) => Session} */
function createSession(kind, restart) {
  const recovery = { label: "Restart the sound", action: restart };
  return new Session(getControls, {
    onFault(message) {
      stopSound();
      showMessage(message, false, recovery);
    },
    onMicrophone: (microphone) => updateSound({ microphone }),
    onMeters(meters, isSilent) {
      for (const notify of meterSubscribers) notify(meters);
      const phase = isSilent && kind !== "recording" ? "silent" : "playing";
      if (phase === state.sound?.phase) return;
      if (state.sound?.phase === "silent") showMessage("");
      updateSound({ phase });
      if (isSilent && kind === "microphone") {
        const message = "No sound is coming from the microphone. Check that it is not muted.";
        showMessage(message, false, recovery);
      }
    },
  });
}

/**
 * Replaces the current sound. Call it from a tap with nothing awaited before it, since iOS
 * starts an AudioContext only during a gesture.
 * @param {Source} source
 * @param {object} options
 * @param {() => unknown} options.restart The action offered after a fault.
 * @param {string} [options.screen] The screen that owns the sound.
 * @param {Controls} [options.overrides]
 * @param {boolean} [options.hasReplay]
 * @returns {Promise<boolean>} Whether it is playing. A failure is shown as a message.
 */
export async function startSound(source, options) {
  const { restart, screen = state.screen, overrides = {}, hasReplay = false } = options;
  stopSound();
  showMessage("");
  if (state.update === "required") {
    throw new Error("nearvoice was updated in another tab. Press Update first.");
  }
  const { kind } = source;
  // A boost suits the room's level, and not that of a recording.
  if (kind !== "microphone") setState({ musicBoostDb: 0 });
  const session = createSession(kind, restart);
  activeSession = session;
  const status = { microphone: "", isReplaying: false, mayScreenLock: false };
  setState({ sound: { screen, kind, overrides, phase: "starting", ...status } });
  try {
    let input = await source.open(session);
    // The chime follows opening the microphone, since that can change the output route.
    if (kind === "microphone" && !(await confirmHeadphones(session))) {
      if (activeSession === session) stopSound();
      return false;
    }
    if (hasReplay) {
      replay = await createReplay(session, input, (isReplaying) => {
        if (activeSession === session) updateSound({ isReplaying });
      });
      input = replay.output;
    }
    await session.play(input);
    holdWakeLock(session, (isHeld) => updateSound({ mayScreenLock: !isHeld }));
  } catch (error) {
    if (activeSession !== session) return false;
    stopSound();
    showMessage(
      error instanceof AssetError
        ? "Part of nearvoice is missing. Go online, and try again."
        : getErrorMessage(error),
    );
  }
  return activeSession === session;
}

subscribe(
  () => JSON.stringify(getControls()),
  () => activeSession?.updateControls(),
);
