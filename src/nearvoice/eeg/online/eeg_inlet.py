"""Reception of an EEG stream."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import pylsl

from ...errors import InputError
from .. import channels
from ..arrays import Doubles
from . import lsl


class EegInlet:
    """The channels `channel_names` of the stream `info`, in volts, timed by the local clock.

    Raises
    ------
    InputError
        If the stream is not numeric and regular, or lacks a channel.
    StreamLostError
        If it does not respond.
    """

    def __init__(self, info: Any, channel_names: Sequence[str]) -> None:
        self.name: str = info.name()
        self.sample_rate: float = info.nominal_srate()
        if info.channel_format() == pylsl.cf_string or not self.sample_rate:
            raise InputError(f"the stream {self.name!r} does not carry numbers at a regular rate")
        self._inlet = lsl.open_inlet(info)
        with lsl.translate_stream_errors(self.name):
            metadata = self._inlet.info(lsl.CONNECT_TIMEOUT_S)
        unstated = [None] * info.channel_count()
        names = channels.fill_missing_labels(metadata.get_channel_labels() or unstated)
        if len(names) != info.channel_count():
            raise InputError(
                f"the stream {self.name!r} names {len(names)} channels, but has "
                f"{info.channel_count()}"
            )
        self._indices = channels.get_channel_indices(names, channel_names)
        units = metadata.get_channel_units() or unstated
        self._scales = np.array([[channels.get_unit_scale(units[i])] for i in self._indices])

    def pull(self, timeout_s: float) -> tuple[Doubles, Doubles]:
        """Return timestamps and (channels, samples) as soon as any arrive, or after `timeout_s`."""
        with lsl.translate_stream_errors(self.name):
            samples, timestamps_s = self._inlet.pull_chunk(timeout_s, min_samples=1)
        return timestamps_s, samples.T[self._indices] * self._scales


def find_eeg_inlet(stream_name: str | None, channel_names: Sequence[str]) -> EegInlet | None:
    """Connect to the stream `stream_name`, or to the only one of type EEG. None if there is none.

    Raises
    ------
    InputError
        If several streams match.
    """
    candidates = [
        info
        for info in lsl.resolve_streams()
        if (info.name() == stream_name if stream_name else info.type().lower() == "eeg")
    ]
    if len(candidates) > 1:
        names = ", ".join(sorted(repr(info.name()) for info in candidates))
        raise InputError(f"there are several EEG streams: {names}. Name one with --stream")
    return EegInlet(candidates[0], channel_names) if candidates else None
