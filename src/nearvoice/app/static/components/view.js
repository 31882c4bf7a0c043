// Elements bound to the state. A function, as a property or a child, is re-read after each change.
import { createElement, showMessage, withErrorHandler } from "../dom.js";
import { subscribe } from "../store/state.js";

/** @typedef {Node | string | (() => string)} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {{ [Name in keyof HTMLElementTagNameMap[Tag]]?: HTMLElementTagNameMap[Tag][Name] | (() => HTMLElementTagNameMap[Tag][Name]) }} properties
 * @param {Child[]} children
 */
export function createView(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    /** @param {unknown} newValue */
    const setProperty = (newValue) => Object.assign(node, { [name]: newValue });
    if (typeof value !== "function") setProperty(value);
    else if (name.startsWith("on")) setProperty(withErrorHandler(value));
    else subscribe(value, setProperty);
  }
  node.append(
    ...children.map((child) => (typeof child === "function" ? createBoundText(child) : child)),
  );
  return node;
}

/** @param {() => string} getText */
function createBoundText(getText) {
  const node = new Text();
  subscribe(getText, (text) => node.replaceData(0, node.length, text));
  return node;
}

/**
 * @param {Child} label
 * @param {() => unknown} action
 * @param {string | (() => string)} className "primary" marks the screen's main button, and
 *   "danger" one that deletes.
 * @param {Parameters<typeof createView<"button">>[1]} [properties]
 */
export const createButton = (label, action, className = "", properties) =>
  createView(
    "button",
    { type: "button", onclick: () => action(), className, ...properties },
    label,
  );

/** @type {(label: string, screen: string, className?: string) => HTMLElement} */
export const createLink = (label, screen, className = "button") =>
  createElement("a", { href: `#${screen}`, className }, label);

/** @type {(...children: Child[]) => HTMLElement} */
export const createStack = (...children) => createView("div", { className: "stack" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const createCard = (...children) =>
  createView("div", { className: "card stack" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} Side by side, wrapping where words would break. */
export const createRow = (...children) => createView("div", { className: "pair" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const createParagraph = (...children) => createView("p", {}, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const createNote = (...children) => createView("p", { className: "note" }, ...children);

/** @type {<T extends HTMLElement>(isShown: () => unknown, node: T) => T} */
export function showWhen(isShown, node) {
  subscribe(
    () => !isShown(),
    (hidden) => Object.assign(node, { hidden }),
  );
  return node;
}

/** @type {(getText: () => string) => HTMLElement} A paragraph that is hidden while it is empty. */
export const createOptionalParagraph = (getText) => showWhen(getText, createParagraph(getText));

/**
 * A heading that takes the focus, and scrolls the page to its top, when `getKey` changes.
 * @type {(tag: "h2" | "h3", text: Child, getKey: () => unknown) => HTMLElement}
 */
export function createFocusedHeading(tag, text, getKey) {
  const heading = createView(tag, { tabIndex: -1 }, text);
  subscribe(getKey, () =>
    // Deferred until the other subscribers have shown the heading's ancestors.
    queueMicrotask(() => {
      if (!heading.offsetParent) return;
      heading.focus({ preventScroll: true });
      scrollTo(0, 0);
    }),
  );
  return heading;
}

/**
 * Opens another screen, and shows a confirmation there.
 * @type {(screen: string, message: string) => void}
 */
export function navigateWithMessage(screen, message) {
  // The router's listener, which clears the message, was added first.
  addEventListener("hashchange", () => showMessage(message, true), { once: true });
  location.hash = screen;
}
