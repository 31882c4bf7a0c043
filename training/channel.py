"""Random frequency responses, on the FFT bins of a whole scene."""

import numpy as np
import torch
from torch import Tensor

from .audio_pool import SCENE_LENGTH
from .device import to_tensor
from .sampling import (
    Shape,
    db_to_gain,
    draw_bernoulli,
    draw_normal,
    draw_uniform,
)
from .synthetic import SAMPLE_RATE

_FREQUENCY_HZ = np.fft.rfftfreq(SCENE_LENGTH, 1 / SAMPLE_RATE)
_OCTAVES = np.log2(np.maximum(_FREQUENCY_HZ, 30) / 1000)
_EQ_BASIS = to_tensor(
    np.array([np.interp(_OCTAVES, np.linspace(-5, 3, 9), knot) for knot in np.eye(9)] + [_OCTAVES])
)
_BIN_HZ = to_tensor(_FREQUENCY_HZ.clip(1))


def draw_equaliser(
    shape: Shape, std_db: float | Tensor, extra_tilt_db: float | Tensor = 0
) -> Tensor:
    """Gains of shape (*shape, bins): a random level at each octave, plus a tilt per octave."""
    tilt_db = draw_normal((*shape, 1), std_db / 3) + extra_tilt_db
    return db_to_gain(torch.cat([draw_normal((*shape, 9), std_db), tilt_db], -1) @ _EQ_BASIS)


def draw_telephone_filter(column: tuple[int, int], probability: float) -> Tensor:
    low, high = draw_uniform(column, 150, 400) / _BIN_HZ, _BIN_HZ / draw_uniform(column, 3200, 4000)
    response = ((1 + low**8) * (1 + high**40)).rsqrt()
    return torch.where(draw_bernoulli(column, probability), response, 1)


def draw_channel(column: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """The device's Nyquist frequency, and the filter that every source passes through."""
    rate_draw = draw_uniform(column)
    nyquist_hz = torch.where(
        rate_draw < 0.035, 4000.0, torch.where(rate_draw < 0.05, 5512.5, 8000.0)
    )
    return nyquist_hz, draw_telephone_filter(column, 0.04) * (nyquist_hz >= _BIN_HZ)
