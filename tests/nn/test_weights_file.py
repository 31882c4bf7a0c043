"""A researcher's weights are used if they are whole, and refused with the cause if not."""

import json
from pathlib import Path

import numpy as np
import pytest

import nearvoice as nv
from nearvoice import bundled
from nearvoice.processing.weights import load_network_weights
from tests.helpers import SAMPLE_RATE


@pytest.fixture
def arrays():
    with np.load(bundled.get_weights_path("network")) as stored:
        return dict(stored)


def find_array(arrays, suffix):
    return next(name for name in arrays if name.endswith(suffix))


def test_model_option_uses_the_file_as_it_is_now(arrays, noisy_speech):
    samples = noisy_speech[:SAMPLE_RATE]
    np.savez("own.npz", **arrays)
    expected = nv.enhance(samples, SAMPLE_RATE)
    np.testing.assert_array_equal(nv.enhance(samples, SAMPLE_RATE, model="own.npz"), expected)
    arrays[find_array(arrays, "snr_head.bias")] += 100  # every band is speech
    np.savez_compressed("own.npz", **arrays)
    np.testing.assert_allclose(
        nv.enhance(samples, SAMPLE_RATE, model="own.npz"), samples, atol=1e-3
    )


def test_streams_share_one_copy_of_the_weights():
    assert load_network_weights() is load_network_weights()


@pytest.mark.parametrize(
    ("suffix", "modify", "message"),
    [
        ("skip.weights", None, r"skip\.weights is missing"),
        ("metadata", None, "no metadata"),
        ("skip.weights", lambda array: array[1:], r"skip\.weights must be int8 of shape"),
        ("skip.weights", np.float32, "not float32"),
        ("skip.scale", lambda array: array * np.nan, "NaN or infinity"),
        ("skip.bias", lambda array: np.zeros(10**7, np.float32), "limit of 32 MB"),
        ("skip.bias", lambda array: array.astype(object), "pickle"),
    ],
)
def test_damaged_array_is_refused(arrays, suffix, modify, message):
    name = find_array(arrays, suffix)
    array = arrays.pop(name)
    np.savez("own.npz", **arrays, **({name: modify(array)} if modify else {}))
    with pytest.raises(nv.InputError, match=message):
        nv.Enhancer(SAMPLE_RATE, model="own.npz")


def test_unused_array_is_refused(arrays):
    np.savez("own.npz", **arrays, extra=np.zeros(1))
    with pytest.raises(nv.InputError, match="does not use: extra"):
        load_network_weights("own.npz")


def test_other_architecture_is_refused(arrays):
    metadata = json.loads(arrays["metadata"].tobytes())
    metadata["architecture"]["channel_count"] = 7
    np.savez("own.npz", **arrays | {"metadata": np.bytes_(json.dumps(metadata))})
    with pytest.raises(nv.InputError, match="channel_count is 7, and the engine needs"):
        load_network_weights("own.npz")


def test_other_files_are_refused():
    with pytest.raises(nv.InputError, match="model is 'detector'"):
        load_network_weights(bundled.get_weights_path("detector"))
    Path("cut.npz").write_bytes(bundled.get_weights_path("network").read_bytes()[:50_000])
    for path in (bundled.SAMPLE, "cut.npz"):
        with pytest.raises(nv.InputError, match="cannot be used as weights"):
            load_network_weights(path)
