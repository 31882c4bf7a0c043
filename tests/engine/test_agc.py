from functools import partial

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.engine.dsp.agc import MAX_GAIN_DB
from nearvoice.engine.limits import REFERENCE_LEVEL_DBFS
from testbed.conversation import (
    FRIEND_DBFS,
    GAP_LENGTH,
    ONSET_LENGTH,
    add_reverberation,
    make_loud_turn,
    measure_agc_gains_db,
    measure_loss_after_turn_db,
)
from testbed.levels import measure_gain_db, measure_level_db, scale_to_level
from testbed.scenarios import SEVERE_LOSS, generate_alarms
from tests.helpers import NO_REDUCTION, SAMPLE_RATE

reverberate = partial(add_reverberation, direct_to_reverberant_db=10)


@pytest.fixture(scope="module")
def talk(speech):
    """Four seconds that start with a word."""
    return speech[np.argmax(abs(speech) > 0.02) :][: 4 * SAMPLE_RATE]


@pytest.fixture(scope="module")
def smoke_alarm():
    return generate_alarms(SAMPLE_RATE, 2)["smoke alarm, 3,150 Hz"] * 10 ** (FRIEND_DBFS / 20)


def enhance_with_agc(samples, settings=None):
    return nv.enhance(samples, SAMPLE_RATE, settings, auto_level=True)


def test_talkers_reach_the_reference_level_within_two_seconds(talk, white_noise):
    noise = scale_to_level(white_noise[: len(talk)], -68)
    settled = slice(2 * SAMPLE_RATE, None)
    levels_db = [
        measure_level_db(enhance_with_agc(scale_to_level(talk, level_dbfs) + noise)[settled])
        for level_dbfs in (-57, -45, -22)
    ]
    expected_db = measure_level_db(scale_to_level(talk, REFERENCE_LEVEL_DBFS)[settled])
    assert levels_db == pytest.approx([expected_db] * 3, abs=4)


@pytest.mark.parametrize("source", ["voice", "alarm"])
def test_loud_sound_does_not_get_the_quiet_talkers_gain(talk, source):
    loud = talk if source == "voice" else generate_alarms(SAMPLE_RATE, 4)["two-tone siren"]
    output = enhance_with_agc(np.r_[scale_to_level(talk, -57), scale_to_level(loud, -15)])
    window_levels_db = map(measure_level_db, output.reshape(-1, SAMPLE_RATE // 8))
    assert max(window_levels_db) < REFERENCE_LEVEL_DBFS + 12
    assert measure_level_db(output[-SAMPLE_RATE:]) > REFERENCE_LEVEL_DBFS - 5


@pytest.mark.parametrize("settings", [NO_REDUCTION, nv.Settings()])
@pytest.mark.parametrize("level_dbfs", [-45, -25])
def test_noise_does_not_swell_in_a_pause(talk, background_noise, settings, level_dbfs):
    samples = scale_to_level(np.resize(background_noise, 16 * SAMPLE_RATE), -55)
    samples[: len(talk)] += scale_to_level(talk, level_dbfs)
    seconds = [slice(n * SAMPLE_RATE, (n + 1) * SAMPLE_RATE) for n in range(3, 16)]
    gains_db = measure_agc_gains_db(samples, seconds, partial(nv.enhance, settings=settings))
    assert gains_db[1:].max() < gains_db[0] + 3


def test_voice_within_the_background_is_not_taken_for_a_quiet_talker(talkers, white_noise):
    friend, stranger = scale_to_level(talkers[0], -42), scale_to_level(talkers[1], -58)
    samples = np.r_[friend, np.zeros(SAMPLE_RATE), stranger]
    samples += scale_to_level(white_noise[: len(samples)], -54)
    spans = slice(SAMPLE_RATE, len(friend)), slice(-SAMPLE_RATE, None)
    friend_gain_db, stranger_gain_db = measure_agc_gains_db(samples, spans)
    assert stranger_gain_db < friend_gain_db + 3


@pytest.mark.parametrize("excess_db", [12, 25])
@pytest.mark.parametrize("friend_index", [0, 1])
def test_reply_after_a_loud_turn_keeps_its_onset(talkers, white_noise, friend_index, excess_db):
    friend = scale_to_level(reverberate(talkers[friend_index]), FRIEND_DBFS)
    loud_turn = make_loud_turn(talkers[1 - friend_index], reverberate, excess_db)
    spans = slice(0, ONSET_LENGTH), slice(ONSET_LENGTH, 2 * ONSET_LENGTH)
    noise = scale_to_level(white_noise, -58)
    losses_db = measure_loss_after_turn_db(friend, loud_turn, friend[:SAMPLE_RATE], noise, spans)
    assert losses_db[0] < 3
    assert abs(losses_db[1]) < 1.5


def test_alarm_after_a_loud_turn_keeps_its_level(talkers, white_noise, smoke_alarm):
    friend = scale_to_level(reverberate(talkers[0]), FRIEND_DBFS)
    loud_turn = make_loud_turn(talkers[1], reverberate, 25)
    noise = scale_to_level(white_noise, -58)
    spans = [slice(0, len(smoke_alarm))]
    assert measure_loss_after_turn_db(friend, loud_turn, smoke_alarm, noise, spans)[0] < 3


def test_alarm_is_not_attenuated_when_only_a_loud_talker_has_spoken(
    talkers, white_noise, smoke_alarm
):
    samples = np.r_[make_loud_turn(talkers[1], reverberate, 25), smoke_alarm]
    samples += scale_to_level(white_noise[: len(samples)], -62)
    assert measure_agc_gains_db(samples, [slice(-SAMPLE_RATE, None)])[0] > -1


def test_prescription_recovers_after_a_loud_turn(talkers, white_noise):
    friend = scale_to_level(talkers[0], FRIEND_DBFS)
    loud_turn = make_loud_turn(talkers[1], reverberate, 25)
    levels_db = []
    for middle in (np.zeros_like(loud_turn), loud_turn):
        samples = np.r_[friend, middle, friend[: 2 * ONSET_LENGTH]]
        samples += scale_to_level(white_noise[: len(samples)], -62)
        output = nv.Enhancer(SAMPLE_RATE, audiogram=SEVERE_LOSS, live=True).process(samples)
        levels_db.append(measure_level_db(output[-2 * ONSET_LENGTH :]))
    assert levels_db[1] == pytest.approx(levels_db[0], abs=3)


def test_first_reply_to_a_loud_talker_has_its_gain_within_half_a_second(talk, white_noise):
    samples = np.r_[
        scale_to_level(talk[::-1], -25), np.zeros(GAP_LENGTH), scale_to_level(talk, FRIEND_DBFS)
    ]
    samples += scale_to_level(white_noise[: len(samples)], -58)
    start = len(samples) - len(talk)
    early = slice(start + SAMPLE_RATE // 2, start + SAMPLE_RATE)
    late = slice(start + 2 * SAMPLE_RATE, None)
    early_db, late_db = measure_agc_gains_db(samples, [early, late])
    assert late_db == pytest.approx(15, abs=3)
    assert early_db > late_db - 3


def test_lasting_louder_talker_becomes_the_baseline(talk, white_noise):
    samples = np.r_[
        scale_to_level(talk[:SAMPLE_RATE], -52),
        scale_to_level(np.tile(talk, 5), -30),
        np.zeros(2 * SAMPLE_RATE),
    ]
    samples += scale_to_level(np.resize(white_noise, len(samples)), -68)
    assert measure_agc_gains_db(samples, [slice(-SAMPLE_RATE, None)])[0] < 4


def test_gain_is_capped_and_adds_no_delay(talk):
    faint = scale_to_level(talk, -80)
    expected = faint * 10 ** (MAX_GAIN_DB / 20)
    output = enhance_with_agc(faint, NO_REDUCTION)
    np.testing.assert_allclose(output[SAMPLE_RATE:], expected[SAMPLE_RATE:], atol=1e-5)


def test_noise_alone_is_not_amplified(white_noise):
    noise = white_noise / 10
    assert measure_gain_db(noise, enhance_with_agc(noise, NO_REDUCTION)) == pytest.approx(
        0, abs=0.1
    )
