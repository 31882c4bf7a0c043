// "Repeat that". The engine's input is recorded and replayed into it, so a replay has the current
// noise reduction, prescription, volume and limiter.
/** @import { Session } from "./session.js" */
import { createBufferSource } from "./buffers.js";
import { startRecorder } from "./recorder.js";
import { stretchTime } from "./time-stretch.js";

const HISTORY_S = 10;
const REPLAY_SPEED = 0.85;
const FADE_TIME_CONSTANT_S = 0.01;

/**
 * Inserts the replay switch after `input`.
 * @param {Session} session
 * @param {AudioNode} input
 * @param {(isReplaying: boolean) => void} onChange
 */
export async function createReplay(session, input, onChange) {
  const { context } = session;
  const readTracks = await startRecorder(session, [input], HISTORY_S);
  const output = new GainNode(context);
  const liveGate = new GainNode(context);
  input.connect(liveGate).connect(output);
  /** @type {AudioBufferSourceNode | null} */
  let player = null;

  /** @param {AudioBufferSourceNode | null} nextPlayer Null returns to the live input. */
  function switchTo(nextPlayer) {
    player?.disconnect();
    player = nextPlayer;
    player?.connect(output);
    liveGate.gain.setTargetAtTime(player ? 0 : 1, context.currentTime, FADE_TIME_CONSTANT_S);
    onChange(player !== null);
  }

  return {
    output,
    async start() {
      const [history] = await readTracks();
      const stretched = stretchTime(history, context.sampleRate, REPLAY_SPEED);
      const source = createBufferSource(context, stretched);
      source.onended = () => player === source && switchTo(null);
      switchTo(source);
      source.start();
    },
    stop: () => switchTo(null),
  };
}
