"""Recordings at 48 kHz, on which no peer is handicapped."""

import numpy as np
from scipy import signal

from testbed.levels import measure_level_db

from .catalogue import load_sets
from .common import format_table
from .comparison import compare_systems
from .peers import FULL_BAND_PEERS, PEER_PYTHON
from .systems import (
    UNPROCESSED,
    create_nearvoice_system,
    create_peer_system,
    create_resampled_system,
    select_systems,
)
from .testsets import FULL_BAND_RATE, SAMPLE_RATE

SET_NAMES = ("fullband-pairs", "fullband-mixtures")
TREBLE_FILTER = signal.butter(8, 8000, "highpass", fs=FULL_BAND_RATE, output="sos")


def run(data_directory, output_directory):
    """Yield the comparison, with rows that show the cost of 16 kHz input, then treble levels."""
    items_by_set = load_sets(data_directory, SET_NAMES)
    own_systems = {}
    if PEER_PYTHON.exists():
        for name in FULL_BAND_PEERS:
            resampled = create_resampled_system(create_peer_system(name), SAMPLE_RATE)
            own_systems[f"{name}, through 16 kHz"] = resampled
    own_systems["nearvoice"] = create_nearvoice_system()
    systems = select_systems(own_systems)
    yield from compare_systems(systems, items_by_set)
    rows = [
        [name, *(format_treble_level(systems[name], items) for items in items_by_set.values())]
        for name in (UNPROCESSED, *FULL_BAND_PEERS, "nearvoice")
        if name in systems
    ]
    yield format_table(["Level above 8 kHz, against the reference", *items_by_set], rows)


def format_treble_level(system, items):
    """Return the median level of the output above 8 kHz, relative to the clean speech's."""
    differences_db = [
        _measure_treble_db(system(item)[item.lead_length :]) - _measure_treble_db(item.clean)
        for item in items
    ]
    return f"{np.median(differences_db):+.1f} dB"


def _measure_treble_db(samples):
    return measure_level_db(signal.sosfilt(TREBLE_FILTER, samples))
