"""What the bundled network keeps and removes, in each focus."""

import numpy as np
import pytest
from pystoi import stoi
from scipy import signal

import nearvoice as nv
from nearvoice.samples import resample
from testbed.conversation import add_reverberation
from testbed.levels import measure_level_db, scale_to_level
from testbed.speech_labels import label_speech_frames
from tests.helpers import SAMPLE_RATE
from training import voices

ALL = nv.Settings()
NEAR = nv.Settings(focus="near")
DISTANT = nv.Settings(focus="distant")
TURN_LENGTH = 7 * SAMPLE_RATE // 2


@pytest.fixture(scope="module")
def talkers(speech):
    """Two talkers, each from their first word."""
    halves = speech[: 4 * SAMPLE_RATE], speech[4 * SAMPLE_RATE :]
    return [np.resize(half[np.argmax(abs(half) > 0.02) :], TURN_LENGTH) for half in halves]


def measure_loss_db(output, voice):
    return -20 * np.log10(output @ voice / (voice @ voice))


@pytest.mark.parametrize(("settings", "drr_db"), [(ALL, 10), (ALL, -2), (NEAR, 10), (DISTANT, 10)])
@pytest.mark.parametrize("wearer", [0, 1])
def test_answer_after_loud_own_voice_is_kept(talkers, white_noise, settings, drr_db, wearer):
    own_voice = scale_to_level(add_reverberation(talkers[wearer], 14, seed=1), -25)
    answer = scale_to_level(add_reverberation(talkers[1 - wearer], drr_db), -45)
    mixture = np.concatenate([own_voice, np.zeros(SAMPLE_RATE // 4), answer])
    mixture += scale_to_level(white_noise[: len(mixture)], -52)
    output = nv.enhance(mixture, SAMPLE_RATE, settings)[-TURN_LENGTH:]
    assert measure_loss_db(output[: 2 * SAMPLE_RATE], answer[: 2 * SAMPLE_RATE]) < 3


def apply_telephone_filter(samples):
    sections = signal.butter(6, [300, 3400], "band", fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(sections, samples)


UNUSUAL_VOICES = {
    "whisper": lambda samples: voices.whisper_speech(samples, np.random.default_rng(7)),
    "high": lambda samples: resample(samples, 3 * SAMPLE_RATE // 2, SAMPLE_RATE),
    "telephone": apply_telephone_filter,
    "cry": lambda samples: voices.generate_cry(np.random.default_rng(7), len(samples)),
}


@pytest.mark.parametrize("settings", [ALL, NEAR, DISTANT], ids=lambda settings: settings.focus)
@pytest.mark.parametrize("voice_type", UNUSUAL_VOICES)
def test_unusual_voice_is_kept_and_detected(talkers, white_noise, voice_type, settings):
    voice = scale_to_level(UNUSUAL_VOICES[voice_type](talkers[1]), -36)
    mixture = np.concatenate([scale_to_level(talkers[0], -30), np.zeros(SAMPLE_RATE), voice])
    mixture += scale_to_level(white_noise[: len(mixture)], -60)
    assert measure_loss_db(nv.enhance(mixture, SAMPLE_RATE, settings)[-len(voice) :], voice) < 3
    is_speech = label_speech_frames(voice[len(voice) % 160 :])
    probability = nv.detect_speech(mixture, SAMPLE_RATE).probability[-len(is_speech) :]
    assert np.mean(probability[is_speech] > 0.5) > 0.85


def test_near_attenuates_a_competing_far_talker(talkers, white_noise):
    near = scale_to_level(add_reverberation(np.tile(talkers[0], 2), 12), -45)
    far = scale_to_level(add_reverberation(np.tile(talkers[1], 2), -3, seed=1), -49)
    mixture = near + far + scale_to_level(white_noise[: len(near)], -65)

    def measure_improvement_db(settings):
        output = nv.enhance(mixture, SAMPLE_RATE, settings)
        return measure_loss_db(output, far) - measure_loss_db(output, near)

    assert measure_improvement_db(NEAR) > max(measure_improvement_db(ALL) + 1, 6)


@pytest.mark.parametrize(("settings", "drr_db"), [(NEAR, 6), (DISTANT, 6), (DISTANT, -3)])
def test_late_reverberation_is_removed_except_in_focus_all(talkers, settings, drr_db):
    dry = np.pad(talkers[0][: 2 * SAMPLE_RATE], (0, SAMPLE_RATE))
    mixture = scale_to_level(add_reverberation(dry, drr_db), -45)
    tail = slice(2 * SAMPLE_RATE + 1200, 2 * SAMPLE_RATE + 4000)
    kept_db, removed_db = (
        measure_level_db(nv.enhance(mixture, SAMPLE_RATE, each)[tail]) for each in (ALL, settings)
    )
    assert removed_db + 10 < measure_level_db(mixture[tail]) < kept_db + 1


@pytest.mark.parametrize("settings", [NEAR, DISTANT], ids=lambda settings: settings.focus)
@pytest.mark.parametrize("talker", [0, 1])
def test_lone_far_talker_stays_audible(talkers, white_noise, talker, settings):
    friend = scale_to_level(add_reverberation(np.tile(talkers[talker], 2), -3), -45)
    mixture = friend + scale_to_level(white_noise[: len(friend)], -52)
    output = nv.enhance(mixture, SAMPLE_RATE, settings)
    assert measure_loss_db(output, friend) < 6
    if settings == NEAR:  # focus distant removes reverberation, which this reference holds
        assert stoi(friend, output, SAMPLE_RATE) >= stoi(friend, mixture, SAMPLE_RATE)


@pytest.mark.parametrize(("before", "after"), [(ALL, NEAR), (NEAR, ALL), (NEAR, DISTANT)])
def test_focus_changes_without_a_click_or_a_jump(noisy_speech, before, after):
    streams = [nv.Enhancer(SAMPLE_RATE, settings=each) for each in (before, before, after)]
    for stream in streams:
        stream.process(noisy_speech[: 2 * SAMPLE_RATE])
    streams[0].settings = after
    output, old, new = (stream.process(noisy_speech[2 * SAMPLE_RATE :]) for stream in streams)
    assert measure_level_db((output - old)[:320]) < measure_level_db(old[:320]) - 25
    for part in np.split(np.arange(SAMPLE_RATE), 10):
        low_db, high_db = sorted([measure_level_db(old[part]), measure_level_db(new[part])])
        assert low_db - 2 < measure_level_db(output[part]) < high_db + 2
    end = slice(-2 * SAMPLE_RATE, None)
    assert measure_level_db((output - new)[end]) < measure_level_db((old - new)[end]) - 6
