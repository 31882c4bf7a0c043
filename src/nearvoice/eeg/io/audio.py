"""The audio that accompanies an EEG recording."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...io import audio_reader
from ...samples import Floats, to_mono
from ..preprocessing.acoustic_detector import AUDIO_SAMPLE_RATE
from ..preprocessing.resampling import resample_offline
from . import xdf

MAX_DURATION_S = 4 * 3600
DURATION_TOLERANCE_S = 1.0


class AudioTrack(NamedTuple):
    """Mono audio at `AUDIO_SAMPLE_RATE`."""

    samples: Floats  # NaN for dropped samples
    offset_s: float | None  # its start on the EEG's clock, if the file states it


def read_audio_track(path: Path, xdf_streams: Sequence[str] = ()) -> AudioTrack:
    """Read an audio file, or the audio stream of an XDF file."""
    samples: NDArray[np.floating]
    offset_s = None
    if xdf.is_xdf(path):
        samples, sample_rate, offset_s = xdf.read_audio(path, xdf_streams)
    else:
        frames, sample_rate = audio_reader.read_audio(path, MAX_DURATION_S)
        samples = to_mono(frames)
    [resampled] = resample_offline(samples[None], sample_rate, AUDIO_SAMPLE_RATE)
    return AudioTrack(resampled.astype(np.float32), offset_s)


def find_duration_problems(eeg_duration_s: float, audio_duration_s: float) -> list[str]:
    """Return a message if the durations differ by over `DURATION_TOLERANCE_S`."""
    if abs(eeg_duration_s - audio_duration_s) <= DURATION_TOLERANCE_S:
        return []
    return [
        f"the EEG ({eeg_duration_s:.1f} s) and the audio ({audio_duration_s:.1f} s) are of unequal "
        "length; their overlap is used"
    ]
