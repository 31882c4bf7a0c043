"""The effect of the defaults, on mixtures of the training corpus's validation split."""

from functools import partial
from itertools import pairwise

import numpy as np

import nearvoice as nv
from nearvoice.settings import STRENGTHS
from testbed.levels import measure_gain_db
from training import corpus, validation

from . import systems
from .common import compute_pesq_stoi, format_scores, format_table
from .testsets import SAMPLE_RATE

MIXTURE_COUNT = 30
MAX_RECORDING_S = 120


def generate_validation_mixtures(data_directory, cache_directory):
    directories = [[data_directory / "audio/train" / name] for name in ("speech", "noise", "rir")]
    files = corpus.DataFiles.from_directories(*directories)
    recordings = corpus.load_corpus(files, "validation", cache_directory, MAX_RECORDING_S)
    return validation.generate_mixtures(recordings, "all", MIXTURE_COUNT)


def enhance_mixtures(mixtures, **settings):
    return [systems.enhance(x.noisy, SAMPLE_RATE, nv.Settings(**settings)) for x in mixtures]


def score_settings(mixtures, **settings):
    pairs = zip(mixtures, enhance_mixtures(mixtures, **settings), strict=True)
    return format_scores(np.mean([compute_pesq_stoi(x.target, output) for x, output in pairs], 0))


def run(data_directory, output_directory):
    mixtures = generate_validation_mixtures(data_directory, output_directory / "corpus")
    score = partial(score_settings, mixtures)
    rows = [
        [f"{db} dB", score(max_reduction_db=db), score(max_reduction_db=db, estimator="tracker")]
        for db in (15, 20, 30, 40)
    ]
    yield format_table(["Maximum reduction", "neural", "tracker"], rows)

    outputs = {beta: enhance_mixtures(mixtures, beta=beta) for beta, _ in STRENGTHS[1:]}
    rows = []
    for beta, next_beta in pairwise(outputs):
        pairs = zip(outputs[beta], outputs[next_beta], strict=True)
        difference_db = np.mean(
            [measure_gain_db(before, after - before) for before, after in pairs]
        )
        rows.append([f"{beta} → {next_beta}", f"{difference_db:.0f} dB"])
    yield format_table(["Step of β", "Difference, relative to the output"], rows)
