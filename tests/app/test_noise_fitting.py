"""The step "How much noise to remove"."""

import msgspec
import pytest
from playwright.sync_api import expect

import nearvoice as nv
from nearvoice import bundled
from nearvoice.fitting import Fitting
from tests.app.page_helpers import (
    FILL_STORAGE,
    FIX_SEED_AT_5,
    answer_pairs,
    click_button,
    expect_heading,
    expect_message,
    expect_stopped,
    export_profile,
    get_button,
    get_slider,
    open_screen,
    read_storage,
    reload_page,
    select_radio,
    submit_name,
    wait_for_controls,
)

pytestmark = pytest.mark.browser

CHECKPOINT_KEY = "nearvoice fitting:default"
ANSWER_LABELS = {"a": "A is better", "b": "B is better", "same": "They are the same"}


def choose_nearer_to_10_db(a, b):
    difference_db = abs(a.max_reduction_db - 10) - abs(b.max_reduction_db - 10)
    if difference_db == 0:
        return "same"
    return "a" if difference_db < 0 else "b"


def simulate_choices(reference, count):
    for _ in range(count):
        reference.answer(choose_nearer_to_10_db(*reference.next_pair()))
    return [answer.choice for answer in reference.answers[-count:]]


def test_fitting_plays_pythons_pairs_and_resumes_with_its_recording(app):
    def select_file(path):
        app.locator("#recording-file").set_input_files(path)
        expect(app.get_by_text(path.name, exact=True)).to_be_visible()

    open_screen(app, "situations")
    submit_name(app, "Add situation", "__proto__")
    app.evaluate(FIX_SEED_AT_5)
    reference = Fitting(seed=5)
    open_screen(app, "noise")
    app.get_by_text("Another situation or sound").click()
    select_radio(app, "My own recording")
    select_file(bundled.SAMPLE)
    click_button(app, "Begin")
    expect_heading(app, "Pair 1 of 12")
    for _ in range(4):
        a, b = reference.next_pair()
        wait_for_controls(app, **msgspec.to_builtins(a), match_loudness=True)
        click_button(app, "Hear B")
        wait_for_controls(app, **msgspec.to_builtins(b))
        click_button(app, ANSWER_LABELS[simulate_choices(reference, 1)[0]])
    click_button(app, "Undo my last answer")
    reference.undo()
    open_screen(app, "listen")
    expect_stopped(app)
    select_radio(app, "Everyday")
    reload_page(app)
    open_screen(app, "noise")
    expect(app.get_by_text("You have answered 3 of 12.")).to_be_visible()
    select_file(bundled.SENTENCES)
    click_button(app, "Go on where I stopped")
    expect_message(app, "You began with “sample.flac”")
    select_file(bundled.SAMPLE)
    click_button(app, "Go on where I stopped")
    answer_pairs(app, "noise", simulate_choices(reference, 9))
    click_button(app, "Use the new sound")
    expect_message(app, "The new sound is in use for __proto__")
    profile = export_profile(app)
    (record,) = profile.fittings
    assert (record.answers, record.result) == (reference.answers, reference.best())
    assert profile.situations == {"everyday": nv.Settings(), "__proto__": reference.best()}
    assert reference.best() != nv.Settings()


def test_resumed_fitting_uses_current_settings_and_a_retried_save_is_recorded_once(app):
    app.clock.set_fixed_time("2027-03-01T23:00:00Z")
    app.evaluate(FIX_SEED_AT_5)
    choices = simulate_choices(Fitting(seed=5), 12)
    open_screen(app, "noise")
    click_button(app, "Begin")
    answer_pairs(app, "noise", choices[:2])
    open_screen(app, "adjust")
    select_radio(app, "Nearest voices")
    get_slider(app, "Strength").fill("6")
    open_screen(app, "noise")
    click_button(app, "Go on where I stopped")
    expect_heading(app, "Pair 3 of 12")
    wait_for_controls(app, focus="near")
    answer_pairs(app, "noise", choices[2:])
    click_button(app, "Hear old")
    wait_for_controls(app, **msgspec.to_builtins(nv.Settings(focus="near").with_strength(6)))
    click_button(app, "Keep the old sound")
    click_button(app, "Cancel")
    app.evaluate(FILL_STORAGE)
    click_button(app, "Use the new sound")
    expect_message(app, "could not be saved")
    app.evaluate("freeStorage()")
    click_button(app, "Use the new sound")
    expect_message(app, "The new sound is in use")
    expect(app.get_by_text("Last fitted on March 2, 2027. Changes Everyday")).to_be_visible()
    (record,) = export_profile(app).fittings
    assert (record.situation, record.date, record.result.focus) == (
        "everyday",
        "2027-03-02",
        "near",
    )


def test_main_button_follows_the_advice_and_dropping_answers_asks(app):
    app.evaluate(FIX_SEED_AT_5)
    open_screen(app, "noise")
    click_button(app, "Begin")
    answer_pairs(app, "noise", ["same"] * 12)
    expect(app.locator(".primary:visible")).to_have_text("Keep the old sound")
    click_button(app, "Ask me more")
    expect_heading(app, "Pair 13 of 16")
    click_button(app, "Stop")
    click_button(app, "Drop my answers")
    click_button(app, "Cancel")
    assert len(read_storage(app, CHECKPOINT_KEY)["answers"]) == 12
    click_button(app, "Drop my answers")
    colours = [
        get_button(app, name).evaluate("(button) => getComputedStyle(button).color")
        for name in ("Yes, drop them", "Cancel", "Go on where I stopped")
    ]
    assert len(set(colours)) == 3
    click_button(app, "Yes, drop them")
    expect(get_button(app, "Begin")).to_be_visible()
    assert read_storage(app, CHECKPOINT_KEY) is None
