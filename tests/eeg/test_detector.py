"""A detector gives the same result whole, in blocks, and after saving, copying or pickling."""

import copy
import pickle

import mne
import numpy as np
import pytest

import nearvoice as nv
from nearvoice import eeg
from nearvoice.eeg.annotations import GAP_NAME
from nearvoice.eeg.arrays import find_runs
from nearvoice.eeg.io.audio import read_audio_track
from tests.helpers import STORED_DIRECTORY

pytestmark = pytest.mark.model

AUDIO_SAMPLES_PER_EEG_SAMPLE = 64
each_duplicator = pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)


@pytest.mark.parametrize(
    ("inputs", "architecture"), [("eeg", "gru1"), ("fused", "gru2"), ("both", "linear")]
)
def test_saved_detector_is_accurate_and_independent_of_blocks(dataset, table, inputs, architecture):
    eeg.Detector.train(dataset, inputs, architecture).save("d.safetensors")
    detector = eeg.Detector.load("d.safetensors")
    recording = dataset.recordings[0]
    raw = eeg.read(table.parent / recording.name).crop(0.4, 12)
    audio = read_audio_track(table.parent / "simulated_01.flac").samples
    audio = audio[: AUDIO_SAMPLES_PER_EEG_SAMPLE * raw.n_times]
    expected = detector.detect(raw.copy().reorder_channels(raw.ch_names[::-1]), audio).probability
    assert np.mean((expected > 0.5) == recording.speech_mask[: len(expected)]) > 0.7

    edges = np.array([1, 1, 40, 777, 2000])
    eeg_blocks = np.split(raw.get_data(), edges, 1)
    audio_blocks = np.split(audio, AUDIO_SAMPLES_PER_EEG_SAMPLE * edges)
    outputs = list(map(detector.stream().process, eeg_blocks, audio_blocks, strict=True))
    np.testing.assert_allclose(np.concatenate(outputs), expected, atol=2e-3)
    with pytest.raises(nv.InputError, match="missing EEG channels: Cz"):
        detector.detect(raw.drop_channels(["Cz"]), audio)


def test_probability_is_zero_only_in_gaps(raw, stored_detector):
    raw[1, 256:384] = np.nan
    raw.set_annotations(mne.Annotations([3, 5], [0.5, 0.25], [GAP_NAME, "bad_blink"]))
    assert find_runs(stored_detector.detect(raw).probability == 0).tolist() == [[300, 350]]


@each_duplicator
def test_duplicated_detector_gives_the_same_result(raw, stored_detector, duplicate):
    np.testing.assert_array_equal(
        duplicate(stored_detector).detect(raw).probability, stored_detector.detect(raw).probability
    )


@each_duplicator
def test_duplicated_stream_continues_independently(raw, stored_detector, duplicate):
    volts = raw.get_data(stored_detector.description.channels)
    first_block, second_block = np.split(volts, [777], axis=1)
    stream = stored_detector.stream()
    stream.process(first_block)
    stream_copy = duplicate(stream)
    expected = stream.process(second_block)
    np.testing.assert_array_equal(stream_copy.process(second_block), expected)


@each_duplicator
def test_stream_with_audio_refuses_duplication(duplicate):
    stream = eeg.Detector.load(STORED_DIRECTORY / "detector-1-fused.safetensors").stream()
    with pytest.raises(TypeError, match="cannot be copied or pickled"):
        duplicate(stream)
