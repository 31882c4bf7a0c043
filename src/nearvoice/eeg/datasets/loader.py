"""Loads a dataset. Every row is validated before any error is raised."""

import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError, NearvoiceError, format_error
from ...io.input_registry import get_file_id
from ...io.tables import Row
from .. import quality
from ..preprocessing import filtering, mains
from ..raw import EegRaw
from ..recording import Dataset, Recording
from .alignment import has_audio_labels, load_recording
from .listing import Listing, read_listing
from .options import LoadOptions
from .speech_labels import matches_pattern


class _RecordingInfo(NamedTuple):
    """The properties of one recording that determine how all are loaded."""

    name: str
    identity: tuple[object, int]  # the file, and a checksum that tells its streams apart
    channels: list[str]
    excluded_channels: list[str]  # marked as bad, or not EEG
    sample_rate: float
    mains: mains.Mains | None


def load_dataset(
    source: str | Path,
    options: LoadOptions | None = None,
    on_progress: Callable[[float], object] = lambda fraction: None,
) -> Dataset:
    """Read, filter and align the recordings of a table or a BIDS directory.

    Parameters
    ----------
    source : str or Path
        A CSV or Excel table with the columns `subject`, `eeg` and `labels`, or a BIDS directory.
    options : LoadOptions, optional
    on_progress : callable, optional
        Called with each further fraction of the work that is complete.

    Returns
    -------
    Dataset
        Its `warnings` name faults that did not prevent loading.

    Raises
    ------
    InputError
        With one line for each row that cannot be used.
    """
    options = options or LoadOptions()
    if options.mains_hz is not None:
        filtering.check_mains_frequency(options.mains_hz)
    listing = read_listing(Path(source), options)
    error_by_location: dict[str, str] = {}

    def map_rows[T](function: Callable[[Row], T]) -> dict[str, T]:
        results = {}
        for row in listing.rows:
            try:
                if row.location not in error_by_location:
                    results[row.location] = function(row)
            except (NearvoiceError, OSError) as error:
                message = format_error(error).removeprefix(f"{row.location}: ")
                error_by_location[row.location] = f"{row.location}: {message}"
            on_progress(0.5 / len(listing.rows))
        return results

    # Two passes, so that only one unfiltered recording is in memory at a time.
    info_by_location = map_rows(lambda row: _read_info(listing, row))
    infos = list(info_by_location.values())
    if not infos:
        raise InputError("\n".join(error_by_location.values()))
    channels, channel_warnings = _select_common_channels(infos, listing)
    default_mains = _select_default_mains(infos)

    def load_row(row: Row) -> tuple[Recording, list[str]]:
        mains_hz = (info_by_location[row.location].mains or default_mains).frequency_hz
        return load_recording(listing, row, channels, infos[0].sample_rate, mains_hz)

    loaded = map_rows(load_row).values()
    errors = [error_by_location.get(row.location) for row in listing.rows]
    if messages := [*filter(None, errors), *_find_duplicates(infos)]:
        raise InputError("\n".join(messages))

    recordings = [recording for recording, _ in loaded]
    _check_patterns_match(options.speech_patterns, recordings)
    _unify_subject_case(recordings)
    mains_counts = Counter(info.mains or default_mains for info in infos)
    notches = "; ".join(
        f"{notch}, in {count} recording(s)" for notch, count in mains_counts.items()
    )
    dataset = Dataset(
        recordings=recordings,
        channels=channels,
        mains_hz=default_mains.frequency_hz,
        mains_summary=f"The notch is at {notches}.",
        causal=options.causal,
        simulated=listing.is_simulated,
        model_labelled=any(map(has_audio_labels, listing.rows)),
        warnings=channel_warnings + listing.warnings,
    )
    for recording, warnings in loaded:
        dataset.warnings += [f"{recording.name}: {warning}." for warning in warnings]
    if not dataset.has_audio:
        dataset.warnings.append("Not every recording has audio, so only EEG is used.")
    return dataset


def _read_info(listing: Listing, row: Row) -> _RecordingInfo:
    raw = listing.read_eeg(row)
    quality.check_unit(raw)
    filtering.check_sample_rate(raw.info["sfreq"])
    return _RecordingInfo(
        name=row.get_text("eeg"),
        identity=(get_file_id(listing.get_path(row, "eeg")), _compute_checksum(raw)),
        channels=raw.ch_names,
        excluded_channels=[*raw.info["bads"], *raw.dropped_channels],
        sample_rate=raw.info["sfreq"],
        mains=mains.detect_mains(raw, listing.options.mains_hz),
    )


def _compute_checksum(raw: EegRaw) -> int:
    """Return a checksum of the first channel's slopes, which no `scale` changes."""
    return zlib.crc32(np.diff(raw.get_data([0])) > 0)


def _find_duplicates(infos: list[_RecordingInfo]) -> list[str]:
    counts = Counter(info.identity for info in infos)
    return [
        f"{name} is listed twice, which would leak between training and test"
        for name in dict.fromkeys(info.name for info in infos if counts[info.identity] > 1)
    ]


def _select_common_channels(
    infos: list[_RecordingInfo], listing: Listing
) -> tuple[list[str], list[str]]:
    """Return the channels to use, and warnings that name the others."""
    if listing.options.channels:
        return list(listing.options.channels), []
    excluded_keys = {name.casefold() for info in infos for name in info.excluded_channels}
    if listing.is_bids:  # its recordings have no order, so the first cannot set the standard
        key_sets = [{name.casefold() for name in info.channels} for info in infos]
        excluded_keys |= key_sets[0] - set.intersection(*key_sets)
    channels = [name for name in infos[0].channels if name.casefold() not in excluded_keys]
    if not channels:
        raise InputError("no channel is good in every recording; choose some with --channels")
    warnings = []
    if dropped := [name for name in infos[0].excluded_channels if name not in infos[0].channels]:
        warnings.append(f"Channel(s) {', '.join(dropped)} are set aside as not EEG.")
    if excluded := [name for name in infos[0].channels if name not in channels]:
        warnings.append(
            f"Channel(s) {', '.join(excluded)} are excluded: in some recording they are marked as "
            "bad, are not EEG, or are missing."
        )
    return channels, warnings


def _select_default_mains(infos: list[_RecordingInfo]) -> mains.Mains:
    """Return the notch for recordings without hum: the most common one among the others."""
    counts = Counter(info.mains.frequency_hz for info in infos if info.mains)
    frequency_hz = max(counts, key=counts.__getitem__, default=mains.DEFAULT_MAINS_HZ)
    return mains.create_default_mains(frequency_hz)


def _check_patterns_match(patterns: Sequence[str], recordings: list[Recording]) -> None:
    names = {label.name for recording in recordings for label in recording.labels}
    for pattern in patterns:
        if not any(matches_pattern(name, pattern) for name in names):
            raise InputError(f"no label in any recording is named {pattern!r}")


def _unify_subject_case(recordings: list[Recording]) -> None:
    """Give subjects whose names differ only in case the first spelling."""
    spellings: dict[str, str] = {}
    for recording in recordings:
        recording.subject = spellings.setdefault(recording.subject.casefold(), recording.subject)
