"""An oracle: nearvoice's filterbank, with band gains computed from the clean reference."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nearvoice import Settings
from nearvoice.engine.dsp.stft_config import BAND_COUNT, StftConfig

MIN_GAIN = 10 ** (-Settings().max_reduction_db / 20)


def apply_ideal_gains(item):
    """Return `item.noisy` with each band scaled to the reference's amplitude, in every hop.

    The gains lie between the default floor and 1. The windows, bands and delay are the engine's,
    so the result shows what a perfect estimate of the speech's band powers would score.
    """
    config = StftConfig.from_sample_rate(item.sample_rate)
    hop = config.hop
    analysis_window = config.analysis_window()

    def analyse_frames(samples):
        padded = np.pad(samples, (len(analysis_window) - hop, 2 * hop))
        frames = sliding_window_view(padded, len(analysis_window))[::hop]
        return np.fft.rfft(frames * analysis_window)

    noisy_spectra = analyse_frames(item.noisy)
    clean_spectra = analyse_frames(np.pad(item.clean, (item.lead_length, 0)))
    noisy_power, clean_power = (
        abs(spectra) ** 2 @ config.bins_to_bands() for spectra in (noisy_spectra, clean_spectra)
    )
    band_gains = np.sqrt(clean_power / (noisy_power + 1e-30)).clip(MIN_GAIN, 1)
    band_distances = abs(config.band_positions() - np.arange(BAND_COUNT)[:, None])
    bin_gains = band_gains @ np.maximum(1 - band_distances, 0)
    tails = np.fft.irfft(noisy_spectra * bin_gains)[:, -2 * hop :] * config.synthesis_window()
    output = (tails[:-1, hop:] + tails[1:, :hop]).ravel()
    return output[: len(item.noisy)].astype(np.float32)
