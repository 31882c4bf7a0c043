// The chime that lets the listener confirm where the sound comes out.
/** @import { Controls } from "../types.js" */
/** @import { Session } from "./session.js" */
import { config } from "../assets.js";

const NOTES_HZ = [440, 660, 880];
const NOTE_INTERVAL_S = 0.25;
const REPEAT_INTERVAL_MS = 1800;
// A sine with the RMS level of speech after the AGC.
const NOTE_AMPLITUDE = Math.SQRT2 * 10 ** (config.reference_level_dbfs / 20);
// A higher volume compensates for a quiet microphone, and the chime does not come from one.
const MAX_INITIAL_VOLUME_DB = -4;
const MAX_VOLUME_DB = 6;
const LOUDER_STEP_DB = 6;

/** @param {AudioNode} output */
function scheduleNotes(output) {
  const { context } = output;
  for (const [index, frequency] of NOTES_HZ.entries()) {
    const startS = context.currentTime + NOTE_INTERVAL_S * index;
    const oscillator = new OscillatorNode(context, { frequency });
    const envelope = new GainNode(context, { gain: 0 });
    envelope.gain.setTargetAtTime(NOTE_AMPLITUDE, startS, 0.01);
    envelope.gain.setTargetAtTime(0, startS + 0.12, 0.05);
    oscillator.connect(envelope).connect(output);
    oscillator.start(startS);
    oscillator.stop(startS + 0.6);
  }
}

/**
 * Repeats the chime, with the listener's prescription and volume, until `stop` or the session's end.
 * @param {Session} session
 * @param {Controls} controls
 */
export async function startChime(session, controls) {
  let volumeDb = Math.min(Number(controls.volume_db), MAX_INITIAL_VOLUME_DB);
  const output = await session.openTestOutput({ ...controls, volume_db: volumeDb });
  const timer = setInterval(scheduleNotes, REPEAT_INTERVAL_MS, output);
  session.onEnd(() => clearInterval(timer));
  scheduleNotes(output);
  return {
    canRaiseVolume: () => volumeDb < MAX_VOLUME_DB,
    raiseVolume() {
      volumeDb = Math.min(volumeDb + LOUDER_STEP_DB, MAX_VOLUME_DB);
      output.set({ volume_db: volumeDb });
    },
    stop() {
      clearInterval(timer);
      output.close();
    },
  };
}
