"""Voice activity detection: over whole recordings, and as a stream."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..samples import (
    Floats,
    check_audio,
    check_block,
    check_channel_count,
    check_rate,
    check_scale,
    to_mono,
)
from . import segment_defaults
from .downmix import Downmix
from .segmentation import FRAMES_PER_SECOND as FRAMES_PER_SECOND
from .segmentation import Segmenter, SpeechEvent
from .speech_probability import SpeechProbabilityStream

_BLOCK_FRAMES = 1 << 16


class Segment(NamedTuple):
    """A span of speech.

    Attributes
    ----------
    start, end : float
        Seconds from the start of the recording.
    """

    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Detection:
    """The speech in a recording.

    Parameters
    ----------
    probability : ndarray of shape (frames,)
        The probability of speech in the 10 ms from i / 100 s.
    threshold, min_speech_s, min_pause_s, padding_s : float
        As for `detect_speech`. They determine `segments`.

    Raises
    ------
    InputError
        If a parameter is outside its range.
    """

    probability: Floats
    threshold: float = segment_defaults.THRESHOLD
    min_speech_s: float = segment_defaults.MIN_SPEECH_S
    min_pause_s: float = segment_defaults.MIN_PAUSE_S
    padding_s: float = 0.0

    def __post_init__(self) -> None:
        self._create_segmenter()  # which validates the parameters

    @property
    def segments(self) -> list[Segment]:
        """The spans of speech, in order."""
        segmenter = self._create_segmenter()
        events = segmenter.update(self.probability) + segmenter.flush()
        return [Segment(start.time, end.time) for start, end in batched(events, 2, strict=True)]

    def only_speech(self, samples: ArrayLike, sample_rate: int) -> NDArray[Any]:
        """Extract the segments from the recording in which they were detected.

        Parameters
        ----------
        samples : array_like of shape (frames,) or (frames, channels)
        sample_rate : int
            In Hz.

        Returns
        -------
        ndarray
            The segments, concatenated, in the dtype of `samples`.
        """
        return next(self.speech_in([check_audio(samples)], check_rate(sample_rate)))

    def speech_in(self, blocks: Iterable[NDArray[Any]], sample_rate: int) -> Iterator[NDArray[Any]]:
        """Yield the speech in each of a recording's `blocks`: `only_speech` in constant memory."""
        edges = np.rint(np.ravel(self.segments) * sample_rate).astype(int)
        offset = 0
        for block in blocks:
            first, last = np.searchsorted(edges, [offset, offset + len(block)], "right")
            spans = np.split(block, edges[first:last] - offset)
            yield np.concatenate([block[:0], *spans[1 - first % 2 :: 2]])
            offset += len(block)

    def _create_segmenter(self) -> Segmenter:
        return Segmenter(self.threshold, self.min_speech_s, self.min_pause_s, self.padding_s)


class SpeechDetector:
    """Detects the start and the end of speech in a stream, block by block.

    For mono input, its events are exactly the segments of `detect_speech`. A start is reported
    about 0.33 s plus `min_speech_s` after it, and an end about 0.33 s plus `min_pause_s` after it.
    A copy is an independent stream that continues from the same state.

    Parameters
    ----------
    sample_rate : int
        From 8,000 to 96,000 Hz.
    channels : int
        From 1 to 8. The channels are mixed.
    threshold, min_speech_s, min_pause_s, padding_s : float
        As for `detect_speech`.

    Raises
    ------
    InputError
        If an argument is invalid.
    """

    def __init__(
        self,
        sample_rate: int,
        channels: int = 1,
        *,
        threshold: float = segment_defaults.THRESHOLD,
        min_speech_s: float = segment_defaults.MIN_SPEECH_S,
        min_pause_s: float = segment_defaults.MIN_PAUSE_S,
        padding_s: float = 0.0,
    ) -> None:
        self.sample_rate = check_rate(sample_rate)
        self.channels = check_channel_count(channels)
        self._segmenter = Segmenter(threshold, min_speech_s, min_pause_s, padding_s)
        self._stream = SpeechProbabilityStream(self.sample_rate)
        self._downmix = Downmix(self.sample_rate, self.channels) if self.channels > 1 else None

    def process(self, block: ArrayLike) -> list[SpeechEvent]:
        """Add the next block of the stream.

        Parameters
        ----------
        block : array_like of shape (frames,) or (frames, channels)
            Any number of frames: floats with a full scale of ±1, int16 or int32.

        Returns
        -------
        list of SpeechEvent
            The events that this block made certain. Starts and ends alternate.

        Raises
        ------
        InputError
            If the dtype or the channel count is wrong.
        """
        audio = check_block(block, self.channels)
        mono = self._downmix.process(audio) if self._downmix else to_mono(audio, signs=1)
        return self._segmenter.update(self._stream.process(mono))

    def flush(self) -> list[SpeechEvent]:
        """End the stream. The next block starts a new one, at time 0.

        Returns
        -------
        list of SpeechEvent
            The remaining events, including the end of any speech that is in progress.
        """
        if self._downmix:
            self._downmix.reset()
        return self._segmenter.update(self._stream.flush()) + self._segmenter.flush()

    def __copy__(self) -> Self:
        return copy.deepcopy(self)


def detect_speech(
    samples: ArrayLike,
    sample_rate: int,
    threshold: float = segment_defaults.THRESHOLD,
    min_speech_s: float = segment_defaults.MIN_SPEECH_S,
    min_pause_s: float = segment_defaults.MIN_PAUSE_S,
    padding_s: float = 0.0,
) -> Detection:
    """Detect the speech in a recording, with 320 ms of look-ahead.

    Parameters
    ----------
    samples : array_like of shape (frames,) or (frames, channels)
        Floats with a full scale of ±1, int16 or int32. The channels are mixed.
    sample_rate : int
        From 8,000 to 96,000 Hz.
    threshold : float
        The lowest probability that counts as speech.
    min_speech_s : float
        Shorter speech is dropped, after joining.
    min_pause_s : float
        Speech is joined over shorter pauses.
    padding_s : float
        This much is then added before and after each segment.

    Returns
    -------
    Detection

    Raises
    ------
    InputError
        If an argument is invalid, or float `samples` have the scale of integers.
    """
    audio = check_audio(samples)
    check_scale(audio)
    starts = range(0, len(audio), _BLOCK_FRAMES)
    blocks = (audio[start : start + _BLOCK_FRAMES] for start in starts)
    probability = compute_speech_probability(blocks, sample_rate)
    return Detection(probability, threshold, min_speech_s, min_pause_s, padding_s)


def compute_speech_probability(blocks: Iterable[NDArray[Any]], sample_rate: int) -> Floats:
    """Return the probability of speech in each 10 ms of a recording that comes as `blocks`."""
    stream = SpeechProbabilityStream(sample_rate)
    return np.concatenate([*(stream.process(to_mono(block)) for block in blocks), stream.flush()])
