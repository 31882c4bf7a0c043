"""Converts decoded frames, whose format may change at any point, to blocks of one format."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
lazy import av

from ..samples import Floats

BLOCK_FRAMES = 1 << 16


class SignalFormat(NamedTuple):
    """A sample rate in Hz, a channel count, and FFmpeg's name for the channel layout."""

    sample_rate: int
    channel_count: int
    layout: str

    def widen(self, other: SignalFormat) -> SignalFormat:
        """Return the format with the higher sample rate and the higher channel count."""
        wider = other if other.channel_count > self.channel_count else self
        return wider._replace(sample_rate=max(self.sample_rate, other.sample_rate))


class FrameConverter:
    """Buffers frames and converts them to float32 blocks of shape (frames, channels).

    Parameters
    ----------
    signal_format : SignalFormat
        The format of the blocks.
    min_block_frames : int
        Frames are buffered up to this count, since a conversion per codec frame is slow.
    """

    def __init__(self, signal_format: SignalFormat, min_block_frames: int) -> None:
        self._signal_format = signal_format
        self._min_block_frames = min_block_frames
        self._input_format: tuple[int, str, str] | None = None
        self._fifo: Any = None
        self._resampler: Any = None

    def convert(self, frame: Any) -> Iterator[Floats]:
        """Yield the blocks that `frame` completes."""
        input_format = (frame.rate, frame.layout.name, frame.format.name)
        if input_format != self._input_format:
            yield from self.flush()
            self._configure(frame)
            self._input_format = input_format
        frame.pts = None
        self._fifo.write(frame)
        if self._fifo.samples >= self._min_block_frames:
            yield from self._resample(self._fifo.read())

    def insert_silence(self, duration_s: float) -> Iterator[Floats]:
        """Yield the buffered audio, and then `duration_s` of zeros."""
        yield from self.flush()
        frame_count = round(duration_s * self._signal_format.sample_rate)
        for start in range(0, frame_count, BLOCK_FRAMES):
            shape = (min(frame_count - start, BLOCK_FRAMES), self._signal_format.channel_count)
            yield np.zeros(shape, np.float32)

    def flush(self) -> Iterator[Floats]:
        """Yield the buffered audio."""
        if self._input_format is None:
            return
        if self._fifo.samples:
            yield from self._resample(self._fifo.read())
        yield from self._resample(None)
        self._input_format = None

    def _configure(self, frame: Any) -> None:
        sample_rate, channel_count, layout = self._signal_format
        # FFmpeg would attenuate mono by 3 dB to make stereo, so `_resample` duplicates it.
        is_mono_to_stereo = (frame.layout.nb_channels, channel_count) == (1, 2)
        keeps_layout = is_mono_to_stereo or frame.layout.nb_channels == channel_count
        self._fifo = av.AudioFifo()
        self._resampler = av.AudioResampler(
            "flt",
            frame.layout if keeps_layout else layout,
            sample_rate,
            options={"rematrix_maxval": "1"},
            threads=1,
        )

    def _resample(self, frame: Any | None) -> Iterator[Floats]:
        for converted in self._resampler.resample(frame):
            block = converted.to_ndarray().reshape(converted.samples, -1)
            if block.shape[1] < self._signal_format.channel_count:
                block = block.repeat(2, axis=1)
            yield block
