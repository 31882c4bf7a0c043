"""Second taps and curved swipes have no effect, and no gesture raises the volume quickly."""

import itertools
import time

import pytest
from playwright.sync_api import expect

from nearvoice.engine.limits import INITIAL_VOLUME_DB
from tests.app.page_helpers import (
    answer_pairs,
    click_button,
    expect_heading,
    expect_message,
    expect_status,
    get_button,
    get_slider,
    open_screen,
    read_storage,
    start_example,
    wait_for_controls,
)
from tests.helpers import wait_until

pytestmark = pytest.mark.browser

KNOB_FRACTION = (INITIAL_VOLUME_DB + 60) / 80
# Clicks a button, then every operable control, so that the result does not depend on which one
# lies under the finger. It runs in the page, so that its timing holds on a slow machine.
CLICK_THEN_ALL_NEW = """async (button) => {
  const listControls = () =>
    [...(document.querySelector("dialog[open]") ?? document.body)
      .querySelectorAll("button, main a, .choices label")].filter((node) => node.offsetParent);
  const previous = listControls();
  const wasDialog = Boolean(button.closest("dialog"));
  button.click();
  await new Promise((resolve) => setTimeout(resolve, 50));
  const targets = listControls().filter(
    (node) => wasDialog || node === button || !previous.includes(node),
  );
  for (const node of targets) node.click();
  return targets.length;
}"""
RECORD_VOLUME = """async () => {
  const { state, subscribe } = await import("./store/state.js");
  window.volumes = [];
  subscribe(
    () => state.previewControls.volume_db ?? state.volumeDb,
    (volumeDb) => volumes.push([performance.now() / 1000, volumeDb]),
  );
}"""


def tap_twice(page, name):
    button = get_button(page, name).last
    expect(button).to_be_enabled()
    assert button.evaluate(CLICK_THEN_ALL_NEW) > 0


class Finger:
    def __init__(self, page):
        self.session = page.context.new_cdp_session(page)
        self.box = get_slider(page, "Volume").bounding_box()

    def get_point(self, fraction):
        box = self.box
        return box["x"] + 20 + fraction * (box["width"] - 40), box["y"] + box["height"] / 2

    def move_through(self, start, *offsets):
        for index, (delta_x, delta_y) in enumerate([(0, 0), *offsets]):
            point = {"x": start[0] + delta_x, "y": start[1] + delta_y}
            event = {"type": "touchMove" if index else "touchStart", "touchPoints": [point]}
            self.session.send("Input.dispatchTouchEvent", event)

    def end_touch(self):
        self.session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def assert_rise_is_limited(page):
    """Each rise is at most 2 dB, and the next waits for as long as it takes at 6 dB/s."""
    rises = [
        (time_s, volume_db - previous_db)
        for (_, previous_db), (time_s, volume_db) in itertools.pairwise(page.evaluate("volumes"))
        if volume_db > previous_db
    ]
    assert len(rises) > 2
    assert max(rise_db for _, rise_db in rises) <= 2
    # A time stamp may be late under load, so the rate is checked from the first rise on.
    for index, (time_s, _) in enumerate(rises):
        assert sum(rise_db for _, rise_db in rises[:index]) <= 6 * (time_s - rises[0][0]) + 1


def test_double_tap_on_next_advances_one_step(tap_guard, first_visit):
    tap_twice(first_visit, "Next")
    expect_heading(first_visit, "Lay the phone down")
    expect(get_button(first_visit, "Next")).to_be_enabled()
    get_button(first_visit, "Next").dblclick()
    expect_heading(first_visit, "Press Start")
    expect(first_visit.get_by_role("dialog")).to_have_count(0)


def test_double_taps_around_start_and_stop_act_once(tap_guard, app):
    tap_twice(app, "Start")
    tap_twice(app, "I hear it in my headphones")
    expect_status(app, "Listening")
    wait_for_controls(app, volume_db=INITIAL_VOLUME_DB, focus="all", content="speech")
    app.evaluate("async () => (await import('./store/state.js')).setState({ update: 'offered' })")
    app.evaluate("window.isSamePage = true")
    tap_twice(app, "Stop")
    expect(get_button(app, "Update")).to_be_enabled()
    expect_status(app, "Ready")
    assert app.evaluate("window.isSamePage")


def test_continued_tapping_never_answers_the_headphone_question(tap_guard, app):
    expect(get_button(app, "Start")).to_be_enabled()
    was_answered = get_button(app, "Start").evaluate("""async (startButton) => {
      startButton.click();
      const sleep = () => new Promise((resolve) => setTimeout(resolve, 100));
      const dialog = () => document.querySelector("dialog[open]");
      while (!dialog()) await sleep();
      for (let tap = 0; tap < 12 && dialog(); tap++, await sleep()) {
        dialog().querySelector("[value=yes]").click();
      }
      return !dialog();
    }""")
    assert not was_answered
    click_button(app, "I hear it in my headphones")
    expect_status(app, "Listening")


def test_double_tap_on_the_last_pair_or_on_undo_keeps_the_answers(tap_guard, app):
    def count_answers():
        return len(read_storage(app, "nearvoice fitting:default")["answers"])

    open_screen(app, "noise")
    click_button(app, "Begin")
    answer_pairs(app, "noise", ["a"] * 11)
    tap_twice(app, "Undo my last answer")
    assert count_answers() == 10
    answer_pairs(app, "noise", ["a"])
    click_button(app, "Hear B")
    tap_twice(app, "A is better")
    expect(get_button(app, "Keep the old sound")).to_be_enabled()
    assert count_answers() == 12
    assert read_storage(app) is None


def test_double_tap_on_a_digit_types_it_once(tap_guard, app):
    open_screen(app, "digits")
    click_button(app, "Begin")
    tap_twice(app, "4")
    expect(app.locator(".typed")).to_have_text("4 _ _")


def test_controls_ignore_taps_after_a_click_scrolls_to_a_repeated_message(tap_guard, app):
    open_screen(app, "hearing-test")
    click_button(app, "Use this hearing test")
    expect_message(app, "The chart is empty")
    button = get_button(app, "Use this hearing test")
    button.click(trial=True)
    button.evaluate("""async (button) => {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      button.click();
      await new Promise((resolve) => addEventListener("scroll", resolve, { once: true }));
      document.querySelector(".chart").click();
    }""")
    assert read_storage(app, "nearvoice audiogram:default") is None


def test_taps_and_curved_swipes_leave_the_volume_unchanged(app):
    start_example(app)
    finger = Finger(app)
    knob = finger.get_point(KNOB_FRACTION)
    app.touchscreen.tap(*finger.get_point(1))
    app.mouse.click(*finger.get_point(1))
    for start, offsets in (
        (finger.get_point(0.05), [(40, 0), (140, 0)]),
        (knob, [(12, 0), (24, -4), (40, -20), (55, -50), (60, -90)]),
        (knob, [(-20, 0), (-30, -4), (-32, -50), (-32, -90)]),
    ):
        finger.move_through(start, *offsets)
        finger.end_touch()
        expect(get_slider(app, "Volume")).to_have_value(f"{INITIAL_VOLUME_DB:g}")
        wait_for_controls(app, volume_db=INITIAL_VOLUME_DB)
    assert read_storage(app) is None
    finger.move_through(knob, (-20, 0), (-40, 0), (-90, 5))
    finger.end_touch()
    wait_until(lambda: read_storage(app), 20)
    assert read_storage(app)["volume_db"] < INITIAL_VOLUME_DB - 20


def test_no_gesture_raises_the_volume_faster_than_6_db_per_second(app):
    app.evaluate(RECORD_VOLUME)
    finger = Finger(app)
    start_s = time.monotonic()
    finger.move_through(finger.get_point(KNOB_FRACTION), (20, 0), (50, 0), (90, 0))
    expect(get_slider(app, "Volume")).not_to_have_value(f"{INITIAL_VOLUME_DB:g}")
    finger.end_touch()
    wait_until(lambda: read_storage(app), 20)
    assert (
        read_storage(app)["volume_db"] - INITIAL_VOLUME_DB <= 6 * (time.monotonic() - start_s) + 1
    )
    while len(app.evaluate("volumes")) < 6:
        get_slider(app, "Volume").press("End")
        click_button(app, "Louder")
    assert_rise_is_limited(app)
