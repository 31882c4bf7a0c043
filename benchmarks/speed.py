"""CPU time on one core, and measured delay."""

import json
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import soxr

import nearvoice as nv
from nearvoice.app import site
from nearvoice.processing.weights import load_network_weights

from .catalogue import CORPUS_SUBDIRECTORY, load_items
from .common import format_table
from .config import get_config
from .pair_directory import PairSet
from .peers import ENHANCEMENT_PEERS, PEER_PYTHON, STREAMING_PEERS, call_worker
from .streaming import StreamingSystem, time_call
from .systems import create_enhancer, enhance
from .testsets import FULL_BAND_RATE, SAMPLE_RATE
from .timing import measure_real_time_factors

DURATION_S = 10
WASM_SCRIPT = Path(__file__).with_name("wasm_speed.mjs")
TRACKER = nv.Settings(estimator="tracker")
# The options of each row of nearvoice.
VARIANTS = {
    "nearvoice": {},
    "Estimator `tracker`": {"settings": TRACKER},
}


def run(data_directory, output_directory):
    """Yield the latency and speed of every system, then the WebAssembly module's load."""
    noisy = load_noisy_speech(data_directory)
    timers = {}
    latencies_ms = {}
    for name in ENHANCEMENT_PEERS if PEER_PYTHON.exists() else ():
        timers[name] = partial(call_worker, "measure_cpu_seconds", name)
        if name in STREAMING_PEERS:
            latencies_ms[name] = call_worker("measure_latency_ms", name, noisy, FULL_BAND_RATE)
    for variant, options in VARIANTS.items():
        for sample_rate in (SAMPLE_RATE, FULL_BAND_RATE):
            name = f"{variant}, {sample_rate // 1000} kHz"
            system = create_streaming_system(sample_rate, options)
            timers[name] = system.measure_cpu_seconds
            # The engine's delay already includes the buffering of a hop.
            latencies_ms[name] = system.measure_delay_ms(noisy, FULL_BAND_RATE)
    timers["Estimator `tracker`, 16 kHz, whole array"] = time_whole_array
    speeds = measure_real_time_factors(timers, noisy, FULL_BAND_RATE)

    columns = ["System", "Latency, ms", "× real time"]
    rows = [
        [
            name,
            f"{latencies_ms[name]:.1f}" if name in latencies_ms else "whole file",
            f"{speed:.0f}",
        ]
        for name, speed in speeds.items()
    ]
    if "RNNoise" in speeds:
        columns.append("× RNNoise")
        for row, speed in zip(rows, speeds.values(), strict=True):
            row.append(f"{speed / speeds['RNNoise']:.1f}")
    yield format_table(columns, rows)
    yield tabulate_wasm_speed(noisy)


def load_noisy_speech(data_directory):
    """Return 10 s of noisy speech at 48 kHz. DeepFilterNet3's speed depends on the SNR."""
    if (data_directory / CORPUS_SUBDIRECTORY).is_dir():
        items = load_items(data_directory, "fullband-pairs")
    else:
        items = PairSet(data_directory)
    excerpts = [
        soxr.resample(item.noisy, item.sample_rate, FULL_BAND_RATE)
        for _, item in zip(range(DURATION_S), items, strict=False)
    ]
    return np.resize(np.concatenate(excerpts), DURATION_S * FULL_BAND_RATE)


def create_streaming_system(sample_rate, options):
    """Return nearvoice in blocks of 10 ms, with the given options of `Enhancer`."""
    create_stream = partial(create_enhancer, sample_rate, **options)
    delay_length = create_stream().latency_samples
    return StreamingSystem(
        lambda: create_stream().process, sample_rate, sample_rate // 100, delay_length
    )


def time_whole_array(noisy, sample_rate):
    """Return the CPU time of one call of `enhance` with the tracker, at 16 kHz."""
    return time_call(enhance, soxr.resample(noisy, sample_rate, SAMPLE_RATE), SAMPLE_RATE, TRACKER)


def tabulate_wasm_speed(noisy):
    """Return a table of the WebAssembly module's CPU time in Node.js."""
    if shutil.which("node") is None:
        raise nv.NearvoiceError("the WebAssembly timings need Node.js, and `node` is not on PATH")
    with tempfile.TemporaryDirectory() as directory:
        site.export_site(Path(directory))
        Path(directory, "weights.bin").write_bytes(load_network_weights(get_config().model))
        output = subprocess.check_output(["node", WASM_SCRIPT, directory], input=noisy.tobytes())
    result = json.loads(output)
    rows = [
        ["The engine", f"{result['engineLoad']:.1%} of a core"],
        ["Slowest choice of a pair in a fitting", f"{result['maxPairMs']:.0f} ms"],
    ]
    return format_table(["WebAssembly in Node.js, live, with an audiogram, 48 kHz", "CPU"], rows)
