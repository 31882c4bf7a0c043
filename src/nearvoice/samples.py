"""Validation of audio arguments, and conversion to and from the engine's float32."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import soxr

from .engine.dsp.stft_config import MAX_CHANNELS, RATE_RANGE_HZ
from .engine.limits import MAX_SAMPLE
from .errors import InputError
from .validation import check_range

type Floats = NDArray[np.float32]

_SCALE_CHECK_STRIDE = 7
_MAX_VALID_SAMPLE = 1e10  # above the int32 range
_INVERTED_CORRELATION = -0.1  # the correlation of independent channels stays above this


def check_rate(sample_rate: object) -> int:
    """Return `sample_rate` as an int. Raise `InputError` unless it is 8,000 to 96,000 Hz."""
    rate_hz = check_range("sample_rate", sample_rate, RATE_RANGE_HZ)
    if not rate_hz.is_integer():
        raise InputError(f"sample_rate must be a whole number of Hz, not {sample_rate!r}")
    return int(rate_hz)


def check_channel_count(channels: object) -> int:
    """Return `channels` as an int. Raise `InputError` unless it is an integer from 1 to 8."""
    channel_count = check_range("channels", channels, (1, MAX_CHANNELS))
    if not channel_count.is_integer():
        raise InputError(f"channels must be a whole number, not {channels!r}")
    return int(channel_count)


def check_audio(samples: ArrayLike) -> NDArray[Any]:
    """Return `samples` as an array.

    Raises
    ------
    InputError
        Unless it is float, int16 or int32, of shape (frames,) or (frames, 1 to 8 channels).
    """
    audio = np.asarray(samples)
    if audio.dtype.kind != "f" and audio.dtype.str[1:] not in ("i2", "i4"):
        raise InputError(f"samples must be floats in ±1, int16 or int32, not {audio.dtype}")
    if audio.ndim not in (1, 2) or not 1 <= get_channel_count(audio) <= MAX_CHANNELS:
        raise InputError(
            f"samples must have shape (frames,) or (frames, channels) with 1 to {MAX_CHANNELS} "
            f"channels, not {audio.shape}; transpose a (channels, frames) array"
        )
    return audio


def check_block(block: ArrayLike, channel_count: int) -> NDArray[Any]:
    """As `check_audio`, for a block of a stream that has `channel_count` channels."""
    audio = check_audio(block)
    if get_channel_count(audio) != channel_count:
        raise InputError(
            f"a block must have shape (frames, {channel_count}) for this stream, not {audio.shape}"
        )
    return audio


def check_scale(audio: NDArray[Any], name: str = "samples") -> None:
    """Raise `InputError` if float `audio` has the scale of integer samples.

    Peaks above full scale and isolated invalid values are accepted.
    """
    if audio.dtype.kind != "f":
        return
    magnitudes = abs(audio[::_SCALE_CHECK_STRIDE])
    outliers = magnitudes[(magnitudes > MAX_SAMPLE) & (magnitudes <= np.float32(2**31))]
    if len(outliers) > max(magnitudes.size / 20, 3):
        raise InputError(
            f"{name} are floats up to {outliers.max():.0f}, but full scale is ±1. If they were "
            "made from 16-bit numbers, divide them by 32768"
        )


def get_channel_count(audio: NDArray[Any]) -> int:
    """Return the channel count of `audio`, of shape (frames,) or (frames, channels)."""
    return audio.shape[1] if audio.ndim > 1 else 1


def to_float32(audio: NDArray[Any]) -> Floats:
    """Return `audio` as contiguous, writable float32 with a full scale of ±1."""
    if audio.dtype.kind == "i":
        return np.multiply(
            audio, np.float32(-1 / np.iinfo(audio.dtype).min), dtype=np.float32, order="C"
        )
    if audio.dtype == np.float32:
        return np.require(audio, requirements=["C", "W", "A"])
    with np.errstate(over="ignore"):
        return audio.astype(np.float32, order="C")


def from_float32(audio: Floats, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Return float32 `audio` in `dtype`. Integer samples saturate."""
    if dtype.kind == "f":
        return audio.astype(dtype, copy=False)
    full_scale = np.float32(-np.iinfo(dtype).min)
    max_sample = np.floor(np.nextafter(full_scale, np.float32(0)))  # +1.0 would overflow
    return np.asarray(np.rint(audio * full_scale).clip(-full_scale, max_sample), dtype)


def to_mono(audio: NDArray[Any], signs: ArrayLike | None = None) -> Floats:
    """Return the mean of the channels, each multiplied by its sign.

    Parameters
    ----------
    audio : ndarray of shape (frames,) or (frames, channels)
    signs : array_like of shape (channels,), optional
        By default, the result of `compute_polarities`, with which no channel cancels another.

    Returns
    -------
    ndarray of float32, of shape (frames,)
    """
    samples = to_float32(audio)
    if samples.ndim == 1:
        return samples
    channel_count = samples.shape[1]
    weights = np.broadcast_to(
        compute_polarities(samples) if signs is None else signs, channel_count
    )
    with np.errstate(all="ignore"):
        return samples @ (weights / channel_count).astype(np.float32)


def compute_polarities(audio: NDArray[Any]) -> NDArray[np.int64]:
    """Return the sign that aligns each channel with the loudest one. The first sign is 1."""
    if get_channel_count(audio) == 1 or not len(audio):
        return np.ones(get_channel_count(audio), np.int64)
    is_inverted = find_inverted_channels(compute_channel_covariance(audio))
    return np.where(is_inverted == is_inverted[0], 1, -1)


def compute_channel_covariance(audio: NDArray[Any]) -> NDArray[np.float64]:
    """Return the covariance of `audio` (frames, channels), not divided by the frame count."""
    samples = np.array(audio.T, np.float64, order="C")  # NumPy is slow along a short last axis
    samples[~(abs(samples) < _MAX_VALID_SAMPLE)] = 0  # also replaces NaN
    samples -= samples.mean(axis=1, keepdims=True)
    return np.einsum("af,bf->ab", samples, samples)  # BLAS would leave its threads spinning


def find_inverted_channels(covariance: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return whether each channel is negatively correlated with the loudest one."""
    powers = covariance.diagonal()
    loudest = powers.argmax()
    return np.less(covariance[loudest], _INVERTED_CORRELATION * np.sqrt(powers * powers[loudest]))


def resample(samples: Floats, sample_rate: int, new_sample_rate: int) -> Floats:
    """Resample `samples` along the first axis, for measures and stimuli. The engine never does."""
    if sample_rate == new_sample_rate:
        return samples
    return np.asarray(soxr.resample(samples, sample_rate, new_sample_rate), np.float32)
