"""Detector files of every version keep their results, or are refused."""

import json

import numpy as np
import pytest

import nearvoice as nv
from nearvoice import eeg
from nearvoice.eeg.preprocessing import acoustic_detector
from tests.helpers import STORED_DIRECTORY

pytestmark = pytest.mark.model


def load_example(name):
    detector = eeg.Detector.load(STORED_DIRECTORY / f"{name}.safetensors")
    return detector, json.loads((STORED_DIRECTORY / f"{name}.json").read_text())


def test_version_1_detector_keeps_its_result(raw):
    detector, expected = load_example("detector-1")
    np.testing.assert_allclose(detector.detect(raw).probability[::100], expected, atol=2e-3)


def test_version_1_fused_detector_stays_close_to_its_result(raw, noisy_speech):
    detector, expected = load_example("detector-1-fused")
    assert np.mean(abs(detector.detect(raw, noisy_speech).probability[::20] - expected)) < 0.08


def test_version_2_fused_detector_keeps_its_result(raw, noisy_speech):
    """If the acoustic detector changes, this one must stay available for stored detectors."""
    detector, expected = load_example("detector-2-fused")
    probability = detector.detect(raw, noisy_speech).probability
    np.testing.assert_allclose(probability[::20], expected, atol=0.01)


@pytest.mark.parametrize("name", ["detector-1-fused", "detector-2-fused"])
def test_fused_detector_is_refused_with_another_acoustic_detector(monkeypatch, name):
    original_process = acoustic_detector.AcousticDetector.process
    monkeypatch.setattr(
        acoustic_detector.AcousticDetector,
        "process",
        lambda self, samples: 1.03 * original_process(self, samples),
    )
    with pytest.raises(nv.InputError, match=r"another acoustic detector.*nearvoice 0\.4\.0"):
        load_example(name)
    load_example("detector-1")
