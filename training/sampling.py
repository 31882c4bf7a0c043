"""Batched random draws and level arithmetic on the device."""

import math

import torch
from torch import Tensor

from .device import DEVICE

type Shape = tuple[int, ...]


def draw_uniform(shape: Shape, low: float | Tensor = 0.0, high: float | Tensor = 1.0) -> Tensor:
    return low + (high - low) * torch.rand(shape, device=DEVICE)


def draw_log_uniform(shape: Shape, low: float, high: float) -> Tensor:
    return draw_uniform(shape, math.log(low), math.log(high)).exp()


def draw_normal(shape: Shape, std: float | Tensor = 1.0) -> Tensor:
    return std * torch.randn(shape, device=DEVICE)


def draw_bernoulli(shape: Shape, probability: float | Tensor) -> Tensor:
    return torch.rand(shape, device=DEVICE) < probability


def db_to_gain(level_db: Tensor) -> Tensor:
    return (level_db * (math.log(10) / 20)).exp()


def normalise_rms(audio: Tensor) -> Tensor:
    """Scale the last axis to unit RMS."""
    return audio * (audio.square().mean(-1, keepdim=True) + 1e-12).rsqrt()
