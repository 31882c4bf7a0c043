"""The formats that MNE reads: BrainVision, EDF, BDF, EEGLAB and FIF, alone or within BIDS."""

import importlib.util
from pathlib import Path

import mne

from ...errors import InputError
from . import bids, edf
from .source import SourceRecording

_FIF_SUFFIXES = (".fif", ".gz")
SUFFIXES = (*bids.RECORDING_SUFFIXES, *_FIF_SUFFIXES)
_MATLAB_HDF5_SIGNATURE = b"MATLAB 7.3"


def read_with_mne(path: Path) -> SourceRecording:
    """Open a recording, and apply its sidecar files if it is in a BIDS directory."""
    suffix = path.suffix.lower()
    if suffix in edf.SUFFIXES:
        edf.check_continuous(path)
    if suffix == ".set":
        _check_matlab_version(path)
    try:
        return _open_recording(path)
    except Exception as error:
        if suffix not in edf.SUFFIXES or not isinstance(error.__cause__, UnicodeDecodeError):
            raise
        # EDF+ prescribes UTF-8 for annotations, but many recorders write Latin-1.
        return _open_recording(path, encoding="latin1")


def _open_recording(path: Path, **reader_options: str) -> SourceRecording:
    if bids.is_bids_recording(path):
        return bids.read_recording(path, reader_options)
    raw = mne.io.read_raw(path, **reader_options)
    # In EEGLAB types are optional. Their presence shows only in a type other than the default.
    has_channel_types = path.suffix.lower() in _FIF_SUFFIXES or (
        path.suffix.lower() == ".set" and set(raw.get_channel_types()) != {"eeg"}
    )
    sidecar = path.with_name(f"{path.stem.removesuffix('_eeg')}_channels.tsv")
    warnings = []
    if sidecar.exists():
        warnings.append(f"{sidecar.name} is not applied, since it is not in a BIDS directory")
    return SourceRecording(raw, has_channel_types, warnings)


def _check_matlab_version(path: Path) -> None:
    with path.open("rb") as file:
        is_hdf5 = file.read(len(_MATLAB_HDF5_SIGNATURE)) == _MATLAB_HDF5_SIGNATURE
    if is_hdf5 and not importlib.util.find_spec("pymatreader"):  # MNE's optional HDF5 reader
        raise InputError(
            "it is saved in MATLAB's version 7.3 format (HDF5), which is not supported. Save it "
            "as version 7: in MATLAB, run s = load('old.set', '-mat'); "
            "save('new.set', '-struct', 's', '-v7')"
        )
