// The digits-in-noise test, in which noise reduction is on or off without the listener knowing.
/** @import { Checkpoints } from "../types.js" */
import { config, fetchBytes, instantiateKernels } from "../assets.js";
import { createBufferSource } from "../audio/buffers.js";
import { createPlaybackSource } from "../audio/sources.js";
import { formatLocalDate, getSettings } from "../hearing/profile.js";
import { createDigitTest, createSeed } from "../wasm/fitting.js";
import { deleteCheckpoint, getCheckpoint, saveCheckpoint } from "./checkpoints.js";
import { isDeepEqual } from "./equality.js";
import { getSituationLabel } from "./names.js";
import { assertProfileWritable, commitProfile, resolveSituation } from "./profile.js";
import { selectSituation } from "./situations.js";
import { overrideControls, startSound, stopSound } from "./sound.js";
import { getCurrentSettings, setFormState, state, subscribe } from "./state.js";

const KIND = "DigitTestCheckpoint";
const SCREEN = "digits";
const TRIAL_DELAY_S = 0.4; // the controls fade to the trial's during this silence

/** @type {{ input: AudioNode, model: ReturnType<typeof createDigitTest> }} */
let player;

/** @returns {{ checkpoint: Checkpoints[typeof KIND], isAsking: boolean } | undefined} */
export const getActiveTest = () =>
  state.sound?.screen === SCREEN && state.sound.phase !== "starting"
    ? state.formState[KIND]
    : undefined;

const source = createPlaybackSource(async ({ context, signal }) => {
  const [voice, noise] = await Promise.all(
    ["digits.flac", "babble.flac"].map(async (name) =>
      (await context.decodeAudioData(await fetchBytes(name))).getChannelData(0),
    ),
  );
  const model = createDigitTest(await instantiateKernels(), context.sampleRate, voice, noise);
  signal.throwIfAborted();
  player = { input: new GainNode(context), model };
  return player.input;
});

function getAmplification() {
  const { audiogram, preferred_sound, tone_db, balance_db } = state.profile;
  return { audiogram, preferred_sound, tone_db, balance_db };
}

/** An unfinished test continues in its own situation. */
export const getTestSituation = () =>
  resolveSituation(state.profile, getCheckpoint(KIND)?.situation ?? state.situation);

/** Whether the sound has changed since the stored trials, which then measure another sound. */
export function isCheckpointStale() {
  const checkpoint = getCheckpoint(KIND);
  if (!checkpoint) return false;
  return !(
    isDeepEqual(checkpoint.settings, getSettings(state.profile, getTestSituation())) &&
    isDeepEqual(checkpoint.amplification, getAmplification())
  );
}

export function startDigitTest() {
  assertProfileWritable();
  if (isCheckpointStale()) throw new Error("Your sound has changed. Press “Drop my answers”.");
  const situation = getTestSituation();
  if (situation !== state.situation) selectSituation(situation);
  const settings = getCurrentSettings();
  if (settings.max_reduction_db === 0) {
    throw new Error(
      `“${getSituationLabel()}” removes no noise, so there is nothing to test. Press “Another situation”, and choose one.`,
    );
  }
  const amplification = getAmplification();
  const checkpoint = getCheckpoint(KIND) ?? {
    seed: createSeed(),
    situation,
    settings,
    amplification,
    trials: [],
  };
  setFormState(KIND, { checkpoint, isAsking: false });
  return startSound(source, { screen: SCREEN, restart: startDigitTest });
}

/** @param {Checkpoints[typeof KIND]} checkpoint */
function playTrial(checkpoint) {
  const { input, model } = player;
  const { trial, samples } = model.renderTrial(checkpoint);
  overrideControls({
    ...checkpoint.settings,
    ...(!trial.reduces_noise && { max_reduction_db: 0 }),
    auto_level: false,
  });
  const trialSource = createBufferSource(input.context, samples);
  trialSource.onended = () => {
    if (getActiveTest() && player.input === input)
      setFormState(KIND, { checkpoint, isAsking: true });
  };
  trialSource.connect(input);
  trialSource.start(input.context.currentTime + TRIAL_DELAY_S);
  setFormState(KIND, { checkpoint, isAsking: false });
}

/** @param {string} typed */
export function recordAnswer(typed) {
  const previous = getActiveTest()?.checkpoint;
  if (!previous) return;
  const trial = { ...player.model.renderTrial(previous).trial, typed };
  const checkpoint = { ...previous, trials: [...previous.trials, trial] };
  if (checkpoint.trials.length < config.digit_trials) {
    playTrial(checkpoint);
    saveCheckpoint(KIND, checkpoint);
    return;
  }
  const { situation, settings, trials } = checkpoint;
  const benefit = player.model.computeBenefit(checkpoint);
  const result = { date: formatLocalDate(), situation, settings, trials, benefit };
  stopSound(); // if the commit fails, the checkpoint resumes at the last trial
  commitProfile(({ digit_tests }) => ({ digit_tests: [...digit_tests, result] }));
  deleteCheckpoint(KIND);
  setFormState("digitResult", result);
}

// The first trial waits until the engine is rendering, or its first digit would be lost.
subscribe(
  () => Boolean(getActiveTest()),
  (isActive) => isActive && playTrial(state.formState[KIND].checkpoint),
);
