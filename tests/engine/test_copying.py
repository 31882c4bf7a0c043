"""Copies and pickles of the streams that wrap native memory."""

import copy
import pickle

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.processing import engine_factory
from testbed.scenarios import SEVERE_LOSS
from tests.helpers import SAMPLE_RATE

COPY_FUNCTIONS = [copy.copy, copy.deepcopy, lambda stream: pickle.loads(pickle.dumps(stream))]
pytestmark = pytest.mark.parametrize("duplicate", COPY_FUNCTIONS, ids=["copy", "deep", "pickle"])


@pytest.mark.parametrize(
    ("channels", "options"),
    [(1, {}), (3, {"audiogram": SEVERE_LOSS, "live": True, "auto_level": True})],
)
def test_enhancer_continues_independently(noisy_speech, duplicate, channels, options):
    samples = np.outer(noisy_speech[:24_000], [1, -1, 0.5][:channels]).astype(np.float32).squeeze()
    original = nv.Enhancer(SAMPLE_RATE, channels, **options)
    original.process(samples[:15_000])
    original.process(samples[15_000:15_123])
    original.volume_db = -7
    original.settings = nv.Settings(beta=2)
    clone = duplicate(original)
    blocks = np.split(samples[15_123:], [123])
    np.testing.assert_array_equal(
        *(
            np.concatenate([stream.process(block) for block in blocks])
            for stream in (clone, original)
        )
    )
    clone.volume_db = -30
    assert original.volume_db == -7


def test_speech_detector_continues_independently(noisy_speech, duplicate):
    original = nv.SpeechDetector(SAMPLE_RATE)
    original.process(noisy_speech[:30_000])
    clone = duplicate(original)
    events = [
        stream.process(noisy_speech[30_000:]) + stream.flush() for stream in (clone, original)
    ]
    assert events[0] == events[1] != []


def test_state_of_another_struct_layout_is_rejected(monkeypatch, duplicate):
    layout_ids = iter(["saved", "current"])
    monkeypatch.setattr(engine_factory, "_get_layout_id", lambda: next(layout_ids))
    with pytest.raises(nv.InputError, match="another version of nearvoice"):
        duplicate(nv.Enhancer(SAMPLE_RATE))
