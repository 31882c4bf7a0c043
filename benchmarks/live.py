"""Runs `nearvoice listen` on a private sound server, and measures dropouts and latency."""

import signal
import subprocess
import sys
import time

import numpy as np
from scipy.signal import correlate

from testbed.sound_server import SAMPLE_RATE, play_and_record, run_process, run_sound_server

DURATION_MINUTES = 10
STALL_S = 0.7
RECOVERY_S = 3
MIN_LAG_SAMPLES = 40  # excludes the main lobe of the direct burst
# At strength 0 the network still runs, and the noise burst passes.
LISTEN_ARGUMENTS = (
    "listen --input pulse --output pulse --strength 0 --volume-db -10 --no-auto-level"
)


def measure_round_trip_ms(environment):
    """Return the lag of a noise burst's echo. The output must be routed to the microphone."""
    burst = np.random.default_rng(0).normal(0, 0.02, SAMPLE_RATE // 2).astype(np.float32)
    recording, _ = play_and_record(environment, burst)
    correlation = abs(correlate(recording, burst, "valid"))
    lag = MIN_LAG_SAMPLES + correlation[correlation.argmax() + MIN_LAG_SAMPLES :].argmax()
    return 1000 * lag / SAMPLE_RATE


def run(data_directory, output_directory):
    """Yield the section's paragraph."""
    log_path = output_directory / "listen.log"
    with (
        run_sound_server() as environment,
        log_path.open("w") as log_file,
        run_process(
            [sys.executable, "-m", "nearvoice", *LISTEN_ARGUMENTS.split()],
            env=environment | {"PULSE_SINK": "mic", "NEARVOICE_HOME": str(output_directory)},
            stdin=subprocess.PIPE,
            stderr=log_file,
        ) as process,
    ):
        while "dropouts" not in log_path.read_text():
            if process.poll() is not None:
                raise RuntimeError(f"nearvoice listen exited: {log_path.read_text()}")
            time.sleep(0.5)
        initial_ms = measure_round_trip_ms(environment)
        time.sleep(60 * DURATION_MINUTES)
        final_ms = measure_round_trip_ms(environment)
        status_line = log_path.read_text().splitlines()[-1]
        process.send_signal(signal.SIGSTOP)
        time.sleep(STALL_S)
        process.send_signal(signal.SIGCONT)
        time.sleep(RECOVERY_S)
        yield (
            f"Round trip: {initial_ms:.0f} ms at the start, {final_ms:.0f} ms after "
            f"{DURATION_MINUTES} minutes, {measure_round_trip_ms(environment):.0f} ms after a "
            f"stall of {STALL_S} s. Status before the stall: {status_line}"
        )
