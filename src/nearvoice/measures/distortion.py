"""The scale-invariant signal-to-distortion ratio (Le Roux, Wisdom, Erdogan and Hershey, 2019)."""

import numpy as np

from .blocks import Signal, compute_covariance

SI_SDR_LIMIT_DB = 100  # keeps the result finite for an exact copy, and for silence


def compute_si_sdr(clean: Signal, degraded: Signal) -> float:
    """Compute SI-SDR, after removing each signal's mean.

    Parameters
    ----------
    clean, degraded
        Aligned mono signals of equal length, at any sample rate.

    Returns
    -------
    float
        In dB, limited to ±`SI_SDR_LIMIT_DB`.
    """
    (clean_power, cross_power), (_, degraded_power) = compute_covariance(clean, degraded)
    if not cross_power:
        return float(-SI_SDR_LIMIT_DB)
    target_power = cross_power**2 / clean_power
    min_ratio = 10 ** (-SI_SDR_LIMIT_DB / 10)
    distortion_power = max(degraded_power - target_power, min_ratio * target_power)
    return float(10 * np.log10(max(target_power / distortion_power, min_ratio)))
