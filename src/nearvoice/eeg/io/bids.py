"""BIDS datasets, through MNE-BIDS, which applies each recording's sidecar files."""

import re
from collections.abc import Mapping
from pathlib import Path

lazy import mne_bids

from ...errors import InputError
from ...io import input_registry
from ...io.tables import Row
from .source import SourceRecording

RECORDING_SUFFIXES = (".vhdr", ".edf", ".bdf", ".set")
_SIDECAR_EXTENSIONS = {"channels": ".tsv", "events": ".tsv", "eeg": ".json"}


def is_bids_recording(path: Path) -> bool:
    """Return whether `path` is named and located as BIDS prescribes for EEG."""
    return bool(re.fullmatch(r"sub-.*_eeg", path.stem)) and path.absolute().parent.name == "eeg"


def read_recording(path: Path, reader_options: Mapping[str, str]) -> SourceRecording:
    """Open a recording with its sidecar files. `reader_options` go to MNE's reader."""
    bids_path = mne_bids.get_bids_path_from_fname(path.absolute(), check=False)
    sidecars = {
        suffix: bids_path.find_matching_sidecar(suffix, extension, on_error="ignore")
        for suffix, extension in _SIDECAR_EXTENSIONS.items()
    }
    input_registry.register_input(*filter(None, sidecars.values()))
    raw = mne_bids.read_raw_bids(bids_path, dict(reader_options), on_ch_mismatch="reorder")
    return SourceRecording(raw, has_channel_types=sidecars["channels"] is not None)


def list_recordings(bids_directory: Path, task: str | None) -> tuple[list[Row], list[str]]:
    """Return a table row for each recording of `task`, and a warning for each without events.

    Raises
    ------
    InputError
        If there is no such recording, or none has an events file.
    """
    bids_paths = mne_bids.find_matching_paths(
        bids_directory,
        suffixes="eeg",
        extensions=list(RECORDING_SUFFIXES),
        datatypes="eeg",
        ignore_nosub=True,
    )
    if not bids_paths:
        raise InputError(
            f"{bids_directory}: not a BIDS dataset: it has no sub-*/eeg/*_eeg recording"
        )
    tasks = sorted({str(bids_path.task) for bids_path in bids_paths})
    if task is not None and task not in tasks:
        raise InputError(f"{bids_directory}: there is no task {task!r}; it has {', '.join(tasks)}")
    rows = []
    warnings = []
    for bids_path in sorted(bids_paths, key=str):
        if task not in (None, bids_path.task):
            continue
        name = bids_path.fpath.relative_to(bids_directory).as_posix()
        if events := bids_path.find_matching_sidecar("events", ".tsv", on_error="ignore"):
            cells = {"subject": bids_path.subject, "eeg": name, "labels": str(events.absolute())}
            rows.append(Row(name, cells))
        else:
            warnings.append(f"{name} has no events file, and is excluded.")
    if not rows:
        raise InputError(f"{bids_directory}: no recording has an events file to label the speech")
    return rows, warnings
