import { createComparison } from "./comparison.js";
import { getElementById, getErrorMessage, showMessage, withErrorHandler } from "./dom.js";
import { requestAudio, requestJson } from "./requests.js";

/**
 * @typedef {object} Progress
 * @property {string} listener
 * @property {string} group
 * @property {string | null} session Null until the listener confirms that the answers are theirs.
 * @property {keyof typeof TASKS} task
 * @property {number} done
 * @property {number} total
 * @property {string[]} stimuli The URLs of the current trial. Empty after the last.
 */

const FADE_TIME_CONSTANT_S = 0.01;
const IDLE_TIMEOUT_MS = 120_000; // after this, another person may be at the computer
const SCREENS = /** @type {const} */ (["sign-in", "resume", "session", "end"]);
const TASKS = {
  pairs: {
    question: "Which sounds best?",
    sides: ["a", "b"],
    answers: { a: "A sounds best", b: "B sounds best" },
  },
  ratings: {
    question: "How good is the speech?",
    sides: ["a"],
    answers: { 1: "1 Bad", 2: "2 Poor", 3: "3 Fair", 4: "4 Good", 5: "5 Excellent" },
  },
};
const form = /** @type {HTMLFormElement} */ (getElementById("sign-in"));
const groupSelect = /** @type {HTMLSelectElement} */ (getElementById("group"));

/** @type {AudioContext} */
let context;
/** @type {ReturnType<typeof createComparison>} */
let showTrial;
/** @type {Progress} */
let progress;
/** @type {AudioBuffer[]} */
let buffers;
/** @type {{ source: AudioBufferSourceNode, fader: GainNode } | undefined} */
let playback;
let lastActivityMs = 0;

function stopPlayback() {
  if (!playback) return;
  playback.source.onended = null; // an interrupted stimulus does not count as heard
  playback.fader.gain.setTargetAtTime(0, context.currentTime, FADE_TIME_CONSTANT_S);
  playback = undefined;
}

/**
 * Resolves when the stimulus has played to its end, and never if it is interrupted.
 * @param {string} side
 */
async function playStimulus(side) {
  stopPlayback();
  lastActivityMs = Date.now();
  const source = new AudioBufferSourceNode(context, { buffer: buffers[side === "a" ? 0 : 1] });
  const fader = new GainNode(context, { gain: 0 });
  const ended = new Promise((resolve) => {
    source.onended = resolve;
  });
  playback = { source, fader };
  fader.gain.setTargetAtTime(1, context.currentTime, FADE_TIME_CONSTANT_S);
  source.connect(fader).connect(context.destination);
  source.start();
  await context.resume();
  await ended;
}

/** @type {(screen: (typeof SCREENS)[number], heading: string) => void} */
function showScreen(screen, heading) {
  stopPlayback();
  showMessage("");
  for (const id of SCREENS) getElementById(id).hidden = id !== screen;
  getElementById("heading").textContent = heading;
  getElementById("heading").focus();
}

/** Fills the list of groups. None is preselected, and a study without groups shows no list. */
async function loadGroups() {
  /** @type {string[]} */
  const groups = await requestJson("groups.json");
  const hasGroups = groups.some(Boolean);
  groupSelect.replaceChildren(...groups.map((group) => new Option(group || "No group", group)));
  if (hasGroups) groupSelect.prepend(new Option("Choose…", "", true, true));
  groupSelect.required = hasGroups;
  getElementById("group-field").hidden = !hasGroups;
}

function showSignIn() {
  form.reset();
  showScreen("sign-in", "Welcome");
}

function showIdentityCheck() {
  const { listener, group, done, total } = progress;
  getElementById("resume-summary").textContent =
    `${listener}${group && `, of group ${group},`} has answered ${done} of ${total}.`;
  showScreen("resume", `Are you ${listener}?`);
}

function showEnd() {
  const { listener, done, total } = progress;
  getElementById("end-summary").textContent =
    `${done} of ${total} answers are stored for ${listener}. ` +
    (done < total ? "To go on later, sign in under the same name." : "That was all.");
  showScreen("end", "Thank you!");
}

/**
 * Posts a request and shows the screen that follows. A failure signs the listener out.
 * @type {(action: "sign-in" | "answer", request: object) => Promise<void>}
 */
async function submitRequest(action, request) {
  stopPlayback();
  getElementById("screens").inert = true;
  try {
    progress = await requestJson(action, request);
    buffers = await Promise.all(progress.stimuli.map((url) => requestAudio(context, url)));
  } catch (error) {
    showSignIn();
    showMessage(getErrorMessage(error));
    return await loadGroups(); // the server may have been restarted with other groups
  } finally {
    getElementById("screens").inert = false;
  }
  if (!progress.session) return showIdentityCheck();
  if (!buffers.length) return showEnd();
  const { question, sides, answers } = TASKS[progress.task];
  // It is rebuilt for each session, since a restarted server may have the other task.
  if (action === "sign-in") {
    getElementById("trial").replaceChildren();
    const options = { sides, answers, onHear: playStimulus, onAnswer: submitAnswer };
    showTrial = createComparison(getElementById("trial"), options);
  }
  getElementById("listener").textContent = `Answering as ${progress.listener}`;
  lastActivityMs = Date.now();
  showScreen("session", question);
  showTrial(progress);
}

/** @param {string} answer */
function submitAnswer(answer) {
  return submitRequest("answer", { session: progress.session, done: progress.done, answer });
}

form.onsubmit = withErrorHandler((event) => {
  event.preventDefault();
  context ??= new AudioContext();
  return submitRequest("sign-in", Object.fromEntries(new FormData(form)));
});
getElementById("confirm").onclick = withErrorHandler(() =>
  submitRequest("sign-in", { listener: progress.listener, group: progress.group, resume: true }),
);
getElementById("deny").onclick = () => {
  showSignIn();
  showMessage(`${progress.listener} is somebody else. Please sign in under your own name or code.`);
};
getElementById("stop").onclick = showEnd;
getElementById("next-listener").onclick = showSignIn;

// This polls the wall clock, because timers are suspended while the computer sleeps.
setInterval(() => {
  const isIdle = Date.now() - lastActivityMs > IDLE_TIMEOUT_MS;
  if (isIdle && !getElementById("session").hidden) showIdentityCheck();
}, 500);
// The back-forward cache would otherwise restore a signed-in page.
addEventListener("pagehide", showSignIn);
withErrorHandler(loadGroups)(undefined);
