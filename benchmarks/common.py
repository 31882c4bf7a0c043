"""Tables, timing and scores that the sections share."""

import numpy as np
import soxr

from nearvoice.measures.intelligibility import compute_stoi
from nearvoice.measures.perceptual_quality import compute_pesq

from .cache import call_cached
from .streaming import time_call
from .testsets import SAMPLE_RATE


def format_table(columns, rows):
    """Return a Markdown table with the header `columns` and a line for each of `rows`."""
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def format_scores(scores):
    """Format a (PESQ, STOI) pair."""
    return "{:.2f} / {:.3f}".format(*scores)


def measure_cpu_seconds(work, repeats=5):
    """Return the minimum CPU time of `repeats` calls of `work`, after one warm-up call."""
    work()
    return min(time_call(work) for _ in range(repeats))


def compute_pesq_stoi(clean, output):
    """Return the wide-band PESQ and the STOI of two aligned signals at 16 kHz."""
    return compute_pesq(clean, output), compute_stoi(clean, output).stoi


def extract_scored_span(item, output):
    """Return the reference and the matching span of `output`, both at 16 kHz.

    `output` is aligned with `item.noisy`, at `item.sample_rate`.
    """
    signals = item.clean, output[item.lead_length :]
    return [soxr.resample(signal, item.sample_rate, SAMPLE_RATE) for signal in signals]


def score_output(item, output):
    """Return the (PESQ, STOI) of `output`, which is aligned with `item.noisy`."""
    return call_cached(compute_pesq_stoi, *extract_scored_span(item, output))


def compute_mean_scores(enhance, items):
    """Return the mean (PESQ, STOI) of `enhance`, a function from noisy to aligned samples."""
    return np.mean([score_output(item, enhance(item.noisy)) for item in items], axis=0)
