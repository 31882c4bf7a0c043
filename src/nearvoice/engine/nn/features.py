"""The networks' inputs. Levels are relative to their own past, and so independent of gain."""

from typing import Annotated

from ..dsp import fft
from ..dsp.filterbank import Scratch, Tables, compute_band_powers
from ..dsp.stft_config import BAND_COUNT
from ..runtime.fastmath import log
from ..runtime.kernels import Floats, f32, kernel
from .architecture import (
    FEATURE_COUNT,
    FEATURE_SCALE,
    LEVEL_BANDS,
    MEAN_HOPS,
    RELATIVE_POWER_FLOOR,
    SUBBAND_CONTEXT,
)

SILENT_POWER = f32(1e-22)  # a frame with less is digital silence
SILENCE_NEPERS = f32(-8)  # and is shown as a level this far from the mean
_SCALE = f32(FEATURE_SCALE)


class Features:
    """Levels are natural logarithms of band powers."""

    mean_count: int
    is_silent: int
    floor: f32  # the power that is added to each band
    level: Annotated[Floats, BAND_COUNT]
    mean: Annotated[Floats, BAND_COUNT]
    short_level: Annotated[Floats, BAND_COUNT]  # through the 10 ms window, which shows onsets
    # Each band's features in turn, between zeros for the outermost subbands' context.
    inputs: Annotated[Floats, (BAND_COUNT + 2 * SUBBAND_CONTEXT) * FEATURE_COUNT]


@kernel
def update_levels(features: Features, power: Floats) -> None:
    """Take one frame's band powers. Digital silence leaves the means unchanged."""
    total = f32(0)
    for band in range(BAND_COUNT):
        total += power[band]
    features.is_silent = not total > SILENT_POWER
    if features.is_silent:
        for band in range(BAND_COUNT):
            features.level[band] = features.mean[band] + SILENCE_NEPERS
        return
    features.floor = floor = total * f32(RELATIVE_POWER_FLOOR)
    features.mean_count = min(features.mean_count + 1, MEAN_HOPS)
    coefficient = f32(1) / f32(features.mean_count)
    for band in range(BAND_COUNT):
        features.level[band] = log(power[band] + floor)
        features.mean[band] += coefficient * (features.level[band] - features.mean[band])


@kernel
def _update_short_levels(
    features: Features, tables: Tables, scratch: Scratch, frame: Floats
) -> None:
    if features.is_silent:
        for band in range(BAND_COUNT):
            features.short_level[band] = features.level[band]
        return
    fft.forward(tables.plan, scratch.work, frame, tables.short_window, scratch.spectrum)
    compute_band_powers(tables, scratch, scratch.spectrum, features.short_level)
    floor = features.floor
    for band in range(BAND_COUNT):
        features.short_level[band] = log(features.short_level[band] + floor)


@kernel
def update_inputs(features: Features, tables: Tables, scratch: Scratch, frame: Floats) -> None:
    """Fill `features.inputs`, after `update_levels` on the same `frame`."""
    _update_short_levels(features, tables, scratch, frame)
    total = f32(0)
    for band in range(LEVEL_BANDS[0], LEVEL_BANDS[1]):
        total += features.mean[band]
    overall = total / f32(LEVEL_BANDS[1] - LEVEL_BANDS[0])
    for band in range(BAND_COUNT):
        index = (SUBBAND_CONTEXT + band) * FEATURE_COUNT
        level, mean = features.level[band], features.mean[band]
        features.inputs[index] = _SCALE * (level - mean)
        features.inputs[index + 1] = _SCALE * (level - overall)
        features.inputs[index + 2] = _SCALE * (features.short_level[band] - mean + f32(1))
