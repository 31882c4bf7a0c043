"""The behaviour of phones' browsers, simulated by stubs of their interfaces."""

import json
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.app.page_helpers import (
    assert_accessible,
    click_button,
    expect_heading,
    expect_message,
    expect_status,
    expect_stopped,
    open_screen,
    reload_page,
    select_radio,
    start_example,
    start_microphone,
)
from tests.helpers import require_executable, wait_until

pytestmark = pytest.mark.browser

REPOSITORY = Path(__file__).parents[2]
# The first microphone is the default. None has a label until one has been opened.
STUB_MICROPHONES = """(labels) => {
  const devices = navigator.mediaDevices, open = devices.getUserMedia.bind(devices);
  const ids = labels.map(() => `${Math.random()}`);
  let isAllowed = false;
  window.tracks = [];
  devices.enumerateDevices = async () =>
    labels.map((label, i) => ({ kind: "audioinput", deviceId: ids[i], label: isAllowed && label }));
  devices.getUserMedia = async ({ audio: { deviceId, ...audio } }) => {
    const stream = await open({ audio }), [track] = stream.getTracks();
    const i = deviceId ? ids.indexOf(deviceId.exact) : 0;
    Object.defineProperty(track, "label", { value: labels[i] });
    track.getSettings = () => ({ deviceId: ids[i] });
    isAllowed = tracks.push(track);
    return stream;
  };
}"""
# An earbud at the microphone: the test engine's output returns after a delay.
STUB_LOOPBACK = """({ delayS, gain, hasAgc, settings }) => {
  const { connect } = AudioNode.prototype;
  MediaStreamTrack.prototype.getSettings = () => settings;
  AudioContext.prototype.createMediaStreamSource = function (mediaStream) {
    const delay = new DelayNode(this, { delayTime: delayS });
    const microphone = new GainNode(this, { gain });
    const compressor = new DynamicsCompressorNode(this, { threshold: -90, knee: 0, ratio: 10 });
    (hasAgc ? delay.connect(compressor) : delay).connect(microphone);
    AudioNode.prototype.connect = function (target, ...rest) {
      const isPlayed = this === window.testEngine?.node && target === this.context.destination;
      if (isPlayed) connect.call(this, delay);
      return connect.call(this, target, ...rest);
    };
    return Object.assign(microphone, { mediaStream });
  };
}"""
# Chrome 111 to 114 refuse these on the main thread for a module over 4 kB.
FORBID_SYNCHRONOUS_WEBASSEMBLY = """() => {
  for (const name of ["Module", "Instance"]) {
    WebAssembly[name] = new Proxy(WebAssembly[name], {
      construct() { throw new RangeError(`WebAssembly.${name} is disallowed on the main thread`) },
    });
  }
}"""
STUB_HOME_SCREEN_APP = """(version) => {
  Object.defineProperty(navigator, "userAgent", { value: `(iPhone; CPU iPhone OS ${version})` });
  navigator.wakeLock.request = async () => ({ release() {} });
  navigator.standalone = true;
}"""
STALL_AUDIO_THREAD = b"for (const end = Date.now() + 300; Date.now() < end; );"


def reload_with_stub(page, stub, argument=None):
    page.add_init_script(f"({stub})({json.dumps(argument)})")
    page.reload()


@pytest.mark.parametrize(
    "labels",
    [["Bluetooth headset", "Speakerphone"], ["AirPods", "iPhone Microphone"]],
    ids=["Android", "iOS"],
)
def test_built_in_microphone_is_preferred_and_a_selection_is_stored(app, labels):
    headset, built_in = labels
    reload_with_stub(app, STUB_MICROPHONES, labels)
    start_microphone(app)
    assert app.evaluate("tracks.map((track) => track.readyState)") == ["ended", "live"]
    open_screen(app, "microphone")
    expect(app.get_by_text(f"In use now: {built_in}")).to_be_visible()
    select_radio(app, headset)
    open_screen(app, "listen")
    expect_status(app, "Ready")
    reload_page(app)
    start_microphone(app)
    open_screen(app, "microphone")
    expect(app.get_by_text(f"In use now: {headset}")).to_be_visible()


def test_iphone_is_told_to_install_and_gets_the_right_audio_session(first_visit):
    page = first_visit
    reload_with_stub(
        page, "() => Object.assign(navigator, { audioSession: {}, standalone: false })"
    )
    expect_heading(page, "Install it first")
    click_button(page, "Skip")
    for start, session_type in ((start_example, "playback"), (start_microphone, "play-and-record")):
        start(page)
        assert page.evaluate("navigator.audioSession.type") == session_type
        click_button(page, "Stop")
        assert page.evaluate("navigator.audioSession.type") == "auto"
    open_screen(page, "noise")
    assert ".m4a" in page.locator("#recording-file").get_attribute("accept")


def test_browser_without_simd_is_told_the_required_version(app):
    reload_with_stub(app, "() => { WebAssembly.validate = () => false }")
    expect_message(app, "iOS 16.4 or later")


def test_no_webassembly_is_compiled_synchronously_on_the_main_thread(app):
    reload_with_stub(app, FORBID_SYNCHRONOUS_WEBASSEMBLY)
    start_example(app)
    for screen, heading in (("noise", "Pair 1"), ("by-ear", "Pair 1"), ("digits", "Digits 1")):
        open_screen(app, screen)
        click_button(app, "Begin")
        expect_heading(app, heading)
    open_screen(app, "report")
    expect(app.locator(".report")).to_be_visible()


def test_engine_crash_is_reported(app, files):
    files["worklet.js"] = files["worklet.js"].replace(
        b"this.hasPlayed = true;", b"this.hasPlayed = true; if (currentTime > 0.2) null.fail;"
    )
    click_button(app, "Try it")
    expect_message(app, "The sound failed")
    expect_stopped(app)


@pytest.mark.parametrize(
    ("stub", "argument", "is_warned"),
    [
        (STUB_HOME_SCREEN_APP, "17_5", True),
        (STUB_HOME_SCREEN_APP, "18_4", False),
        ("() => { navigator.wakeLock.request = () => Promise.reject() }", None, True),
    ],
    ids=["ineffective", "held", "refused"],
)
def test_listener_is_warned_unless_a_wake_lock_is_held(app, stub, argument, is_warned):
    reload_with_stub(app, stub, argument)
    start_example(app)
    expect(app.get_by_text("set Auto-Lock to Never")).to_be_visible(visible=is_warned)


def test_css_check_refuses_features_that_the_oldest_browsers_lack():
    if not (REPOSITORY / "node_modules/css-tree").exists():
        pytest.skip("run `npm ci` first")
    Path("new.css").write_text('a:has(b) { user-select: none; content: "x" / ""; color: red }')
    script = REPOSITORY / "tools/javascript/check-css-support.mjs"
    result = subprocess.run(
        [require_executable("node"), script, "."], capture_output=True, text=True, check=False
    )
    assert result.returncode == 1
    features = [line.split()[1] for line in result.stderr.splitlines()]
    assert features == [":has", "user-select", "content:"]


def test_phone_check_stops_listening_before_it_asks_for_an_earbud(app):
    start_example(app)
    open_screen(app, "check")
    expect_stopped(app)


def test_phone_check_measures_delay_dropouts_and_hidden_processing(app, files):
    """Three phones run at once, since each check takes nine seconds."""
    app.context.grant_permissions(["microphone", "clipboard-read", "clipboard-write"])
    phones = {
        "leaves the sound alone, as it should": {"delayS": 0.025, "gain": 0.1, "settings": {}},
        "alters the sound": {"delayS": 0.2, "gain": 0.1, "hasAgc": True, "settings": {}},
        "did not hear the earbud": {"delayS": 0, "gain": 0, "settings": {"echoCancellation": True}},
    }
    pages = [app, app.context.new_page(), app.context.new_page()]
    for page, phone in zip(pages, phones.values(), strict=True):
        page.add_init_script(f"({STUB_LOOPBACK})({json.dumps(phone)})")
        page.goto(f"{app.url.partition('?')[0]}?again#check")
        click_button(page, "Begin")
    files["stall.js"] = STALL_AUDIO_THREAD
    wait_until(lambda: pages[2].evaluate("window.engine?.context.currentTime > 4"))
    pages[2].evaluate("engine.context.audioWorklet.addModule('stall.js')")
    for page, finding in zip(pages, phones, strict=True):
        expect(page.get_by_text(finding)).to_be_visible(timeout=60_000)
    wired, wireless, unheard = (
        json.loads(page.locator("#report").text_content()) for page in pages
    )
    assert wired["delayMs"] == pytest.approx(25 + 10, abs=1)
    assert wired["gainChangeDb"] == pytest.approx(0, abs=0.5)
    assert wired["load"] > 0
    assert wireless["delayMs"] == pytest.approx(200 + 10 + 6, abs=1)  # the compressor adds 6 ms
    assert wireless["verdict"] == "This will not work well"
    assert unheard["delayMs"] is None
    assert unheard["dropouts"] > 0
    expect(pages[2].get_by_text("alters the sound")).to_be_visible()
    app.bring_to_front()
    assert_accessible(app)
    click_button(app, "Copy the report")
    expect_message(app, "was copied")
    assert json.loads(app.evaluate("navigator.clipboard.readText()")) == wired
