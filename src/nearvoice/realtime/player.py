"""Looped playback of a recording through the enhancer, for A/B comparisons."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..engine.limits import MAX_SAMPLE
from ..errors import InputError
from ..processing.enhancer import Enhancer
from ..processing.options import Options
from ..samples import Floats, resample, to_mono
from . import devices, route_monitor

LEVEL_DBFS = -26.0
MAX_NORMALISATION_GAIN = 10
WARMUP_S = 10  # of the recording, processed first so that loudness is matched from the start


@contextmanager
def play_looped(
    recording: Floats, sample_rate: int, device_name: str | None, options: Options
) -> Iterator[Enhancer]:
    """Play `recording` in a loop for the duration of the block. A change of route mutes it.

    Parameters
    ----------
    recording : ndarray, shape (frames,) or (frames, channels)
    sample_rate : int
    device_name : str or None
        The output device's index or part of its name. None selects the system's default.
    options : Options

    Yields
    ------
    Enhancer
        Initially muted. Its settings select what is played.

    Raises
    ------
    NearvoiceError
        If the recording is silent or shorter than 1 s, or the device cannot be opened.
    """
    device = devices.find_device("output", device_name)
    device_rate = int(device["default_samplerate"])
    signal = _normalise_recording(recording, sample_rate, device_rate)
    enhancer = Enhancer.of(device_rate, 1, copy.replace(options, live=True, match_loudness=True))
    enhancer.muted = True
    enhancer.process(signal[: WARMUP_S * device_rate])
    position = 0

    def fill_output(output: Floats, frame_count: int, times: Any, status: Any) -> None:
        nonlocal position
        block = signal.take(np.arange(position, position + frame_count), mode="wrap")
        output[:] = enhancer.process(block).reshape(frame_count, -1)[:, : output.shape[1]]
        position = (position + frame_count) % len(signal)

    def mute() -> None:
        enhancer.muted = True

    channel_count = min(device["max_output_channels"], 2)
    stream = devices.open_stream(
        [device], [channel_count], samplerate=device_rate, callback=fill_output
    )
    try:
        with devices.translate_portaudio_errors():
            stream.start()
        with route_monitor.monitor_route(on_change=mute, on_failure=mute):
            yield enhancer
    finally:
        devices.close_stream(stream)


def _normalise_recording(recording: Floats, sample_rate: int, device_rate: int) -> Floats:
    mono = np.nan_to_num(to_mono(recording)).clip(-MAX_SAMPLE, MAX_SAMPLE)
    signal = resample(mono, sample_rate, device_rate)
    if len(signal) < device_rate or signal.std() < 1e-6:
        raise InputError("the recording is silent, or shorter than a second")
    gain = min(10 ** (LEVEL_DBFS / 20) / float(signal.std()), MAX_NORMALISATION_GAIN)
    return (signal * gain).astype(np.float32)
