// "Check this phone": runs the loopback measurement and grades it.
import { config } from "../assets.js";
import { measureLoopback } from "../audio/loopback.js";
import { openMicrophone } from "../audio/microphone.js";
import { UNPROCESSED } from "../audio/sources.js";
import { showMessage } from "../dom.js";
import { startSound, stopSound } from "./sound.js";
import { setFormState, state, subscribe } from "./state.js";

/** @typedef {Awaited<ReturnType<typeof measureLoopback>>} Measurement */
/** @typedef {[grade: keyof typeof VERDICTS, text: string]} Finding */

const MAX_LOAD = 0.5;
const MAX_GOOD_DELAY_MS = 50;
const MAX_FAIR_DELAY_MS = 120;
const MAX_GAIN_CHANGE_DB = 4;
/** By grade, from worst to best. */
const VERDICTS = {
  bad: "This will not work well",
  unknown: "The check is not complete",
  fair: "This works, but could be better",
  good: "This phone works well",
};

// The screen asks for an earbud at the microphone, which would cause feedback during listening.
subscribe(
  () => state.screen === "check",
  (isShown) => isShown && stopSound(),
);

export async function runPhoneCheck() {
  setFormState("phoneCheck", undefined);
  /** @type {(() => Promise<Measurement>) | undefined} */
  let measure;
  /** @type {import("../audio/sources.js").Source} */
  const source = {
    kind: "check",
    async open(session) {
      const microphone = await openMicrophone(session, state.microphone);
      measure = () => measureLoopback(session, microphone);
      return microphone;
    },
  };
  // The main engine is muted, so that the earbud cannot cause feedback.
  if (!(await startSound(source, { overrides: { muted: true }, restart: runPhoneCheck }))) return;
  const measurement = await measure?.().catch((error) => {
    if (error.name === "AbortError") return undefined; // whatever ended the session has reported it
    stopSound();
    throw error;
  });
  if (!measurement || state.sound?.kind !== "check") return;
  stopSound();
  setFormState("phoneCheck", measurement);
}

/** @returns {Measurement | undefined} */
export const getMeasurement = () => state.formState.phoneCheck;

/** @type {(measurement: Measurement) => Finding} */
function gradeSpeed({ load, dropouts }) {
  if (load > MAX_LOAD) return ["bad", "This phone is too slow, so the sound will stutter."];
  if (dropouts > 0) {
    return ["fair", "The sound stuttered. Close other apps, and turn off battery saving."];
  }
  return ["good", "It is fast enough, and the sound did not stutter."];
}

/** @type {(measurement: Measurement) => Finding} */
function gradeDelay({ delayMs }) {
  if (delayMs === null) {
    return [
      "unknown",
      "The microphone did not hear the earbud. Hold it closer, and press Begin again. If that fails, first raise Volume on the Listen screen a little.",
    ];
  }
  const late = `The sound is ${Math.round(delayMs)} milliseconds late`;
  if (delayMs <= MAX_GOOD_DELAY_MS) return ["good", `${late}, which few people notice.`];
  if (delayMs <= MAX_FAIR_DELAY_MS) return ["fair", `${late}, so you may hear a slight echo.`];
  return [
    "bad",
    `${late}, so you will hear an echo. Wired headphones are quicker than wireless ones.`,
  ];
}

/** @type {(measurement: Measurement) => Finding} */
function gradeProcessing({ microphone, gainChangeDb }) {
  const reportsProcessing = Object.entries(microphone).some(
    ([name, value]) => name in UNPROCESSED && value,
  );
  if (reportsProcessing || Math.abs(gainChangeDb ?? 0) > MAX_GAIN_CHANGE_DB) {
    return [
      "fair",
      "The phone alters the sound before nearvoice gets it. Try another microphone under Settings, or another browser.",
    ];
  }
  if (gainChangeDb === null) {
    return [
      "unknown",
      "The browser says that it leaves the sound alone, but that could not be confirmed.",
    ];
  }
  return ["good", "The phone leaves the sound alone, as it should."];
}

/** @param {Measurement} measurement Returns the findings, and the verdict of the worst. */
export function gradeMeasurement(measurement) {
  const findings = [gradeSpeed, gradeDelay, gradeProcessing].map((grade) => grade(measurement));
  const grades = findings.map(([grade]) => `${grade}`);
  const [, verdict = ""] = Object.entries(VERDICTS).find(([grade]) => grades.includes(grade)) ?? [];
  return { verdict, findings: findings.map(([, text]) => text) };
}

/** @param {Measurement} measurement */
export function formatReport(measurement) {
  const report = {
    nearvoice: config.version,
    browser: navigator.userAgent,
    verdict: gradeMeasurement(measurement).verdict,
    ...measurement,
  };
  return JSON.stringify(
    report,
    (_, value) => (typeof value === "number" ? Number(value.toFixed(3)) : value),
    1,
  );
}

/** @param {Measurement} measurement */
export async function copyReport(measurement) {
  await navigator.clipboard.writeText(formatReport(measurement)).catch(() => {
    throw new Error("The browser would not copy it. Press “Details”, and copy the text by hand.");
  });
  showMessage("The report was copied. Paste it into your message.", true);
}
