"""The EEG of a simulated recording: a resting background, and the effects of speaking."""

import numpy as np
from scipy import fft, signal

from ..annotations import Annotation, shift_annotations
from ..arrays import Doubles
from ..preprocessing.filtering import MAX_CUTOFF_FRACTION
from .simulated_audio import PAUSE_S_BY_SENTENCE, Scene
from .simulation_config import SimulationConfig

SPEECH_BAND_HZ = (4, 8)
SENTENCE_BAND_HZ = (12, 20)
MUSCLE_LOW_HZ = 20
SOURCE_AMPLITUDE = 2  # relative to the background, in the strongest channel


class EegGenerator:
    """Generates (channels, samples) arrays. Topographies vary slightly between recordings."""

    def __init__(
        self,
        channel_count: int,
        sample_count: int,
        sample_rate: float,
        config: SimulationConfig,
        rng: np.random.Generator,
    ) -> None:
        self._channel_count = channel_count
        self._sample_count = sample_count
        self._sample_rate = sample_rate
        self._config = config
        self._rng = rng
        self._mixing = np.eye(channel_count) + 0.25 * rng.standard_normal((channel_count,) * 2)
        self._brain_topographies = {
            name: rng.standard_normal(channel_count) for name in ["speech", *PAUSE_S_BY_SENTENCE]
        }
        self._muscle_topographies = [
            np.roll(0.4 ** np.arange(channel_count), round(fraction * channel_count))
            for fraction in (0.375, 0.625)
        ]

    def generate_background(self) -> Doubles:
        """Return 1/f noise with an alpha peak, blinks, a heartbeat and mains hum, in volts."""
        length = self._sample_count
        frequencies_hz = fft.rfftfreq(length, 1 / self._sample_rate)
        alpha_peak = 0.25 * np.exp(-((frequencies_hz - self._rng.uniform(9, 11)) ** 2) / 2)
        spectral_envelope = (1 + frequencies_hz) ** -0.9 + alpha_peak
        white_noise = self._rng.standard_normal((self._channel_count, length))
        rhythms = self._mixing @ fft.irfft(fft.rfft(white_noise) * spectral_envelope, length)

        times_s = np.arange(length) / self._sample_rate
        is_blink = self._rng.random(length) < 0.25 / self._sample_rate
        blinks = signal.oaconvolve(is_blink, np.hanning(round(0.3 * self._sample_rate)), "same")
        heartbeats = np.exp(-(((times_s % 0.85 - 0.4) / 0.015) ** 2))
        indices = np.arange(self._channel_count)
        artefacts = np.outer(10 * 0.55 ** (indices // 2), blinks)
        artefacts += np.outer(2.5 * np.cos(indices), heartbeats)
        hum = 0.3 * np.sin(2 * np.pi * 60 * times_s)
        return np.asarray(1e-5 * (rhythms / rhythms.std() + artefacts + hum))

    def generate_speech_effects(self, scene: Scene, audio_offset_s: float) -> Doubles:
        """Return theta activity and broadband muscle activity, relative to the background."""
        speech = shift_annotations(scene.speech, audio_offset_s)
        trials = shift_annotations(scene.trials, audio_offset_s)
        brain = self._generate_source(speech, SPEECH_BAND_HZ, self._brain_topographies["speech"])
        for sentence in sorted({trial.name for trial in trials}):
            brain += self._generate_source(
                [trial for trial in trials if trial.name == sentence],
                SENTENCE_BAND_HZ,
                self._brain_topographies[sentence] ** 3,
            )
        muscle_band_hz = (MUSCLE_LOW_HZ, MAX_CUTOFF_FRACTION * self._sample_rate)
        muscle = sum(
            self._generate_source(speech, muscle_band_hz, topography)
            for topography in self._muscle_topographies
        )
        return self._config.brain_strength * brain + self._config.muscle_strength * muscle

    def _generate_source(
        self, intervals: list[Annotation], band_hz: tuple[float, float], topography: Doubles
    ) -> Doubles:
        """Return band-limited noise that is active only within `intervals`."""
        gate = np.zeros(self._sample_count)
        for start_s, end_s, _ in intervals:
            gate[round(start_s * self._sample_rate) : round(end_s * self._sample_rate)] = 1
        sections = signal.butter(2, band_hz, "bandpass", fs=self._sample_rate, output="sos")
        waveform = signal.sosfilt(sections, self._rng.standard_normal(self._sample_count))
        weights = topography * self._rng.normal(1, 0.05, len(topography))
        normalised = np.outer(weights / abs(weights).max(), gate * waveform / waveform.std())
        return SOURCE_AMPLITUDE * normalised
