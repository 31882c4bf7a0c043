"""The band-pass and notch filters of paper 3."""

import numpy as np
from scipy import signal

from ...errors import InputError
from ..arrays import Doubles, forward_fill, get_first_finite

PASSBAND_HZ = (0.1, 70.0)
MAX_CUTOFF_FRACTION = 0.45  # of the sample rate
MIN_SAMPLE_RATE = 50
FILTER_ORDER = 4
NOTCH_QUALITY = 30
MAINS_FREQUENCIES_HZ = (50.0, 60.0)


def check_sample_rate(sample_rate: float) -> None:
    """Raise `InputError` if `sample_rate` is below `MIN_SAMPLE_RATE`."""
    if sample_rate < MIN_SAMPLE_RATE:
        raise InputError(
            f"a sample rate of {sample_rate:g} Hz is too low for the filter, which needs "
            f"{MIN_SAMPLE_RATE} Hz"
        )


def check_mains_frequency(mains_hz: float) -> float:
    """Return `mains_hz`, or raise `InputError` if it is not 50 or 60."""
    if mains_hz not in MAINS_FREQUENCIES_HZ:
        raise InputError(f"the mains frequency must be 50 or 60 Hz, not {mains_hz!r}")
    return mains_hz


def get_passband_hz(sample_rate: float) -> tuple[float, float]:
    """Return `PASSBAND_HZ`, with the upper edge lowered if `sample_rate` requires it."""
    return PASSBAND_HZ[0], min(PASSBAND_HZ[1], MAX_CUTOFF_FRACTION * sample_rate)


def design_filter(sample_rate: float, mains_hz: float) -> Doubles:
    """Return the second-order sections of a Butterworth band-pass and a notch at `mains_hz`."""
    check_sample_rate(sample_rate)
    passband_hz = get_passband_hz(sample_rate)
    sections = [signal.butter(FILTER_ORDER, passband_hz, "bandpass", fs=sample_rate, output="sos")]
    if check_mains_frequency(mains_hz) < sample_rate / 2:
        sections.append(signal.tf2sos(*signal.iirnotch(mains_hz, NOTCH_QUALITY, sample_rate)))
    return np.vstack(sections)


class CausalFilter:
    """Applies second-order `sections` to a stream of `channel_count` channels."""

    def __init__(self, sections: Doubles, channel_count: int) -> None:
        self._sections = sections
        self._state = np.zeros((len(sections), channel_count, 2))
        self._dc_offset = np.full(channel_count, np.nan)
        self._last_input = np.zeros(channel_count)

    def process(self, block: Doubles) -> Doubles:
        """Filter `block` (channels, samples). A non-finite sample repeats the preceding one."""
        if not block.size:
            return block
        # Subtracting each channel's first value keeps the electrode's DC offset from ringing.
        self._dc_offset = np.where(
            np.isfinite(self._dc_offset), self._dc_offset, get_first_finite(block)
        )
        with np.errstate(invalid="ignore"):
            block = forward_fill(block - self._dc_offset[:, None], self._last_input)
        self._last_input = block[:, -1].copy()
        filtered, self._state = signal.sosfilt(self._sections, block, zi=self._state)
        return np.asarray(filtered)


def apply_filter(samples: Doubles, sample_rate: float, mains_hz: float, causal: bool) -> Doubles:
    """Filter `samples` (channels, samples) forwards and, unless `causal`, also backwards."""
    sections = design_filter(sample_rate, mains_hz)
    filtered = CausalFilter(sections, len(samples)).process(samples)
    if causal:
        return filtered
    return CausalFilter(sections, len(samples)).process(filtered[:, ::-1])[:, ::-1]
