"""What `listen` plays for given options and profiles. The tests drive the audio callback."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.cli import listen as listen_command
from nearvoice.cli.listen_console import ListenConsole
from nearvoice.settings import SITUATIONS
from testbed.levels import measure_level_db, scale_to_level
from tests.eeg.network_namespace import private_network  # noqa: F401
from tests.eeg.test_receiver import create_probability_outlet, publish_until
from tests.helpers import SAMPLE_RATE

FREQUENCIES_HZ = (250, 500, 1000, 2000, 4000, 8000)
CALL = ("--destination", "call", "--output", "virtual")


def create_audiogram(left_db, right_db):
    return nv.Audiogram(*(dict.fromkeys(FREQUENCIES_HZ, db) for db in (left_db, right_db)))


@pytest.fixture
def backend(install_portaudio):
    return install_portaudio([("input", "Mic"), ("output", "Headphones"), ("output", "Virtual")])


@pytest.fixture
def run_listen(backend, run_cli, monkeypatch):
    """Run `listen` with `script(console, play)` as its event loop, and return the result."""

    def run(*arguments, script):
        results = []

        def play(samples):
            output = np.empty((len(samples), 2), np.float32)
            callback = backend.streams[-1].options["callback"]
            callback(samples.astype(np.float32)[:, None], output, len(samples), None, None)
            return output

        def run_script(console, duration_s):
            results.append(script(console, play))

        monkeypatch.setattr(ListenConsole, "run", run_script)
        run_cli("listen", *arguments)
        return results[0]

    return run


@pytest.fixture
def measure_ear_levels_db(run_listen, speech):
    def measure(*arguments):
        output = run_listen(*arguments, script=lambda _, play: play(scale_to_level(speech, -45)))
        return np.array([measure_level_db(channel[3 * SAMPLE_RATE :]) for channel in output.T])

    return measure


@pytest.mark.parametrize("arguments", ["--profile Ada --audiogram new.csv", ""])
def test_bypassing_a_prescription_is_no_louder_in_the_better_ear(measure_ear_levels_db, arguments):
    nv.Profile(name="Ada", audiogram=create_audiogram(10, 100), volume_db=-25).save()
    Path("new.csv").write_text("frequency,left,right\n500,10,15\n1000,10,15\n4000,10,15\n")
    usual_db = measure_ear_levels_db("--profile", "Ada")
    assert measure_ear_levels_db(*arguments.split())[0] <= usual_db[0] + 1


@pytest.mark.parametrize("name", SITUATIONS)
def test_ready_made_situation_needs_no_profile(run_listen, name):
    settings = run_listen(
        "--situation", name, script=lambda console, _: console._session.enhancer.settings
    )
    assert settings == SITUATIONS[name]


def test_stored_situation_wins_over_the_ready_made_one(run_listen):
    nv.Profile(situations={"restaurant": nv.Settings().with_strength(2)}).save()
    status = run_listen(
        "--situation", "restaurant", script=lambda console, _: console.format_status()
    )
    assert "strength 2 all" in status


def test_focus_key_cycles_through_every_focus(run_listen):
    def press_three_times(console, play):
        for _ in range(3):
            console.handle_key("f")
            yield console.format_status().split(" | ")[2].split()[-1]

    focuses = run_listen(script=lambda *arguments: list(press_three_times(*arguments)))
    assert focuses == ["near", "distant", "all"]


def test_call_gets_no_headphone_processing(run_listen, speech):
    profile = nv.Profile(audiogram=create_audiogram(10, 70), balance_db=6, volume_db=-30)
    profile.save()
    loud_speech = 0.9 * speech / abs(speech).max()

    def play_and_change_volume(console, play):
        output = play(loud_speech)
        console.handle_key("-")
        return output

    output = run_listen(*CALL, "--no-auto-level", script=play_and_change_volume)
    expected = nv.Enhancer(SAMPLE_RATE).process(loud_speech)
    np.testing.assert_allclose(output, np.column_stack([expected, expected]), atol=0.01)
    assert nv.Profile.load() == profile


def test_python_call_starts_at_full_volume_and_headphones_low(backend):
    with nv.listen(headphones="virtual", destination="call") as session:
        assert session.enhancer.volume_db == 0
    with nv.listen(auto_level=False) as session:
        assert session.enhancer.volume_db == -16


def test_eeg_probability_attenuates_until_its_stream_stops(run_listen, monkeypatch, speech):
    callbacks = []

    def create_receiver(on_probability, on_status, use_network):
        callbacks.append(on_probability)
        return nullcontext()

    def measure_gain_db(play, probability):
        outputs = []
        for block in speech[: 4 * SAMPLE_RATE].reshape(-1, 160):
            if probability is not None:
                callbacks[0](probability)
            outputs.append(play(block)[:, 0])
        return measure_level_db(np.concatenate(outputs)) - measure_level_db(speech[:64_000])

    monkeypatch.setattr(listen_command, "ProbabilityReceiver", create_receiver)
    silent_db, speaking_db, stopped_db = run_listen(
        *("--eeg", "--no-auto-level"),
        script=lambda _, play: [measure_gain_db(play, p) for p in (0.0, 1.0, None)],
    )
    assert speaking_db < silent_db - 12
    assert stopped_db == pytest.approx(silent_db, abs=1)


@pytest.mark.realtime
@pytest.mark.root
@pytest.mark.usefixtures("private_network")
def test_eeg_option_receives_the_published_stream(run_listen):
    def publish_probability(console, play):
        enhancer = console._session.enhancer
        publish_until(lambda: enhancer.own_voice_probability, create_probability_outlet(), 0.75)
        return enhancer.own_voice_probability

    assert run_listen("--eeg", script=publish_probability) == 0.75


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--list", "--buffer-ms", "20"], "--buffer-ms has no effect with --list"),
        (["--network"], "--network has no effect without --eeg"),
        ([*CALL, "--balance-db", "3"], "--balance-db has no effect with --destination call"),
        ([*CALL, "--eeg"], "--eeg has no effect with --destination call"),
        (["--destination", "call"], "needs a named output device"),
        (["--situation", "opera"], "restaurant"),
    ],
)
def test_invalid_options_open_no_stream(backend, run_cli, arguments, message):
    assert message in run_cli("listen", *arguments, expected_status=1).stderr
    assert backend.streams == []
