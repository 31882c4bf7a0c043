// DOM helpers that the app and the study pages share.

const OBJECT_URL_LIFETIME_MS = 60_000;

/** @param {string} id */
export const getElementById = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Creates an element. String children become text nodes, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/**
 * Replaces the message at the top of the page.
 * @param {string} text An empty string removes the message.
 * @param {boolean} isSuccess Styles it as a confirmation instead of an error.
 * @param {{ label: string, action: () => unknown }} [recovery] Adds a button that runs `action`.
 */
export function showMessage(text, isSuccess = false, recovery = undefined) {
  const message = getElementById("message");
  message.textContent = text;
  if (recovery) {
    const onclick = withErrorHandler(recovery.action);
    message.append(createElement("button", { className: "primary", onclick }, recovery.label));
  }
  message.classList.toggle("good", isSuccess);
  if (text) scrollTo(0, 0);
}

/**
 * Returns the text to show for an exception. Only an error whose `name` is "Error" carries a
 * message for the user; any other (TypeError, DOMException, ...) is logged to the console.
 * @param {unknown} error
 */
export function getErrorMessage(error) {
  if (error instanceof Error && error.name === "Error") return error.message;
  console.error(error);
  return "That did not work. Try again. If it fails again, close this page and open it anew.";
}

/**
 * Wraps an event handler so that an exception or a rejection is shown as a message.
 * @type {<T>(handler: (event: T) => unknown) => (event: T) => Promise<void>}
 */
export const withErrorHandler = (handler) => async (event) => {
  try {
    await handler(event);
  } catch (error) {
    showMessage(getErrorMessage(error));
  }
};

/** @type {(fileName: string, json: string) => void} */
export function downloadJson(fileName, json) {
  const href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS);
}
