// The parameters of the gain rule, for researchers.
import { config } from "../assets.js";
import { createRadioGroup } from "../components/inputs.js";
import { createSlider } from "../components/slider.js";
import * as ui from "../components/view.js";
import { createElement } from "../dom.js";
import { getSituationLabel } from "../store/names.js";
import { changeSettings } from "../store/situations.js";
import { getCurrentSettings } from "../store/state.js";

/** @type {["beta" | "max_reduction_db" | "mu" | "nu", label: string, step: number, unit: string][]} */
const PARAMETERS = [
  ["beta", "Trade-off β", 0.05, ""],
  ["max_reduction_db", "Most reduction", 1, " dB"],
  ["mu", "Speech model μ", 0.01, ""],
  ["nu", "Speech model ν", 0.001, ""],
];

export function createAdvancedScreen() {
  const sliders = PARAMETERS.map(([name, label, step, unit]) =>
    createSlider({
      label,
      step,
      range: config.ranges[name],
      getValue: () => getCurrentSettings()[name],
      formatValue: (value) => `${value}${unit}`,
      getPreviewControls: (value) => ({ [name]: value }),
      onChange: (value) => changeSettings({ [name]: value }),
      buttonNames: [`Lower: ${label}`, `Raise: ${label}`],
    }),
  );
  const presetButtons = Object.entries(config.presets).map(([noise, preset]) =>
    ui.createButton(noise[0].toUpperCase() + noise.slice(1), () => changeSettings(preset)),
  );
  const presetLegend = createElement("legend", {}, "Set μ and ν for a noise");
  return [
    ui.createCard(
      ui.createParagraph(() => `For researchers. These change ${getSituationLabel()}.`),
      ...sliders,
      createRadioGroup({
        legend: "Estimator",
        getOptions: () => config.choices.estimator.map((name) => [name, name]),
        getValue: () => getCurrentSettings().estimator,
        onSelect: (estimator) => changeSettings({ estimator }),
      }),
      createElement("fieldset", {}, presetLegend, ui.createRow(...presetButtons)),
    ),
  ];
}
