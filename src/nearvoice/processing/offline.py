"""Enhancement of a whole recording in memory."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..hearing.audiogram import Audiogram
from ..samples import (
    check_audio,
    check_scale,
    get_channel_count,
)
from ..settings import Settings
from . import parallel
from .options import Options

_BLOCK_FRAMES = 1 << 16


def enhance(
    samples: ArrayLike,
    sample_rate: int,
    settings: Settings | None = None,
    audiogram: Audiogram | None = None,
    auto_level: bool = False,
    tone_db: float = 0.0,
    balance_db: float = 0.0,
    preferred_sound: str | None = None,
    *,
    model: str | Path | None = None,
) -> NDArray[Any]:
    """Remove noise from a whole recording.

    A recording of two minutes or more uses all cores, with a result within −40 dB of a single
    stream's.

    Parameters
    ----------
    samples : array_like of shape (frames,) or (frames, channels)
        Floats with a full scale of ±1, int16 or int32, with up to 8 channels.
    sample_rate : int
        From 8,000 to 96,000 Hz.
    settings, audiogram, auto_level, tone_db, balance_db, preferred_sound, model
        As for `Enhancer`.

    Returns
    -------
    ndarray
        Aligned with `samples`, in the same shape and dtype. With `audiogram`, `preferred_sound`
        or `balance_db` it has two channels. It exceeds ±1 only if `samples` does.

    Raises
    ------
    InputError
        If an argument is invalid, or float `samples` have the scale of integers.
    """
    audio = check_audio(samples)
    check_scale(audio)
    options = Options(
        settings=Settings() if settings is None else settings,
        audiogram=audiogram,
        auto_level=auto_level,
        tone_db=tone_db,
        balance_db=balance_db,
        preferred_sound=preferred_sound,
        model=model,
    )
    shape = (len(audio), 2) if options.requires_stereo_output else audio.shape
    output = np.empty(shape, audio.dtype)
    offset = 0
    starts = range(0, len(audio), _BLOCK_FRAMES)
    blocks = (audio[start : start + _BLOCK_FRAMES] for start in starts)
    channel_count = get_channel_count(audio)
    for block in parallel.enhance_blocks(
        blocks, sample_rate, channel_count, options, frame_count=len(audio)
    ):
        output[offset : offset + len(block)] = block
        offset += len(block)
    return output
