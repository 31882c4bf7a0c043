"""The step "My ears": the audiogram form, the choice by ear, and the report."""

import pytest
from playwright.sync_api import expect

import nearvoice as nv
from nearvoice.fitting import SoundSearch
from nearvoice.hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, get_thresholds
from tests.app.page_helpers import (
    FIX_SEED_AT_5,
    PROFILE_KEY,
    answer_pairs,
    assert_accessible,
    click_button,
    click_link,
    expect_heading,
    expect_message,
    expect_stopped,
    export_profile,
    open_screen,
    read_storage,
    reload_page,
    select_radio,
    set_volume,
    start_example,
    submit_name,
    wait_for_controls,
    write_storage,
)

pytestmark = pytest.mark.browser


def open_audiogram_file(page, content):
    file = {"name": "<b>.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("#audiogram-file").set_input_files(file)


def choose_nearer_to_n3(reference):
    a_distance, b_distance = (
        abs(STANDARD_AUDIOGRAM_NAMES.index(name) - STANDARD_AUDIOGRAM_NAMES.index("N3"))
        for name in reference.next_pair()
    )
    choice = "a" if a_distance < b_distance else "b"
    reference.answer(choice)
    return choice


def wait_for_prescription(page, name):
    thresholds = {str(hz): level_db for hz, level_db in get_thresholds(name).items()}
    wait_for_controls(page, audiogram={"left": thresholds, "right": thresholds}, keep_level=True)


def test_file_is_shown_before_it_is_used_and_errors_are_plain(app):
    open_screen(app, "hearing-test")
    open_audiogram_file(app, b"Hz,right,jobb\n500,20,30\n")
    expect_message(app, "jobb")
    open_audiogram_file(app, b"PK\x03\x04" + bytes(range(256)))
    expect(app.locator("#message")).not_to_contain_text("jobb")
    assert app.locator("#message").inner_text().isprintable()
    open_audiogram_file(app, b"Pitch,right,right UCL\n500,20,100\n750,35,100\n")
    expect(app.locator("#audiogram-note")).to_contain_text("nothing for the left ear")
    expect(app.locator("#audiogram-note")).to_contain_text("right UCL")
    expect(app.get_by_label("right ear at 750 Hz")).to_have_value("35")
    assert read_storage(app) is None
    click_button(app, "Use this hearing test")
    expect_message(app, "Your hearing test is in use")
    assert export_profile(app).audiogram == nv.Audiogram(right={500: 20, 750: 35})
    open_screen(app, "hearing-test")
    click_button(app, "Delete my hearing test")
    click_button(app, "Delete for good")
    expect_message(app, "was deleted")
    assert read_storage(app)["audiogram"] is None


def test_half_typed_audiogram_survives_and_a_mistyped_threshold_is_named(app):
    field = app.get_by_label("right ear at 2000 Hz")
    open_screen(app, "hearing-test")
    field.press_sequentially("450")
    app.locator(".chart").click()
    reload_page(app)
    open_screen(app, "listeners")
    submit_name(app, "Add listener", "Bo")
    open_screen(app, "hearing-test")
    expect(field).to_have_value("")
    open_screen(app, "listeners")
    select_radio(app, "Me")
    open_screen(app, "hearing-test")
    expect(app.get_by_text("2 numbers entered, and not in use yet.")).to_be_visible()
    click_button(app, "Use this hearing test")
    expect_message(app, "The right ear at pitch 2000 has “450”")
    expect(field).to_have_value("450")
    field.fill("42,5")
    click_button(app, "Use this hearing test")
    audiogram = export_profile(app).audiogram
    assert (audiogram.right, len(audiogram.left)) == ({2000: 42.5}, 1)


def test_saving_reports_only_a_real_volume_cut_and_corrections_do_not_accumulate(app):
    def save_threshold(level_db):
        open_screen(app, "hearing-test")
        app.get_by_label("left ear at 1000 Hz").fill(str(level_db))
        app.get_by_label("right ear at 1000 Hz").fill("40")
        click_button(app, "Use this hearing test")
        expect_message(app, "Your hearing test is in use")
        return "turned down" in app.locator("#message").inner_text()

    set_volume(app, -4)
    assert save_threshold(40)
    set_volume(app, -4)
    assert not save_threshold(40)
    save_threshold(35)
    volume_db = read_storage(app)["volume_db"]
    assert not any(save_threshold(level_db) for level_db in (40, 35, 40))
    assert read_storage(app)["volume_db"] == volume_db >= -8


def test_limited_ear_is_reported_and_the_report_is_printable(app):
    audiogram = nv.Audiogram(left={500: 5, 4000: 5}, right={500: 100, 4000: 100})
    write_storage(app, {PROFILE_KEY: nv.Profile(audiogram=audiogram)})
    expect(app.get_by_text("The help for your right ear is limited")).to_be_visible()
    click_link(app, "Set up")
    click_link(app, "Report for my audiologist")
    expect(app.locator(".report")).to_contain_text("Me")
    app.evaluate("() => { window.print = () => { window.isPrinted = true } }")
    click_button(app, "Print or save it")
    assert app.evaluate("isPrinted")
    app.emulate_media(media="print")
    expect(app.locator(".report")).to_be_visible()
    expect(app.locator("nav, button").filter(visible=True)).to_have_count(0)
    assert app.pdf(format="A4").count(b"/Type /Page\n") == 1


def test_choice_by_ear_plays_pythons_pairs_resumes_and_saves_the_balance(app):
    app.evaluate(FIX_SEED_AT_5)
    reference = SoundSearch(seed=5)
    open_screen(app, "by-ear")
    click_button(app, "Begin")
    expect_heading(app, "Pair 1 of 10")
    for _ in range(2):
        a, b = reference.next_pair()
        wait_for_prescription(app, a)
        click_button(app, "Hear B")
        wait_for_prescription(app, b)
        click_button(app, f"{choose_nearer_to_n3(reference).upper()} is better")
    reload_page(app)
    expect(app.get_by_text("You have answered 2 of 10.")).to_be_visible()
    click_button(app, "Go on where I stopped")
    answer_pairs(app, "by-ear", [choose_nearer_to_n3(reference) for _ in range(8)])
    wait_for_prescription(app, reference.best())
    assert_accessible(app)
    click_button(app, "Right")
    wait_for_controls(app, balance_db=1)
    click_button(app, "Use the new sound")
    expect_stopped(app)
    open_screen(app, "listen")
    start_example(app)
    wait_for_prescription(app, reference.best())
    profile = export_profile(app)
    assert reference.best() != "plain"
    assert (profile.preferred_sound, profile.balance_db) == (reference.best(), 1)


def test_keeping_the_old_sound_keeps_the_old_balance(app):
    app.evaluate(FIX_SEED_AT_5)
    reference = SoundSearch(seed=5)
    open_screen(app, "by-ear")
    click_button(app, "Begin")
    answer_pairs(app, "by-ear", [choose_nearer_to_n3(reference) for _ in range(10)])
    click_button(app, "Right")
    click_button(app, "Hear old")
    wait_for_controls(app, balance_db=0, audiogram=None)
    click_button(app, "Keep the old sound")
    click_button(app, "Yes, drop them")
    expect_message(app, "Your old sound stays")
    assert read_storage(app)["balance_db"] == 0
