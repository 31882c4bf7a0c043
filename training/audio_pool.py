"""Recordings in device memory, read as random excerpts at any playback speed."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import signal
from torch import Tensor
from torch.nn import functional

from .corpus import Corpus
from .device import DEVICE, to_tensor
from .sampling import Shape, draw_uniform, normalise_rms
from .synthetic import SAMPLE_RATE

SCENE_LENGTH = 8 * SAMPLE_RATE
_FRACTION_BITS = 16
_CHUNK_LENGTH = 1 << 17
_SAMPLE_INDEX = torch.arange(SCENE_LENGTH, device=DEVICE)


class IndexSampler:
    """Draws indices with probabilities proportional to `weights`."""

    def __init__(self, weights: NDArray[np.floating]) -> None:
        self._cdf = to_tensor(np.cumsum(weights)[:-1] / np.sum(weights))

    def draw_indices(self, shape: Shape) -> Tensor:
        return torch.searchsorted(self._cdf, draw_uniform(shape), right=True)


class AudioPool:
    """Stores audio at twice its sample rate, so that linear interpolation is accurate."""

    def __init__(self, corpus: Corpus, name: str) -> None:
        samples = torch.from_numpy(corpus[f"{name}.samples"])
        self.samples = samples.new_empty(2 * len(samples), device=DEVICE)
        targets = self.samples.split(2 * _CHUNK_LENGTH)
        for chunk, target in zip(samples.split(_CHUNK_LENGTH), targets, strict=True):
            target.copy_(_upsample(chunk.to(DEVICE)))
        self.lengths = 2 * torch.from_numpy(corpus[f"{name}.lengths"]).to(DEVICE)
        self.offsets = self.lengths.cumsum(0) - self.lengths
        self.sampler = IndexSampler(corpus[f"{name}.weights"])

    def draw_excerpts(self, speed: Tensor) -> Tensor:
        """Return unit-RMS excerpts (*speed.shape, SCENE_LENGTH). A negative speed reverses."""
        indices = self.sampler.draw_indices(speed.shape)
        offsets = self.offsets[indices]
        lengths = self.lengths[indices].flatten() - 1
        starts = (draw_uniform(lengths.shape) * lengths).long()
        steps = (speed.flatten() * (2 << _FRACTION_BITS)).long()
        excerpts = _interpolate(self.samples, offsets.flatten(), lengths, starts, steps)
        return normalise_rms(excerpts).unflatten(0, speed.shape)


def _upsample(audio: Tensor) -> Tensor:
    taps = to_tensor(2 * signal.firwin(95, 0.5, window=("kaiser", 7))[::2])
    padded = functional.pad(audio.float(), (23, 24))
    midpoints = sum(tap * padded[index : index + len(audio)] for index, tap in enumerate(taps))
    return torch.stack([audio, midpoints.half()], 1).flatten()


def _interpolate(
    samples: Tensor, offsets: Tensor, lengths: Tensor, starts: Tensor, steps: Tensor
) -> Tensor:
    positions = _SAMPLE_INDEX * steps[..., None]
    fractions = (positions & ((1 << _FRACTION_BITS) - 1)) / (1 << _FRACTION_BITS)
    indices = (starts[..., None] + (positions >> _FRACTION_BITS)).int() % lengths[..., None].int()
    indices = indices + offsets[..., None]
    return samples[indices].float().lerp(samples[indices + 1].float(), fractions)
