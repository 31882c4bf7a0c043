// The first visit's guide, which takes the place of the Listen screen and ends with Start.
import * as ui from "../components/view.js";
import { setGuideStep, startMicrophone } from "../store/device.js";
import { state, subscribe } from "../store/state.js";

const INSTALL_STEP = {
  title: "Install it first",
  text: "In Safari, press Share and then Add to Home Screen, and open nearvoice from there. What you set up in Safari does not carry over.",
};
const STEPS = [
  ...(navigator.standalone === false ? [INSTALL_STEP] : []),
  {
    title: "Put on headphones",
    text: "Wired ones work best. Turn the phone's own volume to about half.",
  },
  {
    title: "Lay the phone down",
    text: "Put it on the table, close to the person you want to hear. Do not cover its bottom edge.",
  },
  {
    title: "Press Start",
    text: "Allow the microphone if the phone asks. A chime checks your headphones. Then press + under Volume until voices are comfortable.",
  },
];

export function createGuide() {
  const getIndex = () => Math.min(state.guideStep ?? 0, STEPS.length - 1);
  const isLastStep = () => getIndex() === STEPS.length - 1;
  // The sound starts first, within the gesture and even if the step cannot be stored.
  const finishGuide = () => Promise.all([startMicrophone(), setGuideStep(null)]);
  const guide = ui.createStack(
    ui.createNote(() => `Step ${getIndex() + 1} of ${STEPS.length}`),
    ui.createFocusedHeading(
      "h2",
      () => STEPS[getIndex()].title,
      () => state.guideStep,
    ),
    ui.createParagraph(() => STEPS[getIndex()].text),
    ui.showWhen(
      () => !isLastStep(),
      ui.createButton("Next", () => setGuideStep(getIndex() + 1), "primary huge"),
    ),
    ui.showWhen(isLastStep, ui.createButton("Start", finishGuide, "primary huge")),
    ui.createRow(
      ui.showWhen(
        getIndex,
        ui.createButton("Back", () => setGuideStep(getIndex() - 1)),
      ),
      ui.createButton("Skip", () => setGuideStep(null)),
    ),
  );
  guide.classList.add("guide", "card");
  subscribe(getIndex, (index) => guide.setAttribute("data-meaning", `${index}`));
  return guide;
}
