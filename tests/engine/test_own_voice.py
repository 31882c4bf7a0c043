"""Ducking by an external probability that the wearer is speaking."""

import numpy as np
import pytest

import nearvoice as nv
from testbed.conversation import FRIEND_DBFS, ONSET_LENGTH, process_with_own_voice
from testbed.levels import measure_gain_db, scale_to_level
from testbed.scenarios import SEVERE_LOSS
from tests.helpers import NO_REDUCTION, SAMPLE_RATE

STREAM_OPTIONS = [
    {},
    {"live": True, "auto_level": True},
    {"live": True, "audiogram": SEVERE_LOSS},
    {"live": True, "auto_level": True, "audiogram": SEVERE_LOSS},
]


def process_with_flag(samples, flagged_span, **options):
    return process_with_own_voice(nv.Enhancer(SAMPLE_RATE, **options), samples, flagged_span)


@pytest.mark.parametrize("options", STREAM_OPTIONS, ids=" ".join)
@pytest.mark.parametrize("excess_db", [0, 20])
def test_wearer_is_attenuated_and_the_reply_is_kept(talkers, white_noise, options, excess_db):
    friend = scale_to_level(talkers[0], FRIEND_DBFS)
    wearer = scale_to_level(talkers[1], FRIEND_DBFS + excess_db)
    gap = np.zeros(SAMPLE_RATE // 10)
    noise = scale_to_level(white_noise, -62)
    with_wearer, without_wearer = (
        (samples + noise[: len(samples)]).astype(np.float32)
        for samples in (
            np.r_[friend, turn, gap, friend[:ONSET_LENGTH]] for turn in (wearer, 0 * wearer)
        )
    )
    turn = slice(len(friend), len(friend) + len(wearer))
    ducked = process_with_flag(with_wearer, turn, **options)
    unducked, undisturbed = (
        nv.Enhancer(SAMPLE_RATE, **options).process(samples)
        for samples in (with_wearer, without_wearer)
    )
    assert measure_gain_db(unducked[turn], ducked[turn]) < -12
    assert measure_gain_db(undisturbed[-ONSET_LENGTH:], ducked[-ONSET_LENGTH:]) > -3


@pytest.mark.parametrize("lag_s", [0, 0.15])
@pytest.mark.parametrize("wearer_dbfs", [-60, -39])
def test_agc_does_not_adapt_to_the_wearer(talkers, white_noise, wearer_dbfs, lag_s):
    friend, wearer = (
        scale_to_level(talkers[0], FRIEND_DBFS),
        scale_to_level(talkers[1], wearer_dbfs),
    )
    pause = np.zeros(SAMPLE_RATE)
    lag = round(lag_s * SAMPLE_RATE)
    start = len(friend) + len(pause)
    samples = np.r_[friend, pause, wearer, pause]
    samples += scale_to_level(white_noise[: len(samples)], -75)
    flagged_span = slice(start + lag, start + len(wearer) + lag)
    plain, levelled = (
        process_with_flag(samples, flagged_span, auto_level=is_on) for is_on in (False, True)
    )
    before, after = slice(start - ONSET_LENGTH, start), slice(-ONSET_LENGTH, None)
    assert measure_gain_db(plain[after], levelled[after]) == pytest.approx(
        measure_gain_db(plain[before], levelled[before]), abs=1
    )


def test_ducking_adds_no_delay_and_expires(white_noise):
    stream, reference = (nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION) for _ in range(2))
    stream.own_voice_probability = 1
    assert stream.own_voice_probability == 1
    output, expected = (each.process(white_noise[:SAMPLE_RATE]) for each in (stream, reference))
    ducked, expired = slice(320, 4800), slice(5600, None)
    np.testing.assert_allclose(output[ducked], expected[ducked] * 10 ** (-18 / 20), atol=1e-6)
    np.testing.assert_allclose(output[expired], expected[expired], atol=1e-6)
    assert stream.own_voice_probability == 0


def test_uncertain_probability_attenuates_nothing(white_noise):
    stream = nv.Enhancer(SAMPLE_RATE)
    stream.own_voice_probability = 0.5
    expected = nv.Enhancer(SAMPLE_RATE).process(white_noise[:4000])
    np.testing.assert_array_equal(stream.process(white_noise[:4000]), expected)


@pytest.mark.parametrize("value", [-0.1, 1.1, np.nan, "high"])
def test_invalid_probability_is_rejected(value):
    with pytest.raises(nv.InputError, match="own_voice_probability must be a number from 0 to 1"):
        nv.Enhancer(SAMPLE_RATE).own_voice_probability = value
