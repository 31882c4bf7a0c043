// The frame around the screens: routing, the tabs, the header and the offer of an update.
import { confirmTabRelease } from "./components/confirmations.js";
import { createStopButton } from "./components/sound-controls.js";
import { installTapGuard } from "./components/tap-guard.js";
import * as ui from "./components/view.js";
import { getElementById } from "./dom.js";
import { SCREENS } from "./screens/index.js";
import { loadDeviceState, showScreen } from "./store/device.js";
import { openLastListener } from "./store/listeners.js";
import { migrateStorage } from "./store/migrations.js";
import { getListenerLabel } from "./store/names.js";
import { state, subscribe } from "./store/state.js";
import { acceptUpdate, deferUpdate, registerServiceWorker } from "./store/updates.js";

function routeByHash() {
  const name = location.hash.slice(1);
  showScreen(Object.hasOwn(SCREENS, name) ? name : "listen");
}

/** @type {(name: string) => string} Returns the top-level screen above `name`. */
function findTab(name) {
  const { parent } = SCREENS[name];
  return parent ? findTab(parent) : name;
}

/** @param {string} name */
function createSection(name) {
  const { title, parent, create } = SCREENS[name];
  const section = ui.createView("section", { ariaLabel: title });
  if (parent) {
    section.append(ui.createLink(`Back to ${SCREENS[parent].title}`, parent, "back"));
  }
  if (name !== "listen") section.append(ui.createView("h2", { tabIndex: -1 }, title));
  section.append(...create());
  return section;
}

function renderScreens() {
  const sections = new Map(Object.keys(SCREENS).map((name) => [name, createSection(name)]));
  for (const [name, { title, parent }] of Object.entries(SCREENS)) {
    if (parent) continue;
    const ariaCurrent = () => (findTab(state.screen) === name ? "page" : null);
    getElementById("tabs").append(ui.createView("a", { href: `#${name}`, ariaCurrent }, title));
  }
  subscribe(
    () => sections.get(state.screen),
    (section) => {
      getElementById("screen").replaceChildren(section ?? "");
      section?.querySelector("h2")?.focus({ preventScroll: true });
      scrollTo(0, 0);
    },
  );
}

function renderHeader() {
  // The Listen screen has its own Stop button.
  const hasStopButton = () => state.sound && state.screen !== "listen";
  const listener = ui.createView("p", { id: "listener" }, () => getListenerLabel());
  getElementById("header").append(
    ui.showWhen(() => !hasStopButton(), listener),
    ui.showWhen(hasStopButton, createStopButton("")),
  );
}

function createUpdateOffer() {
  const update = async () => (await confirmTabRelease("Update")) && acceptUpdate();
  const offer = ui.createCard(
    ui.createParagraph("A new version of nearvoice is ready."),
    ui.createRow(
      ui.createButton("Update", update),
      ui.showWhen(() => state.update === "offered", ui.createButton("Later", deferUpdate)),
    ),
  );
  offer.classList.add("update");
  // Hidden while a sound plays, when it would displace Stop.
  return ui.showWhen(() => state.update !== "none" && !state.sound, offer);
}

addEventListener("hashchange", routeByHash);
routeByHash();
migrateStorage();
openLastListener();
loadDeviceState();
renderHeader();
getElementById("screen").before(createUpdateOffer());
renderScreens();
installTapGuard();
registerServiceWorker();
