"""The step "Does it help?"."""

import msgspec
import pytest
from playwright.sync_api import expect

from nearvoice.fitting import DigitTest
from tests.app.page_helpers import (
    FIX_SEED_AT_5,
    assert_accessible,
    click_button,
    expect_heading,
    expect_message,
    expect_stopped,
    export_profile,
    get_button,
    get_slider,
    open_screen,
    reload_page,
    select_radio,
    wait_for_controls,
    write_storage,
)

pytestmark = pytest.mark.browser

CHECKPOINT_KEY = "nearvoice digit test:default"
SHORTEN_TRIALS = """() => {
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function () {
    window.trialNorm = Math.hypot(...this.buffer.getChannelData(0).slice(-48000));
    start.call(this, 0, 0, 0.01);
  };
}"""


@pytest.fixture
def digits_page(app):
    app.add_init_script(f"({SHORTEN_TRIALS})()")
    app.evaluate(SHORTEN_TRIALS)
    app.evaluate(FIX_SEED_AT_5)
    open_screen(app, "digits")
    return app


def wait_for_keypad(page, reference):
    expect_heading(page, f"Digits {len(reference.trials) + 1} of 30")
    expect(page.locator(".typed")).to_have_text("_ _ _")


def type_answer(page, reference, typed):
    wait_for_keypad(page, reference)
    wait_for_controls(page, max_reduction_db=reference.settings_now.max_reduction_db)
    page.keyboard.type(f"{typed}\n")
    reference.answer(typed)


def test_trials_match_python_survive_a_reload_and_give_a_plain_dated_result(digits_page):
    page = digits_page
    page.clock.set_fixed_time("2027-03-01T23:00:00Z")
    reference = DigitTest(seed=5)
    click_button(page, "Begin")
    wait_for_keypad(page, reference)
    assert page.evaluate("trialNorm") > 1
    assert_accessible(page)
    for key in ("9", "Delete", *reference.spoken, "OK"):
        click_button(page, key)
    reference.answer(reference.spoken)
    reload_page(page)
    expect(page.get_by_text("You have answered 1 of 30.")).to_be_visible()
    click_button(page, "Go on where I stopped")
    while not reference.done:
        threshold_db = -8 if reference.settings_now.max_reduction_db else -2
        type_answer(page, reference, reference.spoken if reference.snr_db > threshold_db else "000")
    expect_heading(page, "Noise removal helped you")
    expect(page.get_by_text("times as large. Leave it on.").first).to_be_visible()
    expect(page.get_by_text("Everyday, March 2, 2027").first).to_be_visible()
    expect_stopped(page)
    (result,) = export_profile(page).digit_tests
    expected = reference.result()
    assert (result.trials, result.situation) == (expected.trials, "everyday")
    assert msgspec.structs.astuple(result.benefit) == pytest.approx(
        msgspec.structs.astuple(expected.benefit), abs=0.11
    )


def test_perfect_score_is_not_blamed_on_the_listener(digits_page, read_stored_example):
    reference = DigitTest(seed=5)
    for _ in range(29):
        reference.answer(reference.spoken)
    checkpoint = msgspec.json.decode(read_stored_example("digit-test-checkpoint-1"))
    write_storage(digits_page, {CHECKPOINT_KEY: checkpoint | {"trials": reference.trials}})
    click_button(digits_page, "Go on where I stopped")
    type_answer(digits_page, reference, reference.spoken)
    expect_heading(digits_page, "You heard nearly every digit")


def test_changed_sound_cannot_be_resumed_and_no_reduction_cannot_be_tested(
    digits_page, read_stored_example
):
    page = digits_page
    write_storage(page, {CHECKPOINT_KEY: read_stored_example("digit-test-checkpoint-1")})
    expect(get_button(page, "Go on where I stopped")).to_be_visible()
    open_screen(page, "adjust")
    get_slider(page, "Strength").fill("6")
    open_screen(page, "digits")
    expect(page.get_by_text("You have changed the sound")).to_be_visible()
    expect(get_button(page, "Go on where I stopped")).to_be_hidden()
    click_button(page, "Drop my answers")
    click_button(page, "Yes, drop them")
    page.get_by_text("Another situation").click()
    select_radio(page, "Music")
    click_button(page, "Begin")
    expect_message(page, "“Music” removes no noise")
