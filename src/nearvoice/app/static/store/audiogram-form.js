// The audiogram form. Its text is a checkpoint, and reaches the profile only when it is saved,
// since a stray tap would otherwise change the level at the ear.
/** @import { Audiogram, Ear } from "../hearing/types.js" */
/** @import { Checkpoints } from "../types.js" */
import { config } from "../assets.js";
import { readAudiogram } from "../audiogram/reader.js";
import { EARS } from "../hearing/volume-policy.js";
import { deleteCheckpoint, getCheckpoint, saveCheckpoint } from "./checkpoints.js";
import { isDeepEqual } from "./equality.js";
import { commitProfile } from "./profile.js";
import { setFormState, state } from "./state.js";

const KIND = "AudiogramCheckpoint";
/** @typedef {Checkpoints[typeof KIND]} Form */
const [MIN_THRESHOLD_DB, MAX_THRESHOLD_DB] = config.audiogram.threshold_db;

/** @type {(audiogram: Audiogram | null) => Form} */
function convertToForm(audiogram) {
  /** @param {Ear} ear */
  const formatEar = (ear) =>
    Object.fromEntries(Object.entries(audiogram?.[ear] ?? {}).map(([hz, db]) => [hz, `${db}`]));
  return { left: formatEar("left"), right: formatEar("right"), bone: audiogram?.bone ?? {} };
}

export const getForm = () => getCheckpoint(KIND) ?? convertToForm(state.profile.audiogram);

/** @param {string} text Returns the threshold in dB HL, or NaN if `text` is not a valid one. */
export function parseThreshold(text) {
  const normalised = text.normalize("NFKC").trim().replace("−", "-").replace(",", ".");
  const thresholdDb = /^[-+]?\d+(\.\d{1,2})?$/.test(normalised) ? Number(normalised) : NaN;
  return thresholdDb >= MIN_THRESHOLD_DB && thresholdDb <= MAX_THRESHOLD_DB ? thresholdDb : NaN;
}

/** @returns {Audiogram} The form's valid fields. */
export function getFormAudiogram() {
  const form = getForm();
  /** @param {Ear} ear */
  const parseEar = (ear) =>
    Object.fromEntries(
      Object.entries(form[ear])
        .map(([hz, text]) => /** @type {const} */ ([hz, parseThreshold(text)]))
        .filter(([, thresholdDb]) => !Number.isNaN(thresholdDb)),
    );
  return { left: parseEar("left"), right: parseEar("right"), bone: form.bone };
}

/** @param {Form} form A form that equals the profile's audiogram is not unfinished work. */
function setForm({ left, right, bone }) {
  const form = { left, right, bone };
  if (isDeepEqual(form, convertToForm(state.profile.audiogram))) deleteCheckpoint(KIND);
  else saveCheckpoint(KIND, form);
}

/** @type {(ear: Ear, hz: string | number, text: string) => void} Blank text removes the point. */
export function setField(ear, hz, text) {
  const form = getForm();
  const fields = Object.entries({ ...form[ear], [hz]: text }).filter(([, value]) => value.trim());
  setForm({ ...form, [ear]: Object.fromEntries(fields) });
}

export function discardForm() {
  deleteCheckpoint(KIND);
  setFormState("audiogramNote", "");
}

/** @param {File} file Fills the form from it. */
export async function loadAudiogramFile(file) {
  const { name } = state.profile;
  const { audiogram, notes } = await readAudiogram(file);
  if (name !== state.profile.name) return;
  const missingEars = EARS.filter((ear) => Object.keys(audiogram[ear]).length === 0);
  const sentences = [
    `This is “${file.name}”. Check the chart against your test.`,
    ...missingEars.map((ear) => `It has nothing for the ${ear} ear.`),
    ...notes,
  ];
  setFormState("audiogramNote", sentences.join(" "));
  setForm(convertToForm(audiogram));
}

/** Throws if a field is invalid, or if all are empty. */
export function saveForm() {
  const form = getForm();
  for (const ear of EARS) {
    for (const [hz, text] of Object.entries(form[ear])) {
      if (!Number.isNaN(parseThreshold(text))) continue;
      throw new Error(
        `The ${ear} ear at pitch ${hz} has “${text}”. Type a number from ${MIN_THRESHOLD_DB} to ${MAX_THRESHOLD_DB} there, or leave it empty.`,
      );
    }
  }
  if (EARS.every((ear) => Object.keys(form[ear]).length === 0)) {
    throw new Error("The chart is empty. Type the numbers from your test first.");
  }
  const audiogram = getFormAudiogram();
  commitProfile(() => ({ audiogram }));
  discardForm();
}

export function removeAudiogram() {
  commitProfile(() => ({ audiogram: null }));
  discardForm();
}
