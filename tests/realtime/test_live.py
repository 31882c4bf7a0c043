"""End-to-end tests through a real PortAudio stream, on a private sound server."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.engine.limits import INITIAL_VOLUME_DB, LIVE_CEILING_DBFS
from nearvoice.fitting.session import FittingSession
from nearvoice.hearing.profile_store import list_profile_paths
from testbed.levels import measure_level_db
from testbed.sound_server import play_and_record, run_process, run_sound_server
from tests.helpers import NEARVOICE_COMMAND, SAMPLE_RATE, require_executable, wait_until

pytestmark = pytest.mark.realtime

STALL_S = 1.5
LISTEN_COMMAND = [
    *NEARVOICE_COMMAND,
    "listen",
    "--input",
    "puls",
    "--output",
    "puls",
    "--buffer-ms",
    "60",
]
LISTEN_COMMAND += ["--no-auto-level"]
RECIPES = re.findall(
    r"```console\n(.*?)```",
    (Path(__file__).parents[2] / "docs/computer.md").read_text("utf-8"),
    re.DOTALL,
)


@pytest.fixture
def environment():
    require_executable("pulseaudio")
    with run_sound_server() as environment:
        yield environment


@contextmanager
def run_listen_process(environment, command=LISTEN_COMMAND, ready_text="dropouts"):
    with (
        Path("log").open("w") as log,
        run_process(
            command, env=environment, stdin=subprocess.PIPE, stderr=log, bufsize=0
        ) as process,
    ):
        wait_until(lambda: ready_text in Path("log").read_text(), 120)
        yield process


def run_pactl(environment, *arguments):
    return subprocess.check_output(["pactl", *arguments], env=environment, text=True)


def wait_for_log_line(text):
    wait_until(lambda: text in Path("log").read_text().splitlines()[-1])


def stall_process(process):
    """Suspend `process` for `STALL_S`, and wait until it has counted the dropout."""

    def read_dropout_count():
        return int(re.findall(r"dropouts (\d+)", Path("log").read_text())[-1])

    initial_count = read_dropout_count()
    process.send_signal(signal.SIGSTOP)
    time.sleep(STALL_S)
    process.send_signal(signal.SIGCONT)
    wait_until(lambda: read_dropout_count() > initial_count)


def test_noise_is_removed_and_keys_take_effect(environment, white_noise):
    nv.Profile(auto_level=False).save()

    def measure_gain_db():
        input_samples, output_samples = play_and_record(environment, white_noise[: 2 * SAMPLE_RATE])
        return measure_level_db(output_samples) - measure_level_db(input_samples)

    with run_listen_process(environment) as process:
        assert -45 < measure_gain_db() < -10
        process.stdin.write(b"o++]")
        wait_for_log_line("OFF | volume +4")
        assert measure_gain_db() == pytest.approx(4, abs=2)
        process.stdin.write(b"of")
        wait_for_log_line("strength 6 near")
        process.stdin.write(b"b---")
        wait_for_log_line("strength 5 all | volume -2")
        process.stdin.write(b"q")
        assert process.wait(20) == 0
    assert nv.Profile.load().volume_db == -2


def test_stall_is_counted_and_playback_continues(environment, speech):
    with run_listen_process(environment) as process:
        stall_process(process)
        input_samples, output_samples = play_and_record(environment, speech[: 3 * SAMPLE_RATE])
        assert measure_level_db(output_samples) > measure_level_db(input_samples) - 3


def test_uninitialised_memory_is_not_played_at_start_or_restart(environment):
    environment["MALLOC_PERTURB_"] = "128"  # glibc fills fresh memory, and as floats it is 3e38
    record = ["parec", "-d", "ear.monitor", "--raw", "--format=float32le", "--latency-msec=20"]
    with Path("ear").open("wb") as ear, run_process(record, env=environment, stdout=ear):
        wait_until(lambda: Path("ear").stat().st_size)
        with run_listen_process(environment) as process:
            stall_process(process)
            play_and_record(environment, np.zeros(SAMPLE_RATE))
    assert abs(np.fromfile("ear", np.float32)).max() <= 10 ** (LIVE_CEILING_DBFS / 20)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP], ids=["exit", "hang"])
def test_sound_server_failure_exits_with_an_error(environment, signal_number):
    with run_listen_process(environment) as process:
        os.kill(int(environment["SOUND_SERVER_PID"]), signal_number)
        assert process.wait(90) == 1
    assert "Error: the sound server or driver stopped answering" in Path("log").read_text()


def test_fitting_keeps_answers_if_the_sound_server_exits(environment):
    with run_listen_process(
        environment, [*NEARVOICE_COMMAND, "fit", "--output", "pulse"], "playing A"
    ) as process:
        process.stdin.write(b"a")
        wait_for_log_line("playing A")
        os.kill(int(environment["SOUND_SERVER_PID"]), signal.SIGKILL)
        process.stdin.write(b"q")
        assert process.wait(60) in (0, 1)  # 1 if closing the stream timed out
    assert len(FittingSession("default", "everyday").fitting.answers) == 1


def test_only_a_change_of_the_device_in_use_mutes_until_resumed(environment, speech):
    pactl = partial(run_pactl, environment)

    def set_default_devices(name):
        pactl("set-default-sink", name)
        pactl("set-default-source", f"{name}.monitor")

    set_default_devices("spare")  # otherwise the server would move the stream with the default
    pactl("load-module", "module-null-sink", "sink_name=loudspeaker", "norewinds=1")
    with run_listen_process(environment) as process:
        set_default_devices("loudspeaker")
        pactl("set-sink-volume", "ear", "99%")
        pactl("unload-module", "3")
        input_samples, output_samples = play_and_record(environment, speech[: 2 * SAMPLE_RATE])
        assert measure_level_db(output_samples) > measure_level_db(input_samples) - 3
        pactl("unload-module", "2")
        wait_for_log_line("MUTED")
        pactl("load-module", "module-null-sink", "sink_name=ear", "norewinds=1")
        pactl("move-sink-input", pactl("list", "short", "sink-inputs").split()[0], "ear")
        assert measure_level_db(play_and_record(environment, speech[: 2 * SAMPLE_RATE])[1]) < -150
        process.stdin.write(b"r")
        wait_for_log_line("strength")


def test_python_api_plays_at_the_given_volume(environment, speech):
    script = """if True:
        import sys, nearvoice as nv
        with nv.listen("pulse", "pulse", auto_level=False, volume_db=-6, buffer_ms=60) as live:
            print("dropouts", live.dropouts, file=sys.stderr, flush=True)
            sys.stdin.read()
            sys.exit(live.muted_because)"""
    with run_listen_process(environment, [sys.executable, "-c", script]) as process:
        input_samples, output_samples = play_and_record(environment, speech[: 3 * SAMPLE_RATE])
        assert measure_level_db(output_samples) - measure_level_db(input_samples) == pytest.approx(
            -6, abs=2
        )
        process.stdin.close()
        assert process.wait(20) == 0


@pytest.mark.parametrize(
    ("recipe_index", "sink", "source"),
    [(0, "@DEFAULT_SINK@", "ear.monitor"), (2, "mic", "nearvoice")],
    ids=["the system's sound", "a virtual microphone"],
)
def test_manual_recipes_remove_noise_and_restore_the_server(
    environment, noisy_speech, recipe_index, sink, source
):
    pactl = partial(run_pactl, environment)

    def measure_dynamic_range_db(samples):
        """Return the level of the speech relative to that of the noise in the pauses."""
        frames = samples[: len(samples) // 800 * 800].reshape(-1, 800).std(axis=1)
        assert np.isfinite(frames).all()
        active_frames = frames[frames > 1e-6]  # excludes dropouts, which would count as low noise
        assert len(active_frames) * 800 > 3 * SAMPLE_RATE
        noise_rms, speech_rms = np.percentile(active_frames, [15, 90])
        return 20 * np.log10(speech_rms / noise_rms)

    pactl("set-default-sink", environment.pop("PULSE_SINK"))
    pactl("set-default-source", environment.pop("PULSE_SOURCE"))
    before = pactl("list", "short", "modules"), pactl("get-default-sink")
    script = f'nearvoice() {{ {shlex.join(NEARVOICE_COMMAND)} "$@"; }}\n' + "".join(
        RECIPES[recipe_index:][:2]
    )
    with run_listen_process(environment, ["bash", "-ec", script]) as process:
        _, output_samples = play_and_record(
            environment, noisy_speech[: 4 * SAMPLE_RATE], sink, source
        )
        assert (
            measure_dynamic_range_db(output_samples)
            > measure_dynamic_range_db(noisy_speech[: 4 * SAMPLE_RATE]) + 5
        )
        assert measure_level_db(output_samples) > -60
        process.stdin.write(b"q")
        assert process.wait(20) == 0
    assert (pactl("list", "short", "modules"), pactl("get-default-sink")) == before


def test_devices_are_listed_and_an_unknown_name_is_refused(environment):
    def run_listen(*options, expected_status):
        result = subprocess.run(
            [*NEARVOICE_COMMAND, "listen", *options],
            env=environment,
            capture_output=True,
            text=True,
        )
        assert result.returncode == expected_status, result.stderr
        return result

    assert "pulse" in run_listen("--list", expected_status=0).stdout
    assert "The inputs are: " in run_listen("--input", "gramophone", expected_status=1).stderr


def test_fitting_resumes_and_changes_the_profile_only_when_saved(environment):
    def run_fit(keys):
        command = [
            *NEARVOICE_COMMAND,
            "fit",
            "--output",
            "pulse",
            "--situation",
            "café",
            "--focus",
            "near",
        ]
        return subprocess.run(
            command, input=keys, env=environment, capture_output=True, text=True, check=True
        ).stderr

    assert "playing B" in run_fit("21abuas")
    assert list_profile_paths() == []
    assert "after your 3 earlier answers" in run_fit("ababa-bbbay")
    (record,) = nv.Profile.load().fittings
    assert (len(record.answers), record.result) == (12, nv.Profile.load().situations["café"])
    assert record.result.focus == "near"
    assert nv.Profile.load().volume_db == INITIAL_VOLUME_DB - 2
