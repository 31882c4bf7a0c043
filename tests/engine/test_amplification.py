import numpy as np
import pytest

import nearvoice as nv
from nearvoice.engine.dsp.prescription import CHANNEL_HZ, EDGES_HZ, SPEECH_SPECTRUM_DB
from nearvoice.engine.limits import AUDIOGRAM_POINTS
from nearvoice.hearing.gain_table import compute_channel_gains_db
from nearvoice.hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, get_thresholds
from nearvoice.samples import resample
from testbed.levels import measure_band_gain_db, measure_gain_db, measure_level_db, scale_to_level
from tests.helpers import NO_REDUCTION, SAMPLE_RATE

ASYMMETRIC_LOSS = nv.Audiogram(get_thresholds("N1"), get_thresholds("N3"))
# pyclarity 0.9.0's CAMFIT for speech at 50, 65 and 80 dB SPL, in our eight channels.
PYCLARITY_DB = {
    "N1": [
        [2.1, 0.0, 0.0, 0.0, 0.0, 4.9, 16.0, 29.2],
        [0.0, 0.0, 0.0, 0.0, 0.0, 4.9, 14.4, 20.2],
        [0.0, 0.0, 0.0, 0.0, 0.0, 4.9, 12.8, 11.2],
    ],
    "N3": [
        [15.8, 13.8, 12.1, 17.1, 25.7, 31.0, 36.5, 52.9],
        [6.3, 7.3, 8.8, 14.2, 20.4, 25.2, 28.8, 43.0],
        [0.0, 0.8, 5.5, 11.2, 15.0, 19.4, 21.1, 33.1],
    ],
    "N5": [
        [45.2, 39.7, 37.0, 43.0, 53.8, 52.7, 53.2, 67.9],
        [35.4, 29.8, 27.1, 33.2, 43.9, 42.8, 43.3, 57.3],
        [25.5, 19.9, 17.3, 23.3, 34.0, 32.9, 33.5, 42.3],
    ],
}


def measure_gain_near_db(hz, before, after, sample_rate=SAMPLE_RATE):
    """Return the gain in the third of an octave around `hz`, for each channel of `after`."""
    return measure_band_gain_db(before, after, sample_rate, hz / 1.12, hz * 1.12)


@pytest.mark.parametrize("name", PYCLARITY_DB)
def test_prescription_matches_camfit_up_to_the_cap(name):
    actual_db, expected_db = (
        compute_channel_gains_db(get_thresholds(name)),
        np.minimum(PYCLARITY_DB[name], 35),
    )
    np.testing.assert_allclose(actual_db[:, :-1], expected_db[:, :-1], atol=0.3)
    np.testing.assert_allclose(
        actual_db[:, -1], expected_db[:, -1], atol=2
    )  # it extrapolates past 6 kHz


@pytest.mark.parametrize("sample_rate", [16_000, 44_100])
def test_speech_gets_the_prescribed_gain_and_a_missing_ear_none(speech, sample_rate):
    samples = resample(scale_to_level(speech, -50), SAMPLE_RATE, sample_rate)
    output = nv.enhance(samples, sample_rate, audiogram=nv.Audiogram(right=ASYMMETRIC_LOSS.right))
    left, right = np.transpose(
        [measure_gain_near_db(hz, samples, output, sample_rate) for hz in CHANNEL_HZ[1:]]
    )
    np.testing.assert_allclose(
        right, compute_channel_gains_db(ASYMMETRIC_LOSS.right)[1, 1:], atol=4
    )
    np.testing.assert_allclose(left, 0, atol=1)


def test_soft_and_loud_sound_is_compressed_as_prescribed():
    """Steady tones are not speech, so the assumed speech level stays at −30 dBFS."""
    channel = 4
    gains_db = []
    tone = np.sin(2 * np.pi * CHANNEL_HZ[channel] / SAMPLE_RATE * np.arange(SAMPLE_RATE))
    for relative_db in (-40, -15, 0, 15):
        samples = scale_to_level(tone, -30 + SPEECH_SPECTRUM_DB[channel] + relative_db)
        stream = nv.Enhancer(
            SAMPLE_RATE, settings=NO_REDUCTION, audiogram=nv.Audiogram(get_thresholds("N2"))
        )
        gains_db.append(
            measure_level_db(stream.process(samples)[SAMPLE_RATE // 2 :, 0])
            - measure_level_db(samples)
        )
    soft, ordinary, loud = compute_channel_gains_db(get_thresholds("N2"))[:, channel]
    assert gains_db == pytest.approx([soft, soft, ordinary, loud], abs=0.7)


@pytest.mark.parametrize("options", [{}, {"live": True}, {"live": True, "auto_level": True}])
def test_frequency_shape_and_interaural_difference_hold_at_every_level(speech, options):
    differences_db = []
    for level_dbfs in (-50, -35, -22):
        samples = scale_to_level(speech, level_dbfs)
        output = nv.Enhancer(SAMPLE_RATE, audiogram=ASYMMETRIC_LOSS, **options).process(samples)
        low, middle, high = (measure_gain_near_db(hz, samples, output) for hz in (500, 2000, 4000))
        differences_db.append([high[1] - low[1], middle[1] - middle[0]])
    assert np.min(differences_db) > 10
    assert np.ptp(differences_db, axis=0).max() < 3


def test_volume_takes_effect_without_headroom(speech):
    levels = []
    for volume_db in (-5, -15):
        stream = nv.Enhancer(SAMPLE_RATE, audiogram=nv.Audiogram(get_thresholds("N5")), live=True)
        stream.volume_db = volume_db
        levels.append(measure_level_db(stream.process(speech)))
    assert levels[0] - levels[1] == pytest.approx(10, abs=0.5)


def test_missing_frequencies_are_interpolated_over_octaves(white_noise):
    full = {500: 30, 1000: 40, 2000: 50, 4000: 60}
    output = nv.enhance(
        white_noise[:SAMPLE_RATE],
        SAMPLE_RATE,
        NO_REDUCTION,
        nv.Audiogram(full, {500: 30, 4000: 60}),
    )
    np.testing.assert_allclose(*output.T, atol=1e-4)


def test_audiogram_of_maximum_length_is_used(white_noise):
    flat = dict.fromkeys(np.geomspace(250, 8000, AUDIOGRAM_POINTS).round().tolist(), 50)
    output = nv.enhance(
        white_noise[:SAMPLE_RATE], SAMPLE_RATE, NO_REDUCTION, nv.Audiogram(flat, {1000: 50})
    )
    np.testing.assert_allclose(*output.T, atol=1e-4)


@pytest.mark.parametrize("shape", [(999,), (999, 1), (999, 2), (999, 6)])
@pytest.mark.parametrize(
    "options", [{"audiogram": ASYMMETRIC_LOSS}, {"preferred_sound": "N2"}, {"balance_db": 3}]
)
def test_per_ear_options_give_two_channels(shape, options):
    assert nv.enhance(np.zeros(shape, np.int16), SAMPLE_RATE, **options).shape == (999, 2)


@pytest.mark.parametrize("audiogram", [None, nv.Audiogram(*[get_thresholds("N1")] * 2)])
@pytest.mark.parametrize("tone_db", [-10, 6])
def test_tone_tilts_the_sound_and_keeps_its_level(speech, audiogram, tone_db):
    samples = scale_to_level(speech, -45)
    plain, tilted = (
        nv.enhance(samples, SAMPLE_RATE, NO_REDUCTION, audiogram, tone_db=value).reshape(
            len(samples), -1
        )[:, 0]
        for value in (0, tone_db)
    )
    tilt_db = measure_gain_near_db(4000, plain, tilted) - measure_gain_near_db(1000, plain, tilted)
    assert tilt_db == pytest.approx(tone_db, abs=1)
    assert measure_level_db(tilted) == pytest.approx(measure_level_db(plain), abs=2)


@pytest.mark.parametrize(("balance_db", "gains_db"), [(6, [-6, 0]), (-20, [0, -20])])
def test_balance_attenuates_the_opposite_ear(white_noise, balance_db, gains_db):
    output = nv.enhance(white_noise[:SAMPLE_RATE], SAMPLE_RATE, NO_REDUCTION, balance_db=balance_db)
    assert measure_band_gain_db(
        white_noise[:SAMPLE_RATE], output, SAMPLE_RATE, 100, 7000
    ) == pytest.approx(gains_db, abs=0.1)


@pytest.mark.parametrize("control", ["tone_db", "balance_db"])
def test_tone_and_balance_change_smoothly(control):
    tone = np.tile(0.01 * np.sin(np.pi / 2 * np.arange(SAMPLE_RATE)), (2, 1)).T
    stream = nv.Enhancer(SAMPLE_RATE, 2, NO_REDUCTION)
    before = stream.process(tone)
    setattr(stream, control, 10)
    hops = np.concatenate([before[-80:], stream.process(tone)])[:, 0].reshape(-1, 80)
    levels = np.array([*map(measure_level_db, hops)])
    assert abs(np.diff(levels)).max() < 0.5
    assert abs(levels[-1] - levels[0]) > 9


def test_balance_requires_two_output_channels():
    with pytest.raises(nv.InputError, match="two channels"):
        nv.Enhancer(SAMPLE_RATE).balance_db = 3


@pytest.mark.parametrize("name", STANDARD_AUDIOGRAM_NAMES)
def test_preferred_sound_keeps_the_speech_level(speech, name):
    output = nv.enhance(speech, SAMPLE_RATE, preferred_sound=name)
    assert measure_level_db(output) == pytest.approx(measure_level_db(speech), abs=2)


@pytest.mark.parametrize(
    ("level_dbfs", "auto_level"), [(-45, True), (-45, False), (-22, False)], ids=str
)
@pytest.mark.parametrize(
    ("better", "worse", "max_attenuation_db"),
    [
        ({1000: 10}, {1000: 120}, 10),
        ({1000: 10}, {1000: 70}, 10),
        (get_thresholds("N1"), get_thresholds("N3"), 10),
        (get_thresholds("S1"), get_thresholds("N6"), 10),
        ({}, get_thresholds("N5"), 0.5),
    ],
)
def test_better_ear_stays_near_its_unamplified_level(
    speech, better, worse, max_attenuation_db, level_dbfs, auto_level
):
    samples = scale_to_level(speech[: 5 * SAMPLE_RATE], level_dbfs)
    options = {"live": True, "auto_level": auto_level, "volume_db": -16}
    plain, amplified = (
        nv.Enhancer(SAMPLE_RATE, audiogram=audiogram, **options).process(samples)[SAMPLE_RATE:]
        for audiogram in (None, nv.Audiogram(left=worse, right=better))
    )
    worse_db, better_db = (measure_gain_db(plain, ear) for ear in amplified.T)
    assert better_db > -max_attenuation_db
    assert worse_db > (better_db + 10 if better else 2)


def test_limited_ear_keeps_its_frequency_shape_and_is_not_clipped(speech):
    audiogram = nv.Audiogram(get_thresholds("N2"), get_thresholds("N5"))
    tilts_db = []
    for level_dbfs in (-60, -25):
        samples = scale_to_level(speech, level_dbfs)
        output = nv.enhance(samples, SAMPLE_RATE, audiogram=audiogram)
        low_db, high_db = (measure_gain_near_db(hz, samples, output) for hz in (500, 4000))
        tilts_db.append(high_db - low_db)
    assert measure_level_db(output[:, 1]) < -14
    assert np.mean(abs(output) > 0.99) < 1e-3
    assert tilts_db[1] == pytest.approx(tilts_db[0], abs=1.5)


def test_gain_is_capped_and_normal_hearing_gets_none(speech):
    samples = scale_to_level(speech, -70)
    output = nv.enhance(samples, SAMPLE_RATE, NO_REDUCTION, nv.Audiogram({1000: 120}, {1000: 0}))
    settled = slice(3 * SAMPLE_RATE, None)
    gains_db = measure_band_gain_db(samples[settled], output[settled], SAMPLE_RATE, *EDGES_HZ[-2:])
    assert gains_db == pytest.approx([35, 0], abs=0.5)
