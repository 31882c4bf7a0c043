"""Named time intervals, and the gaps that they mark.

A Raw repeats the last value through a gap, under an annotation. Plain arrays hold NaN there.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import mne
import numpy as np

from ..processing.detection import FRAMES_PER_SECOND
from .arrays import Doubles, Mask

GAP_NAME = "BAD_gap"  # MNE skips annotations whose names start with BAD
_GAP_NAMES = (GAP_NAME, "BAD_ACQ_SKIP")
# Times in whole milliseconds often fall exactly on a frame's centre, where rounding error would
# decide the frame. FIF's float32 times err by up to 0.024 frames in the first two hours.
_TIE_TOLERANCE = 0.03


class Annotation(NamedTuple):
    """A named interval, in seconds."""

    start_s: float
    end_s: float
    name: str = ""


def get_annotations(raw: mne.io.BaseRaw) -> list[Annotation]:
    """Return the annotations of `raw`, with times from its first sample."""
    starts_s = raw.annotations.onset - raw.first_time
    ends_s = starts_s + raw.annotations.duration
    names = map(str, raw.annotations.description)
    return list(map(Annotation, starts_s.tolist(), ends_s.tolist(), names, strict=True))


def shift_annotations(annotations: Iterable[Annotation], shift_s: float) -> list[Annotation]:
    """Return `annotations` with `shift_s` added to every time."""
    return [Annotation(start + shift_s, end + shift_s, name) for start, end, name in annotations]


def is_bad_name(name: str) -> bool:
    """Return whether `name` is MNE's mark for unusable data. The spoken word "badge" is not."""
    return bool(re.match(r"BAD|(?i:bad)($|[_\W])", name))


def build_mask(
    annotations: Iterable[Annotation], length: int, rate_hz: float = FRAMES_PER_SECOND
) -> Mask:
    """Return which of `length` steps at `rate_hz` have their centre within an annotation."""
    mask = np.zeros(length, bool)
    for start_s, end_s, _ in annotations:
        if end_s > start_s:  # false for NaN
            mask[_convert_to_index(start_s, rate_hz) : _convert_to_index(end_s, rate_hz)] = True
    return mask


def get_gap_mask(raw: mne.io.BaseRaw) -> Mask:
    """Return which samples of `raw` were dropped during recording."""
    gaps = [annotation for annotation in get_annotations(raw) if annotation.name in _GAP_NAMES]
    return build_mask(gaps, raw.n_times, raw.info["sfreq"])


def get_data_with_gaps(raw: mne.io.BaseRaw, picks: Sequence[int] | None = None) -> Doubles:
    """Return (channels, samples) in volts, with NaN for dropped samples."""
    volts = raw.get_data(picks)
    volts[:, get_gap_mask(raw)] = np.nan
    return volts


def _convert_to_index(time_s: float, rate_hz: float) -> int:
    """Return the first step whose centre is at or after `time_s`."""
    return max(math.ceil(time_s * rate_hz - 0.5 - _TIE_TOLERANCE), 0)
