"""One recording on several cores gives the result of a single stream."""

import threading
from itertools import islice

import numpy as np
import pytest
import soundfile

import nearvoice as nv
from nearvoice.processing import parallel
from nearvoice.recordings import Options, enhance_files
from testbed.levels import measure_level_db
from tests.helpers import SAMPLE_RATE

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)


@pytest.fixture(scope="module")
def long_recording(noisy_speech):
    """121 s of noisy speech whose level changes every 9 s."""
    rng = np.random.default_rng(0)
    turns = [rng.uniform(0.2, 1) * np.roll(noisy_speech, rng.integers(99_999)) for _ in range(14)]
    return np.concatenate(turns, dtype=np.float32)[: 121 * SAMPLE_RATE]


def enhance_in_segments(samples, options):
    blocks = np.array_split(samples, 50)
    return np.concatenate(
        list(parallel.enhance_blocks(blocks, SAMPLE_RATE, 1, options, len(samples)))
    )


def enhance_as_one_stream(samples, options):
    return np.concatenate(list(nv.Enhancer.of(SAMPLE_RATE, 1, options).aligned([samples])))


def assert_close_throughout(output, expected):
    """The error is under −40 dB, and no 5 s around the seam hide a much larger one."""
    assert measure_level_db(output - expected) < measure_level_db(expected) - 40
    errors = np.array_split(output - expected, len(expected) // (5 * SAMPLE_RATE))
    assert max(map(measure_level_db, errors)) < measure_level_db(expected) - 35


@pytest.mark.parametrize(
    "options", [Options(), Options(nv.Settings(focus="near"), auto_level=True)], ids=["all", "agc"]
)
def test_segments_join_within_40_db(long_recording, options):
    samples = np.tile(long_recording, 2)  # the AGC remembers a quiet talker for a minute
    output = enhance_in_segments(samples, options)
    expected = enhance_as_one_stream(samples, options)
    assert not np.array_equal(output, expected)  # the second segment's own output was used
    assert_close_throughout(output, expected)


@pytest.mark.parametrize("noise_gain", [0, 0.3], ids=["silence", "noise"])
def test_a_pause_at_the_seam_does_not_pass_for_convergence(long_recording, white_noise, noise_gain):
    samples = long_recording.copy()
    samples[60 * SAMPLE_RATE : 70 * SAMPLE_RATE] = noise_gain * white_noise
    options = Options(auto_level=True)
    output = enhance_in_segments(samples, options)
    assert_close_throughout(output, enhance_as_one_stream(samples, options))


def test_enhancers_that_never_agree_give_the_single_stream(long_recording, monkeypatch):
    monkeypatch.setattr(parallel, "SEGMENT_RANGE_S", (2, 3))
    samples = (long_recording[: 20 * SAMPLE_RATE] * 32767).astype(np.int16)
    output = enhance_in_segments(samples, Options())
    np.testing.assert_array_equal(output, enhance_as_one_stream(samples, Options()))


def test_a_long_file_is_spooled_and_joined(long_recording):
    soundfile.write("in.wav", long_recording, SAMPLE_RATE, "FLOAT")
    assert enhance_files("in.wav", "out.wav").errors == []
    output = soundfile.read("out.wav", dtype="float32")[0]
    np.testing.assert_array_equal(output, enhance_in_segments(long_recording, Options()))


def test_independent_channels_give_exactly_their_own_results(noisy_speech):
    """Channels 0 to 2 are identical at first, and 3 and 4 stay silent."""
    samples = np.zeros((SAMPLE_RATE, 5), np.float32)
    samples[:, :3] = noisy_speech[:SAMPLE_RATE, None]
    samples[9000:, 1] *= 0.5
    samples[13_000:, 2] = 0
    blocks = np.array_split(samples, 8)
    output = np.concatenate(list(parallel.enhance_blocks(blocks, SAMPLE_RATE, 5, Options())))
    for channel, channel_output in zip(samples.T, output.T, strict=True):
        np.testing.assert_array_equal(channel_output, enhance_as_one_stream(channel, Options()))


def test_closing_early_stops_the_workers(long_recording):
    thread_count = threading.active_count()
    blocks = parallel.enhance_blocks([long_recording], SAMPLE_RATE, 1, Options(), 121 * SAMPLE_RATE)
    assert len(list(islice(blocks, 1))) == 1
    assert threading.active_count() > thread_count
    blocks.close()
    assert threading.active_count() == thread_count
