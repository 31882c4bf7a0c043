"""Frame sizes, windows and bands for a sample rate. This is NumPy code, and runs once at set-up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RATE_RANGE_HZ = (8000, 96_000)
MAX_CHANNELS = 8
HOPS_PER_SECOND = 200
WINDOW_S = 0.032

# Steps of one 32 ms bin resolve a voice's harmonics; higher up, the bands widen.
WIDENING_HZ = 2000
BAND_CENTRES_HZ = np.concatenate([31.25 * np.arange(1, 64), np.geomspace(WIDENING_HZ, 7600, 65)])
BAND_COUNT = len(BAND_CENTRES_HZ)


class StftConfig(NamedTuple):
    sample_rate: int
    hop: int
    window_length: int
    fft_size: int

    @classmethod
    def from_sample_rate(cls, sample_rate: int) -> StftConfig:
        window_length = round(sample_rate * WINDOW_S)
        fft_size = 1 << (window_length - 1).bit_length()
        return cls(sample_rate, sample_rate // HOPS_PER_SECOND, window_length, fft_size)

    @property
    def latency(self) -> int:
        """The delay in samples, including the buffering of one hop."""
        return 2 * self.hop - 1

    def frequencies_hz(self) -> NDArray[np.float64]:
        return np.linspace(0, self.sample_rate / 2, self.fft_size // 2 + 1, dtype=np.float64)

    def analysis_window(self) -> NDArray[np.float64]:
        """Mauler and Martin's asymmetric window: a slow rise, then a fall over one hop."""
        rise = _compute_quarter_sine(self.window_length - self.hop)
        return self._pad_to_frame(np.concatenate([rise, _compute_quarter_sine(self.hop)[::-1]]))

    def short_window(self) -> NDArray[np.float64]:
        """A window over just the two hops that are about to be played."""
        rise = _compute_quarter_sine(self.hop)
        return self._pad_to_frame(np.concatenate([rise, rise[::-1]]))

    def synthesis_window(self) -> NDArray[np.float64]:
        """Two hops long. Times the analysis window it is a Hann window, which overlaps to 1."""
        last = slice(-2 * self.hop, None)
        return self.short_window()[last] ** 2 / self.analysis_window()[last]

    def band_positions(self) -> NDArray[np.float64]:
        """Return each bin's frequency as a fractional band index."""
        return np.interp(self.frequencies_hz(), BAND_CENTRES_HZ, np.arange(BAND_COUNT))

    def bins_to_bands(self) -> NDArray[np.float64]:
        """Return triangular averaging filters (bins, bands). Bands above Nyquist are zero."""
        frequencies = self.frequencies_hz()
        # Where bins are finer than the narrow bands, a band reads only its two nearest bins.
        # More would blur the harmonics that the network was trained on.
        half_width = np.where(BAND_CENTRES_HZ < WIDENING_HZ, min(frequencies[1] * WINDOW_S, 1), 1)
        distances = abs(self.band_positions()[:, None] - np.arange(BAND_COUNT))
        triangles = np.maximum(1 - distances / half_width, 0)
        triangles[(frequencies > 8000) | (frequencies == 0)] = 0
        triangles[:, self.sample_rate / 2 < BAND_CENTRES_HZ] = 0
        # Dividing by the window's length squared makes levels independent of the rate.
        return triangles / np.maximum(triangles.sum(axis=0), 1e-9) / self.window_length**2

    def _pad_to_frame(self, window: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.pad(window, (self.fft_size - len(window), 0))


def _compute_quarter_sine(length: int) -> NDArray[np.float64]:
    return np.sin(np.pi / 2 * (np.arange(length) + 0.5) / length)
