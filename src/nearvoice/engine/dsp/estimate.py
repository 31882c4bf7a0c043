"""The output of an SNR estimator for one hop."""

from typing import Annotated

from ..runtime.kernels import Floats, f32
from .stft_config import BAND_COUNT


class Estimate:
    xi: Annotated[Floats, BAND_COUNT]  # a priori SNR
    gamma: Annotated[Floats, BAND_COUNT]  # a posteriori SNR
    speech_probability: f32
    warmup_fraction: f32  # the fraction of `max_reduction_db` that may be applied, from 0 to 1
