// Captures another tab's audio, which mutes that tab. The capture outlives a session, since
// releasing it unmutes the tab at its own level.
/** @import { Source } from "./sources.js" */
import { UNPROCESSED } from "./sources.js";

const CAPTURE_OPTIONS = {
  video: { displaySurface: "browser", frameRate: 1 }, // audio alone cannot be requested
  audio: { ...UNPROCESSED, suppressLocalAudioPlayback: true },
  // Any surface but another tab would include this page's output.
  selfBrowserSurface: "exclude",
  systemAudio: "exclude",
  windowAudio: "exclude",
  monitorTypeSurfaces: "exclude",
};
/** @type {MediaStream | null} */
let capturedStream = null;

export const canCaptureTab = () =>
  Boolean(navigator.mediaDevices?.getDisplayMedia) &&
  "suppressLocalAudioPlayback" in navigator.mediaDevices.getSupportedConstraints();

export function stopTabCapture() {
  for (const track of capturedStream?.getTracks() ?? []) track.stop();
  capturedStream = null;
}

/** @param {(isCaptured: boolean) => void} onChange */
async function startTabCapture(onChange) {
  const stream = await navigator.mediaDevices.getDisplayMedia(CAPTURE_OPTIONS).catch(() => {
    throw new Error("No tab was chosen.");
  });
  stopTabCapture();
  capturedStream = stream;
  const [audioTrack] = stream.getAudioTracks();
  if (!audioTrack || stream.getVideoTracks()[0]?.getSettings().displaySurface !== "browser") {
    stopTabCapture();
    throw new Error("Choose a tab, not a window, and leave “Also share tab audio” on.");
  }
  audioTrack.addEventListener("ended", () => {
    stopTabCapture();
    onChange(false);
  });
  onChange(true);
  return stream;
}

/** @type {(onChange: (isCaptured: boolean) => void) => Source} */
export const createTabSource = (onChange) => ({
  kind: "tab",
  async open(session) {
    const stream = capturedStream ?? (await startTabCapture(onChange));
    const [track] = stream.getAudioTracks();
    session.failOnEvent(track, "ended", "The other tab was closed, or is no longer shared.");
    return session.context.createMediaStreamSource(stream);
  },
});
