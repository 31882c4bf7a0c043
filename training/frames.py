"""Per-frame activity, labels and gains of a scene. A frame lasts 10 ms."""

import torch
from torch import Tensor
from torch.nn import functional

from .audio_pool import SCENE_LENGTH
from .device import DEVICE
from .sampling import (
    draw_bernoulli,
    draw_uniform,
)
from .synthetic import SAMPLE_RATE

FRAME_LENGTH = SAMPLE_RATE // 100
FRAME_COUNT = SCENE_LENGTH // FRAME_LENGTH
FRAME_TIMES_S = torch.arange(FRAME_COUNT, device=DEVICE) / 100


def draw_turns(scene_count: int) -> Tensor:
    turn_ends_s = draw_uniform((scene_count, 9), 1, 5).cumsum(1) - draw_uniform((scene_count, 1))
    turn_index = (turn_ends_s[..., None] < FRAME_TIMES_S).sum(1)
    return (turn_index % 2 == 0) ^ draw_bernoulli((scene_count, 1), 0.4)


def label_speech(audio: Tensor) -> Tensor:
    """Frames within 35 dB of the loudest, with gaps of up to 200 ms closed."""
    power = compute_frame_power(audio)
    is_loud = (power > power.amax(-1, keepdim=True) * 10**-3.5 + 1e-9).float()
    return -functional.max_pool1d(-functional.max_pool1d(is_loud, 21, 1, 10), 21, 1, 10) > 0


def compute_frame_power(audio: Tensor) -> Tensor:
    return audio.unflatten(-1, (-1, FRAME_LENGTH)).square().mean(-1)


def upsample_frames(frames: Tensor) -> Tensor:
    """Ramps from the previous frame's value to each frame's own."""
    current = frames.float()
    previous = torch.cat([current[..., :1], current[..., :-1]], -1)
    ramp = torch.linspace(0, 1, FRAME_LENGTH, device=DEVICE)
    return torch.addcmul(previous[..., None], (current - previous)[..., None], ramp).flatten(-2)
