import { getElementById, getErrorMessage, showMessage, withErrorHandler } from "./dom.js";
import { createKeypad } from "./keypad.js";
import { requestAudio, requestJson } from "./requests.js";

const SCREENS = /** @type {const} */ (["welcome", "trial", "end"]);

/** @type {AudioContext} */
let context;
/** Binds this page to the listener for whom it was loaded. The server rejects any other. */
let testId = "";
/** @type {{ done: number, total: number, stimulus: string | null }} */
let progress;
const showTrial = createKeypad(getElementById("trial"), (response) =>
  playNextTrial({ stimulus: progress.stimulus, response }),
);

/** @param {(typeof SCREENS)[number]} screen */
function showScreen(screen) {
  for (const id of SCREENS) getElementById(id).hidden = id !== screen;
}

async function loadListener() {
  const { listener, test_id } = await requestJson("listener.json");
  testId = test_id;
  getElementById("listener").textContent = `This test is for ${listener}`;
  showScreen("welcome");
}

/** @param {object} answer The response to the current trial, or empty before the first. */
async function playNextTrial(answer) {
  try {
    progress = await requestJson("next", { test_id: testId, ...answer });
    showScreen(progress.stimulus ? "trial" : "end");
    if (!progress.stimulus) return;
    showTrial({ ...progress, isAsking: false });
    const buffer = await requestAudio(context, progress.stimulus);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.onended = () => showTrial({ ...progress, isAsking: true });
    source.connect(context.destination);
    source.start();
  } catch (error) {
    showScreen("welcome");
    showMessage(getErrorMessage(error));
  }
}

getElementById("begin").onclick = () => {
  context ??= new AudioContext();
  showMessage("");
  showScreen("trial"); // hides the button, so that a double tap begins once
  return playNextTrial({});
};
withErrorHandler(loadListener)(undefined);
