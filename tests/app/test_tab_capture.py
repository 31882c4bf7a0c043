"""Another tab's sound, measured at the output of a private sound server."""

import numpy as np
import pytest
from playwright.sync_api import expect

from testbed.levels import measure_level_db
from testbed.sound_server import record_output, run_sound_server
from tests.app.page_helpers import (
    click_button,
    click_link,
    expect_message,
    expect_status,
    open_screen,
    read_storage,
    set_volume,
)
from tests.helpers import require_executable, wait_until

pytestmark = [pytest.mark.browser, pytest.mark.realtime]

PLAY_NOISE = """() => {
  document.title = "Film";
  const context = new AudioContext();
  const buffer = new AudioBuffer({ length: 96000, sampleRate: 48000 });
  buffer.copyToChannel(Float32Array.from({ length: 96000 }, () => (Math.random() - 0.5) / 10), 0);
  const player = new AudioBufferSourceNode(context, { buffer, loop: true });
  player.connect(context.destination);
  player.start();
}"""


@pytest.fixture
def environment():
    require_executable("pulseaudio")
    with run_sound_server() as environment:
        yield environment


@pytest.fixture
def browser(playwright, environment):
    with playwright.chromium.launch(
        executable_path=require_executable("chromium"),
        args=["--auto-select-tab-capture-source-by-title=Film"],
        ignore_default_args=["--mute-audio"],
        env=environment,
    ) as browser:
        yield browser


def test_tab_plays_near_its_own_level_and_is_released_only_after_a_question(app, environment):
    def wait_for_level(min_db, max_db):
        wait_until(lambda: min_db < measure_level_db(record_output(environment, 0.5)) < max_db, 20)

    film = app.context.new_page()
    film.goto(f"{app.url}credits.txt")
    film.evaluate(PLAY_NOISE)
    wait_for_level(-39, -30)
    own_db = measure_level_db(record_output(environment, 0.5))
    app.bring_to_front()
    click_button(app, "Use another tab's sound")
    expect_status(app, "Other tab")
    wait_for_level(-100, own_db - 20)
    open_screen(app, "adjust")
    app.get_by_role("switch", name="Noise removal").uncheck()
    wait_for_level(own_db - 3, own_db + 3)
    set_volume(app, 4)
    assert read_storage(app) is None  # the microphone's volume is separate
    click_button(app, "Stop")
    wait_for_level(-np.inf, -100)

    open_screen(app, "settings")
    click_link(app, "Credits")
    expect(app.get_by_text("LibriSpeech")).to_be_visible()
    app.evaluate("async () => (await import('./store/state.js')).setState({ update: 'offered' })")
    click_button(app, "Update")
    click_button(app, "Cancel")
    with app.expect_event("dialog") as unload_prompt:
        app.evaluate("setTimeout(() => location.reload())")
    assert unload_prompt.value.type == "beforeunload"
    unload_prompt.value.dismiss()
    open_screen(app, "listen")
    expect(app.get_by_text("Another tab is held")).to_be_visible()
    wait_for_level(-np.inf, -100)

    click_button(app, "Let it go")
    click_button(app, "Let it play")
    wait_for_level(own_db - 3, own_db + 3)
    click_button(app, "Use another tab's sound")
    expect_status(app, "Other tab")
    film.close()
    expect_message(app, "The other tab was closed")
