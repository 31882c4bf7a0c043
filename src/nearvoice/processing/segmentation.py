"""From speech probabilities to speech segments, incrementally."""

from typing import Literal, NamedTuple

import numpy as np

from ..samples import Floats
from ..validation import check_range
from .segment_defaults import MAX_DURATION_S

FRAMES_PER_SECOND = 100


class SpeechEvent(NamedTuple):
    """The start or the end of a speech segment.

    Attributes
    ----------
    type : {"start", "end"}
    time : float
        Seconds from the start of the stream.
    """

    type: Literal["start", "end"]
    time: float


class Segmenter:
    """Joins runs of speech frames over short pauses, drops short runs, and pads the rest.

    The parameters are those of `detect_speech`. Each event is returned as soon as no later frame
    can change it.
    """

    def __init__(
        self, threshold: float, min_speech_s: float, min_pause_s: float, padding_s: float
    ) -> None:
        self._threshold = check_range("threshold", threshold, (0, 1))
        self._min_speech = _to_frame_count("min_speech_s", min_speech_s)
        self._min_pause = max(_to_frame_count("min_pause_s", min_pause_s), 1)
        self._padding = _to_frame_count("padding_s", padding_s)
        self.reset()

    def reset(self) -> None:
        """Return to time 0."""
        self._frame_count = 0
        # The latest run, joined over short pauses. Initially it is too old to be extended.
        self._run_start = self._run_end = -self._min_pause
        self._segment_end: int | None = None  # of the open segment, without padding

    def update(self, probability: Floats) -> list[SpeechEvent]:
        """Add the frames of `probability`, and return the events that are now certain."""
        events = []
        edges = np.flatnonzero(np.diff(probability >= self._threshold, prepend=0, append=0))
        for start, end in (edges.reshape(-1, 2) + self._frame_count).tolist():
            if start - self._run_end >= self._min_pause:
                self._run_start = start
            self._run_end = end
            if end - self._run_start >= self._min_speech:
                events += self._end_segment_before(self._run_start)
                if self._segment_end is None:
                    events.append(_create_event("start", max(self._run_start - self._padding, 0)))
                self._segment_end = end
        self._frame_count += len(probability)
        can_extend_run = self._frame_count - self._run_end < self._min_pause
        next_start = self._run_start if can_extend_run else self._frame_count
        return events + self._end_segment_before(next_start)

    def flush(self) -> list[SpeechEvent]:
        """End the open segment, if there is one, and reset."""
        events = []
        if self._segment_end is not None:
            end = min(self._segment_end + self._padding, self._frame_count)
            events.append(_create_event("end", end))
        self.reset()
        return events

    def _end_segment_before(self, next_start: int) -> list[SpeechEvent]:
        """End the open segment unless its padding would touch that of a run at `next_start`."""
        if self._segment_end is None or next_start - self._segment_end <= 2 * self._padding:
            return []
        end = self._segment_end + self._padding
        self._segment_end = None
        return [_create_event("end", end)]


def _to_frame_count(name: str, duration_s: float) -> int:
    return round(check_range(name, duration_s, (0, MAX_DURATION_S)) * FRAMES_PER_SECOND)


def _create_event(event_type: Literal["start", "end"], frame: int) -> SpeechEvent:
    return SpeechEvent(event_type, frame / FRAMES_PER_SECOND)
