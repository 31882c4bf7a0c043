"""In every focus, the bundled network removes faint steady noise and keeps warning signals."""

import numpy as np
import pytest
from pystoi import stoi
from scipy import signal

import nearvoice as nv
from nearvoice.engine.controls import FOCUSES
from nearvoice.samples import resample
from testbed import faint_noise
from testbed.levels import measure_level_db, scale_to_level
from testbed.pulsed_alarms import ALARM_TO_NOISE_DB, generate_pulsed_alarms
from testbed.scenarios import generate_alarms, measure_alarm_loss_db
from tests.helpers import SAMPLE_RATE

pytestmark = pytest.mark.parametrize("focus", FOCUSES)


@pytest.mark.parametrize(("sample_rate", "snr_db"), [(16_000, 20), (48_000, 30)])
def test_faint_noise_is_removed_in_the_pause(speech, focus, sample_rate, snr_db):
    sentence = resample(speech, SAMPLE_RATE, sample_rate)
    mixtures = faint_noise.generate_faint_noise_mixtures(sentence, sample_rate, snr_db)
    for noise_type, mixture in mixtures.items():
        output = nv.enhance(mixture, sample_rate, nv.Settings(focus=focus))
        attenuation_db = faint_noise.measure_pause_attenuation_db(mixture, output, sample_rate)
        assert attenuation_db >= 20, noise_type


@pytest.mark.slow
def test_buzzers_and_reversing_alarms_are_kept(noisy_speech, speech, focus):
    noise = noisy_speech - speech
    settings = nv.Settings(focus=focus)
    for name, alarm in generate_pulsed_alarms(SAMPLE_RATE).items():
        alarm = alarm * noise.std() * 10 ** (ALARM_TO_NOISE_DB / 20)
        assert measure_alarm_loss_db(alarm, noise, SAMPLE_RATE, settings=settings) < 6, name


def test_sirens_and_smoke_alarms_are_kept(noisy_speech, speech, focus):
    noise = noisy_speech - speech
    settings = nv.Settings(focus=focus)
    for name, alarm in generate_alarms(SAMPLE_RATE).items():
        loss_db = measure_alarm_loss_db(alarm * noise.std(), noise, SAMPLE_RATE, settings=settings)
        assert loss_db < 3, name


@pytest.mark.parametrize("pitch_hz", [2500, 2700, 3150])
def test_high_smoke_alarm_in_hiss_is_not_taken_for_whine(white_noise, focus, pitch_hz):
    noise = scale_to_level(signal.lfilter([1], [1, -0.8], white_noise), -26)
    time_s = np.arange(6 * SAMPLE_RATE) / SAMPLE_RATE
    tone = scale_to_level(np.sin(2 * np.pi * pitch_hz * time_s), -26)
    alarm = np.where(time_s % 1 < 0.5, tone, 0)
    settings = nv.Settings(focus=focus)
    assert measure_alarm_loss_db(alarm, noise, SAMPLE_RATE, settings=settings) < 3


def test_clean_speech_survives_digital_silence(speech, focus):
    silence = np.zeros(10 * SAMPLE_RATE, np.float32)
    samples = np.concatenate([speech[:SAMPLE_RATE], silence, speech])
    output = nv.enhance(samples, SAMPLE_RATE, nv.Settings(focus=focus))[-len(speech) :]
    assert measure_level_db(output) == pytest.approx(measure_level_db(speech), abs=0.5)
    assert stoi(speech, output, SAMPLE_RATE) > 0.99
