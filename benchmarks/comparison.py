"""Tables that compare systems by PESQ and STOI."""

import numpy as np

from .common import format_scores, format_table, score_output
from .intervals import compute_paired_interval, format_interval
from .peers import FULL_BAND_PEERS, STREAMING_PEERS
from .testsets import SAMPLE_RATE

REFERENCE_PEER = "DeepFilterNet3"  # the strongest one


def compare_systems(systems, items_by_set):
    """Yield the mean scores, a note on handicapped peers, and nearvoice's paired differences.

    Parameters
    ----------
    systems : dict of str to system
        See `systems.py`.
    items_by_set : dict of str to list of Item

    Yields
    ------
    str
        Markdown tables and paragraphs.
    """
    scores = {
        (name, set_name): np.array([score_output(item, system(item)) for item in items])
        for name, system in systems.items()
        for set_name, items in items_by_set.items()
    }
    rows = [
        [name, *(format_scores(scores[name, set_name].mean(axis=0)) for set_name in items_by_set)]
        for name in systems
    ]
    yield format_table(["PESQ / STOI", *items_by_set], rows)
    sample_rates = {item.sample_rate for items in items_by_set.values() for item in items}
    yield from describe_handicaps(systems, sample_rates)
    if REFERENCE_PEER in systems:
        rows = [
            [name, set_name, *format_differences(scores[name, set_name] - reference, items)]
            for name in systems
            if name.startswith("nearvoice")
            for set_name, items in items_by_set.items()
            for reference in [scores[REFERENCE_PEER, set_name]]
        ]
        if rows:
            yield format_table([f"Minus {REFERENCE_PEER} (95% CI)", "Set", "PESQ", "STOI"], rows)


def format_differences(differences, items):
    """Format the mean and interval of PESQ and STOI `differences`, of shape (items, 2)."""
    names = [item.name for item in items]
    return [
        format_interval(compute_paired_interval(column, names), decimal_count)
        for column, decimal_count in zip(differences.T, (2, 3), strict=True)
    ]


def describe_handicaps(system_names, sample_rates):
    """Yield a sentence for each group of `system_names` that does not run at the input's rate."""
    peer_names = [name for name in system_names if name in STREAMING_PEERS]
    full_band_names = [name for name in peer_names if name in FULL_BAND_PEERS]
    wide_band_names = [name for name in peer_names if name not in FULL_BAND_PEERS]
    if full_band_names and min(sample_rates) <= SAMPLE_RATE:
        yield (
            f"Handicapped: {', '.join(full_band_names)} (made for 48 kHz, and given upsampled "
            "input with nothing above 8 kHz)."
        )
    if wide_band_names and max(sample_rates) > SAMPLE_RATE:
        yield (
            f"Run at 16 kHz: {', '.join(wide_band_names)}. Their output lacks the band above "
            "8 kHz, which costs nothing here, because the scores are computed at 16 kHz."
        )
