// Radio groups, switches and file pickers, bound to the state.
import { createElement, withErrorHandler } from "../dom.js";
import { subscribe } from "../store/state.js";
import { createButton, createView } from "./view.js";

let radioGroupCount = 0;

/**
 * @param {object} options
 * @param {string} options.legend
 * @param {() => [value: string, label: string][]} options.getOptions
 * @param {() => string} options.getValue
 * @param {(value: string) => unknown} options.onSelect
 * @param {string} [options.className] "compact" hides the legend and the radio buttons.
 */
export function createRadioGroup({ legend, getOptions, getValue, onSelect, className = "" }) {
  const name = `radio-group-${radioGroupCount++}`;
  const list = createElement("div", { className: "choices" });
  const renderSelection = () => {
    for (const input of list.querySelectorAll("input")) {
      input.checked = input.value === getValue();
      input.parentElement?.classList.toggle("selected", input.checked);
    }
  };
  /** @param {[value: string, label: string]} option */
  const createOption = ([value, label]) => {
    const onchange = withErrorHandler(() => onSelect(value));
    const input = createElement("input", { type: "radio", name, value, onchange });
    return createElement("label", {}, input, createElement("span", {}, label));
  };
  subscribe(
    () => JSON.stringify(getOptions()),
    () => {
      list.replaceChildren(...getOptions().map(createOption));
      renderSelection();
    },
  );
  subscribe(getValue, renderSelection);
  return createElement("fieldset", { className }, createElement("legend", {}, legend), list);
}

/** @type {(label: string, isOn: () => boolean, onSwitch: (isOn: boolean) => unknown) => HTMLElement} */
export function createSwitch(label, isOn, onSwitch) {
  const input = createView("input", { type: "checkbox", role: "switch", checked: isOn });
  input.onchange = withErrorHandler(() => onSwitch(input.checked));
  const status = createView("b", { ariaHidden: "true" }, () => (isOn() ? "On" : "Off"));
  const text = createElement("span", {}, label);
  return createElement("label", { className: "switch" }, text, status, input);
}

/**
 * `suffixes` are listed because iOS does not support `audio/*` and the like.
 * @param {{ id: string, label: string, suffixes: string, onFile: (file: File) => unknown }} options
 */
export function createFilePicker({ id, label, suffixes, onFile }) {
  const input = createElement("input", { id, type: "file", accept: suffixes, hidden: true });
  input.onchange = withErrorHandler(() => {
    const file = input.files?.[0];
    input.value = "";
    return file && onFile(file);
  });
  const button = createButton(label, () => input.click());
  return createElement("div", {}, button, input);
}
