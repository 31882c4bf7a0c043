"""Detection on timestamped blocks that may have gaps and another sample rate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...samples import Floats
from .. import quality
from ..arrays import Doubles, Indices, reduce_any
from ..models.detector import Detector
from ..models.stream import DetectorStream
from ..preprocessing import filtering, framing, mains, resampling

CALIBRATION_DURATION_S = mains.EXCERPT_DURATION_S
MAX_GAP_FILL_S = 10  # longer than the filters' memory
JITTER_WINDOW_S = 5
_TIMESTAMP_ROW = 0  # in a grid, whose other rows are the channels


class Frames(NamedTuple):
    """Consecutive 10 ms frames, without those whose EEG was lost."""

    timestamps_s: Doubles  # of each frame's last sample
    probability: Floats


NO_FRAMES = Frames(np.zeros(0), np.zeros(0, np.float32))


class OnlineDetector:
    """Computes from live blocks what `Detector.detect` computes from a recording.

    The first `CALIBRATION_DURATION_S` determine the unit and the mains frequency, so their frames
    are returned late.
    """

    def __init__(
        self,
        detector: Detector,
        sample_rate: float,
        mains_hz: float | None = None,
        on_status: Callable[[str], object] = lambda message: None,
    ) -> None:
        filtering.check_sample_rate(sample_rate)
        self.sample_rate = sample_rate
        self._detector = detector
        self._mains_hz = mains_hz
        self._on_status = on_status
        self._resampler = None
        self._processing_rate = sample_rate
        if resampling.needs_resampling(sample_rate, detector.description.rate_hz):
            self._processing_rate = detector.description.rate_hz
            self._resampler = resampling.StreamingResampler(sample_rate, self._processing_rate)
        self._stream: DetectorStream | None = None
        self._calibration_grid = np.zeros((1 + len(detector.description.channels), 0))
        self._pending_timestamps_s = np.zeros(0)  # of incomplete frames; NaN in gaps
        self._frame_count = 0
        self._recent_step_errors = np.zeros(0)  # in samples
        self._last_timestamp_s: float | None = None

    @property
    def is_calibrated(self) -> bool:
        """Whether `process` now returns frames without delay."""
        return self._stream is not None

    def process(self, timestamps_s: Doubles, volts: Doubles) -> Frames:
        """Return the frames that the block `volts` (channels, samples) completes."""
        indices = self._get_grid_indices(timestamps_s)
        grid = np.full((1 + len(volts), indices[-1] + 1), np.nan)
        grid[:, indices] = np.vstack([timestamps_s, volts])
        if self._stream is None:
            grid = self._calibration_grid = np.hstack([self._calibration_grid, grid])
            if np.isfinite(grid[_TIMESTAMP_ROW]).sum() < CALIBRATION_DURATION_S * self.sample_rate:
                return NO_FRAMES
            self._stream = self._create_stream(grid)
        if self._resampler:
            grid = self._resampler.process(grid, _TIMESTAMP_ROW)
        self._pending_timestamps_s = np.append(self._pending_timestamps_s, grid[_TIMESTAMP_ROW])
        probability = self._stream.process(grid[1:])
        return self._timestamp_frames(probability) if len(probability) else NO_FRAMES

    def _create_stream(self, grid: Doubles) -> DetectorStream:
        volts = grid[1:]
        quality.check_unit([volts[:, np.isfinite(grid[_TIMESTAMP_ROW])]])
        if self._mains_hz is not None:
            notch = mains.create_requested_mains(self._mains_hz)
        else:
            default = mains.create_default_mains(self._detector.description.mains_hz)
            notch = mains.estimate_mains([volts], self.sample_rate) or default
        self._on_status(f"The notch is at {notch}.")
        return self._detector.stream(rate_hz=self._processing_rate, mains_hz=notch.frequency_hz)

    def _timestamp_frames(self, probability: Floats) -> Frames:
        stop_frame = self._frame_count + len(probability)
        edges = framing.get_frame_edges(self._frame_count, stop_frame, self._processing_rate)
        edges -= edges[0]
        timestamps_s = np.append(self._pending_timestamps_s, np.nan)[(edges[1:] - 1).clip(0)]
        has_gap = reduce_any(np.isnan(self._pending_timestamps_s), edges)
        is_valid = ~has_gap & np.isfinite(timestamps_s)
        self._pending_timestamps_s = self._pending_timestamps_s[edges[-1] :]
        self._frame_count = stop_frame
        return Frames(timestamps_s[is_valid], probability[is_valid])

    def _get_grid_indices(self, timestamps_s: Doubles) -> Indices:
        """Return each sample's index in this block, with room for dropped samples.

        Jitter lengthens some steps between timestamps and shortens others, but a gap shortens
        none. A step is therefore a gap if it is longer than the recent short steps can explain.
        """
        previous_s = self._last_timestamp_s
        if previous_s is None:
            previous_s = timestamps_s[0] - 1 / self.sample_rate
        self._last_timestamp_s = timestamps_s[-1]
        step_errors = np.diff(timestamps_s, prepend=previous_s) * self.sample_rate - 1
        window_length = round(JITTER_WINDOW_S * self.sample_rate)
        self._recent_step_errors = np.append(self._recent_step_errors, step_errors)[-window_length:]
        residuals = np.cumsum(self._recent_step_errors)
        jitter = np.max(np.maximum.accumulate(np.append(0, residuals))[1:] - residuals)
        dropped_counts = np.where(step_errors > 0.6 + 1.5 * jitter, np.rint(step_errors), 0)
        dropped_counts = dropped_counts.clip(0, MAX_GAP_FILL_S * self.sample_rate)
        return np.cumsum(dropped_counts.astype(np.int64) + 1) - 1
