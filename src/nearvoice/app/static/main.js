// Loads the app, or says why it cannot run. Browsers too old for the rest must still parse this file.
import { showMessage } from "./dom.js";

async function loadApp() {
  // Sequential imports: Safari mishandles parallel imports of a module with top-level await.
  const { loadAsset } = await import("./assets.js");
  // The engine needs WebAssembly SIMD, and formats.js needs `isWellFormed`.
  if (!WebAssembly.validate(await loadAsset("engine.wasm")) || !String.prototype.isWellFormed) {
    showMessage(
      "This browser is too old for nearvoice. An iPhone or iPad needs iOS 16.4 or later. Other devices need Chrome 111, Firefox 119, Safari 16.4 or later.",
    );
    return;
  }
  await import("./shell.js");
}

loadApp().catch((error) => {
  console.error(error);
  showMessage(
    "nearvoice could not start. Go online, allow your browser to store data, and open this page again.",
  );
});
