"""A private PulseAudio server whose null sinks stand for a microphone and headphones."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

SAMPLE_RATE = 16_000
STARTUP_TIMEOUT_S = 60
SINK_NAMES = ("mic", "ear", "spare")  # modules 1, 2 and 3
_RAW_FORMAT = [
    "--raw",
    "--format=float32le",
    f"--rate={SAMPLE_RATE}",
    "--channels=1",
    "--latency-msec=20",
]


@contextmanager
def run_process(command, **popen_options):
    """Start `command` in a new process group, and kill that group on exit."""
    with subprocess.Popen(command, process_group=0, **popen_options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def run_sound_server():
    """Start the server, and yield the environment variables of a client."""
    with tempfile.TemporaryDirectory() as directory:
        socket_path = Path(directory, "socket")
        environment = os.environ | {
            "PULSE_SERVER": f"unix:{socket_path}",
            "PULSE_SOURCE": "mic.monitor",
            "PULSE_SINK": "ear",
        }
        modules = [f"module-native-protocol-unix socket={socket_path} auth-anonymous=1"] + [
            f"module-null-sink sink_name={name} rate=48000 channels=1 format=float32le norewinds=1"
            for name in SINK_NAMES
        ]
        command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1"]
        with run_process(
            [*command, *(f"--load={module}" for module in modules)],
            env=os.environ | {"XDG_RUNTIME_DIR": directory, "HOME": directory},
            stderr=subprocess.DEVNULL,
        ) as server:
            _wait_for_sinks(environment)
            yield environment | {"SOUND_SERVER_PID": str(server.pid)}


def play_and_record(environment, samples, sink="mic", source="ear.monitor"):
    """Play `samples` into `sink`, and return the recordings of the microphone and of `source`."""
    with tempfile.TemporaryFile() as input_file, tempfile.TemporaryFile() as output_file:
        with (
            _run_recorder(environment, "mic.monitor", input_file),
            _run_recorder(environment, source, output_file),
        ):
            padded = np.pad(samples, SAMPLE_RATE // 2).astype(np.float32)
            command = ["pacat", "-d", sink, *_RAW_FORMAT]
            subprocess.run(command, input=padded.tobytes(), env=environment, check=True)
        input_file.seek(0)
        output_file.seek(0)
        return np.fromfile(input_file, np.float32), np.fromfile(output_file, np.float32)


def record_output(environment, duration_s):
    """Return the next `duration_s` of what is played into the headphones."""
    with _run_recorder(environment, "ear.monitor", subprocess.PIPE) as recorder:
        return np.frombuffer(recorder.stdout.read(4 * int(duration_s * SAMPLE_RATE)), np.float32)


def _run_recorder(environment, source, stdout):
    return run_process(["parec", "-d", source, *_RAW_FORMAT], stdout=stdout, env=environment)


def _wait_for_sinks(environment):
    deadline = time.monotonic() + STARTUP_TIMEOUT_S
    command = ["pactl", "get-sink-mute", SINK_NAMES[-1]]
    while subprocess.run(command, env=environment, capture_output=True).returncode:
        if time.monotonic() > deadline:
            raise TimeoutError(f"PulseAudio did not start within {STARTUP_TIMEOUT_S} s")
        time.sleep(0.02)
