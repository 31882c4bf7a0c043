"""What each format's reader returns."""

from collections.abc import Sequence
from typing import NamedTuple

import mne
import numpy as np

from ..annotations import GAP_NAME
from ..arrays import Doubles, find_runs
from .sample_clock import SampleClock


class SourceRecording(NamedTuple):
    """All channels of a file."""

    raw: mne.io.BaseRaw
    has_channel_types: bool  # false if the type EEG is only the reader's default
    warnings: Sequence[str] = ()


def build_raw_on_grid(
    samples: Doubles, clock: SampleClock, names: list[str], channel_types: list[str]
) -> mne.io.RawArray:
    """Return a Raw of the received `samples` (channels, samples), with gaps held and annotated."""
    grid = clock.to_uniform_grid(samples)
    grid_indices = np.arange(grid.shape[1])
    last_received = np.searchsorted(clock.sample_indices, grid_indices, "right") - 1
    is_gap = clock.sample_indices[last_received] != grid_indices
    grid[:, is_gap] = samples[:, last_received[is_gap]]
    raw = mne.io.RawArray(grid, mne.create_info(names, clock.sample_rate, channel_types))
    starts_s, ends_s = find_runs(is_gap).T / clock.sample_rate
    raw.annotations.append(starts_s, ends_s - starts_s, GAP_NAME)
    return raw
