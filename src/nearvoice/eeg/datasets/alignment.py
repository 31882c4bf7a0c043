"""Aligns the EEG, audio and labels of one table row, and builds its `Recording`."""

from itertools import chain
from pathlib import Path

import mne
import numpy as np

from ...errors import InputError
from ...io import tables
from ...io.audio_formats import SUFFIXES as AUDIO_SUFFIXES
from ...processing.detection import FRAMES_PER_SECOND, detect_speech
from .. import quality
from ..annotations import Annotation, build_mask, get_annotations, is_bad_name, shift_annotations
from ..arrays import Doubles, Mask, find_runs
from ..channels import get_channel_indices
from ..io.audio import AudioTrack, find_duration_problems, read_audio_track
from ..io.labels import Labels, read_labels
from ..preprocessing.acoustic_detector import AUDIO_SAMPLE_RATE
from ..preprocessing.audio_features import AudioFeatureExtractor
from ..preprocessing.filtering import apply_filter
from ..preprocessing.resampling import pick_and_resample
from ..recording import Recording
from .listing import Listing
from .speech_labels import find_untimed_problems, select_speech

MIN_DURATION_S = 2
_MAX_LISTED_MARKERS = 12


def load_recording(
    listing: Listing, row: tables.Row, channels: list[str], sample_rate: float, mains_hz: float
) -> tuple[Recording, list[str]]:
    """Return the recording of `row` in `channels` at about `sample_rate`, and its warnings.

    Raises
    ------
    InputError
        If a file is unreadable, or the result lacks `MIN_DURATION_S` of valid frames or a class.
    """
    options = listing.options
    raw = listing.read_eeg(row)
    volts, sample_rate = pick_and_resample(raw, channels, sample_rate)
    warnings = quality.problems(raw.pick(get_channel_indices(raw.ch_names, channels)))
    markers = get_annotations(raw)
    audio = None
    if row.cells.get("audio"):
        xdf_streams = listing.get_xdf_streams(row, "audio")
        audio = read_audio_track(listing.get_path(row, "audio"), xdf_streams)
    offset_s = _get_audio_offset_s(row, audio, markers)

    # These times are on the EEG's clock.
    labels = _load_labels(listing, row, raw)
    label_shift_s = 0 if labels.is_on_eeg_clock else offset_s
    speech = select_speech(labels, options.speech_patterns, options.as_trials)
    speech = shift_annotations(speech, label_shift_s)
    warnings += quality.find_range_problems(speech, raw.duration, "label")
    warnings += find_untimed_problems(labels, speech)
    all_labels = shift_annotations(chain(*labels.annotations_by_column.values()), label_shift_s)
    bad_intervals = [interval for interval in markers + all_labels if is_bad_name(interval.name)]
    if audio:
        audio_gaps_s = find_runs(np.isnan(audio.samples)) / AUDIO_SAMPLE_RATE + offset_s
        bad_intervals += [Annotation(start_s, end_s) for start_s, end_s in audio_gaps_s]
    is_bad = _find_nan_samples(volts) | build_mask(bad_intervals, volts.shape[1], sample_rate)

    # The recording starts where the EEG and the audio have both started.
    start_s = max(offset_s, 0)
    start_sample = round(start_s * sample_rate)
    filtered = apply_filter(volts, sample_rate, mains_hz, options.causal)[:, start_sample:]
    audio_features = None
    if audio:
        audio_start = round((start_s - offset_s) * AUDIO_SAMPLE_RATE)
        audio_features = AudioFeatureExtractor().process(audio.samples[audio_start:])
        warnings += find_duration_problems(
            filtered.shape[1] / sample_rate, len(audio_features) / FRAMES_PER_SECOND
        )
    recording = Recording(
        subject=row.get_text("subject"),
        name=_get_recording_name(row),
        sample_rate=sample_rate,
        microvolts=(1e6 * filtered).astype(np.float32),
        audio_features=audio_features,
        labels=shift_annotations(speech, -start_s),
        bad_sample_mask=is_bad[start_sample:],
    )
    _validate_recording(recording, warnings)
    if invalid_count := np.count_nonzero(~recording.valid_mask):
        warnings.append(f"{invalid_count / FRAMES_PER_SECOND:.2f} s is excluded as lost or bad")
    return recording, warnings


def has_audio_labels(row: tables.Row) -> bool:
    """Return whether the labels of `row` come from running the acoustic detector on a file."""
    return Path(row.get_text("labels")).suffix.lower() in AUDIO_SUFFIXES


def _get_recording_name(row: tables.Row) -> str:
    """Return a name that differs for each stream of one XDF file."""
    if xdf_stream := row.cells.get("xdf_stream"):
        return f"{row.get_text('eeg')} ({xdf_stream})"
    return row.get_text("eeg")


def _find_nan_samples(volts: Doubles) -> Mask:
    """Return the samples with NaN in any channel. An all-NaN channel only counts as flat."""
    is_nan = ~np.isfinite(volts)
    return np.asarray(is_nan[~is_nan.all(axis=1)].any(axis=0))


def _get_audio_offset_s(
    row: tables.Row, audio: AudioTrack | None, markers: list[Annotation]
) -> float:
    """Return the time on the EEG's clock at which the audio starts."""
    offset_s = row.get_number("offset") if row.cells.get("offset") else None
    if marker_name := row.cells.get("marker"):
        return _find_marker_s(marker_name, markers) + (offset_s or 0)
    if offset_s is not None:
        return offset_s
    if audio is None:
        return 0
    if audio.offset_s is None:
        raise InputError(
            "with audio, the row needs an offset (seconds of EEG before the audio starts) or a "
            "marker"
        )
    return audio.offset_s


def _find_marker_s(marker_name: str, markers: list[Annotation]) -> float:
    key = tables.normalise_column_name(marker_name)
    for marker in markers:
        # BrainVision prefixes a type, as in "Stimulus/S  1".
        if key in map(tables.normalise_column_name, (marker.name, marker.name.rpartition("/")[2])):
            return marker.start_s
    names = sorted({marker.name for marker in markers})[:_MAX_LISTED_MARKERS]
    raise InputError(f"the EEG has no marker {marker_name!r}; it has {names}")


def _load_labels(listing: Listing, row: tables.Row, raw: mne.io.BaseRaw) -> Labels:
    if row.get_text("labels").lower() == "annotations":
        return Labels({"": get_annotations(raw)}, is_on_eeg_clock=True)
    path = listing.get_path(row, "labels")
    if not has_audio_labels(row):
        return read_labels(path, raw)
    detection = detect_speech(read_audio_track(path).samples, AUDIO_SAMPLE_RATE)
    speech = [Annotation(start_s, end_s, "speech") for start_s, end_s in detection.segments]
    return Labels({"": speech}, is_on_eeg_clock=False)


def _validate_recording(recording: Recording, warnings: list[str]) -> None:
    min_frame_count = MIN_DURATION_S * FRAMES_PER_SECOND
    if recording.frame_count < min_frame_count:
        raise InputError(
            f"the EEG and the audio overlap by under {MIN_DURATION_S} s; check the offset"
        )
    is_speech = recording.speech_mask[recording.valid_mask]
    if len(is_speech) < min_frame_count:
        raise InputError(f"under {MIN_DURATION_S} s is neither lost nor marked as bad")
    if is_speech.all() or not is_speech.any():
        cause = "all speech" if is_speech.any() else "no speech. A speech label needs a duration"
        raise InputError("; ".join([f"the labels are of one class: {cause}", *warnings]))
