"""The CAMFIT prescription: insertion gain as a function of hearing loss and input level.

Moore and Glasberg (1998) give the gain for speech at 65 dB SPL. Moore, Glasberg and Stone (1999)
add the gain that makes the weakest parts of speech at 45 dB SPL just audible, and compress along
the line through the two.
"""

import numpy as np

from ..limits import MAX_GAIN_DB
from ..runtime.kernels import inline

f32 = np.float32

CHANNEL_HZ = (500 * 2 ** (0.75 * np.arange(-2, 6))).astype(f32)  # 177 to 6,727
CHANNEL_COUNT = len(CHANNEL_HZ)
EDGES_HZ = np.sqrt(CHANNEL_HZ[1:] * CHANNEL_HZ[:-1])
# The levels at which gains are reported, relative to ordinary speech: 50, 65 and 80 dB SPL.
SPEECH_LEVELS_DB = {"soft": -15.0, "ordinary": 0.0, "loud": 15.0}
REFERENCE_SPL = f32(65)
NO_LOSS_DB = f32(-20)  # a threshold that needs no gain at any level

_GAIN_PER_DB_OF_LOSS = f32(0.48)
_SPEECH_MINIMUM_DB = f32(-38)  # 45 dB SPL is 20 dB down, and its minima are 18 dB under that
_MIN_OUTPUT_RANGE_DB = f32(13)  # for those 38 dB of input: a ratio of at most 2.92
_MAX_OUTPUT_SPL = f32(100)  # in any channel
KNEE_DB = f32(SPEECH_LEVELS_DB["soft"])  # linear cumulative_power this, where input is mostly noise


def _interpolate_at_channels(by_hz: dict[float, float]) -> np.ndarray[tuple[int], np.dtype[f32]]:
    return np.interp(np.log(CHANNEL_HZ), np.log([*by_hz]), [*by_hz.values()]).astype(f32)


def _compute_speech_spectrum_db() -> np.ndarray[tuple[int], np.dtype[f32]]:
    """The long-term spectrum of speech at 70 dB SPL (Byrne et al., 1994), summed by channel."""
    thirds_spl = [
        *(38.6, 43.5, 54.4, 57.7, 56.8, 60.2, 60.3, 59.0, 62.1, 62.1, 60.5, 56.8),  # from 63 Hz
        *(53.7, 53.0, 52.0, 48.7, 48.1, 46.8, 45.6, 44.5, 44.3, 43.7, 43.4),  # from 1 kHz
    ]
    third_edges_hz = 1000 * 2 ** ((np.arange(len(thirds_spl) + 1) - 12.5) / 3)
    cumulative_power = np.cumsum([0, *10 ** (np.array(thirds_spl) / 10)])
    edges_hz = [0, *EDGES_HZ, CHANNEL_HZ[-1] * 2**0.375]
    powers = np.diff(np.interp(edges_hz, third_edges_hz, cumulative_power))
    return (10 * np.log10(powers) - 70).astype(f32)


SPEECH_SPECTRUM_DB = _compute_speech_spectrum_db()  # relative to the overall level
# The Cambridge formula's gain for no loss. It stops at 5 kHz, and is held from there.
_INTERCEPT_DB = _interpolate_at_channels(
    {125: -11, 250: -10, 500: -8, 750: -6, 1000: 0, 1500: -1, 2000: 1, 3000: -1, 4000: 0, 5000: 1}
)
# The normal threshold of hearing in a free field (ISO 226:2003).
_THRESHOLD_SPL = _interpolate_at_channels(
    {160: 17.9, 200: 14.4, 250: 11.4, 315: 8.6, 500: 4.4, 800: 2.2, 1000: 2.4, 1250: 3.5}
    | {1600: 1.7, 2000: -1.3, 2500: -4.2, 4000: -5.4, 6300: 6.0, 8000: 12.6}
)


@inline
def compute_gain_db(channel: int, loss_db: f32, relative_level_db: f32) -> f32:
    """Return the gain for a level relative to that of ordinary speech in `channel`."""
    speech_spl = REFERENCE_SPL + SPEECH_SPECTRUM_DB[channel]
    linear_gain_db = max(_GAIN_PER_DB_OF_LOSS * loss_db + _INTERCEPT_DB[channel], f32(0))
    max_gain_db = loss_db + _THRESHOLD_SPL[channel] - (speech_spl + _SPEECH_MINIMUM_DB)
    gain_range_db = min(
        max(max_gain_db - linear_gain_db, f32(0)), -_SPEECH_MINIMUM_DB - _MIN_OUTPUT_RANGE_DB
    )
    level_db = max(relative_level_db, KNEE_DB)
    gain_db = max_gain_db - gain_range_db * (f32(1) - level_db / _SPEECH_MINIMUM_DB)
    return max(min(gain_db, _MAX_OUTPUT_SPL - speech_spl - level_db, f32(MAX_GAIN_DB)), f32(0))
