"""The engine computes what the PyTorch models do."""

import numpy as np
import pytest
import torch

import nearvoice as nv
from nearvoice import bundled
from nearvoice.engine import exports
from nearvoice.engine.controls import FOCUSES
from nearvoice.engine.dsp.stft_config import StftConfig
from nearvoice.engine.nn.architecture import DETECTOR_HOPS, SPEECH_LAGS
from nearvoice.processing.engine_factory import create_engine
from nearvoice.processing.weights import load_detector_weights
from nearvoice.samples import resample
from tests.helpers import SAMPLE_RATE
from training import export
from training.device import DEVICE, to_tensor
from training.signal_path import SignalPath, compute_band_gains

pytestmark = pytest.mark.model
HOP_COUNT = 400


@pytest.fixture(autouse=True)
def disable_gradients():
    with torch.no_grad():
        yield


def prepare_input(noisy_speech, sample_rate):
    """Return the samples, their signal path, and their features."""
    config = StftConfig.from_sample_rate(sample_rate)
    samples = resample(noisy_speech, SAMPLE_RATE, sample_rate)[: HOP_COUNT * config.hop]
    path = SignalPath(config, HOP_COUNT)
    features = path.extract_features(to_tensor(samples[None]), to_tensor([[sample_rate / 2]]))
    return samples, path, features


def load_model(name):
    return export.load_weights(bundled.get_weights_path(name)).to(DEVICE)


@pytest.mark.parametrize(
    ("focus", "sample_rate", "tolerance"),
    [*((focus, 16_000, 1e-4) for focus in FOCUSES), ("all", 11_025, 3e-4), ("all", 48_000, 3e-4)],
)
def test_network_matches_pytorch(noisy_speech, focus, sample_rate, tolerance):
    samples, path, features = prepare_input(noisy_speech, sample_rate)
    model = load_model("network").focuses[FOCUSES.index(focus)]
    log_snr = model(features, model.create_states(1))[0]
    gains = compute_band_gains(log_snr).clamp(min=0.1)
    expected = path.synthesise(path.analyse(to_tensor(samples[None])), gains)[0].cpu()
    settings = nv.Settings(max_reduction_db=20, focus=focus)
    model_path = None
    if focus == "distant":  # it adds a make-up gain, so its weights are run as those of focus all
        with np.load(bundled.get_weights_path("network")) as arrays:
            prefix = f"focuses.{FOCUSES.index(focus)}."
            moved = {
                name.replace(prefix, "focuses.0."): arrays[name]
                for name in arrays
                if prefix in name
            }
            np.savez(model_path := "moved.npz", **dict(arrays) | moved)
        settings = settings.replace(focus=FOCUSES[0])
    actual = nv.enhance(samples, sample_rate, settings, model=model_path)
    actual = actual[: len(expected)]
    np.testing.assert_allclose(actual, expected, atol=tolerance)


@pytest.mark.parametrize("sample_rate", [16_000, 44_100])
def test_detector_matches_pytorch(noisy_speech, sample_rate):
    samples, _, features = prepare_input(noisy_speech, sample_rate)
    model = load_model("detector")
    expected = model(features, model.create_states(1))[0][0].cpu()
    logits = np.empty((HOP_COUNT // DETECTOR_HOPS + 1, len(SPEECH_LAGS)), np.float32)
    memory, _ = create_engine(sample_rate, 1, 1)
    weights = load_detector_weights()
    row_count = exports.detect(memory, weights, samples, len(samples), logits, len(logits))
    np.testing.assert_allclose(logits[:row_count], expected, atol=5e-3)
