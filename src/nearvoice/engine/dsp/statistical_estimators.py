"""The two SNR estimators that need no training. They differ in how they estimate the noise PSD."""

from typing import Annotated

import numpy as np

from ..runtime.fastmath import exp, log, sigmoid
from ..runtime.kernels import Floats, f32, kernel
from .estimate import Estimate
from .stft_config import BAND_COUNT, HOPS_PER_SECOND

SILENT_POWER = f32(1e-22)  # a frame with less is digital silence
VAD_BANDS = (6, 88)  # 200 Hz to 3.3 kHz, which every sample rate covers
# Smoothing coefficients are per hop of 5 ms.
DECISION_DIRECTED_ALPHA = f32(0.97)  # Ephraim and Malah
MIN_XI = f32(0.003)
VAD_THRESHOLD = f32(0.15)  # Sohn's threshold on the mean log likelihood ratio
VAD_INITIAL_HOPS = HOPS_PER_SECOND  # paper 1 assumes that the signal starts without speech
VAD_NOISE_SMOOTHING = f32(0.01)
SPEECH_PRESENT_XI = f32(10 ** (15 / 10))  # Gerkmann and Hendriks's fixed a priori SNR
SPP_NOISE_SMOOTHING = f32(0.025)
POWER_SMOOTHING = f32(0.1)
MINIMUM_WINDOW_HOPS = 150  # the minimum is taken over one to two such windows
MINIMUM_BOUNDS = (f32(1.3), f32(6))  # the noise PSD is clamped to these multiples of the minimum
WINDOW_FILL_HOPS = 6  # the power is underestimated until the analysis window is full
WARMUP_HOPS = 80
# The gain rule is steep at low ξ, where the estimate's variance would cause musical noise.
TRACKER_XI_OFFSET = f32(0.4)
TRACKER_XI_SCALE = f32(1.2)


class StatisticalEstimator:
    hop_count: int
    minimum_age: int
    noise_psd: Annotated[Floats, BAND_COUNT]
    speech_psd: Annotated[Floats, BAND_COUNT]  # of the previous hop
    smoothed_power: Annotated[Floats, BAND_COUNT]
    minimum: Annotated[Floats, BAND_COUNT]
    next_minimum: Annotated[Floats, BAND_COUNT]
    log_likelihood_ratio: f32


@kernel
def _update_noise_psd_vad(state: StatisticalEstimator, power: Floats) -> None:
    """Paper 1: average the frames that a likelihood-ratio VAD classifies as noise."""
    if state.hop_count < VAD_INITIAL_HOPS:
        smoothing = f32(1) / f32(state.hop_count - WINDOW_FILL_HOPS + 1)
    elif state.log_likelihood_ratio < VAD_THRESHOLD:
        smoothing = VAD_NOISE_SMOOTHING
    else:
        return
    for band in range(BAND_COUNT):
        state.noise_psd[band] += smoothing * (power[band] + SILENT_POWER - state.noise_psd[band])


@kernel
def _update_noise_psd_spp(state: StatisticalEstimator, power: Floats) -> None:
    """Gerkmann and Hendriks's speech presence probability tracker, bounded by minimum statistics.

    The lower bound follows a sudden rise in noise. The upper bound limits speech leakage.
    """
    state.minimum_age += 1
    if state.minimum_age >= MINIMUM_WINDOW_HOPS:
        state.minimum_age = 0
        for band in range(BAND_COUNT):
            state.minimum[band] = state.next_minimum[band]
            state.next_minimum[band] = state.smoothed_power[band]
    for band in range(BAND_COUNT):
        smoothed = state.smoothed_power[band] + POWER_SMOOTHING * (
            power[band] + SILENT_POWER - state.smoothed_power[band]
        )
        state.smoothed_power[band] = smoothed
        state.next_minimum[band] = np.fmin(state.next_minimum[band], smoothed)
        state.minimum[band] = np.fmin(state.minimum[band], smoothed)
    xi = SPEECH_PRESENT_XI
    for band in range(BAND_COUNT):
        current = power[band] + SILENT_POWER
        noise = state.noise_psd[band]
        minimum = state.minimum[band]
        absence_odds = (f32(1) + xi) * exp(-current / noise * xi / (f32(1) + xi))
        noise += SPP_NOISE_SMOOTHING * absence_odds / (f32(1) + absence_odds) * (current - noise)
        state.noise_psd[band] = min(
            max(noise, MINIMUM_BOUNDS[0] * minimum), MINIMUM_BOUNDS[1] * minimum
        )


@kernel
def _estimate_prior_snr(state: StatisticalEstimator, power: Floats, out: Estimate) -> None:
    """The decision-directed estimator. It recurses on a Wiener gain, whatever the settings."""
    alpha = DECISION_DIRECTED_ALPHA
    for band in range(BAND_COUNT):
        gamma = min((power[band] + SILENT_POWER) / state.noise_psd[band], f32(1e8))
        instantaneous_xi = max(gamma - f32(1), f32(0))
        previous_xi = min(state.speech_psd[band] / state.noise_psd[band], f32(1e8))
        xi = max(alpha * previous_xi + (f32(1) - alpha) * instantaneous_xi, MIN_XI)
        wiener = xi / (f32(1) + xi)
        state.speech_psd[band] = wiener * wiener * gamma * state.noise_psd[band]
        out.xi[band] = xi
        out.gamma[band] = max(gamma, f32(1e-6))


@kernel
def _estimate_speech_probability(state: StatisticalEstimator, out: Estimate) -> None:
    """Sohn's likelihood ratio test, smoothed over time."""
    total = f32(0)
    for band in range(VAD_BANDS[0], VAD_BANDS[1]):
        xi = out.xi[band]
        total += min(out.gamma[band] * xi / (f32(1) + xi) - log(f32(1) + xi), f32(20))
    mean = total / f32(VAD_BANDS[1] - VAD_BANDS[0])
    state.log_likelihood_ratio += f32(0.3) * (mean - state.log_likelihood_ratio)
    out.speech_probability = sigmoid(
        f32(3) * log(max(state.log_likelihood_ratio, f32(1e-3)) / VAD_THRESHOLD / f32(2))
    )


@kernel
def update(state: StatisticalEstimator, power: Floats, uses_vad: bool, out: Estimate) -> None:
    """Estimate one hop from its band `power`, as the `vad` or as the `tracker` estimator."""
    total = f32(0)
    for band in range(BAND_COUNT):
        total += power[band]
    if total <= SILENT_POWER:  # digital silence is no evidence about the noise
        out.speech_probability = f32(0)
        if state.hop_count > WINDOW_FILL_HOPS:
            return
    elif state.hop_count < VAD_INITIAL_HOPS:
        state.hop_count += 1
    if state.hop_count <= WINDOW_FILL_HOPS:
        for band in range(BAND_COUNT):
            initial = power[band] + SILENT_POWER
            state.noise_psd[band] = state.smoothed_power[band] = initial
            state.minimum[band] = state.next_minimum[band] = initial
            state.speech_psd[band] = 0
    elif uses_vad:
        _update_noise_psd_vad(state, power)
    else:
        _update_noise_psd_spp(state, power)
    _estimate_prior_snr(state, power, out)
    _estimate_speech_probability(state, out)
    if not uses_vad:
        for band in range(BAND_COUNT):
            out.xi[band] = TRACKER_XI_OFFSET + TRACKER_XI_SCALE * out.xi[band]
            out.gamma[band] = f32(1) + out.xi[band]
    # The signal may have started with speech, so the reduction is phased in.
    progress = min(f32(state.hop_count) / f32(WARMUP_HOPS), f32(1))
    out.warmup_fraction = progress * progress * progress
