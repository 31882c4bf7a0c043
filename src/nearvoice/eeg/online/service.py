"""Runs a detector on an EEG stream and publishes the probability, as `eeg listen` does."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Never

from ...errors import InputError
from ...processing.detection import FRAMES_PER_SECOND
from ..models.detector import Detector
from . import lsl
from .eeg_inlet import EegInlet, find_eeg_inlet
from .online_detector import NO_FRAMES, Frames, OnlineDetector

PULL_TIMEOUT_S = 0.1
NO_DATA_WARNING_S = 1
RECONNECT_TIMEOUT_S = 5
MAX_RECORDED_LATENCIES = 100_000


class DetectorService:
    """Finds an EEG stream, reconnects after dropouts, and publishes the probability of speech.

    Parameters
    ----------
    detector : Detector
        A causal detector whose inputs are "eeg".
    stream_name : str, optional
        By default, the only stream of type EEG.
    mains_hz : {50, 60}, optional
        The notch frequency. By default it is measured.
    scale : float
        A factor for a stream in the wrong unit.
    on_status : callable, optional
        Called with a sentence whenever the connection's state changes.

    Attributes
    ----------
    latencies_s : collections.deque of float
        For recent frames, the time from the last sample's timestamp to publication.

    Raises
    ------
    InputError
        If the detector needs audio or is not causal.
    """

    def __init__(
        self,
        detector: Detector,
        stream_name: str | None = None,
        mains_hz: float | None = None,
        scale: float = 1,
        on_status: Callable[[str], object] = lambda message: None,
    ) -> None:
        if detector.needs_audio:
            raise InputError(
                "this detector needs audio too, and a stream supplies only EEG; train one with "
                "--inputs eeg"
            )
        detector.stream(mains_hz=mains_hz)  # validates the detector and mains_hz
        self._detector = detector
        self._stream_name = stream_name
        self._mains_hz = mains_hz
        self._scale = scale
        self._on_status = on_status
        self._outlet = lsl.create_outlet(
            lsl.PROBABILITY_STREAM_NAME,
            "SpeechProbability",
            ["speech"],
            "probability",
            FRAMES_PER_SECOND,
        )
        self.latencies_s: deque[float] = deque(maxlen=MAX_RECORDED_LATENCIES)

    def __reduce__(self) -> Never:
        raise TypeError("a DetectorService owns a connection and cannot be copied or pickled")

    def iter_frames(self) -> Iterator[Frames]:
        """Yield the published frames indefinitely, and `NO_FRAMES` regularly while waiting."""
        online_detector = None
        target = repr(self._stream_name) if self._stream_name else "an EEG stream"
        self._on_status(f"Looking for {target}.")
        while True:
            yield NO_FRAMES
            with suppress(lsl.StreamLostError):
                inlet = find_eeg_inlet(self._stream_name, self._detector.description.channels)
                if inlet is None:
                    continue
                self._stream_name = inlet.name  # never reconnect to another person's EEG
                self._on_status(f"Reading {inlet.name!r} at {inlet.sample_rate:g} Hz.")
                if online_detector is None or inlet.sample_rate != online_detector.sample_rate:
                    online_detector = OnlineDetector(
                        self._detector, inlet.sample_rate, self._mains_hz, self._on_status
                    )
                yield from self._process_stream(inlet, online_detector)
            self._on_status("The stream was lost. Looking for it again.")

    def _process_stream(self, inlet: EegInlet, online_detector: OnlineDetector) -> Iterator[Frames]:
        last_arrival_s = lsl.get_time_s()
        has_warned = False
        while (idle_s := lsl.get_time_s() - last_arrival_s) < RECONNECT_TIMEOUT_S:
            timestamps_s, volts = inlet.pull(PULL_TIMEOUT_S)
            if not len(timestamps_s):
                if idle_s > NO_DATA_WARNING_S and not has_warned:
                    self._on_status("No EEG is arriving.")
                    has_warned = True
                yield NO_FRAMES
                continue
            if has_warned:
                self._on_status(f"The EEG resumed after {idle_s:.1f} s.")
                has_warned = False
            was_calibrated = online_detector.is_calibrated
            frames = online_detector.process(timestamps_s, self._scale * volts)
            self._outlet.push_chunk(frames.probability[:, None], frames.timestamps_s.tolist())
            last_arrival_s = lsl.get_time_s()
            if was_calibrated:
                self.latencies_s.extend(last_arrival_s - frames.timestamps_s)
            yield frames
