// The fitting of noise reduction for one situation. The profile changes only when it is saved.
/** @import { StimulusReference } from "../hearing/types.js" */
/** @import { Controls, Settings } from "../types.js" */
import { config, instantiateKernels } from "../assets.js";
import { createMicrophoneSource } from "../audio/microphone.js";
import { createRecordingSource, SAMPLE_SOURCE } from "../audio/sources.js";
import { applyDefaults } from "../formats.js";
import { formatLocalDate } from "../hearing/profile.js";
import { createNoiseReductionModel, createSeed } from "../wasm/fitting.js";
import { getCheckpoint } from "./checkpoints.js";
import { createPairedComparison } from "./paired-comparison.js";
import { assertProfileWritable, commitProfile, resolveSituation } from "./profile.js";
import { mergeSettings, pickFittedFields, selectSituation } from "./situations.js";
import { getCurrentSettings, setFormState, state } from "./state.js";

const MAX_RECORDING_MB = 30;

/** @type {(settings: Settings) => Controls} */
const getComparisonControls = (settings) => ({ ...settings, match_loudness: true });

export const noiseFitting = createPairedComparison({
  kind: "FittingCheckpoint",
  screen: "noise",
  advisedCount: config.fitting.advised,
  createModel: async () => createNoiseReductionModel(await instantiateKernels()),
  getCandidateControls: getComparisonControls,
  getOldControls: ({ start }) => getComparisonControls(start),
});

/** An unfinished fitting continues in its own situation. */
export const getFittingSituation = () =>
  resolveSituation(state.profile, getCheckpoint("FittingCheckpoint")?.situation ?? state.situation);

/** @returns {StimulusReference["kind"]} An unfinished fitting continues with its own recording. */
export const getRecordingKind = () =>
  getCheckpoint("FittingCheckpoint")?.recording?.kind ?? state.formState.recordingKind ?? "sample";

/** @param {File} file */
export async function selectRecording(file) {
  if (file.size > MAX_RECORDING_MB * 1e6) {
    throw new Error(`Choose a recording of up to ${MAX_RECORDING_MB} MB.`);
  }
  const listener = state.profile.name;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  const sha256 = Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
  if (listener === state.profile.name) setFormState("recording", { file, sha256 });
}

/** @returns {StimulusReference} */
function getRecordingReference() {
  const kind = getRecordingKind();
  if (kind !== "file") return { kind, name: "", sha256: "" };
  if (!state.formState.recording) throw new Error("First press “Choose the recording”.");
  const { file, sha256 } = state.formState.recording;
  const original = getCheckpoint("FittingCheckpoint")?.recording;
  if (original && original.sha256 !== sha256) {
    throw new Error(
      `You began with “${original.name}”. Choose that recording, or press “Drop my answers”.`,
    );
  }
  return { kind, name: file.name, sha256 };
}

/** A resumed fitting keeps its answers, and takes the situation's current settings. */
export function startNoiseFitting() {
  assertProfileWritable();
  const recording = getRecordingReference();
  const situation = getFittingSituation();
  if (situation !== state.situation) selectSituation(situation);
  const start = getCurrentSettings();
  const checkpoint = applyDefaults("FittingCheckpoint", {
    seed: createSeed(),
    answers: [],
    ...getCheckpoint("FittingCheckpoint"),
    start,
    situation,
    recording,
  });
  const file = state.formState.recording?.file;
  const sources = {
    sample: SAMPLE_SOURCE,
    room: createMicrophoneSource(state.microphone),
    file: createRecordingSource(() => file.arrayBuffer()),
  };
  return noiseFitting.start(checkpoint, sources[recording.kind], startNoiseFitting);
}

/** @param {"old" | "new"} side The sound to record as the fitting's result, and to use. */
export function saveNoiseFitting(side) {
  const { checkpoint, proposal } = noiseFitting.requireProgress();
  const situation = getFittingSituation();
  const result = side === "new" ? proposal.best : checkpoint.start;
  const record = { situation, date: formatLocalDate(), answers: checkpoint.answers, result };
  commitProfile((profile) => ({
    situations: mergeSettings(profile, situation, pickFittedFields(result)),
    fittings: [...profile.fittings, record],
  }));
  noiseFitting.close();
}
