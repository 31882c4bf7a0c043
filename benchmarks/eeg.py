"""EEG: real files, timing, speed, stored detectors, and simulated effects in real resting EEG."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import mne
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy from mne_features.feature_extraction import extract_features

from nearvoice import eeg
from nearvoice.eeg.annotations import GAP_NAME, build_mask, get_annotations
from nearvoice.eeg.io.reader import SUFFIXES
from nearvoice.eeg.io.sample_clock import fit_sample_clock
from nearvoice.eeg.preprocessing import filtering, framing
from nearvoice.eeg.preprocessing.preprocessor import concatenate_features
from testbed.eeg_reference import compute_reference_features

from .common import format_table, measure_cpu_seconds

SAMPLE_RATE = 1000
CHANNEL_COUNT = 31
REPOSITORY = Path(__file__).parent.parent
RELEASE_COMMITS = {"0.2.0": "574e4c2", "0.3.0": "5499b3e"}
# Runs in release 0.3.0. It trains on three subjects, and prints the accuracy on the other three.
RELEASE_SCRIPT = """
import json, sys, numpy as np
from pathlib import Path
from nearvoice.eeg import Detector, dataset
directory, release = Path(sys.argv[1]), sys.argv[2]
accuracies = {}
for table in directory.glob("snr*/recordings.csv"):
    data = dataset.load(table)
    data.recordings, test = data.recordings[:3], data.recordings[3:]
    for model in ("linear", "gru1"):
        path = table.with_name(f"{release} {model}.safetensors")
        Detector.train(data, "fused", model, False).save(path)
    for path in table.parent.glob("*.safetensors"):
        detector = Detector.load(path)
        outputs = [detector._judge(detector.frontend.parts_of(r, True), None)[0] for r in test]
        accuracies[str(path)] = np.mean([(p > 0.5) == r.speaking for p, r in zip(outputs, test)])
print(json.dumps(accuracies))
"""


def run(data_directory, output_directory):
    yield summarise_real_files(data_directory / "eeg")
    yield measure_timing_errors()
    yield measure_feature_speed()
    yield measure_simulated_effects(data_directory / "eeg/background/rest_30ch.edf")
    yield measure_stored_detectors()


def summarise_real_files(directory):
    rows = []
    for path in sorted([*directory.glob("background/*"), *directory.glob("formats/*")]):
        if path.suffix not in SUFFIXES:
            continue
        with warnings.catch_warnings(action="ignore"):
            raw = eeg.read(path)
            result = "sample rate too low"
            if raw.info["sfreq"] >= filtering.MIN_SAMPLE_RATE:
                features = eeg.features(raw)
                assert np.isfinite(features).all()
                gaps = [gap for gap in get_annotations(raw) if gap.name == GAP_NAME]
                rms_uv = features[~build_mask(gaps, len(features)), ::5]
                result = f"median RMS {np.median(rms_uv):.0f} µV"
        rows.append(
            [
                path.name,
                len(raw.ch_names),
                len(eeg.set_aside(raw)),
                f"{raw.info['sfreq']:g}",
                result,
            ]
        )
    return format_table(["File", "EEG channels", "Set aside", "Hz", "Features"], rows)


def measure_timing_errors(run_count=20):
    """Simulate a minute at 256 Hz in packets of 12, a fifth of which are lost from 20 to 35 s."""
    true_times_s = np.arange(60 * 256) / 256
    packet_numbers = np.arange(len(true_times_s)) // 12
    packet_count = packet_numbers[-1] + 1
    rows = []
    for latency_s in (0, 0.003, 0.01, 0.025):
        worst_errors_s = []
        for rng in map(np.random.default_rng, range(run_count)):
            arrivals_s = true_times_s[11::12] + rng.exponential(latency_s, packet_count)
            timestamps_s = true_times_s
            if latency_s:
                timestamps_s = np.maximum.accumulate(arrivals_s)[packet_numbers]
            is_received = (rng.random(packet_count) > 0.2)[packet_numbers]
            is_received |= abs(true_times_s - 27.5) > 7.5
            clock = fit_sample_clock(timestamps_s[is_received].round(3))
            expected_s = true_times_s[is_received]
            errors_s = abs(clock.sample_indices / clock.sample_rate - expected_s)
            worst_errors_s.append([errors_s.max(), errors_s[expected_s > 36].max()])
        label = f"On arrival, {1000 * latency_s:g} ms late on average" if latency_s else "Exact"
        rows.append([label, *(f"{1000 * s:.0f} ms" for s in np.max(worst_errors_s, axis=0))])
    return format_table(["Simulated timestamps", "Worst error", "Worst after the losses"], rows)


def generate_noise(duration_s):
    volts = np.random.default_rng(0).normal(0, 1e-5, (CHANNEL_COUNT, duration_s * SAMPLE_RATE))
    info = mne.create_info(CHANNEL_COUNT, SAMPLE_RATE, "eeg")
    return mne.io.RawArray(volts, info, verbose="error")


def measure_feature_speed():
    raw = generate_noise(20)
    windows = sliding_window_view(raw.get_data(), framing.get_window_length(SAMPLE_RATE), axis=1)
    windows = windows[:, :: SAMPLE_RATE // 100]
    cpu_s = measure_cpu_seconds(lambda: eeg.features(raw))
    feature_names = ["rms", "zero_crossings", "mean", "kurtosis", "spect_entropy"]
    baselines = {
        "vectorised SciPy": lambda: compute_reference_features(windows, SAMPLE_RATE),
        "mne-features": lambda: extract_features(
            windows.swapaxes(0, 1), SAMPLE_RATE, feature_names
        ),
    }
    rows = [
        [
            f"20 s, against {name} (which does not filter)",
            f"{measure_cpu_seconds(baseline, 1) / cpu_s:.0f} times as fast",
        ]
        for name, baseline in baselines.items()
    ]
    for minutes in (6, 60):
        tracemalloc.start()
        raw = generate_noise(60 * minutes)
        start_s = time.process_time()
        eeg.features(raw)
        cpu_s = time.process_time() - start_s
        peak_gb = tracemalloc.get_traced_memory()[1] / 1e9
        tracemalloc.stop()
        rows.append([f"{minutes} minutes", f"{cpu_s:.1f} s, {peak_gb:.2f} GB with the recording"])
    return format_table([f"Features of {CHANNEL_COUNT} channels at {SAMPLE_RATE} Hz", ""], rows)


def measure_simulated_effects(background_path):
    rows = []
    for name, strengths in {"nothing": (0, 0), "brain": (1, 0), "muscle": (0, 1)}.items():
        config = eeg.SimulationConfig(1, 6, 32, *strengths)
        with tempfile.TemporaryDirectory() as directory:
            dataset = eeg.load_dataset(eeg.simulate_dataset(directory, config, background_path))
        for recording in dataset.recordings:
            recording.audio_features = None
        summary = eeg.evaluate_detectors(dataset, ["gru1"]).summary
        intervals = summary[summary.model == "gru1"][["AUC", "AUC low", "AUC high"]].to_numpy()
        rows.append([name, *("{:.2f} ({:.2f}–{:.2f})".format(*auc) for auc in intervals)])
    return format_table(
        ["Simulated effect in real resting EEG", "AUC, artefacts removed", "AUC, kept"], rows
    )


def measure_stored_detectors():
    """Train `fused` detectors in the earlier releases, and compare their held-out accuracy."""
    rows = []
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        tables = {
            snr_db: eeg.simulate_dataset(
                directory / f"snr{snr_db}", eeg.SimulationConfig(6, 1, 40, 0.4, 0, snr_db)
            )
            for snr_db in (0, 15)
        }
        accuracies = {release: run_release(directory, release) for release in RELEASE_COMMITS}
        for snr_db, table in tables.items():
            test = eeg.load_dataset(table).recordings[3:]
            for path in sorted(table.parent.glob("*.safetensors")):
                release, architecture = path.stem.split()
                values = [accuracies[release][str(path)], accuracies["0.3.0"][str(path)]]
                values.append(measure_accuracy(eeg.Detector.load(path), test))
                rows.append([snr_db, release, architecture, *(f"{100 * v:.1f}" for v in values)])
    return format_table(["SNR (dB)", "Trained by", "Model", "Then", "In 0.3.0", "Now"], rows)


def run_release(directory, release):
    """Run `RELEASE_SCRIPT`. 0.2.0 is its weights in 0.3.0's code, as it needs an older NumPy."""

    def run_git(*arguments):
        return subprocess.check_output(["git", "-C", REPOSITORY, *arguments])

    checkout = directory / release
    with tarfile.open(
        fileobj=io.BytesIO(run_git("archive", RELEASE_COMMITS["0.3.0"], "src"))
    ) as tar:
        tar.extractall(checkout)
    if release == "0.2.0":
        weights = run_git("show", f"{RELEASE_COMMITS[release]}:src/nearvoice/data/network.npz")
        (checkout / "src/nearvoice/data/network_all.npz").write_bytes(weights)
    command = [sys.executable, "-c", RELEASE_SCRIPT, directory, release]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    return json.loads(subprocess.check_output(command, env=environment))


def measure_accuracy(detector, recordings):
    sequences = [
        concatenate_features(detector.preprocessor.transform(recording, causal=True), "fused")
        for recording in recordings
    ]
    outputs = detector.classifier.predict_proba(sequences)
    pairs = zip(outputs, recordings, strict=True)
    return np.mean([(output[:, 1] > 0.5) == recording.speech_mask for output, recording in pairs])
