"""Level measurement."""

import numpy as np
lazy from scipy.signal import welch


def measure_level_db(samples):
    """Return the mean power of `samples` in dBFS."""
    return 10 * np.log10(np.mean(np.square(samples, dtype=np.float64)) + 1e-20)


def scale_to_level(samples, level_dbfs):
    """Return `samples` scaled to a mean power of `level_dbfs`."""
    return samples * 10 ** float((level_dbfs - measure_level_db(samples)) / 20)


def measure_gain_db(input_samples, output_samples):
    """Return the level of `output_samples` relative to that of `input_samples`."""
    return measure_level_db(output_samples) - measure_level_db(input_samples)


def measure_window_gains_db(input_samples, output_samples, window_length):
    """Return the gain in each window in which the input is within 30 dB of its loudest."""
    window_count = len(input_samples) // window_length
    input_powers, output_powers = (
        np.mean(np.square(x[: window_count * window_length]).reshape(window_count, -1), axis=1)
        for x in (input_samples, output_samples)
    )
    is_active = input_powers > input_powers.max() / 1000
    return 10 * np.log10(output_powers[is_active] / input_powers[is_active])


def measure_band_gain_db(input_samples, output_samples, sample_rate, low_hz, high_hz):
    """Return the gain from `low_hz` to `high_hz`, for each channel of `output_samples`."""
    frequencies_hz, input_psd = welch(input_samples, sample_rate, nperseg=sample_rate // 32)
    output_psd = welch(output_samples, sample_rate, nperseg=sample_rate // 32, axis=0)[1]
    in_band = (low_hz <= frequencies_hz) & (frequencies_hz < high_hz)
    return 10 * np.log10(output_psd[in_band].sum(axis=0) / input_psd[in_band].sum())


def separate_by_phase_inversion(process, target, background):
    """Return what `process` leaves of `target` and of `background` when it gets their sum."""
    positive, negative = process(target + background), process(target - background)
    return (positive + negative) / 2, (positive - negative) / 2
