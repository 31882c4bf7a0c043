// Modal dialogs. Each has a Cancel button.
import { createElement, getErrorMessage } from "../dom.js";

/** @type {(title: string, ...content: Node[]) => HTMLDialogElement} */
function openDialog(title, ...content) {
  const heading = createElement("h2", { tabIndex: -1 }, title);
  const form = createElement("form", { method: "dialog", className: "stack" }, heading, ...content);
  const dialog = createElement("dialog", { ariaLabel: title }, form);
  form.append(createElement("button", { type: "button", onclick: () => dialog.close() }, "Cancel"));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {object} question
 * @param {string} question.title
 * @param {string} question.text
 * @param {Record<string, [label: string, className?: string]>} question.answers
 * @param {AbortSignal} [question.signal] Closes the dialog, as Cancel does.
 * @returns {Promise<string>} A key of `answers`, or "" for Cancel.
 */
export function askQuestion({ title, text, answers, signal }) {
  const buttons = Object.entries(answers).map(([value, [label, className = ""]]) =>
    createElement("button", { value, className }, label),
  );
  const dialog = openDialog(title, createElement("p", {}, text), ...buttons);
  dialog.querySelector("h2")?.focus();
  signal?.addEventListener("abort", () => dialog.close());
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue)),
  );
}

/** @type {(title: string, onSave: (name: string) => void, name?: string) => void} It stays open if `onSave` throws. */
export function askName(title, onSave, name = "") {
  const input = createElement("input", {
    type: "text",
    value: name,
    autofocus: true,
    autocomplete: "off",
  });
  const errorText = createElement("p", { role: "alert", className: "problem" });
  const field = createElement("label", { className: "field" }, "Name", input);
  const saveButton = createElement("button", { className: "primary" }, "Save");
  openDialog(title, field, errorText, saveButton).onsubmit = (event) => {
    try {
      if (!name || input.value !== name) onSave(input.value);
    } catch (error) {
      event.preventDefault();
      errorText.textContent = getErrorMessage(error);
    }
  };
}
