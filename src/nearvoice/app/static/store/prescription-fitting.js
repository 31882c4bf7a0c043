// The choice among standard prescriptions by ear. The profile changes only when it is saved.
import { config, instantiateKernels } from "../assets.js";
import { SAMPLE_SOURCE } from "../audio/sources.js";
import { createPrescriptionModel, createSeed } from "../wasm/fitting.js";
import { getCheckpoint } from "./checkpoints.js";
import { createPairedComparison } from "./paired-comparison.js";
import { assertProfileWritable, commitProfile } from "./profile.js";
import { getAmplificationControls } from "./sound.js";
import { setFormState, state } from "./state.js";

/** The prescription that amplifies nothing. */
export const PLAIN_SOUND = "plain";

/** Returns the balance that the result's slider shows, which is saved with the new sound. */
export const getProposedBalanceDb = () => state.formState.balanceDb ?? state.profile.balance_db;

export const prescriptionFitting = createPairedComparison({
  kind: "PrescriptionCheckpoint",
  screen: "by-ear",
  advisedCount: config.sounds.advised,
  async createModel() {
    const queryModel = createPrescriptionModel(await instantiateKernels());
    return ({ seed, answers }) => queryModel(seed, answers);
  },
  getCandidateControls: (name) => ({
    ...getAmplificationControls(null, `${name}`),
    balance_db: getProposedBalanceDb(),
  }),
  getOldControls: () => getAmplificationControls(null, state.profile.preferred_sound),
});

/** @param {number} balanceDb */
export function proposeBalance(balanceDb) {
  setFormState("balanceDb", balanceDb);
  prescriptionFitting.playResult("new");
}

export function startPrescriptionFitting() {
  assertProfileWritable();
  setFormState("balanceDb", undefined);
  const checkpoint = getCheckpoint("PrescriptionCheckpoint") ?? { seed: createSeed(), answers: [] };
  return prescriptionFitting.start(checkpoint, SAMPLE_SOURCE, startPrescriptionFitting);
}

export function savePrescriptionFitting() {
  const { best } = prescriptionFitting.requireProgress().proposal;
  commitProfile(() => ({ preferred_sound: best, balance_db: getProposedBalanceDb() }));
  prescriptionFitting.close();
}

/** Records the choice of the old sound, and leaves the balance as it was. */
export function keepOldPrescription() {
  commitProfile(({ preferred_sound }) => ({ preferred_sound: preferred_sound ?? PLAIN_SOUND }));
  prescriptionFitting.close();
}

export const selectPlainSound = () => commitProfile(() => ({ preferred_sound: PLAIN_SOUND }));
