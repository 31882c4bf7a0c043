"""Detection from the paths of an EEG file and its audio, as `nearvoice eeg detect` does it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...processing.detection import Detection
from ...samples import Floats
from .. import quality
from ..channels import get_channel_indices
from ..io.audio import find_duration_problems, read_audio_track
from ..io.reader import read_raw
from ..preprocessing.acoustic_detector import AUDIO_SAMPLE_RATE
from ..preprocessing.mains import Mains
from .detector import Detector


class FileDetection(NamedTuple):
    """The result of `detect_in_file`.

    Attributes
    ----------
    detection : Detection
        Its times count from the start of the EEG.
    mains : Mains
        The notch that was used.
    warnings : list of str
    """

    detection: Detection
    mains: Mains
    warnings: list[str]


def detect_in_file(
    detector: Detector,
    eeg_path: str | Path,
    audio_path: str | Path | None = None,
    offset_s: float | None = None,
    *,
    threshold: float = 0.5,
    mains_hz: float | None = None,
    scale: float = 1,
    xdf_streams: Sequence[str] = (),
) -> FileDetection:
    """Read a recording, align its audio, and detect speech.

    Parameters
    ----------
    detector : Detector
    eeg_path : str or Path
    audio_path : str or Path, optional
        An audio file or an XDF file, if the detector needs audio.
    offset_s : float, optional
        The seconds of EEG before the audio starts. An XDF file states it.
    threshold, mains_hz
        As for `Detector.detect`.
    scale, xdf_streams
        As for `read`.

    Returns
    -------
    FileDetection

    Raises
    ------
    InputError
        If a file is unreadable, or if the audio or its offset is missing or would be unused.
    """
    if audio_path is not None and not detector.needs_audio:
        raise InputError("--audio has no effect: this detector uses EEG only")
    if audio_path is None and detector.needs_audio:
        raise InputError("this detector was trained with audio; give it with --audio")
    if audio_path is None and offset_s is not None:
        raise InputError("--offset has no effect without --audio")
    channels = detector.description.channels
    raw = read_raw(Path(eeg_path), scale, xdf_streams, keep_channels=channels)
    mains = detector.select_mains(raw, mains_hz)
    warnings = quality.problems(raw.pick(get_channel_indices(raw.ch_names, channels)))
    audio = None
    if audio_path is not None:
        audio = _read_aligned_audio(Path(audio_path), offset_s, xdf_streams)
        warnings += find_duration_problems(raw.duration, len(audio) / AUDIO_SAMPLE_RATE)
    if detector.description.simulated:
        warnings.append("this detector was trained on simulated EEG")
    detection = detector.detect(raw, audio, AUDIO_SAMPLE_RATE, threshold, mains.frequency_hz)
    return FileDetection(detection, mains, warnings)


def _read_aligned_audio(path: Path, offset_s: float | None, xdf_streams: Sequence[str]) -> Floats:
    """Return audio that is padded or cut to start with the EEG."""
    track = read_audio_track(path, xdf_streams)
    if offset_s is None:
        offset_s = track.offset_s
    if offset_s is None:
        raise InputError("with --audio, give --offset: the seconds of EEG before the audio starts")
    offset = round(offset_s * AUDIO_SAMPLE_RATE)
    return np.pad(track.samples, (offset, 0)) if offset > 0 else track.samples[-offset:]
