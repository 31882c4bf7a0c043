// The interface of an audio source, and recordings as sources.
/** @import { Session } from "./session.js" */
import { fetchBytes } from "../assets.js";

/**
 * @typedef {object} Source
 * @property {"microphone" | "tab" | "recording" | "check"} kind
 * @property {(session: Session) => Promise<AudioNode>} open Returns the engine's input.
 */

/** Constraints that disable the browser's own audio processing. */
export const UNPROCESSED = {
  echoCancellation: false,
  noiseSuppression: false,
  autoGainControl: false,
};

/** @type {(open: Source["open"]) => Source} A source that the app generates or decodes. */
export const createPlaybackSource = (open) => ({
  kind: "recording",
  open(session) {
    // With any other session type, an iPhone's silent switch mutes the page.
    if (navigator.audioSession) navigator.audioSession.type = "playback";
    return open(session);
  },
});

/** @param {() => Promise<ArrayBuffer>} readFile Returns an audio file, which plays in a loop. */
export const createRecordingSource = (readFile) =>
  createPlaybackSource(async ({ context }) => {
    const buffer = await context.decodeAudioData(await readFile()).catch(() => {
      throw new Error("That recording cannot be played. Choose a WAV, MP3 or M4A file.");
    });
    const player = new AudioBufferSourceNode(context, { buffer, loop: true });
    player.start();
    return player;
  });

export const SAMPLE_SOURCE = createRecordingSource(() => fetchBytes("sample.flac"));
