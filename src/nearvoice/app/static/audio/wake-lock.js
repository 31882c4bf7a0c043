// Keeps the screen on during a session, since locking it stops the sound on many phones.
/** @import { Session } from "./session.js" */

/** Before iOS 18.4 a Home Screen app's wake lock has no effect, even where it is granted. */
function isWakeLockIneffective() {
  const [, major = 0, minor = 0] =
    navigator.userAgent.match(/(?:OS |Version\/)(\d+)[_.](\d+)/) ?? [];
  return Boolean(navigator.standalone) && 100 * Number(major) + Number(minor) < 1804;
}

/**
 * @param {Session} session
 * @param {(isHeld: boolean) => void} onResult Called after each request.
 */
export function holdWakeLock(session, onResult) {
  const { signal } = session;
  async function requestLock() {
    if (document.hidden) return; // a hidden page loses its lock and cannot request one
    const lock = await navigator.wakeLock?.request("screen").catch(() => null);
    session.onEnd(() => lock?.release());
    if (!signal.aborted) onResult(Boolean(lock) && !isWakeLockIneffective());
  }
  document.addEventListener("visibilitychange", requestLock, { signal });
  requestLock();
}
