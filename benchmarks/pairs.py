"""Any directory of clean and noisy pairs, scored with the measures of `nearvoice score`."""

import csv
import sys

import numpy as np
from rich.console import Console
from rich.progress import track

from nearvoice import InputError
from nearvoice.measures.scores import score_aligned

from .common import extract_scored_span, format_table
from .comparison import describe_handicaps
from .intervals import compute_paired_interval, format_interval
from .pair_directory import PairSet
from .systems import create_nearvoice_system, select_systems

# The key in `score_aligned`'s result: the column's title and its number of decimals.
MEASURES = {
    "pesq": ("PESQ", 2),
    "stoi": ("STOI", 3),
    "estoi": ("ESTOI", 3),
    "si_sdr_db": ("SI-SDR, dB", 1),
}
# System, PESQ, STOI and source, for all 824 pairs of the VoiceBank+DEMAND test set.
PUBLISHED_SCORES = (
    ("Unprocessed", "1.97", "0.921", "Rong et al., ICASSP 2024"),
    ("RNNoise, 2018 weights", "2.29", "", "Rong et al., ICASSP 2024"),
    ("GTCRN, trained on VoiceBank+DEMAND", "2.87", "0.940", "Rong et al., ICASSP 2024"),
    ("DeepFilterNet3", "3.17", "0.944", "Schröter et al., Interspeech 2023"),
)


def run(data_directory, output_directory):
    """Yield mean scores and paired differences, and write each file's scores to `pairs.csv`."""
    pair_set = PairSet(data_directory)
    systems = select_systems({"nearvoice": create_nearvoice_system()})
    scores = {name: [] for name in systems}
    sample_rates = set()
    console = Console(stderr=True)
    for item in track(pair_set, "Scoring", console=console, disable=not sys.stderr.isatty()):
        sample_rates.add(item.sample_rate)
        for name, system in systems.items():
            scores[name].append(score_item(item, system))
    write_scores(output_directory / "pairs.csv", pair_set.names, scores)

    titles = [title for title, _ in MEASURES.values()]
    rows = [[name, *_format_means(values)] for name, values in scores.items()]
    yield format_table([f"{len(pair_set)} pairs", *titles], rows)
    yield from describe_handicaps(systems, sample_rates)
    if "nearvoice" in scores and len(scores) > 1:
        rows = [
            [name, *_format_differences(np.subtract(scores["nearvoice"], values), pair_set.names)]
            for name, values in scores.items()
            if name != "nearvoice"
        ]
        yield format_table(["nearvoice minus (95% CI)", *titles], rows)
    if pair_set.is_voicebank_test_set:
        yield format_table(["Published for this set", "PESQ", "STOI", "Source"], PUBLISHED_SCORES)
    else:
        yield "This is not the whole VoiceBank+DEMAND test set, so published scores do not apply."


def score_item(item, system):
    """Return the `MEASURES` of `system` for `item`. An `InputError` names the pair."""
    clean, output = extract_scored_span(item, system(item))
    try:
        scores = score_aligned(clean, output, item.sample_rate / 2)
    except InputError as error:
        raise InputError(f"pair {item.name}: {error}") from None
    return [scores[key] for key in MEASURES]


def write_scores(path, pair_names, scores):
    """Write a CSV row for each system and pair."""
    rows = [
        [system_name, pair_name, *values]
        for system_name, system_scores in scores.items()
        for pair_name, values in zip(pair_names, system_scores, strict=True)
    ]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["system", "pair", *MEASURES], *rows])


def _format_means(scores):
    return [
        f"{mean:.{decimal_count}f}"
        for mean, (_, decimal_count) in zip(np.mean(scores, axis=0), MEASURES.values(), strict=True)
    ]


def _format_differences(differences, pair_names):
    return [
        format_interval(compute_paired_interval(column, pair_names), decimal_count)
        for column, (_, decimal_count) in zip(differences.T, MEASURES.values(), strict=True)
    ]
