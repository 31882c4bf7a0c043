"""The Listen screen in Chromium, with noisy speech as its microphone."""

import msgspec
import numpy as np
import pytest
from playwright.sync_api import expect

import nearvoice as nv
from nearvoice.engine.limits import INITIAL_VOLUME_DB, LIVE_CEILING_DBFS
from nearvoice.hearing.volume_policy import MAX_START_VOLUME_DB
from nearvoice.settings import SITUATIONS
from tests.app.page_helpers import (
    PROFILE_KEY,
    click_button,
    expect_message,
    expect_status,
    expect_stopped,
    export_profile,
    get_button,
    get_slider,
    open_screen,
    read_storage,
    reload_page,
    select_radio,
    set_volume,
    start_example,
    start_microphone,
    wait_for_controls,
    write_storage,
)
from tests.helpers import wait_until

pytestmark = pytest.mark.browser

# The gain from the microphone to the output at a low percentile of power: the noise between words.
MEASURE_NOISE_GAIN_DB = """async () => {
  const analysers = [liveInput, engine.node]
    .map((node) => node.connect(new AnalyserNode(engine.context)));
  const powers = [[], []], block = new Float32Array(2048);
  while (powers[0].length < 70) {
    await new Promise((resolve) => setTimeout(resolve, 45));
    analysers.forEach((analyser, index) => {
      analyser.getFloatTimeDomainData(block);
      powers[index].push(block.reduce((sum, x) => sum + x * x, 0));
    });
  }
  const [input, output] = powers.map((series) => series.slice(15).sort((a, b) => a - b)[8]);
  return 10 * Math.log10(output / input);
}"""
# Each ear's peak over one repetition of the chime.
MEASURE_CHIME_PEAKS_DB = """async () => {
  const { context, node } = testEngine;
  const splitter = node.connect(new ChannelSplitterNode(context));
  const analysers = [0, 1]
    .map((ear) => splitter.connect(new AnalyserNode(context, { fftSize: 32768 }), ear));
  const peaks = [0, 0], block = new Float32Array(32768);
  for (const endS = context.currentTime + 2.6; context.currentTime < endS; ) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    analysers.forEach((analyser, ear) => {
      analyser.getFloatTimeDomainData(block);
      peaks[ear] = block.reduce((peak, x) => Math.max(peak, Math.abs(x)), peaks[ear]);
    });
  }
  return peaks.map((peak) => 20 * Math.log10(peak));
}"""
ADD_FEEDBACK_PATH = """engine.node.connect(new DelayNode(engine.context, { delayTime: 0.04 }))
    .connect(new GainNode(engine.context, { gain: 25 })).connect(engine.node)"""
FREEZE_CLOCK = """Object.defineProperty(engine.context, "currentTime", {
    value: engine.context.currentTime })"""


def test_noise_is_removed_and_the_controls_reach_the_engine(app):
    start_microphone(app)
    wait_for_controls(app, auto_level=True, volume_db=INITIAL_VOLUME_DB, focus="all")
    open_screen(app, "adjust")
    for label, focus in (("A voice far away", "distant"), ("Everyone", "all")):
        select_radio(app, label)
        wait_for_controls(app, focus=focus)
    app.get_by_role("switch", name="Bring quiet voices up").uncheck()
    set_volume(app, 0)
    assert app.evaluate(MEASURE_NOISE_GAIN_DB) < -5
    app.get_by_role("switch", name="Noise removal").uncheck()
    set_volume(app, -12)
    assert app.evaluate(MEASURE_NOISE_GAIN_DB) == pytest.approx(-12, abs=2)
    for name in ("Brighter", "Brighter", "Left"):
        click_button(app, name)
    wait_for_controls(app, tone_db=2, balance_db=-1)
    profile = export_profile(app)
    assert (profile.tone_db, profile.balance_db) == (2, -1)


def test_each_situation_is_one_tap_away_and_adjustable(app):
    start_example(app)
    for name, settings in SITUATIONS.items():
        select_radio(app, name.capitalize())
        wait_for_controls(app, **msgspec.to_builtins(settings))
    select_radio(app, "Lecture")
    open_screen(app, "adjust")
    get_slider(app, "Strength").fill("4")
    assert export_profile(app).settings_for("lecture") == SITUATIONS["lecture"].with_strength(4)
    open_screen(app, "situations")
    click_button(app, "Reset situation")
    click_button(app, "Reset it")
    wait_for_controls(app, **msgspec.to_builtins(SITUATIONS["lecture"]))


def test_volume_raised_for_music_does_not_apply_to_speech(app):
    start_example(app)
    select_radio(app, "Music")
    set_volume(app, 10)
    wait_for_controls(app, volume_db=10)
    select_radio(app, "Everyday")
    wait_for_controls(app, volume_db=INITIAL_VOLUME_DB)
    assert read_storage(app) is None


def test_volume_starts_low_and_never_returns_louder(app):
    expect(app.get_by_text("The volume starts low")).to_be_visible()
    click_button(app, "Quieter")
    reload_page(app)
    expect(get_slider(app, "Volume")).to_have_value(f"{INITIAL_VOLUME_DB - 2:g}")
    expect(app.get_by_text("The volume starts low")).to_be_hidden()
    set_volume(app, 14)
    reload_page(app)
    expect(app.get_by_text("You left the volume high")).to_be_visible()
    start_example(app)
    wait_for_controls(app, volume_db=MAX_START_VOLUME_DB)


def test_chime_passes_through_the_output_stage_and_gets_louder_on_request(app):
    write_storage(app, {PROFILE_KEY: nv.Profile(volume_db=-30, balance_db=10)})
    click_button(app, "Start")
    expect(get_button(app, "I can't hear it")).to_be_visible()
    left_db, right_db = app.evaluate(MEASURE_CHIME_PEAKS_DB)
    assert right_db == pytest.approx(-27 - 30, abs=2)
    assert left_db == pytest.approx(right_db - 10, abs=1)
    click_button(app, "I can't hear it")
    expect(app.get_by_role("dialog")).to_contain_text("turn the phone's own volume up")
    assert app.evaluate(MEASURE_CHIME_PEAKS_DB)[1] == pytest.approx(right_db + 6, abs=1)
    while "as loud as it goes" not in app.get_by_role("dialog").inner_text():
        click_button(app, "I can't hear it")
    assert max(app.evaluate(MEASURE_CHIME_PEAKS_DB)) < LIVE_CEILING_DBFS
    click_button(app, "I hear it in my headphones")
    expect_status(app, "Listening")
    wait_for_controls(app, volume_db=-30)


def test_repeat_replays_slower_through_the_engine_and_returns_to_live(app):
    app.evaluate("""() => {
      const { start } = AudioBufferSourceNode.prototype;
      AudioBufferSourceNode.prototype.start = function () {
        window.replay = { durationS: this.buffer.duration, startS: this.context.currentTime };
        start.call(this);
      };
    }""")
    start_microphone(app)
    app.evaluate("window.liveSinceS = engine.context.currentTime")
    wait_until(lambda: app.evaluate("engine.context.currentTime > liveSinceS + 2"))
    app.evaluate("liveInput.disconnect()")  # so that any output is the replay's
    click_button(app, "Repeat that")
    expect_status(app, "Repeating")
    wait_until(lambda: app.evaluate("engine.node.meters()")["speech"] > 0.9, 20)
    recorded_s = app.evaluate("replay.startS - liveSinceS")
    assert 1.15 * recorded_s < app.evaluate("replay.durationS") < 10 / 0.85 + 0.1
    expect_status(app, "No sound")  # the disconnected microphone is live again
    click_button(app, "Repeat that")
    click_button(app, "Back to live")
    expect(get_button(app, "Repeat that")).to_be_visible()
    click_button(app, "Stop")
    expect_stopped(app)
    assert app.evaluate("Object.keys(localStorage)") == ["nearvoice device"]


def test_replay_buffer_keeps_the_latest_frames_and_stretching_keeps_the_pitch(app):
    track, stretched = app.evaluate("""async () => {
      const { startRecorder } = await import("./audio/recorder.js");
      const { stretchTime } = await import("./audio/time-stretch.js");
      const context = new OfflineAudioContext(1, 128 * 100, 8000);
      const ramp = new ConstantSourceNode(context, { offset: 0 });
      ramp.offset.setValueAtTime(0, 0).linearRampToValueAtTime(128 * 100, 1.6);
      ramp.start();
      const { signal } = new AbortController();
      const readTracks = await startRecorder({ context, signal }, [ramp], 1);
      await context.startRendering();
      const vowel = Float32Array.from({ length: 48000 }, (_, n) =>
        [1, 2, 3].reduce((sum, k) => sum + Math.sin((2 * Math.PI * 113 * k * n) / 48000) / k, 0));
      return [[...(await readTracks())[0]], [...stretchTime(vowel, 48000, 0.85)]];
    }""")
    np.testing.assert_allclose(track, np.arange(4800, 12_800), atol=0.5)
    assert len(stretched) == pytest.approx(48_000 / 0.85, rel=0.03)
    power = np.abs(np.fft.rfft(np.array(stretched[2400:50_400]) * np.hanning(48_000))) ** 2
    harmonic_power = sum(power[113 * k - 2 : 113 * k + 3].sum() for k in (1, 2, 3))
    assert harmonic_power > 0.99 * power.sum()


def test_denied_microphone_is_explained(app):
    app.context.clear_permissions()
    app.context.grant_permissions([])
    click_button(app, "Start")
    expect_message(app, "Allow it for this page")


def test_each_fault_stops_the_sound_and_offers_a_restart(app):
    start_microphone(app)
    for fault, message in (
        ("liveInput.mediaStream.getTracks()[0].dispatchEvent(new Event('ended'))", "disconnected"),
        ("liveInput.mediaStream.getTracks()[0].dispatchEvent(new Event('mute'))", "such as a call"),
        ("engine.context.suspend()", "paused the sound"),
        ("navigator.mediaDevices.dispatchEvent(new Event('devicechange'))", "headphones are on"),
        (FREEZE_CLOCK, "frozen"),
        (ADD_FEEDBACK_PATH, "howling"),
    ):
        app.evaluate(f"() => {{ {fault} }}")
        expect_message(app, message)
        expect_stopped(app)
        click_button(app, "Restart the sound")
        click_button(app, "I hear it in my headphones")
        expect_status(app, "Listening")


def test_silent_microphone_is_reported_within_two_seconds(app):
    start_microphone(app)
    delay_s = app.evaluate("""async () => {
      const startS = engine.context.currentTime;
      liveInput.disconnect();
      const message = document.querySelector("#message");
      await new Promise((resolve) =>
        new MutationObserver(resolve).observe(message, { childList: true }));
      return engine.context.currentTime - startS;
    }""")
    assert 1 < delay_s < 2
    expect_status(app, "No sound")
    expect(get_button(app, "Restart the sound")).to_be_visible()
    app.evaluate("() => { liveInput.connect(engine.node) }")
    expect_status(app, "Listening")
    expect(app.locator("#message")).to_be_empty()


def test_another_tab_lowers_the_volume_with_new_amplification_and_never_raises_it(app):
    set_volume(app, -2)
    start_example(app)
    other_tab = app.context.new_page()
    other_tab.goto(f"{app.url}#adjust")
    set_volume(other_tab, 15)
    get_slider(other_tab, "Strength").fill("4")
    wait_for_controls(app, max_reduction_db=22, volume_db=-2)
    open_screen(other_tab, "hearing-test")
    other_tab.get_by_label("left ear at 1000 Hz").fill("70")
    click_button(other_tab, "Use this hearing test")
    wait_for_controls(app, keep_level=False, volume_db=INITIAL_VOLUME_DB)
    assert read_storage(app)["volume_db"] == INITIAL_VOLUME_DB
