"""Reads every supported format as an MNE Raw of EEG channels, in volts."""

import io
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import mne

from ...errors import InputError, format_error
from ...io import input_registry
from ...validation import check_range
from .. import channels, quality
from ..raw import EegRaw
from . import mne_formats, text, xdf
from .source import SourceRecording

SCALE_RANGE = (1e-12, 1e12)
SUFFIXES = (*mne_formats.SUFFIXES, *text.SUFFIXES, xdf.SUFFIX)
_TRIGGER_MASK = 0xFFFF  # higher bits hold the amplifier's status
# MNE's other warnings concern names and conventions.
_RELEVANT_WARNING_PATTERN = re.compile("outside data range|does not match|missing in the raw")
_EPOCHED_ERROR_PATTERN = re.compile('number of trials is|RecordingType is "epoched"')


def read(
    path: str | Path,
    scale: float = 1,
    *,
    xdf_stream: str | Sequence[str] = (),
    keep_channels: Collection[str] = (),
) -> EegRaw:
    """Read BrainVision, EDF, BDF, FIF, EEGLAB, XDF, OpenBCI text or Muse CSV.

    Parameters
    ----------
    path : str or Path
        The recording. Its suffix selects the format.
    scale : float
        A factor for the values, for a file in the wrong unit.
    xdf_stream : str or sequence of str
        The name or number of the stream to read, in an XDF file with several EEG streams.
    keep_channels : collection of str
        Channels to keep although their names are not those of EEG electrodes.

    Returns
    -------
    mne.io.BaseRaw
        The EEG channels, in volts; `set_aside` lists the others. Markers become annotations.
        Dropped samples repeat the last value, under the annotation `BAD_gap`.

    Raises
    ------
    InputError
        If the file is missing, damaged, epoched or paused, or has no EEG channel.

    Warns
    -----
    UserWarning
        For each fault in the recording's timing or unit.
    """
    xdf_streams = [xdf_stream] if isinstance(xdf_stream, str) else xdf_stream
    raw = read_raw(Path(path), scale, xdf_streams, keep_channels)
    for problem in quality.find_recording_problems(raw):
        warnings.warn(f"{path}: {problem}", stacklevel=2)
    return raw


def read_raw(
    path: Path,
    scale: float = 1,
    xdf_streams: Sequence[str] = (),
    keep_channels: Collection[str] = (),
) -> EegRaw:
    """Do what `read` does without issuing warnings, for callers that report `problems`."""
    check_range("scale", scale, SCALE_RANGE)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the suffix must be one of {', '.join(SUFFIXES)}")
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    with _translate_errors(path), _capture_mne_warnings() as caught_warnings:
        source = _open_source(path, xdf_streams)
        input_registry.register_input(
            path, path.with_suffix(".vmrk"), *filter(None, source.raw.filenames)
        )
        _annotate_triggers(source.raw)
        raw = _extract_eeg(source, scale, keep_channels)
    for warning in caught_warnings:
        if _RELEVANT_WARNING_PATTERN.search(message := str(warning.message).rstrip(".")):
            raw.read_warnings.append(f"on reading: {message}")
    return raw


def _open_source(path: Path, xdf_streams: Sequence[str]) -> SourceRecording:
    if xdf.is_xdf(path):
        return xdf.read_eeg(path, xdf_streams)
    if xdf_streams:
        raise InputError("--xdf-stream has no effect on a file that is not XDF")
    if path.suffix.lower() in text.SUFFIXES:
        return text.read_text_recording(path)
    return mne_formats.read_with_mne(path)


def _extract_eeg(source: SourceRecording, scale: float, keep_channels: Collection[str]) -> EegRaw:
    raw = source.raw
    types = zip(raw.ch_names, raw.get_channel_types(), strict=True)
    candidates = [name for name, channel_type in types if channel_type == "eeg"]
    kept_keys = {name.casefold() for name in keep_channels}
    eeg_names = set(channels.select_eeg_channels(candidates, source.has_channel_types))
    eeg_names.update(name for name in candidates if name.casefold() in kept_keys)
    if not 0 < len(eeg_names) <= channels.MAX_CHANNELS:
        raise InputError(
            f"it has {len(eeg_names)} EEG channels; 1 to {channels.MAX_CHANNELS} are allowed"
        )
    dropped_names = [name for name in raw.ch_names if name not in eeg_names]
    volts = raw.drop_channels(dropped_names).get_data()
    volts *= scale
    eeg_raw = EegRaw(volts, raw.info, raw.first_samp, dropped_names, source.warnings)
    # set_annotations would discard those outside the recording, which must be reported.
    annotations = eeg_raw.annotations
    annotations += raw.annotations
    return eeg_raw


def _annotate_triggers(raw: mne.io.BaseRaw) -> None:
    for index in mne.pick_types(raw.info, stim=True):
        events = mne.find_events(
            raw,
            raw.ch_names[index],
            consecutive=True,
            shortest_event=1,
            mask=_TRIGGER_MASK,
            uint_cast=True,
            verbose="error",
        )
        if len(events):
            raw.annotations.append(events[:, 0] / raw.info["sfreq"], 0, events[:, 2].astype(str))


@contextmanager
def _capture_mne_warnings() -> Iterator[list[warnings.WarningMessage]]:
    with (
        mne.use_log_level("warning"),
        redirect_stdout(io.StringIO()),  # MNE logs to standard output
        warnings.catch_warnings(record=True, action="always", category=RuntimeWarning) as caught,
    ):
        yield caught


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    except FileNotFoundError as error:
        raise InputError(f"{path}: a companion file is missing: {format_error(error)}") from None
    except PermissionError, MemoryError:
        raise
    except Exception as error:  # on a damaged file the libraries raise arbitrary exception types
        if _EPOCHED_ERROR_PATTERN.search(str(error)) or mne.what(path) in ("epochs", "evoked"):
            cause = "it is cut into epochs; give the continuous recording instead"
        else:
            cause = f"damaged, or not in this format: {error}".splitlines()[0]
        raise InputError(f"{path}: {cause}") from None
