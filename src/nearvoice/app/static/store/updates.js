// Offline use. A new version waits until the listener accepts it, or until the next visit.
import { releaseTabCapture } from "./device.js";
import { setState, state } from "./state.js";

/** @type {ServiceWorkerRegistration | undefined} */
let registration;
let isAccepted = false;

export async function registerServiceWorker() {
  const container = navigator.serviceWorker;
  let hasController = Boolean(container?.controller);
  container?.addEventListener("controllerchange", () => {
    if (isAccepted) location.reload();
    // Another tab accepted it, and this page's code would not match the new version's assets.
    else if (hasController) setState({ update: "required" });
    hasController = true;
  });
  // Browsers refuse the registration under the self-signed certificate of `--lan`.
  registration = await container?.register("service-worker.js").catch(() => undefined);
  const offerIfWaiting = () => {
    if (registration?.waiting && hasController && state.update === "none") {
      setState({ update: "offered" });
    }
  };
  const observeInstallation = () =>
    registration?.installing?.addEventListener("statechange", offerIfWaiting);
  registration?.addEventListener("updatefound", observeInstallation);
  observeInstallation();
  offerIfWaiting();
}

export function acceptUpdate() {
  isAccepted = true;
  releaseTabCapture();
  if (registration?.waiting) registration.waiting.postMessage("skipWaiting");
  else location.reload();
}

export const deferUpdate = () => setState({ update: "none" });
