"""Batched room impulse responses. Distance sets the direct-to-reverberant ratio."""

import torch
from torch import Tensor

from .device import DEVICE, to_tensor
from .sampling import (
    draw_bernoulli,
    draw_log_uniform,
    draw_normal,
    draw_uniform,
)
from .synthetic import SAMPLE_RATE

RIR_LENGTH = SAMPLE_RATE
SPEED_OF_SOUND = 343.0  # m/s
NEAR_M = (0.4, 1.15)
WEARER_M = (0.25, 0.7)
FAR_M = (1.9, 4.0)
_SAMPLE_INDEX = torch.arange(RIR_LENGTH, device=DEVICE)
_TIME_S = _SAMPLE_INDEX / SAMPLE_RATE
_FREQUENCY_HZ = torch.fft.rfftfreq(RIR_LENGTH, 1 / SAMPLE_RATE, device=DEVICE)
_IMAGE_ORDERS = torch.cartesian_prod(*[torch.arange(-3, 4, device=DEVICE)] * 3)
_MIN_ROOM_M, _MAX_ROOM_M = to_tensor([3.0, 3.0, 2.4]), to_tensor([12.0, 9.0, 4.5])
# For the low, middle and high band.
_RT60_RATIOS = to_tensor([[0.8, 1, 0.5], [1.4, 1, 1]])[..., None]
_REVERB_GAINS = to_tensor([[0.8, 1, 0.5], [1.6, 1, 1.1]])[..., None]


def draw_rirs(distance_m: Tensor, rt60_s: Tensor, measured_tails: Tensor) -> Tensor:
    """One room per scene: (scenes, sources) → (scenes, sources, RIR_LENGTH), direct path at 0."""
    scene_shape = (len(distance_m), 1, 1)
    distance_m = distance_m[..., None]
    sparse_reflections = _draw_sparse_reflections(distance_m)
    image_reflections = _draw_image_reflections(distance_m)
    reflections = torch.where(
        draw_bernoulli(scene_shape, 0.6), image_reflections, sparse_reflections
    )
    tails = torch.where(
        draw_bernoulli(scene_shape, 0.25),
        _draw_measured_tails(distance_m, measured_tails),
        _apply_decay(reflections, rt60_s),
    )
    critical_distance_m = draw_log_uniform(scene_shape, 0.9, 2.8)
    rirs = tails * (distance_m / critical_distance_m / (tails.norm(dim=-1, keepdim=True) + 1e-9))
    table_delay = draw_uniform(distance_m.shape, 1, 30).long()
    table_gain = draw_uniform(distance_m.shape, 0, 0.6) * draw_bernoulli(scene_shape, 0.3)
    return rirs + (_SAMPLE_INDEX == 0) + (table_delay == _SAMPLE_INDEX) * table_gain


def _draw_sparse_reflections(distance_m: Tensor) -> Tensor:
    """Velvet-like noise whose echo density grows with time."""
    shape = (*distance_m.shape[:2], RIR_LENGTH)
    density = (draw_log_uniform(distance_m.shape, 0.008, 0.06) + (_TIME_S / 0.07) ** 2).clamp(max=1)
    predelay = draw_uniform(distance_m.shape, 16, 128)
    is_reflection = draw_bernoulli(shape, density) & (predelay <= _SAMPLE_INDEX)
    return draw_normal(shape) * density.rsqrt() * is_reflection


def _draw_image_reflections(distance_m: Tensor) -> Tensor:
    """Image sources of a shoebox room, cross-fading into diffuse noise."""
    scene_count, source_count = distance_m.shape[:2]
    size = draw_uniform((scene_count, 1, 3), _MIN_ROOM_M, _MAX_ROOM_M)
    height = draw_uniform((scene_count, 1, 1), 0.7, 1.5)
    microphone = torch.cat(
        [size[..., :2] * draw_uniform((scene_count, 1, 2), 0.1, 0.9), height], -1
    )
    azimuth = draw_uniform(distance_m.shape, 0, 2 * torch.pi)
    direction = torch.cat([azimuth.cos(), azimuth.sin(), draw_uniform(azimuth.shape, 0, 0.3)], -1)
    source = microphone + distance_m * direction
    source = size - (size - source.abs()).abs()  # mirrors a source outside the room back in
    mirrored = torch.where(_IMAGE_ORDERS % 2 == 0, source[:, :, None], (size - source)[:, :, None])
    path_m = (_IMAGE_ORDERS * size[:, :, None] + mirrored - microphone[:, :, None]).norm(dim=-1)
    delays = (path_m - path_m.amin(-1, keepdim=True)) * (SAMPLE_RATE / SPEED_OF_SOUND)
    gains = draw_uniform(path_m.shape, 0.3, 1) / path_m.clamp(min=0.3) * (delays >= 8)
    gains = gains * torch.where(draw_bernoulli(path_m.shape, 0.75), 1, -1)
    images = torch.zeros(scene_count, source_count, RIR_LENGTH, device=DEVICE)
    images.scatter_add_(-1, delays.long().clamp(max=RIR_LENGTH - 1), gains)
    diffuse_fraction = (_TIME_S / draw_uniform((scene_count, 1, 1), 0.03, 0.1)).clamp(max=1)
    # Before absorption, image sources deliver this power per sample at any delay.
    diffuse_power = 0.46 * 4 * torch.pi * SPEED_OF_SOUND / SAMPLE_RATE / size.prod(-1, keepdim=True)
    diffuse = draw_normal(images.shape) * (diffuse_power * diffuse_fraction).sqrt()
    return images * (1 - diffuse_fraction).sqrt() + diffuse


def _apply_decay(reflections: Tensor, rt60_s: Tensor) -> Tensor:
    scene_count = len(reflections)
    low, below_high = (
        1 / (1 + (_FREQUENCY_HZ / draw_log_uniform((scene_count, 1), *cutoff_hz)) ** 2)
        for cutoff_hz in ((200, 600), (1500, 5000))
    )
    band_filters = torch.stack([low, below_high - low, 1 - below_high], 1)
    band_rt60_s = rt60_s[..., None] * draw_uniform((scene_count, 3, 1), *_RT60_RATIOS)
    envelopes = (-6.9 * _TIME_S / band_rt60_s).exp() * draw_uniform(
        band_rt60_s.shape, *_REVERB_GAINS
    )
    bands = torch.fft.irfft(torch.fft.rfft(reflections)[:, :, None] * band_filters[:, None])
    return (bands * envelopes[:, None]).sum(2)


def _draw_measured_tails(distance_m: Tensor, measured_tails: Tensor) -> Tensor:
    """Each source's tail is stretched differently, so that its reflections move."""
    room_index = torch.randint(len(measured_tails), (len(distance_m), 1, 1), device=DEVICE)
    indices = (_SAMPLE_INDEX * draw_uniform(distance_m.shape, 0.85, 1.15)).long()
    return measured_tails[room_index, indices.clamp(max=RIR_LENGTH - 1)]
