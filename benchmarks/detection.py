"""Speech detectors: area under the ROC curve over 10 ms frames, and speed."""

from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score

import nearvoice as nv
from testbed.speech_labels import label_speech_frames

from .catalogue import load_items
from .common import format_table
from .peers import DETECTION_PEERS, PEER_PYTHON, call_worker, run_peer
from .streaming import compute_frame_probabilities, time_call
from .systems import create_enhancer
from .testsets import FRAME_LENGTH, PAPER_NOISES, SAMPLE_RATE
from .timing import measure_real_time_factors

SET_NAMES = ("paper", "everyday", "vbd")


def detect_in_stream(samples, sample_rate):
    """Return `Enhancer.speech_probability` after each 10 ms block."""
    enhancer = create_enhancer(sample_rate)

    def detect_block(block):
        enhancer.process(block)
        return enhancer.speech_probability

    return compute_frame_probabilities(samples, FRAME_LENGTH, detect_block)


def detect_in_recording(samples, sample_rate):
    """Return the probabilities of `nearvoice.detect_speech`."""
    return nv.detect_speech(samples, sample_rate).probability


def run(data_directory, output_directory):
    """Yield each detector's AUC on every set and on each noise of `paper`, with its speed."""
    items_by_set = {name: load_items(data_directory, name) for name in SET_NAMES}
    peer_names = DETECTION_PEERS if PEER_PYTHON.exists() else ()
    detectors = {name: partial(run_peer, name) for name in peer_names}
    timers = {name: partial(call_worker, "measure_cpu_seconds", name) for name in peer_names}
    for name, detect in (
        ("nearvoice stream", detect_in_stream),
        ("nearvoice `detect_speech`", detect_in_recording),
    ):
        detectors[name] = detect
        timers[name] = partial(time_call, detect)
    timed_samples = np.concatenate([item.noisy for item in items_by_set["paper"][:4]])
    speeds = measure_real_time_factors(timers, timed_samples, SAMPLE_RATE)

    rows = []
    for name, detect in detectors.items():
        groups = {
            set_name: [(item, detect(item.noisy, SAMPLE_RATE)) for item in items]
            for set_name, items in items_by_set.items()
        }
        for noise_type in PAPER_NOISES:
            groups[f"paper: {noise_type}"] = [
                (item, probabilities)
                for item, probabilities in groups["paper"]
                if item.condition.startswith(noise_type)
            ]
        areas = [f"{compute_auc(results):.3f}" for results in groups.values()]
        rows.append([name, *areas, f"{speeds[name]:.0f}"])
    yield format_table(["AUC", *groups, "× real time"], rows)


def compute_auc(results):
    """Return the area under the ROC curve over all frames of (item, probabilities) pairs."""
    items, probabilities = zip(*results, strict=True)
    labels = [label_speech_frames(np.pad(item.clean, (item.lead_length, 0))) for item in items]
    return roc_auc_score(np.concatenate(labels), np.concatenate(probabilities))
