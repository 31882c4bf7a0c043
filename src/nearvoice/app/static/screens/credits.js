// Shown in the page, since navigating away would release a captured tab.
import { fetchBytes } from "../assets.js";
import { createElement, withErrorHandler } from "../dom.js";
import { state, subscribe } from "../store/state.js";

export function createCreditsScreen() {
  const text = createElement("p", { className: "card lines credits" });
  subscribe(
    () => state.screen === "credits",
    withErrorHandler(async (isShown) => {
      if (isShown) text.textContent = new TextDecoder().decode(await fetchBytes("credits.txt"));
    }),
  );
  return [text];
}
