"""The options of `load_dataset`."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """How to read a dataset. What is not given is determined from the recordings.

    Attributes
    ----------
    mains_hz : {50, 60}, optional
        The notch frequency for every recording.
    causal : bool
        Filter forwards only. Otherwise the filter has zero phase, and a detector cannot run live.
    channels : sequence of str
        The channels to use. By default, those of the first recording that none marks as bad.
    speech_patterns : sequence of str
        The names of the labels that are speech. `*` matches any text.
    as_trials : bool
        Treat each label as a trial whose name is its class, for `evaluate_continuation`.
    task : str, optional
        The only task to use in a BIDS directory.
    scale : float
        A factor for the EEG of each row that has no `scale` of its own.
    xdf_streams : sequence of str
        The streams to read in the XDF files of each row that has no `xdf_stream` of its own.
    """

    mains_hz: float | None = None
    causal: bool = True
    channels: Sequence[str] = ()
    speech_patterns: Sequence[str] = ()
    as_trials: bool = False
    task: str | None = None
    scale: float = 1
    xdf_streams: Sequence[str] = ()
