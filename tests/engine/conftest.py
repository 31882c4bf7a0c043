import numpy as np
import pytest

from testbed.conversation import trim_silence
from tests.helpers import SAMPLE_RATE


@pytest.fixture(scope="session")
def talkers(speech):
    """Three seconds of each of two talkers, from their first word."""
    halves = speech[: 4 * SAMPLE_RATE], speech[4 * SAMPLE_RATE :]
    return [np.resize(trim_silence(half), 3 * SAMPLE_RATE) for half in halves]


@pytest.fixture(scope="session")
def background_noise(noisy_speech, speech):
    return noisy_speech - speech
