"""The Raw that the readers return."""

from collections.abc import Sequence

import mne

from .arrays import Doubles


class EegRaw(mne.io.RawArray):
    """The EEG channels of a file, in volts, with what was found while reading it.

    Parameters
    ----------
    volts : ndarray, shape (channels, samples)
    info : mne.Info
    first_sample : int
        The index of the first sample in the measurement.
    dropped_channels, read_warnings : sequence of str
        The initial values of the attributes.

    Attributes
    ----------
    dropped_channels : list of str
        The file's channels that are not EEG.
    read_warnings : list of str
        Faults of the file that its samples no longer show, such as inconsistent timestamps.
    """

    def __init__(
        self,
        volts: Doubles,
        info: mne.Info,
        first_sample: int,
        dropped_channels: Sequence[str],
        read_warnings: Sequence[str],
    ) -> None:
        super().__init__(volts, info, first_sample, verbose="error")
        self.dropped_channels = list(dropped_channels)
        self.read_warnings = list(read_warnings)


def set_aside(raw: mne.io.BaseRaw) -> list[str]:
    """List the channels that `read` dropped because they are not EEG.

    Parameters
    ----------
    raw : mne.io.BaseRaw
        A recording from `read`, or a copy of one.

    Returns
    -------
    list of str
        The channel names, in the file's order. Empty for a recording from another source.
    """
    return list(raw.dropped_channels) if isinstance(raw, EegRaw) else []


def get_read_warnings(raw: mne.io.BaseRaw) -> list[str]:
    """Return the warnings that arose when `read` opened `raw`."""
    return list(raw.read_warnings) if isinstance(raw, EegRaw) else []


def get_eeg_indices(raw: mne.io.BaseRaw) -> list[int]:
    """Return the indices of the EEG channels, including those marked as bad."""
    return list(mne.pick_types(raw.info, eeg=True, exclude=[]).tolist())
