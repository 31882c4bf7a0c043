"""Listeners, situations and storage: nothing is lost, confused or suddenly louder."""

import json

import pytest
from playwright.sync_api import expect

import nearvoice as nv
from nearvoice.engine.limits import INITIAL_VOLUME_DB
from tests.app.page_helpers import (
    FILL_STORAGE,
    PROFILE_KEY,
    click_button,
    expect_heading,
    expect_message,
    expect_stopped,
    export_profile,
    export_profile_file,
    get_button,
    get_radio,
    get_slider,
    open_screen,
    read_storage,
    reload_page,
    select_radio,
    set_volume,
    start_example,
    submit_name,
    write_storage,
)
from tests.helpers import STORED_DIRECTORY

pytestmark = pytest.mark.browser

PROFILE_1 = STORED_DIRECTORY / "profile-1.json"
ZOE = "Zoë <b>&"


def import_file(page, path):
    page.locator("#import-file").set_input_files(path)


def test_first_releases_storage_is_migrated(app, read_stored_example):
    app.evaluate("localStorage.clear()")
    write_storage(
        app,
        {
            f"nearvoice profile:{ZOE}": read_stored_example("profile-1"),
            f"nearvoice fitting:{ZOE}": read_stored_example("fitting-1"),
            "nearvoice chosen:profile": ZOE,
            "nearvoice chosen:situation": "café",
        },
    )
    expect(app.locator("#listener")).to_have_text(ZOE)
    expect(get_radio(app, "café")).to_be_checked()
    assert float(get_slider(app, "Volume").input_value()) <= INITIAL_VOLUME_DB
    assert not any("chosen" in key for key in app.evaluate("Object.keys(localStorage)"))
    assert export_profile(app) == nv.Profile.load(PROFILE_1)
    open_screen(app, "noise")
    click_button(app, "Go on where I stopped")
    expect_heading(app, "Pair 2 of 12")


def test_stored_documents_open_as_they_were_left(app, read_stored_example):
    examples = {
        "nearvoice device": "device-1",
        f"nearvoice profile:{ZOE}": "profile-2",
        f"nearvoice prescription:{ZOE}": "prescription-checkpoint-1",
        f"nearvoice audiogram:{ZOE}": "audiogram-checkpoint-1",
    }
    write_storage(app, {key: read_stored_example(name) for key, name in examples.items()})
    expected = nv.Profile.load(STORED_DIRECTORY / "profile-2.json")
    expect(get_radio(app, "café")).to_be_checked()
    expect(get_slider(app, "Volume")).to_have_value(f"{expected.volume_db:g}")
    assert export_profile(app) == expected
    open_screen(app, "microphone")
    expect(get_radio(app, "Speakerphone")).to_be_checked()
    open_screen(app, "by-ear")
    expect(app.get_by_text("You have answered 1 of 10.")).to_be_visible()
    open_screen(app, "hearing-test")
    expect(app.get_by_label("right ear at 1000 Hz")).to_have_value("4o")
    open_screen(app, "listen")
    write_storage(app, {"nearvoice device": read_stored_example("device-2")})
    expect_heading(app, "Lay the phone down")


def test_fitted_sound_is_named_and_can_be_restored(app, read_stored_example):
    app.evaluate("() => { navigator.storage.persist = () => (sessionStorage.isPersisted = 1) }")
    click_button(app, "Quieter")
    assert app.evaluate("sessionStorage.isPersisted")
    write_storage(app, {PROFILE_KEY: read_stored_example("profile-1").replace(ZOE, "default")})
    select_radio(app, "café")
    open_screen(app, "adjust")
    strength = get_slider(app, "Strength")
    expect(strength).to_have_attribute("aria-valuetext", "Fitted to you")
    click_button(app, "Stronger")
    expect(strength).to_have_attribute("aria-valuetext", "5 of 10")
    click_button(app, "Back to my fitted sound")
    assert export_profile(app).situations == nv.Profile.load(PROFILE_1).situations


def test_import_asks_about_a_known_name_and_brings_no_volume_or_answers(app, read_stored_example):
    write_storage(app, {f"nearvoice fitting:{ZOE}": read_stored_example("fitting-2")})
    open_screen(app, "listeners")
    for strength, answer in ((1, "Keep both"), (2, "Cancel"), (3, "Replace")):
        situations = {"everyday": nv.Settings().with_strength(strength)}
        nv.Profile(name=ZOE, situations=situations, volume_db=0).save("zoe.json")
        import_file(app, "zoe.json")
        click_button(app, answer)
        expect(app.get_by_role("dialog")).to_have_count(0)
    expect_message(app, f"Imported “{ZOE}”")
    profile = export_profile(app)
    assert (profile.settings_for().strength, profile.volume_db) == (3, None)
    assert read_storage(app, f"nearvoice fitting:{ZOE}") is None
    select_radio(app, f"{ZOE} (2)")
    assert export_profile(app).settings_for().strength == 1
    app.locator("#import-file").set_input_files(
        {"name": "photo.json", "mimeType": "image/png", "buffer": bytes(range(256))}
    )
    expect_message(app, "That file was not imported: it is not readable text.")


def test_confusable_names_are_refused_or_numbered(app):
    open_screen(app, "listeners")
    submit_name(app, "Add listener", "Bo")
    expect(app.locator(".choices label")).to_have_text(["Bo", "Me"])
    click_button(app, "Add listener")
    for name in ("me", "default", " BO "):
        app.get_by_label("Name", exact=True).fill(name)
        click_button(app, "Save")
        expect(app.get_by_role("dialog")).to_contain_text("already")
    click_button(app, "Cancel")
    nv.Profile().save("me.json")
    import_file(app, "me.json")
    click_button(app, "Keep both")
    expect(app.locator("#listener")).to_have_text("Me (2)")
    open_screen(app, "situations")
    submit_name(app, "Add situation", "café")
    click_button(app, "Add situation")
    for name in ("Café", "cafe\N{COMBINING ACUTE ACCENT}", "RESTAURANT"):
        app.get_by_label("Name", exact=True).fill(name)
        click_button(app, "Save")
        expect(app.get_by_role("dialog")).to_contain_text("already")


def test_confusable_stored_names_get_distinct_labels(app):
    situations = dict.fromkeys(["café", "Café", "Restaurant"], nv.Settings())
    profiles = {"default": nv.Profile(situations=situations), "Me": nv.Profile(name="Me")}
    write_storage(app, {f"nearvoice profile:{name}": item for name, item in profiles.items()})
    expect(app.locator(".choices label")).to_have_text(
        ["Everyday", "Restaurant", "Lecture", "Television", "Music", "café", "Café (2)"]
    )
    open_screen(app, "listeners")
    expect(app.locator(".choices label")).to_have_text(["Me", "Me (2)"])


def test_listeners_and_situations_are_renamed_and_deleted(app, read_stored_example):
    write_storage(
        app,
        {
            "nearvoice device": read_stored_example("device-1"),
            "nearvoice profile:Bo": nv.Profile(name="Bo"),
            f"nearvoice profile:{ZOE}": read_stored_example("profile-1"),
            f"nearvoice fitting:{ZOE}": read_stored_example("fitting-2"),
        },
    )
    open_screen(app, "situations")
    submit_name(app, "Rename situation", "pub")
    open_screen(app, "listeners")
    submit_name(app, "Rename listener", "Ada")
    reload_page(app)
    expected = nv.Profile.load(PROFILE_1)
    expected.name = "Ada"
    expected.rename_situation("café", "pub")
    assert export_profile(app) == expected
    checkpoint = read_storage(app, "nearvoice fitting:Ada")
    assert checkpoint["situation"] == "pub"
    assert len(checkpoint["answers"]) == len(
        json.loads(read_stored_example("fitting-2"))["answers"]
    )
    open_screen(app, "situations")
    click_button(app, "Delete situation")
    click_button(app, "Delete for good")
    expect(get_radio(app, "Everyday")).to_be_checked()
    expect(get_button(app, "Delete situation")).to_be_hidden()
    expected.delete_situation("pub")
    assert export_profile(app) == expected
    click_button(app, "Delete listener")
    expect(app.get_by_role("dialog")).to_contain_text("The settings of “Bo” will then be in use")
    click_button(app, "Delete for good")
    expect_message(app, "The settings of “Bo” are now in use")
    keys = app.evaluate("Object.keys(localStorage).sort()")
    assert keys == ["nearvoice device", "nearvoice profile:Bo"]


def test_adding_or_deleting_a_listener_stops_the_sound_and_is_no_louder(app):
    def get_volume_db():
        open_screen(app, "listen")
        return float(get_slider(app, "Volume").input_value())

    loud_profile = nv.Profile(name="Loud", volume_db=0)
    quiet_profile = nv.Profile(volume_db=-40)
    write_storage(app, {PROFILE_KEY: quiet_profile, "nearvoice profile:Loud": loud_profile})
    start_example(app)
    open_screen(app, "adjust")
    app.get_by_role("switch", name="Noise removal").uncheck()
    open_screen(app, "listeners")
    submit_name(app, "Add listener", "Ada")
    expect_stopped(app)
    assert get_volume_db() == -40
    expect(app.get_by_text("Noise removal is off.")).to_be_hidden()
    reload_page(app)
    assert get_volume_db() == -40
    open_screen(app, "listeners")
    select_radio(app, "Me")
    click_button(app, "Delete listener")
    click_button(app, "Delete for good")
    expect_message(app, "The settings of “Ada” are now in use")
    click_button(app, "Delete listener")
    click_button(app, "Delete for good")
    expect_message(app, "The settings of “Loud” are now in use")
    assert get_volume_db() == -40


@pytest.mark.parametrize(
    ("text", "reason"),
    [("{oops", "damaged"), ('{"format": "nearvoice profile", "version": 99}', "newer")],
)
def test_unreadable_profile_is_reported_and_never_overwritten(app, text, reason):
    write_storage(app, {PROFILE_KEY: text})
    expect_message(app, reason)
    click_button(app, "Quieter")
    assert export_profile_file(app).read_text() == text


def test_volume_still_falls_when_storage_is_full(app):
    set_volume(app, -10)
    app.evaluate(FILL_STORAGE)
    click_button(app, "Quieter")
    expect_message(app, "could not be saved")
    click_button(app, "Quieter")
    expect(get_slider(app, "Volume")).to_have_value("-14")
