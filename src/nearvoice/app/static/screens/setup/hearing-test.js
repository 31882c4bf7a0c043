// The audiogram form, as a chart and a table.
/** @import { Ear } from "../../hearing/types.js" */
import { config } from "../../assets.js";
import { createAudiogramChart } from "../../components/audiogram-chart.js";
import { confirmDeletion } from "../../components/confirmations.js";
import { createFilePicker, createRadioGroup } from "../../components/inputs.js";
import * as ui from "../../components/view.js";
import { createElement, showMessage, withErrorHandler } from "../../dom.js";
import { EARS, getLimitedEar } from "../../hearing/volume-policy.js";
import * as form from "../../store/audiogram-form.js";
import { getCheckpoint } from "../../store/checkpoints.js";
import { getListenerLabel } from "../../store/names.js";
import { setFormState, state, subscribe } from "../../store/state.js";

const isEdited = () => getCheckpoint("AudiogramCheckpoint") !== null;
/** @returns {Ear} */
const getMarkedEar = () => state.formState.markedEar ?? "left";

/** @type {(ear: Ear, hz: string) => HTMLElement} */
function createCell(ear, hz) {
  // Not type="number", whose value is empty while its text is invalid.
  const input = createElement("input", {
    type: "text",
    inputMode: "decimal",
    autocomplete: "off",
    maxLength: 8,
    ariaLabel: `${ear} ear at ${hz} Hz`,
  });
  Object.assign(input.dataset, { ear, hz });
  input.oninput = withErrorHandler(() => form.setField(ear, hz, input.value));
  return createElement("td", {}, input);
}

function createTable() {
  const body = createElement("tbody");
  const listFrequencies = () => {
    const { left, right } = form.getForm();
    // A row stays while it has the focus, even if it was just emptied.
    const focused = body.querySelector("input:focus")?.getAttribute("data-hz") ?? [];
    const all = [config.audiogram.chart_hz, Object.keys(left), Object.keys(right), focused].flat();
    return [...new Set(all.map(Number))].sort((a, b) => a - b);
  };
  const renderValues = () => {
    for (const input of body.querySelectorAll("input")) {
      const { ear, hz = "" } = input.dataset;
      const text = form.getForm()[/** @type {Ear} */ (ear)][hz] ?? "";
      if (input.value !== text) input.value = text;
      input.ariaInvalid = `${text !== "" && Number.isNaN(form.parseThreshold(text))}`;
    }
  };
  subscribe(
    () => listFrequencies().join(),
    (frequencies) => {
      const rows = frequencies.split(",").map((hz) => {
        const cells = EARS.map((ear) => createCell(ear, hz));
        return createElement("tr", {}, createElement("th", { scope: "row" }, hz), ...cells);
      });
      body.replaceChildren(...rows);
      renderValues();
    },
  );
  subscribe(() => JSON.stringify(form.getForm()), renderValues);
  const headers = ["Pitch", "Left", "Right"].map((title) =>
    createElement("th", { scope: "col" }, title),
  );
  const caption = createElement("caption", {}, "The numbers from your test");
  const head = createElement("thead", {}, createElement("tr", {}, ...headers));
  return createElement("table", {}, caption, head, body);
}

/** @type {(hz: number, levelDb: number) => void} */
function toggleMark(hz, levelDb) {
  const isMarked = form.getFormAudiogram()[getMarkedEar()][hz] === levelDb;
  form.setField(getMarkedEar(), hz, isMarked ? "" : `${levelDb}`);
}

function saveAudiogram() {
  const previousVolumeDb = state.volumeDb;
  form.saveForm();
  const limitedEar = getLimitedEar(state.profile)?.ear;
  const sentences = [
    "Your hearing test is in use.",
    state.volumeDb < previousVolumeDb && "The volume was turned down. Turn it up slowly.",
    limitedEar && `The help for your ${limitedEar} ear is limited, so that it is not too loud.`,
  ];
  ui.navigateWithMessage("setup", sentences.filter(Boolean).join(" "));
}

async function discardChanges() {
  const text = "What you entered here will be lost.";
  if (await confirmDeletion("Drop your changes?", text, "Yes, drop them")) form.discardForm();
}

async function deleteAudiogram() {
  const text = "Its numbers will be lost, and your ears will no longer get its help.";
  if (!(await confirmDeletion("Delete your hearing test?", text, "Delete for good"))) return;
  form.removeAudiogram();
  ui.navigateWithMessage("ears", "Your hearing test was deleted.");
}

function getStatusText() {
  if (isEdited()) {
    const count = EARS.flatMap((ear) => Object.keys(form.getForm()[ear])).length;
    return `${count} ${count === 1 ? "number" : "numbers"} entered, and not in use yet.`;
  }
  return state.profile.audiogram
    ? `In use for “${getListenerLabel()}”.`
    : "Nothing is entered yet.";
}

export function createHearingTestScreen() {
  const getFileNote = () => (isEdited() && state.formState.audiogramNote) || "";
  const fileNote = ui.createView("p", { id: "audiogram-note", ariaLive: "polite" }, getFileNote);
  return [
    ui.createParagraph("Open your test's file, tap its marks on the chart, or type its numbers."),
    createFilePicker({
      id: "audiogram-file",
      label: "Open a test's file",
      suffixes: ".csv,.tsv,.txt,.json,.xml",
      async onFile(file) {
        await form.loadAudiogramFile(file);
        showMessage(isEdited() ? "" : "That test is in use already.", true);
      },
    }),
    ui.showWhen(getFileNote, fileNote),
    ui.createCard(
      createRadioGroup({
        legend: "Mark on the chart",
        getOptions: () => [
          ["left", "Left ✕"],
          ["right", "Right ○"],
        ],
        getValue: getMarkedEar,
        onSelect: (ear) => setFormState("markedEar", ear),
      }),
      createAudiogramChart(form.getFormAudiogram, toggleMark),
      createTable(),
    ),
    ui.createView("p", { role: "status" }, getStatusText),
    ui.createButton("Use this hearing test", saveAudiogram, "primary"),
    ui.showWhen(
      () => state.checkpoints.AudiogramCheckpoint,
      ui.createButton("Drop my changes", discardChanges, "danger"),
    ),
    ui.showWhen(
      () => state.profile.audiogram && !isEdited(),
      ui.createButton("Delete my hearing test", deleteAudiogram, "danger"),
    ),
  ];
}
