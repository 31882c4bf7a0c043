"""More than two input channels are mixed to mono when the output is stereo."""

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.processing.downmix import Downmix
from testbed.levels import measure_level_db
from tests.helpers import SAMPLE_RATE


@pytest.mark.parametrize("signs", [(1, -1, 1, -1), (0, 1, -1), (1, 1, 1, -1, -1, -1, 1, -1)])
def test_channels_of_opposite_polarity_do_not_cancel_the_talker(speech, signs):
    inverted, aligned = (
        nv.enhance(np.outer(speech, weights), SAMPLE_RATE, balance_db=3)
        for weights in (signs, np.abs(signs))
    )
    assert measure_level_db(inverted) == pytest.approx(measure_level_db(aligned), abs=0.1)


@pytest.mark.parametrize("sign", [1, -1])
def test_talker_after_uncorrelated_noise_sums_coherently(speech, sign):
    talker = np.pad(speech, (2 * SAMPLE_RATE, 0))
    noise = np.random.default_rng(0).normal(0, speech.std() / 2, (len(talker), 4))
    mixed = Downmix(SAMPLE_RATE, 4).process(np.outer(talker, [1, sign, 1, sign]) + noise)
    assert abs(mixed @ talker) / (talker @ talker) == pytest.approx(1, abs=0.02)


def test_channels_of_equal_polarity_give_their_mean(speech):
    samples = np.outer(speech, [1, 0.5, 0])
    np.testing.assert_allclose(
        Downmix(SAMPLE_RATE, 3).process(samples), samples.mean(axis=1), atol=1e-6
    )


def test_channel_is_inverted_without_a_click():
    tone = np.cos(2 * np.pi * 200 * np.arange(SAMPLE_RATE) / SAMPLE_RATE)
    mixed = Downmix(SAMPLE_RATE, 3).process(np.outer(tone, [1, -0.9, 0.5]))
    np.testing.assert_allclose(
        mixed[SAMPLE_RATE // 20 :], 0.8 * tone[SAMPLE_RATE // 20 :], atol=1e-6
    )
    assert abs(np.diff(mixed)).max() < abs(np.diff(tone)).max()


def test_downmix_is_independent_of_block_sizes_and_of_input_before_a_reset(noisy_speech):
    samples = np.outer(noisy_speech[: 2 * SAMPLE_RATE], [1, -1, 0.5]).astype(np.float32)
    samples[5000] = np.nan, np.inf, 3e38
    stream = nv.Enhancer(SAMPLE_RATE, 3, balance_db=3)
    expected = stream.process(samples[:-7])
    stream.reset()
    blocks = np.split(samples[:-7], [0, 1, 399, 400, 400, 1777, 9000])
    np.testing.assert_array_equal(np.concatenate([stream.process(b) for b in blocks]), expected)
    assert np.isfinite(expected).all()
