"""Loading on demand, offline use and updates."""

import pytest
from playwright.sync_api import expect

from tests.app.page_helpers import (
    click_button,
    expect_message,
    get_button,
    open_screen,
    reload_page,
    start_example,
)
from tests.helpers import wait_until

pytestmark = pytest.mark.browser

LIST_BINARY_REQUESTS = """performance.getEntriesByType("resource")
    .map(({ name }) => name.split("/").at(-1)).filter((name) => name.endsWith(".bin"))"""


def test_weights_are_fetched_at_the_first_sound_and_a_failure_is_retried(app, files):
    assert app.evaluate(LIST_BINARY_REQUESTS) == []
    weights = files.pop("weights.bin")
    click_button(app, "Try it")
    expect_message(app, "Part of nearvoice is missing")
    files["weights.bin"] = weights
    start_example(app)


def test_update_is_offered_keeps_input_and_works_offline(service_worker, app, files, server):
    wait_until(lambda: app.evaluate("!!navigator.serviceWorker.controller"))
    other_tab = app.context.new_page()
    other_tab.goto(f"{app.url}#hearing-test")
    other_tab.get_by_label("left ear at 1000 Hz").fill("35")
    files["index.html"] = files["index.html"].replace(b"<title>nearvoice", b"<title>newer")
    files["service-worker.js"] = files["service-worker.js"].replace(b'BUILD = "', b'BUILD = "new')
    app.evaluate("navigator.serviceWorker.ready.then((registration) => { registration.update() })")
    expect(get_button(other_tab, "Later")).to_be_visible()
    expect(app).to_have_title("nearvoice")
    click_button(app, "Update")
    expect(app).to_have_title("newer")
    expect(get_button(other_tab, "Later")).to_be_hidden()
    expect(other_tab.get_by_label("left ear at 1000 Hz")).to_have_value("35")
    open_screen(other_tab, "listen")
    click_button(other_tab, "Try it")
    expect_message(other_tab, "Press Update first")
    server.shutdown()
    server.server_close()
    reload_page(app)
    start_example(app)  # the first sound, so the weights come from the cache
    assert len(app.evaluate("caches.keys()")) == 1
