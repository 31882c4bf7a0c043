"""The audio of a simulated recording: the wearer and a competing talker in restaurant noise."""

from typing import NamedTuple

import numpy as np
import soxr
from scipy import signal

from ... import bundled
from ...io.audio_reader import read_audio
from ...samples import Floats
from ..annotations import Annotation
from ..arrays import Doubles
from ..preprocessing.acoustic_detector import AUDIO_SAMPLE_RATE
from .simulation_config import SimulationConfig

OPENING_DURATION_S = 0.8
ENDING_DURATION_S = 0.6
TRIAL_INTERVAL_S = 3.2
# The pause before each sentence's ending. The first sentence has no ending.
PAUSE_S_BY_SENTENCE = {
    "weather": None,
    "weather today": 1.2,
    "weather tomorrow": 1.2,
    "weather macaroni": 0.3,
}
# A trial ends before any ending starts.
TRIAL_DURATION_S = OPENING_DURATION_S + min(filter(None, PAUSE_S_BY_SENTENCE.values())) - 0.1
_COMPETING_TALKER_GAIN = 0.7


class Scene(NamedTuple):
    """Audio at `AUDIO_SAMPLE_RATE`, the wearer's speech, and the continuation task's trials."""

    samples: Floats
    speech: list[Annotation]
    trials: list[Annotation]


class SceneGenerator:
    """Generates scenes from the bundled sentences."""

    def __init__(self, config: SimulationConfig, rng: np.random.Generator) -> None:
        noisy, clean = (
            read_audio(path, 60)[0][:, 0] for path in (bundled.NOISY_SENTENCES, bundled.SENTENCES)
        )
        self._speech = clean[clean != 0]
        self._noise = noisy - clean
        self._config = config
        self._rng = rng

    def generate(self, length: int) -> Scene:
        """Return a scene of `length` samples."""
        duration_s = length / AUDIO_SAMPLE_RATE
        if self._config.continuation:
            speech, trials = self._sample_sentences(duration_s)
        else:
            speech, trials = self._sample_turns(duration_s), []
        noise = self._sample_excerpt(self._noise, length)
        competing_talker = self._render_speech(self._sample_turns(duration_s), length)
        interference = _COMPETING_TALKER_GAIN * competing_talker + noise
        interference *= self._speech.std() / interference.std() * 10 ** (-self._config.snr_db / 20)
        mixture = self._render_speech(speech, length) + interference
        return Scene(mixture.clip(-1, 1).astype(np.float32), speech, trials)

    def _sample_excerpt(self, source: Floats, length: int) -> Floats:
        return source.take(self._rng.integers(len(source)) + np.arange(length), mode="wrap")

    def _render_speech(self, intervals: list[Annotation], length: int) -> Doubles:
        samples = np.zeros(length)
        for start_s, end_s, _ in intervals:
            target = samples[round(start_s * AUDIO_SAMPLE_RATE) : round(end_s * AUDIO_SAMPLE_RATE)]
            excerpt = self._sample_excerpt(self._speech, 2 * len(target))
            speed = self._rng.uniform(0.9, 1.1)
            phrase = soxr.resample(excerpt, AUDIO_SAMPLE_RATE * speed, AUDIO_SAMPLE_RATE)
            target += phrase[: len(target)] * signal.windows.tukey(len(target), 0.03)
        return samples

    def _sample_turns(self, duration_s: float) -> list[Annotation]:
        edges_s = np.cumsum(self._rng.uniform(0.6, 2.2, 2 * int(duration_s))).reshape(-1, 2)
        return [
            Annotation(start_s, end_s, "speech")
            for start_s, end_s in edges_s.tolist()
            if end_s < duration_s
        ]

    def _sample_sentences(self, duration_s: float) -> tuple[list[Annotation], list[Annotation]]:
        """Return the intervals of speech, and the trials."""
        starts_s = np.arange(0.5, duration_s - 3, TRIAL_INTERVAL_S).tolist()
        balanced = np.resize(self._rng.permutation(list(PAUSE_S_BY_SENTENCE)), len(starts_s))
        # Without a full shuffle, the previous ending would predict the next sentence.
        sentences = self._rng.permutation(balanced).tolist()
        speech = []
        trials = []
        for start_s, sentence in zip(starts_s, sentences, strict=True):
            speech.append(Annotation(start_s, start_s + OPENING_DURATION_S))
            if (pause_s := PAUSE_S_BY_SENTENCE[sentence]) is not None:
                ending_start_s = start_s + OPENING_DURATION_S + pause_s
                speech.append(Annotation(ending_start_s, ending_start_s + ENDING_DURATION_S))
            trials.append(Annotation(start_s, start_s + TRIAL_DURATION_S, sentence))
        return speech, trials
