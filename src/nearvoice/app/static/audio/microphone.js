// Lists, selects and opens microphones.
/** @import { Microphone } from "../types.js" */
/** @import { Session } from "./session.js" */
import { UNPROCESSED } from "./sources.js";

// Android's and iOS's labels for the built-in microphone. Their default input is the headset's.
const BUILT_IN_LABEL = /^Speakerphone$|\bi(Phone|Pad)\b/;
/** @type {Record<string, string>} */
const ERROR_MESSAGES = {
  NotAllowedError:
    "The microphone is blocked. Allow it for this page in your browser's settings, then press Start.",
  NotFoundError: "No microphone was found. Plug one in, then press Start.",
  NotReadableError: "Another app is using the microphone. Close it, then press Start.",
};

/** @returns {Promise<Microphone[]>} Empty until permission has been granted. */
export async function listMicrophones() {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  return devices
    .filter(({ kind, label }) => kind === "audioinput" && label)
    .map(({ deviceId, label }) => ({ id: deviceId, label }));
}

/**
 * Returns `chosen` if it is connected. The label is a fallback, since Safari rotates device ids.
 * @param {Microphone | null} chosen
 * @param {Microphone[]} microphones
 */
export const findMicrophone = (chosen, microphones) =>
  microphones.find(({ id }) => id === chosen?.id) ??
  microphones.find(({ label }) => label === chosen?.label);

/** @param {Microphone | null} chosen */
async function findPreferredMicrophone(chosen) {
  const microphones = await listMicrophones();
  // A Mac lists a nearby iPhone's microphone too. An iPad has a Mac's user agent, and a touch screen.
  const isMac = navigator.userAgent.includes("Macintosh") && navigator.maxTouchPoints === 0;
  return (
    findMicrophone(chosen, microphones) ??
    microphones.find(({ label }) => !isMac && BUILT_IN_LABEL.test(label))
  );
}

/** @type {(session: Session, requested: Microphone | undefined) => Promise<MediaStreamTrack>} */
async function openTrack(session, requested) {
  session.signal.throwIfAborted();
  const audio = {
    ...UNPROCESSED,
    latency: 0,
    ...(requested && { deviceId: { exact: requested.id } }),
  };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch(({ name }) => {
    throw new Error(
      ERROR_MESSAGES[name] ??
        "The microphone did not start. Try again, or choose another under Settings.",
    );
  });
  const [track] = stream.getAudioTracks();
  session.onEnd(() => track.stop());
  return track;
}

/** @type {(session: Session, chosen: Microphone | null) => Promise<MediaStreamAudioSourceNode>} */
export async function openMicrophone(session, chosen) {
  if (navigator.audioSession) navigator.audioSession.type = "play-and-record";
  const preferredBefore = await findPreferredMicrophone(chosen);
  let track = await openTrack(session, preferredBefore);
  // Labels become readable only once a microphone has been opened.
  const preferredAfter = preferredBefore ?? (await findPreferredMicrophone(chosen));
  if (!preferredBefore && preferredAfter && preferredAfter.id !== track.getSettings().deviceId) {
    track.stop();
    track = await openTrack(session, preferredAfter);
  }
  session.signal.throwIfAborted();
  session.failOnEvent(track, "ended", "The microphone was disconnected. Check it.");
  session.failOnEvent(track, "mute", "Something else took the microphone, such as a call.");
  session.callbacks.onMicrophone(track.label);
  return session.context.createMediaStreamSource(new MediaStream([track]));
}

/** @type {(chosen: Microphone | null) => import("./sources.js").Source} */
export const createMicrophoneSource = (chosen) => ({
  kind: "microphone",
  open: (session) => openMicrophone(session, chosen),
});
