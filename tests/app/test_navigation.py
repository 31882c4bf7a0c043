"""The guide, the tabs and the layout, on a small phone and with large text."""

import re

import pytest
from playwright.sync_api import expect

import nearvoice as nv
from tests.app.page_helpers import (
    PROFILE_KEY,
    answer_pairs,
    assert_accessible,
    assert_layout,
    click_button,
    click_link,
    expect_heading,
    expect_message,
    expect_status,
    get_button,
    get_slider,
    open_screen,
    reload_page,
    start_example,
    submit_name,
    write_storage,
)

pytestmark = pytest.mark.browser

JARGON = re.compile(r"[βμν]|\bdB|decibel|confidence|estimator", re.IGNORECASE)
TECHNICAL_SCREENS = {"advanced", "credits", "report"}
LIST_SCREENS = "async () => Object.keys((await import('./screens/index.js')).SCREENS)"
MEASURE_FREE_HEIGHT = """() => {
  scrollTo(0, 0);
  const last = document.querySelector("a[href='#adjust']").getBoundingClientRect();
  return document.querySelector("nav").getBoundingClientRect().top - last.bottom;
}"""


def set_text_size(page, size_px):
    sizes = {"fontSizes": {"standard": size_px}}
    page.context.new_cdp_session(page).send("Page.setFontSizes", sizes)
    assert page.evaluate("getComputedStyle(document.body).fontSize") == f"{size_px * 19 // 16}px"


def test_guide_has_back_survives_reload_ends_with_start_and_reopens(first_visit):
    page = first_visit
    expect_heading(page, "Put on headphones")
    click_button(page, "Next")
    reload_page(page)
    expect_heading(page, "Lay the phone down")
    click_button(page, "Back")
    expect_heading(page, "Put on headphones")
    for name in ("Next", "Next", "Start", "I hear it in my headphones"):
        click_button(page, name)
    expect_status(page, "Listening")
    reload_page(page)
    expect(page.locator(".guide")).to_be_hidden()
    click_link(page, "Settings")
    click_button(page, "Show the guide again")
    expect_heading(page, "Put on headphones")
    click_button(page, "Skip")
    reload_page(page)
    expect_status(page, "Ready")
    expect(page.locator(".guide")).to_be_hidden()


def test_guide_steps_begin_at_their_top_with_large_text(first_visit):
    page = first_visit
    set_text_size(page, 32)
    for title in ("Lay the phone down", "Press Start"):
        assert_layout(page)  # this scrolls to the bottom
        assert page.evaluate("scrollY") > 0
        click_button(page, "Next")
        expect(page.get_by_role("heading", name=title)).to_be_focused()
        assert page.evaluate("scrollY") == 0


def test_listen_fits_without_scrolling_and_every_screen_has_one_stop(app):
    expect(app.locator("nav a")).to_have_text(["Listen", "Set up", "Settings"])
    app.set_viewport_size({"width": 360, "height": 640})
    assert app.evaluate(MEASURE_FREE_HEIGHT) >= 0
    start_example(app)
    expect(get_button(app, "Stop")).to_have_count(1)
    expect(app.get_by_role("radio")).to_have_count(5)
    assert app.evaluate(MEASURE_FREE_HEIGHT) >= 0
    bars = app.evaluate("document.querySelector('canvas').toDataURL()")
    app.wait_for_function(
        "(bars) => document.querySelector('canvas').toDataURL() !== bars", arg=bars
    )
    click_link(app, "Adjust the sound")
    expect(get_button(app, "Stop")).to_have_count(1)
    for name in ("Strength", "Tone", "Balance"):
        expect(get_slider(app, name)).to_be_visible()
    expect(get_button(app, "Left")).to_have_text("Left")
    expect(get_button(app, "Right")).to_have_text("Right")


def test_listen_shows_disabled_noise_removal_and_an_unused_hearing_test(app):
    open_screen(app, "adjust")
    app.get_by_role("switch", name="Noise removal").uncheck()
    open_screen(app, "hearing-test")
    app.get_by_label("left ear at 1000 Hz").fill("40")
    open_screen(app, "listen")
    for text in ("Noise removal is off.", "Your new hearing test is not in use."):
        expect(app.get_by_text(text)).to_be_visible()
    assert app.evaluate(MEASURE_FREE_HEIGHT) >= 0
    click_button(app, "Turn on")
    expect(app.get_by_text("Noise removal is off.")).to_be_hidden()


def test_checklist_shows_status_scope_and_the_next_step(app):
    write_storage(app, {PROFILE_KEY: nv.Profile(situations={"Choir": nv.Settings()})})
    click_link(app, "Set up")
    steps = app.locator(".checklist li")
    expect(steps.get_by_role("link")).to_have_text(
        ["1. My ears", "2. How much noise to remove", "3. Does it help?"]
    )
    expect(steps.nth(1)).to_contain_text("Not done. Changes Everyday for “Me”.")
    expect(app.locator("a.primary")).to_have_text("1. My ears")
    click_link(app, "My ears")
    click_button(app, "Use the plain sound")
    expect(steps.first).to_contain_text("Done. The plain sound is in use.")
    expect(app.locator("a.primary")).to_have_text("2. How much noise to remove")


def test_unexpected_exception_is_not_shown(app):
    app.evaluate("() => { URL.createObjectURL = () => { throw new TypeError('x is null') } }")
    open_screen(app, "listeners")
    click_button(app, "Export")
    expect_message(app, "That did not work")
    expect(app.locator("#message")).not_to_contain_text("null")


@pytest.mark.parametrize(("scheme", "text_size_px"), [("light", 32), ("dark", 16)])
def test_every_screen_is_accessible_and_free_of_jargon(app, scheme, text_size_px):
    """The scheme changes only colours and the text size only layout, so two runs cover both."""

    def check_page(check=assert_accessible):
        assert not JARGON.search(app.locator("body").inner_text())
        check(app)

    app.emulate_media(color_scheme=scheme)
    set_text_size(app, text_size_px)
    open_screen(app, "situations")
    submit_name(app, "Add situation", "choir")
    click_button(app, "Delete situation")
    check_page()
    click_button(app, "Cancel")
    for screen in app.evaluate(LIST_SCREENS):
        open_screen(app, screen)
        if screen not in TECHNICAL_SCREENS:
            check_page()
            assert app.locator(".primary:visible").count() <= 1, screen
    open_screen(app, "advanced")
    assert_layout(app)
    open_screen(app, "listen")
    click_button(app, "Start")
    expect(app.get_by_role("dialog")).to_be_visible()
    check_page(assert_layout)
    click_button(app, "I hear it in my headphones")
    expect_status(app, "Listening")
    check_page()
    open_screen(app, "noise")
    click_button(app, "Begin")
    expect_heading(app, "Pair 1")
    check_page()
    answer_pairs(app, "noise", ["same"] * 12)
    expect(get_button(app, "Keep the old sound")).to_be_visible()
    check_page()
