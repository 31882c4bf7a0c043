"""Block-by-block detection."""

import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import soxr
from numpy.typing import ArrayLike

from ...errors import InputError
from ...samples import Floats, check_audio, to_mono
from ..arrays import reduce_any
from ..preprocessing import framing
from ..preprocessing.acoustic_detector import AUDIO_SAMPLE_RATE
from ..preprocessing.audio_features import COLUMN_COUNT, AudioFeatureExtractor
from ..preprocessing.eeg_features import compute_window_features
from ..preprocessing.filtering import CausalFilter, design_filter
from ..preprocessing.preprocessor import concatenate_features
from .classifier import HiddenState

if TYPE_CHECKING:
    from .detector import Detector


class DetectorStream:
    """The state of a detector on a stream. `Detector.stream` creates it.

    A copy or a pickle of an EEG-only stream continues independently. A stream that takes audio
    holds native state, and raises `TypeError` if it is copied or pickled.
    """

    def __init__(
        self, detector: Detector, sample_rate: float, audio_rate: int, mains_hz: float
    ) -> None:
        channel_count = len(detector.description.channels)
        self._detector = detector
        self._sample_rate = sample_rate
        self._filter = CausalFilter(design_filter(sample_rate, mains_hz), channel_count)
        self._buffer = np.zeros((channel_count, 0), np.float32)  # filtered, in µV
        self._buffer_gap_mask = np.zeros(0, bool)
        self._buffer_start = 0  # the stream index of its first sample
        self._frame_count = 0
        self._hidden_state: HiddenState | None = None
        self._audio_queue = _AudioFeatureQueue(audio_rate) if detector.needs_audio else None

    def process(self, volts: ArrayLike, audio: ArrayLike | None = None) -> Floats:
        """Process the next block.

        Parameters
        ----------
        volts : array_like, shape (channels, samples)
            EEG in the order of `description.channels`, with NaN for dropped samples.
        audio : array_like, shape (samples,) or (samples, channels), optional
            The next block of audio, if the detector needs it.

        Returns
        -------
        ndarray of float32, shape (frames,)
            The probability of speech for each 10 ms frame that is now complete. It is 0 for a
            frame with dropped samples.

        Raises
        ------
        InputError
            If `volts` has the wrong shape, or required audio is missing.
        """
        block = np.asarray(volts, float)
        if block.ndim != 2 or len(block) != len(self._buffer):
            raise InputError(
                f"a block must have shape ({len(self._buffer)}, samples), not {block.shape}"
            )
        if self._audio_queue:
            self._audio_queue.push(prepare_audio(audio))
        preprocessor = self._detector.preprocessor
        microvolts = (1e6 * self._filter.process(block)).astype(np.float32)
        self._buffer = np.hstack([self._buffer, preprocessor.ica_projection @ microvolts])
        self._buffer_gap_mask = np.append(self._buffer_gap_mask, np.isnan(block).all(axis=0))

        sample_count = self._buffer_start + self._buffer.shape[1]
        new_count = framing.count_frames(sample_count, self._sample_rate) - self._frame_count
        audio_features = None
        if self._audio_queue:
            audio_features = self._audio_queue.pop(new_count)
            new_count = len(audio_features)
        if not new_count:
            return np.zeros(0, np.float32)
        stop_frame = self._frame_count + new_count
        edges = framing.get_frame_edges(self._frame_count, stop_frame, self._sample_rate)
        edges -= self._buffer_start
        has_gap = reduce_any(self._buffer_gap_mask, edges)
        eeg_features = compute_window_features(self._buffer, edges[1:], self._sample_rate)
        groups = preprocessor.transform_features(eeg_features, audio_features)
        inputs = concatenate_features(groups, self._detector.description.inputs)
        probabilities, self._hidden_state = self._detector.classifier.predict_block(
            inputs[:, None], self._hidden_state
        )

        consumed_count = max(int(edges[-1]) - framing.get_window_length(self._sample_rate), 0)
        self._buffer = self._buffer[:, consumed_count:]
        self._buffer_gap_mask = self._buffer_gap_mask[consumed_count:]
        self._buffer_start += consumed_count
        self._frame_count = stop_frame
        return np.where(has_gap, 0, probabilities[:, 0, 1])

    def __copy__(self) -> Self:
        """Copy the stream state too: sharing it would corrupt both streams."""
        return copy.deepcopy(self, {id(self._detector): self._detector})

    def __getstate__(self) -> dict[str, Any]:
        if self._audio_queue:
            raise TypeError(
                "a stream that takes audio holds native state, and cannot be copied or pickled; "
                "copy its Detector and call stream() again"
            )
        return vars(self)


class _AudioFeatureQueue:
    """Holds audio features until the EEG of their frames has arrived."""

    def __init__(self, sample_rate: int) -> None:
        self._resampler = soxr.ResampleStream(sample_rate, AUDIO_SAMPLE_RATE, 1)
        self._extractor = AudioFeatureExtractor()
        self._features = np.zeros((0, COLUMN_COUNT), np.float32)

    def push(self, samples: Floats) -> None:
        features = self._extractor.process(self._resampler.resample_chunk(samples))
        self._features = np.concatenate([self._features, features])

    def pop(self, max_frame_count: int) -> Floats:
        features, self._features = np.split(self._features, [max_frame_count])
        return features


def prepare_audio(audio: ArrayLike | None) -> Floats:
    """Return `audio` as mono float32 without NaN. Raises `InputError` if it is None."""
    if audio is None:
        raise InputError("this detector was trained with audio, and needs audio too")
    return np.nan_to_num(to_mono(check_audio(audio)))
