"""Actions on the app's page, and assertions on what it plays and stores."""

import json
from pathlib import Path

import msgspec
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import nearvoice as nv
from tests.helpers import wait_until

PROFILE_KEY = "nearvoice profile:default"
# Runs before the app. `engine` is the last engine node and `testEngine` the last one for test
# signals, each with its current controls. `liveInput` is the last media stream source.
INSTALL_SPIES = """
window.AudioWorkletNode = class extends AudioWorkletNode {
  constructor(context, name, options) {
    super(context, name, options);
    if (name !== "nearvoice") return;
    const initialControls = options.processorOptions.controls;
    const spy = { context, node: this, initialControls, controls: { ...initialControls } };
    const postMessage = this.port.postMessage.bind(this.port);
    this.port.postMessage = (data) => {
      Object.assign(spy.controls, data.controls);
      postMessage(data);
    };
    window[spy.controls.test_signal ? "testEngine" : "engine"] = spy;
  }
};
const { createMediaStreamSource } = AudioContext.prototype;
AudioContext.prototype.createMediaStreamSource = function (stream) {
  return (window.liveInput = createMediaStreamSource.call(this, stream));
};
"""
FIX_SEED_AT_5 = "() => { Math.random = () => 5 / 2 ** 31 }"
FILL_STORAGE = """() => {
  const { setItem } = Storage.prototype;
  Storage.prototype.setItem = () => { throw new DOMException("", "QuotaExceededError") };
  window.freeStorage = () => { Storage.prototype.setItem = setItem };
}"""
# Finds words that wrap or overflow, targets under 48 px, and content that the tabs cover.
FIND_LAYOUT_FAULTS = """() => {
  const faults = [], root = document.querySelector("dialog") ?? document.body;
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode()); ) {
    const isForScreenReaders = text.parentElement.matches(".compact legend");
    if (isForScreenReaders || !text.parentElement.checkVisibility()) continue;
    const container = text.parentElement.closest("button, a, label, .card, dialog, body");
    for (const { 0: word, index } of text.data.matchAll(/[\\p{L}\\d]+/gu)) {
      const range = new Range();
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      const lines = range.getClientRects();
      if (lines.length > 1) faults.push(`broken: ${word}`);
      const { right } = container.getBoundingClientRect();
      if (lines[0]?.right > right + 1) faults.push(`out: ${word}`);
    }
  }
  for (const control of root.querySelectorAll("a, button, input, select, summary")) {
    const { width, height } = (control.closest("label") ?? control).getBoundingClientRect();
    if (control.checkVisibility() && Math.min(width, height) < 48) {
      faults.push(`small: ${control.outerHTML}`);
    }
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("it scrolls sideways");
  scrollTo(0, document.body.scrollHeight);
  const [main, tabs] = ["main", "nav"].map((tag) => document.querySelector(tag));
  if (main.getBoundingClientRect().bottom > tabs?.getBoundingClientRect().top + 1) {
    faults.push("the tabs cover the end");
  }
  return faults;
}"""


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def click_button(page, name):
    get_button(page, name).last.click()


def click_link(page, name):
    page.get_by_role("link", name=name).last.click()


def open_screen(page, fragment):
    page.evaluate(
        """(fragment) => location.hash === `#${fragment}` || new Promise((resolve) => {
          addEventListener("hashchange", () => resolve(), { once: true });
          location.hash = fragment;
        })""",
        fragment,
    )


def reload_page(page):
    page.reload()
    page.locator("nav a").first.wait_for()


def get_radio(page, name):
    return page.get_by_role("radio", name=name, exact=True)


def select_radio(page, name):
    get_radio(page, name).check()


def submit_name(page, button, name):
    click_button(page, button)
    page.get_by_label("Name", exact=True).fill(name)
    click_button(page, "Save")


def get_slider(page, name):
    return page.get_by_role("slider", name=name)


def set_volume(page, volume_db):
    """Calls the action, since the slider limits how fast the volume rises."""
    page.evaluate("async (db) => (await import('./store/volume.js')).setVolume(db)", volume_db)


def expect_message(page, text):
    expect(page.locator("#message")).to_contain_text(text)


def expect_heading(page, text):
    expect(page.get_by_role("heading", name=text)).to_be_visible()


def expect_status(page, text):
    expect(page.locator("#status")).to_have_text(text)


def start_microphone(page):
    click_button(page, "Start")
    click_button(page, "I hear it in my headphones")
    expect_status(page, "Listening")


def start_example(page):
    click_button(page, "Try it")
    expect_status(page, "Example")


def wait_for_controls(page, **expected):
    wait_until(lambda: expected.items() <= page.evaluate("engine.controls").items(), 20)


def expect_stopped(page):
    wait_until(lambda: page.evaluate("engine.context.state") == "closed", 20)
    expect(get_button(page, "Stop")).to_have_count(0)


def write_storage(page, items):
    """Stores texts or documents, as an earlier visit would have, and reloads."""
    texts = {
        key: item if isinstance(item, str) else msgspec.json.encode(item).decode()
        for key, item in items.items()
    }
    page.evaluate("(texts) => { Object.assign(localStorage, texts); }", texts)
    reload_page(page)


def read_storage(page, key=PROFILE_KEY):
    return json.loads(page.evaluate("(key) => localStorage.getItem(key)", key) or "null")


def export_profile_file(page):
    open_screen(page, "listeners")
    with page.expect_download() as download:
        click_button(page, "Export")
    return Path(download.value.path())


def export_profile(page):
    return nv.Profile.load(export_profile_file(page))


def answer_pairs(page, fitting, choices):
    """Answers through the store, which is faster than two clicks for each pair."""
    module, name = {
        "noise": ("noise-fitting", "noiseFitting"),
        "by-ear": ("prescription-fitting", "prescriptionFitting"),
    }[fitting]
    expect_heading(page, "Pair")
    page.evaluate(
        f"""async (choices) => {{
          const fitting = (await import("./store/{module}.js")).{name};
          for (const choice of choices) fitting.recordAnswer(choice);
        }}""",
        choices,
    )


def assert_layout(page):
    assert page.evaluate(FIND_LAYOUT_FAULTS) == []


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [(violation["id"], violation["nodes"][0]["html"]) for violation in violations] == []
    assert_layout(page)
