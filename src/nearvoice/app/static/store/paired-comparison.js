// The flow that both fittings share: pairs to compare, then a result beside the old sound.
/** @import { Source } from "../audio/sources.js" */
/** @import { Choice } from "../hearing/types.js" */
/** @import { Checkpoints, Controls } from "../types.js" */
import { deleteCheckpoint, saveCheckpoint } from "./checkpoints.js";
import { overrideControls, startSound, stopSound } from "./sound.js";
import { setFormState, state } from "./state.js";

const EXTRA_PAIR_COUNT = 4;

/**
 * @template {"FittingCheckpoint" | "PrescriptionCheckpoint"} Kind
 * @template Candidate
 * @template {{ a: Candidate, b: Candidate, best: Candidate, hasPreference: boolean }} Proposal
 * @param {object} options
 * @param {Kind} options.kind
 * @param {string} options.screen
 * @param {number} options.advisedCount The number of pairs before the first result.
 * @param {() => Promise<(checkpoint: Checkpoints[Kind]) => Proposal>} options.createModel
 * @param {(candidate: Proposal["best"]) => Controls} options.getCandidateControls
 * @param {(checkpoint: Checkpoints[Kind]) => Controls} options.getOldControls
 */
export function createPairedComparison(options) {
  const { kind, screen, advisedCount, createModel, getCandidateControls, getOldControls } = options;
  /**
   * @typedef {object} Progress
   * @property {Checkpoints[Kind]} checkpoint
   * @property {Proposal} proposal
   * @property {number} targetCount The result is shown at this many answers.
   * @property {"old" | "new"} resultSide
   */
  /** @type {(checkpoint: Checkpoints[Kind]) => Proposal} */
  let queryModel;

  /** @returns {Progress | undefined} The progress, while the comparison's sound plays. */
  const getProgress = () => (state.sound?.screen === screen ? state.formState[kind] : undefined);

  function requireProgress() {
    const progress = getProgress();
    if (!progress) throw new Error("The sound has stopped. Press “Go on where I stopped”.");
    return progress;
  }

  /** @type {(checkpoint: Checkpoints[Kind], targetCount: number) => void} */
  function setProgress(checkpoint, targetCount) {
    const proposal = queryModel(checkpoint);
    setFormState(kind, { checkpoint, proposal, targetCount, resultSide: "new" });
    if (checkpoint.answers.length >= targetCount) playResult("new");
  }

  /** @param {unknown[]} answers */
  function setAnswers(answers) {
    const { checkpoint, targetCount } = requireProgress();
    const updated = { ...checkpoint, answers };
    setProgress(updated, targetCount);
    saveCheckpoint(kind, updated);
  }

  /** @param {"old" | "new"} resultSide */
  function playResult(resultSide) {
    const progress = requireProgress();
    overrideControls(
      resultSide === "old"
        ? getOldControls(progress.checkpoint)
        : getCandidateControls(progress.proposal.best),
    );
    setFormState(kind, { ...progress, resultSide });
  }

  return {
    kind,
    getProgress,
    requireProgress,
    playResult,

    /** Returns the progress while the result is shown. */
    getResult() {
      const progress = getProgress();
      return progress && progress.checkpoint.answers.length >= progress.targetCount
        ? progress
        : undefined;
    },

    /** @type {(checkpoint: Checkpoints[Kind], source: Source, restart: () => unknown) => Promise<void>} */
    async start(checkpoint, source, restart) {
      setFormState(kind, undefined);
      const [isPlaying, model] = await Promise.all([
        startSound(source, { screen, overrides: getOldControls(checkpoint), restart }),
        queryModel ?? createModel(),
      ]);
      queryModel = model;
      if (isPlaying && state.sound?.screen === screen) setProgress(checkpoint, advisedCount);
    },

    /** @param {"a" | "b"} side */
    playSide: (side) => overrideControls(getCandidateControls(requireProgress().proposal[side])),

    /** @param {Choice} choice */
    recordAnswer(choice) {
      const { checkpoint, proposal } = requireProgress();
      setAnswers([...checkpoint.answers, { a: proposal.a, b: proposal.b, choice }]);
    },

    undoAnswer() {
      const { checkpoint, targetCount } = requireProgress();
      const count = Math.max(targetCount, checkpoint.answers.length);
      setFormState(kind, { ...requireProgress(), targetCount: count });
      setAnswers(checkpoint.answers.slice(0, -1));
    },

    requestMorePairs() {
      const { checkpoint } = requireProgress();
      setProgress(checkpoint, checkpoint.answers.length + EXTRA_PAIR_COUNT);
    },

    /** Stops the sound and deletes the answers. */
    close() {
      if (state.sound?.screen === screen) stopSound();
      deleteCheckpoint(kind);
      setFormState(kind, undefined);
    },
  };
}
