// The Settings menu, and its screens for listeners, situations and the microphone.
import { config } from "../assets.js";
import { findMicrophone } from "../audio/microphone.js";
import { confirmDeletion } from "../components/confirmations.js";
import { askName, askQuestion } from "../components/dialogs.js";
import { createFilePicker, createRadioGroup } from "../components/inputs.js";
import { createSituationPicker } from "../components/sound-controls.js";
import * as ui from "../components/view.js";
import { selectMicrophone, setGuideStep } from "../store/device.js";
import * as listeners from "../store/listeners.js";
import { getListenerLabel, getListenerLabels, getSituationLabel } from "../store/names.js";
import * as situations from "../store/situations.js";
import { state } from "../store/state.js";

function reopenGuide() {
  location.hash = "listen";
  setGuideStep(0);
}

export const createSettingsScreen = () => [
  ui.createLink("Listeners", "listeners"),
  ui.createLink("Situations", "situations"),
  ui.createLink("Microphone", "microphone"),
  ui.createLink("Check this phone", "check"),
  ui.createButton("Show the guide again", reopenGuide),
  ui.createRow(ui.createLink("Advanced", "advanced"), ui.createLink("Credits", "credits")),
  ui.createNote(
    `No sound leaves this device. nearvoice ${config.version} is not a medical device.`,
  ),
];

/** @param {File} file */
async function importFile(file) {
  const imported = await listeners.readProfileFile(file);
  const existingName = listeners.findStoredListener(imported.name);
  if (existingName === undefined) return listeners.importListener(imported);
  const answer = await askQuestion({
    title: `“${getListenerLabel(existingName)}” is here already`,
    text: "Keep both, or replace the settings and unfinished answers on this device with the file?",
    answers: { both: ["Keep both", "primary"], replace: ["Replace", "danger"] },
  });
  if (answer) listeners.importListener(imported, answer === "replace" ? existingName : undefined);
}

async function deleteListener() {
  const nextName = listeners.getNextListener();
  const consequence =
    state.listeners.length > 1
      ? `The settings of “${getListenerLabel(nextName)}” will then be in use.`
      : "nearvoice then begins with fresh settings.";
  const text = `Their situations, hearing test and answers go too. ${consequence}`;
  if (await confirmDeletion(`Delete “${getListenerLabel()}”?`, text, "Delete for good")) {
    listeners.deleteListener();
  }
}

export const createListenersScreen = () => [
  ui.createParagraph("If you share this phone, give each person their own settings."),
  ui.createCard(
    createRadioGroup({
      legend: "Who is listening?",
      getOptions: () => [...getListenerLabels()],
      getValue: () => state.profile.name,
      onSelect: listeners.selectListener,
    }),
    ui.createButton(
      "Add listener",
      () => askName("Add a listener", listeners.addListener),
      "primary",
    ),
    ui.createButton("Rename listener", () =>
      askName("Rename the listener", listeners.renameListener, getListenerLabel()),
    ),
    ui.createButton("Delete listener", deleteListener, "danger"),
  ),
  ui.createCard(
    ui.createParagraph("Export saves your settings as a file. Import reads one on another phone."),
    ui.createRow(
      ui.createButton("Export", listeners.exportListener),
      createFilePicker({
        id: "import-file",
        label: "Import",
        suffixes: ".json,application/json",
        onFile: importFile,
      }),
    ),
  ),
];

async function deleteSituation() {
  const title = `Delete “${getSituationLabel()}”?`;
  if (await confirmDeletion(title, "Its sound and its answers go too.", "Delete for good")) {
    situations.deleteSituation();
  }
}

async function resetSituation() {
  const title = `Reset “${getSituationLabel()}”?`;
  if (await confirmDeletion(title, "It will sound as it did at first.", "Reset it")) {
    situations.changeSettings(situations.getDefaultSettings());
  }
}

export const createSituationsScreen = () => [
  ui.createParagraph(
    "A situation is a sound for one kind of place. A new one copies the chosen one.",
  ),
  ui.createCard(
    createSituationPicker(),
    ui.createButton(
      "Add situation",
      () => askName("Add a situation", situations.addSituation),
      "primary",
    ),
    ui.showWhen(
      situations.isCustomSituation,
      ui.createButton("Rename situation", () =>
        askName("Rename the situation", situations.renameSituation, state.situation),
      ),
    ),
    ui.showWhen(
      () => !situations.hasDefaultSettings(),
      ui.createButton("Reset situation", resetSituation, "danger"),
    ),
    ui.showWhen(
      situations.isCustomSituation,
      ui.createButton("Delete situation", deleteSituation, "danger"),
    ),
  ),
];

export function createMicrophoneScreen() {
  const getSelected = () => findMicrophone(state.microphone, state.microphones) ?? state.microphone;
  const listOffered = () =>
    [...new Set([...state.microphones, getSelected()])].filter((microphone) => microphone !== null);
  return [
    ui.createParagraph("The phone's own microphone works best. Android calls it “Speakerphone”."),
    ui.createCard(
      createRadioGroup({
        legend: "Listen with",
        getOptions: () => [
          ["", "Automatic"],
          ...listOffered().map(({ id, label }) => /** @type {[string, string]} */ ([id, label])),
        ],
        getValue: () => getSelected()?.id ?? "",
        onSelect: (id) =>
          selectMicrophone(listOffered().find((option) => option.id === id) ?? null),
      }),
      ui.createOptionalParagraph(() => {
        if (state.sound?.microphone) return `In use now: ${state.sound.microphone}`;
        return state.microphones.length
          ? ""
          : "Microphones are listed once you have pressed Start.";
      }),
    ),
  ];
}
