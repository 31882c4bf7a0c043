import { MEASUREMENT_DURATION_S } from "../audio/loopback.js";
import * as ui from "../components/view.js";
import { createElement } from "../dom.js";
import * as check from "../store/phone-check.js";
import { state } from "../store/state.js";

const isRunning = () => state.sound?.kind === "check";

/** @type {<T>(use: (measurement: check.Measurement) => T) => () => T | ""} */
const withMeasurement = (use) => () => {
  const measurement = check.getMeasurement();
  return measurement ? use(measurement) : "";
};

function createResultCard() {
  const getVerdict = withMeasurement((measurement) => check.gradeMeasurement(measurement).verdict);
  const getFindings = withMeasurement((measurement) =>
    check.gradeMeasurement(measurement).findings.join("\n\n"),
  );
  const report = ui.createView("pre", { id: "report" }, withMeasurement(check.formatReport));
  return ui.createCard(
    ui.createFocusedHeading("h3", getVerdict, check.getMeasurement),
    ui.createView("p", { className: "lines" }, getFindings),
    ui.createButton("Copy the report", withMeasurement(check.copyReport)),
    createElement("details", {}, createElement("summary", {}, "Details"), report),
  );
}

export const createPhoneCheckScreen = () => [
  ui.showWhen(check.getMeasurement, createResultCard()),
  ui.createCard(
    ui.createParagraph(
      "Take your headphones off, but leave them connected. Hold one earbud against the phone's microphone, usually on its bottom edge.",
    ),
    ui.createParagraph(
      `A quiet hiss plays for about ${MEASUREMENT_DURATION_S} seconds. Keep still, and do not talk.`,
    ),
    ui.createView("p", { role: "status" }, () => (isRunning() ? "Checking…" : "")),
    ui.createButton("Begin", check.runPhoneCheck, "primary", { disabled: isRunning }),
  ),
];
