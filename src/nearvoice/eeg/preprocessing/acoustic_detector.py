"""The acoustic input of `fused` detectors: causal logits of the speech detector for recordings."""

import numpy as np

from ...engine import exports
from ...engine.nn.architecture import SPEECH_LAGS
from ...processing import engine_factory
from ...processing.detection import FRAMES_PER_SECOND
from ...processing.weights import load_detector_weights
from ...samples import Floats

AUDIO_SAMPLE_RATE = 16_000
HOP_LENGTH = AUDIO_SAMPLE_RATE // FRAMES_PER_SECOND
FRAMES_PER_STEP = 2  # the network runs every 20 ms, within the first frame of each step
MAX_LOGIT = 9.21  # a probability of 0.9999
FINGERPRINT_TOLERANCE = 0.05  # in logits; allows for rounding differences between processors
_PROBE_DURATION_S = 2
_FINGERPRINT_STRIDE = 10  # frames


class AcousticDetector:
    """Computes one speech logit for each 10 ms frame of a stream, without lookahead."""

    def __init__(self) -> None:
        self._engine_memory, _ = engine_factory.create_engine(AUDIO_SAMPLE_RATE, 1, 1)
        self._weights = load_detector_weights()
        self._pending_logits = np.zeros(0, np.float32)

    def process(self, samples: Floats) -> Floats:
        """Return a logit for each frame of `samples`, which must hold whole frames."""
        frame_count = len(samples) // HOP_LENGTH
        steps = np.empty((frame_count // FRAMES_PER_STEP + 1, len(SPEECH_LAGS)), np.float32)
        step_count = exports.detect(
            self._engine_memory, self._weights, samples, len(samples), steps, len(steps)
        )
        new_logits = np.repeat(steps[:step_count, SPEECH_LAGS.index(0)], FRAMES_PER_STEP)
        logits = np.concatenate([self._pending_logits, new_logits])
        self._pending_logits = logits[frame_count:]
        return logits[:frame_count].clip(-MAX_LOGIT, MAX_LOGIT)


def compute_fingerprint() -> list[float]:
    """Return the logits for a fixed probe signal.

    Unlike a hash of the weights file, they reflect the features and the arithmetic too, and do
    not change with the file's format.
    """
    logits = AcousticDetector().process(_generate_probe())
    return [round(logit, 3) for logit in logits[::_FINGERPRINT_STRIDE].tolist()]


def matches_fingerprint(fingerprint: list[float]) -> bool:
    """Return whether the installed acoustic detector is the one that gave `fingerprint`."""
    current = compute_fingerprint()
    return len(fingerprint) == len(current) and np.allclose(
        fingerprint, current, rtol=0, atol=FINGERPRINT_TOLERANCE
    )


def _generate_probe() -> Floats:
    """Return harmonic bursts in noise. Stored detectors depend on this signal: never change it."""
    times_s = np.arange(_PROBE_DURATION_S * AUDIO_SAMPLE_RATE) / AUDIO_SAMPLE_RATE
    phase = 2 * np.pi * (110 * times_s + 20 * times_s**2)
    harmonics = sum(np.sin(order * phase) / order for order in range(1, 20))
    envelope = np.sin(2 * np.pi * 1.5 * times_s).clip(0)
    # Unlike Generator, RandomState gives the same values in every NumPy release.
    noise = np.random.RandomState(0).standard_normal(len(times_s))
    return np.asarray(0.05 * envelope * harmonics + 0.005 * noise, np.float32)
