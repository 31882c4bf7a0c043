from itertools import pairwise

import numpy as np
import pytest
from scipy import signal

import nearvoice as nv
from nearvoice.samples import resample
from testbed.levels import measure_level_db
from testbed.scenarios import generate_alarms, measure_alarm_loss_db
from tests.helpers import ESTIMATORS, SAMPLE_RATE

ADAPTIVE_ESTIMATORS = ["neural", "tracker"]


def measure_change_db(samples, span=slice(None), sample_rate=SAMPLE_RATE, **settings):
    return measure_level_db(
        nv.enhance(samples, sample_rate, nv.Settings(**settings))[span]
    ) - measure_level_db(samples[span])


@pytest.mark.parametrize(
    ("xi", "gamma", "beta", "mu", "nu", "gain"),
    [
        (1, 2, 1, 1.74, 0.126, 0.4541738),
        (1, 2, 2, 1.74, 0.126, 0.04819974),
        (10, 11, 0.5, 2.5, 1, 1.972972),
        (0.1, 1, 1, 2, 0.9, 0.1912059),
        (0.01, 0.5, 5, 1.75, 0.75, 0.002463695),
    ],
)
def test_equation_14(xi, gamma, beta, mu, nu, gain):
    assert nv.gains.sgjmap(xi, gamma, beta, mu, nu) == pytest.approx(gain, rel=1e-6)


def test_jmap_and_the_limits_of_the_rules():
    xi, gamma = np.geomspace(1e-3, 1e3, 7)[:, None], np.geomspace(0.1, 100, 4)
    expected = (xi + np.sqrt(xi**2 + 2 * (1 + xi) * xi / gamma)) / (2 * (1 + xi))
    np.testing.assert_allclose(nv.gains.jmap(xi, gamma), expected)
    np.testing.assert_allclose(
        nv.gains.sgjmap([0, np.inf], [1, np.inf], beta=2), [0, 0.5], atol=1e-9
    )
    with pytest.raises(nv.InputError, match="not dB"):
        nv.gains.sgjmap(-5, 1)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_snr_improves_in_steady_noise(speech, white_noise, estimator):
    clean = np.pad(speech, (SAMPLE_RATE, 0))[: len(white_noise)]
    output = nv.enhance(clean + white_noise, SAMPLE_RATE, nv.Settings(estimator=estimator))
    assert measure_level_db(output - clean) < measure_level_db(white_noise) - 3


@pytest.mark.parametrize("sample_rate", [8000, 11_025, 16_000, 44_100, 48_000, 96_000])
def test_network_improves_snr_at_every_sample_rate(noisy_speech, speech, sample_rate):
    samples, clean = (
        resample(noisy_speech, SAMPLE_RATE, sample_rate),
        resample(speech, SAMPLE_RATE, sample_rate),
    )
    assert (
        measure_level_db(nv.enhance(samples, sample_rate) - clean)
        < measure_level_db(samples - clean) - 5
    )


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_maximum_reduction_is_reached_and_not_exceeded(white_noise, estimator):
    assert measure_change_db(
        white_noise, slice(2 * SAMPLE_RATE, None), estimator=estimator, max_reduction_db=8
    ) == pytest.approx(-8, abs=0.5)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_each_step_of_beta_removes_more(noisy_speech, estimator):
    changes = [
        measure_change_db(noisy_speech, beta=beta, estimator=estimator)
        for beta in (0.1, 0.3, 1, 2.5, 5)
    ]
    assert all(weaker - stronger > 0.05 for weaker, stronger in pairwise([0, *changes]))


@pytest.mark.parametrize("estimator", ADAPTIVE_ESTIMATORS)
@pytest.mark.parametrize("beta", [0.1, 5])
def test_clean_speech_keeps_its_level(speech, estimator, beta):
    assert -2 < measure_change_db(speech, beta=beta, estimator=estimator) <= 0.001


def test_only_the_published_rule_changes_the_volume_and_never_live(speech):
    settings = nv.Settings(rule="published", beta=0.5)
    assert measure_level_db(nv.enhance(speech, SAMPLE_RATE, settings)) == pytest.approx(
        measure_level_db(speech) + 6, abs=0.3
    )
    assert measure_level_db(
        nv.Enhancer(SAMPLE_RATE, settings=settings, live=True).process(speech)
    ) <= measure_level_db(speech)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_gains_are_independent_of_level_and_dtype(noisy_speech, estimator):
    settings = nv.Settings(estimator=estimator)
    expected = nv.enhance(noisy_speech, SAMPLE_RATE, settings)
    np.testing.assert_allclose(
        nv.enhance(noisy_speech / 316, SAMPLE_RATE, settings) * 316, expected, atol=1e-3
    )
    np.testing.assert_allclose(
        nv.enhance((noisy_speech * 32768).astype(np.int16), SAMPLE_RATE, settings) / 32768,
        expected,
        atol=1e-4,
    )


@pytest.mark.parametrize("estimator", ADAPTIVE_ESTIMATORS)
def test_speech_from_the_first_sample_is_kept(speech, white_noise, estimator):
    onset = speech[np.argmax(abs(speech) > 0.1) :][:SAMPLE_RATE] + white_noise[:SAMPLE_RATE] / 8
    assert measure_change_db(onset, slice(SAMPLE_RATE // 2), estimator=estimator) > -3


@pytest.mark.parametrize("estimator", ADAPTIVE_ESTIMATORS)
def test_a_plosive_after_a_pause_is_kept(speech, white_noise, estimator):
    burst = (
        signal.sosfilt(
            signal.butter(2, [2500, 6500], "band", fs=SAMPLE_RATE, output="sos"), white_noise[-480:]
        )
        * 2.5
    )
    vowel = speech[np.argmax(abs(speech) > 0.1) :][:4000]
    samples = np.concatenate([speech[: 4 * SAMPLE_RATE], np.zeros(SAMPLE_RATE // 2), burst, vowel])
    vowel_start = len(samples) - len(vowel)
    assert (
        measure_change_db(
            samples + white_noise[: len(samples)] / 10,
            slice(vowel_start - len(burst), vowel_start),
            estimator=estimator,
        )
        > -6
    )


@pytest.mark.parametrize("estimator", ADAPTIVE_ESTIMATORS)
def test_sudden_rise_in_noise_is_tracked(white_noise, estimator):
    rising = white_noise * np.where(np.arange(len(white_noise)) < 3 * SAMPLE_RATE, 0.1, 1)
    assert (
        measure_change_db(rising, slice(5 * SAMPLE_RATE, 6 * SAMPLE_RATE), estimator=estimator)
        < -10
    )


@pytest.mark.parametrize("estimator", ADAPTIVE_ESTIMATORS)
def test_noise_that_starts_after_clean_speech_is_removed(speech, white_noise, estimator):
    samples = np.concatenate(
        [speech + white_noise[: len(speech)] / 100, white_noise[: 4 * SAMPLE_RATE]]
    )
    assert measure_change_db(samples, slice(-SAMPLE_RATE, None), estimator=estimator) < -10


@pytest.mark.parametrize("name", generate_alarms(SAMPLE_RATE))
def test_alarms_stay_audible(noisy_speech, speech, name):
    noise = noisy_speech - speech
    assert (
        measure_alarm_loss_db(generate_alarms(SAMPLE_RATE)[name] * noise.std(), noise, SAMPLE_RATE)
        < 2
    )


@pytest.mark.slow
def test_loudness_matching_equalises_the_speech_level(noisy_speech, speech):
    def measure_speech_db(settings, matched):
        halves = [
            nv.Enhancer(SAMPLE_RATE, settings=settings, match_loudness=matched).process(
                np.tile(speech + sign * (noisy_speech - speech), 2)
            )
            for sign in (1, -1)
        ]
        return measure_level_db(sum(halves)[len(speech) :])

    strengths = [nv.Settings().with_strength(step) for step in (0, 3, 5, 10)]
    assert (
        np.ptp([measure_speech_db(settings, True) for settings in strengths])
        < 1
        < np.ptp([measure_speech_db(settings, False) for settings in strengths])
    )
