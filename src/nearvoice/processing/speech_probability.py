"""The speech detector's network as a stream: mono samples in, a probability per 10 ms out."""

from typing import Any

import numpy as np

from ..engine import exports
from ..engine.dsp.stft_config import StftConfig
from ..engine.nn.architecture import DETECTOR_HOPS, SPEECH_LAGS
from ..samples import Floats, check_rate
from . import engine_factory
from .segmentation import FRAMES_PER_SECOND
from .weights import load_detector_weights


class SpeechProbabilityStream:
    """Its output lags by the network's look-ahead, and does not depend on the block sizes."""

    def __init__(self, sample_rate: int) -> None:
        self._config = StftConfig.from_sample_rate(check_rate(sample_rate))
        self._step_length = DETECTOR_HOPS * self._config.hop
        self._create_engine()
        self.reset()

    def reset(self) -> None:
        """Discard all signal state."""
        engine_factory.get_field_bytes(self._memory, "state")[:] = 0
        self._sample_count = 0
        self._frame_count = 0  # probabilities returned
        self._step_count = 0  # steps whose lags have been combined
        self._last_step_logit = np.empty(0, np.float32)
        self._pending_logits = np.empty((0, len(SPEECH_LAGS)), np.float32)

    def process(self, samples: Floats) -> Floats:
        """Add mono `samples`, and return the probabilities that are now final."""
        logits = np.empty((len(samples) // self._step_length + 1, len(SPEECH_LAGS)), np.float32)
        row_count = exports.detect(
            self._memory, load_detector_weights(), samples, len(samples), logits, len(logits)
        )
        self._sample_count += len(samples)
        self._pending_logits = np.concatenate([self._pending_logits, logits[:row_count]])
        return self._emit_frames(is_final=False)

    def flush(self) -> Floats:
        """Return the remaining probabilities, which have less look-ahead, and reset."""
        probability = self._emit_frames(is_final=True)
        self.reset()
        return probability

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_memory": engine_factory.save_state(self._memory)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._create_engine()
        engine_factory.restore_state(self._memory, state["_memory"])

    def _create_engine(self) -> None:
        self._memory, _ = engine_factory.create_engine(self._config.sample_rate, 1, 1)

    def _emit_frames(self, is_final: bool) -> Floats:
        ready_count = len(self._pending_logits) - (0 if is_final else max(SPEECH_LAGS))
        if ready_count <= 0:
            return np.empty(0, np.float32)
        new_logits = _combine_lags(self._pending_logits)[:ready_count]
        step_logits = np.concatenate([self._last_step_logit, new_logits])
        self._pending_logits = self._pending_logits[ready_count:]
        self._last_step_logit = step_logits[-1:]
        self._step_count += ready_count

        # Times come from sample counts. A step describes the 10 ms that it starts with.
        sample_rate = self._config.sample_rate
        frames = np.arange(self._frame_count, self._sample_count * FRAMES_PER_SECOND // sample_rate)
        centres_s = (frames + 0.5) / FRAMES_PER_SECOND
        positions = (centres_s * sample_rate - self._config.hop) / self._step_length
        if not is_final:
            positions = positions[positions <= self._step_count - 1]
        self._frame_count += len(positions)
        steps = np.arange(self._step_count - len(step_logits), self._step_count)
        logits = np.interp(positions, steps, step_logits)
        return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def _combine_lags(logits: Floats) -> Floats:
    """Average each step's logits over the available lags, with more weight for longer lags."""
    total, weights = np.zeros((2, len(logits)), np.float32)
    for column, lag in enumerate(SPEECH_LAGS):
        lagged = logits[lag:, column]
        total[: len(lagged)] += (1 + lag) * lagged
        weights[: len(lagged)] += 1 + lag
    return np.asarray(total / weights)
