from functools import partial

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.samples import resample
from testbed.levels import measure_level_db, scale_to_level
from testbed.scenarios import SEVERE_LOSS, count_loud_probes, generate_alarms, simulate_feedback
from testbed.situations import generate_piano
from tests.helpers import NO_REDUCTION, SAMPLE_RATE

pytestmark = pytest.mark.slow


def generate_impulse_response(sample_rate, reverberation_s):
    time_s = np.arange(sample_rate // 4) / sample_rate
    tail = np.random.default_rng(1).standard_normal(len(time_s)) * 10 ** (
        -3 * time_s / reverberation_s
    )
    return np.concatenate([[np.linalg.norm(tail)], tail])


@pytest.mark.parametrize("sample_rate", [16_000, 44_100])
@pytest.mark.parametrize("delay_s", [0.01, 0.04, 0.12])
@pytest.mark.parametrize(
    ("reverberation_s", "gain_db", "settings"),
    [(0.001, 6, NO_REDUCTION), (0.2, 9, NO_REDUCTION), (0.4, 18, nv.Settings())],
)
def test_feedback_is_muted_within_half_a_second(
    noisy_speech, sample_rate, delay_s, reverberation_s, gain_db, settings
):
    stream = nv.Enhancer(sample_rate, settings=settings, live=True)
    samples = resample(noisy_speech[: 5 * SAMPLE_RATE], SAMPLE_RATE, sample_rate)
    assert (
        simulate_feedback(
            stream,
            samples,
            generate_impulse_response(sample_rate, reverberation_s),
            delay_s,
            gain_db,
        )
        <= 0.5
    )
    assert not stream.process(samples)[sample_rate // 30 :].any()
    stream.reset()
    assert stream.process(samples).any()


@pytest.mark.parametrize("volume_db", [0, 20])
@pytest.mark.parametrize("settings", [NO_REDUCTION, nv.Settings()])
def test_speech_music_and_alarms_cause_no_false_detection(
    noisy_speech, speech, volume_db, settings
):
    music = generate_piano(8)
    for samples in (
        noisy_speech,
        speech,
        music / music.std() / 20,
        *(alarm / 5 for alarm in generate_alarms(SAMPLE_RATE).values()),
    ):
        stream = nv.Enhancer(SAMPLE_RATE, settings=settings, live=True)
        stream.volume_db = volume_db
        stream.process(samples)
        assert not stream.howled


def test_headphone_leakage_does_not_mute_an_alarm(white_noise):
    stream = nv.Enhancer(SAMPLE_RATE, live=True)
    alarm = generate_alarms(SAMPLE_RATE)["two-tone siren"] / 5
    simulate_feedback(stream, alarm + white_noise[: len(alarm)] / 100, np.ones(1), 0.03, -35)
    assert not stream.howled


def test_guard_does_not_alter_speech(speech):
    live, offline = (
        nv.Enhancer(SAMPLE_RATE, live=True).process(speech),
        nv.Enhancer(SAMPLE_RATE).process(speech),
    )
    assert measure_level_db(live - offline) < measure_level_db(offline) - 35


@pytest.mark.parametrize("gain_db", [3, 18])
def test_a_loop_through_the_second_input_is_muted(noisy_speech, gain_db):
    stream = nv.Enhancer(SAMPLE_RATE, 2, live=True)
    samples = noisy_speech[: 5 * SAMPLE_RATE]
    assert (
        simulate_feedback(
            stream,
            np.c_[samples[::-1], samples],
            generate_impulse_response(SAMPLE_RATE, 0.001),
            0.04,
            gain_db,
        )
        <= 1
    )
    assert stream.howled


@pytest.mark.parametrize("strength", [0, 5, 10])
@pytest.mark.parametrize(("delay_s", "reverberation_s"), [(0.02, 0.001), (0.1, 0.05)])
def test_weak_path_that_amplification_makes_unstable_is_muted(
    speech, white_noise, strength, delay_s, reverberation_s
):
    settings = nv.Settings().with_strength(strength)
    stream = nv.Enhancer(
        SAMPLE_RATE, 1, settings, SEVERE_LOSS, live=True, auto_level=True, volume_db=0
    )
    microphone = scale_to_level(white_noise[: 6 * SAMPLE_RATE], -75)
    microphone[: 3 * SAMPLE_RATE] += scale_to_level(speech[: 3 * SAMPLE_RATE], -50)
    assert (
        simulate_feedback(
            stream,
            microphone,
            generate_impulse_response(SAMPLE_RATE, reverberation_s),
            delay_s,
            -20,
            -40,
        )
        <= 1
    )


def test_agc_gain_counts_towards_the_loop_gain(speech, white_noise):
    samples = scale_to_level(speech[: 5 * SAMPLE_RATE], -55) + scale_to_level(
        white_noise[: 5 * SAMPLE_RATE], -75
    )
    path = np.ones(1)
    without_agc, with_agc = (
        nv.Enhancer(SAMPLE_RATE, live=True, auto_level=on, volume_db=0) for on in (False, True)
    )
    assert simulate_feedback(without_agc, samples, path, 0.03, -12, -40) is None
    assert simulate_feedback(with_agc, samples, path, 0.03, -12, -40) <= 1


def test_feedback_below_the_probe_band_is_muted(noisy_speech):
    time_s = np.arange(SAMPLE_RATE // 4) / SAMPLE_RATE
    resonance = np.sin(2 * np.pi * 60 * time_s) * np.exp(-time_s / 0.05) / 25
    path = np.concatenate([[1], resonance])  # 24 dB stronger at 60 Hz
    assert (
        simulate_feedback(
            nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION, live=True), noisy_speech, path, 0.02, 8
        )
        <= 1
    )


def test_feedback_is_muted_during_the_holdoff_after_an_alarm(noisy_speech):
    class EnhancerInHoldoff(nv.Enhancer):
        def reset(self):
            super().reset()
            self.process(generate_alarms(SAMPLE_RATE, 2)["wailing siren"] / 50)

    assert (
        simulate_feedback(
            EnhancerInHoldoff(SAMPLE_RATE, settings=NO_REDUCTION, live=True),
            noisy_speech,
            np.ones(1),
            0.1,
            12,
        )
        <= 1
    )


@pytest.mark.parametrize("settings", [NO_REDUCTION, nv.Settings()])
def test_high_probe_is_rare_in_loud_noise_and_plays_once_under_an_alarm(noisy_speech, settings):
    create_enhancer = partial(nv.Enhancer, SAMPLE_RATE, 1, settings, None)
    minute = np.concatenate([resample(noisy_speech, 70 + step, 73) for step in range(7)])
    assert count_loud_probes(create_enhancer, scale_to_level(minute, -18)) <= 1
    assert (
        count_loud_probes(create_enhancer, generate_alarms(SAMPLE_RATE, 30)["two-tone siren"] / 20)
        == 1
    )


def test_probe_follows_the_level_of_each_output_channel():
    stream = nv.Enhancer(SAMPLE_RATE, 2, NO_REDUCTION, live=True)
    alarm = generate_alarms(SAMPLE_RATE, 2)["wailing siren"] / 20
    assert (
        measure_level_db(stream.process(np.c_[alarm, alarm / 100])[:, 1])
        < measure_level_db(alarm) - 39
    )
