"""Keeps speech equally loud under all settings, so that level does not bias an A/B comparison.

It keeps a histogram of speech energy over SNR. The histogram is independent of the settings, so
the make-up gain for new settings is known immediately.
"""

from typing import Annotated

import numpy as np

from ..runtime.fastmath import exp, log
from ..runtime.kernels import Floats, f32, kernel
from .estimate import Estimate
from .noise_reduction import RuleParameters, compute_rule_gains
from .stft_config import BAND_COUNT

BIN_COUNT = 48
BINS_PER_NEPER = 4
MIN_LOG_XI = -6
BIN_XI = np.exp((np.arange(BIN_COUNT) + 0.5) / BINS_PER_NEPER + MIN_LOG_XI).astype(f32)
BIN_GAMMA = 1 + BIN_XI
FORGETTING_FACTOR = f32(1 - 1 / 2000)  # per hop: 10 s
MAX_MAKEUP_GAIN = f32(2.5)
# 0.5 would be exact if ξ were. This value is fitted by phase inversion on validation mixtures.
MAKEUP_EXPONENT = f32(0.58)


class LoudnessMatcher:
    speech_energy: Annotated[Floats, BIN_COUNT]
    gains: Annotated[Floats, BIN_COUNT]


@kernel
def compute_makeup_gain(
    matcher: LoudnessMatcher,
    parameters: RuleParameters,
    floor: f32,
    estimate: Estimate,
    power: Floats,
    power_scale: Floats,
) -> f32:
    """Add one hop to the histogram, and return the gain that restores the speech level."""
    for band in range(BAND_COUNT):
        xi = estimate.xi[band]
        index = min(max(int((log(xi) - MIN_LOG_XI) * BINS_PER_NEPER), 0), BIN_COUNT - 1)
        matcher.speech_energy[index] += power[band] * power_scale[band] * xi / (f32(1) + xi)
    compute_rule_gains(parameters, floor, BIN_XI, BIN_GAMMA, matcher.gains)
    input_energy = output_energy = f32(0)
    for index in range(BIN_COUNT):
        energy = matcher.speech_energy[index] * FORGETTING_FACTOR + f32(1e-20)
        matcher.speech_energy[index] = energy
        input_energy += energy
        output_energy += energy * matcher.gains[index] * matcher.gains[index]
    return min(exp(MAKEUP_EXPONENT * log(input_energy / output_energy)), MAX_MAKEUP_GAIN)
