"""What each ready-made situation guarantees."""

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.hearing.standard_audiograms import get_thresholds
from nearvoice.settings import SITUATIONS
from testbed.conversation import add_reverberation
from testbed.levels import (
    measure_band_gain_db,
    measure_gain_db,
    scale_to_level,
    separate_by_phase_inversion,
)
from testbed.scenarios import generate_alarms, measure_alarm_loss_db, simulate_feedback
from testbed.situations import (
    generate_effects,
    generate_piano,
    measure_music_gains_db,
    measure_talker_loss_db,
    measure_television,
)
from tests.helpers import SAMPLE_RATE

MUSIC = SITUATIONS["music"]
MODERATE_LOSS = nv.Audiogram(*[get_thresholds("N3")] * 2)


@pytest.fixture(scope="module")
def piano():
    return generate_piano(10)


def test_situations_are_found_by_name():
    assert nv.Settings.from_situation("everyday") == nv.Settings()
    with pytest.raises(nv.InputError, match="restaurant, lecture, television, music, not 'pub'"):
        nv.Settings.from_situation("pub")


def test_restaurant_favours_the_nearest_voice(talkers):
    near = scale_to_level(add_reverberation(np.tile(talkers[0], 2), 12), -45)
    far = scale_to_level(add_reverberation(np.tile(talkers[1], 2), -3, seed=1), -49)
    near_output, far_output = separate_by_phase_inversion(
        lambda samples: nv.enhance(samples, SAMPLE_RATE, SITUATIONS["restaurant"]), near, far
    )
    assert measure_gain_db(near, near_output) > measure_gain_db(far, far_output) + 3


@pytest.mark.parametrize("strength", [2, 5, 10])
@pytest.mark.parametrize(
    ("direct_db", "reverberation_s", "snr_db"), [(-3, 0.8, 5), (-10, 2, 10), (-10, 2.5, 30)]
)
def test_lecture_keeps_a_lone_far_talker_at_any_strength(
    speech, background_noise, strength, direct_db, reverberation_s, snr_db
):
    talker = add_reverberation(speech[: 5 * SAMPLE_RATE], direct_db, reverberation_s)
    talker = scale_to_level(talker, -50)
    noise = scale_to_level(background_noise[: len(talker)], -50 - snr_db)
    settings = SITUATIONS["lecture"].with_strength(strength)
    assert 0 < measure_talker_loss_db(talker, noise, settings) < 6


def simulate_television(speech, generate_background, snr_db):
    dialogue = scale_to_level(speech[: 6 * SAMPLE_RATE], -30)
    return measure_television(dialogue, scale_to_level(generate_background(10), -30 - snr_db))


def expect_shortfall(*arguments, reason):
    """Mark a target that the bundled network does not meet. The benchmarks report it."""
    return pytest.param(*arguments, marks=pytest.mark.xfail(reason=reason, strict=True))


@pytest.mark.parametrize(
    ("generate_background", "snr_db"),
    [
        (generate_effects, 0),
        (generate_effects, 6),
        expect_shortfall(generate_piano, 0, reason="7.3 dB: partials near the voice's pass"),
        (generate_piano, 6),
    ],
)
def test_television_raises_dialogue_by_8_db(speech, generate_background, snr_db):
    assert simulate_television(speech, generate_background, snr_db).dialogue_benefit >= 8


@pytest.mark.parametrize("generate_background", [generate_piano, generate_effects])
@pytest.mark.parametrize("snr_db", [0, 6])
def test_television_keeps_the_background_audible_and_steady(speech, generate_background, snr_db):
    result = simulate_television(speech, generate_background, snr_db)
    assert result.dialogue_benefit > 6
    assert result.background_loss <= 12
    assert result.background_step < 3


@pytest.mark.parametrize(
    "generate_background",
    [
        generate_effects,
        expect_shortfall(generate_piano, reason="4.7 dB: two notes are partly kept, as alarms"),
    ],
)
def test_television_does_not_pump_between_dialogue(speech, generate_background):
    assert simulate_television(speech, generate_background, 0).interlude_range < 3


@pytest.mark.parametrize("situation", ["television", "music"])
def test_smoke_alarm_is_kept(background_noise, situation):
    alarm = generate_alarms(SAMPLE_RATE, 3)["smoke alarm, 3,150 Hz"] * background_noise.std()
    settings = SITUATIONS[situation]
    assert measure_alarm_loss_db(alarm, background_noise, SAMPLE_RATE, settings=settings) < 2


@pytest.mark.parametrize("level_dbfs", [-45, -26])
def test_music_passes_without_reduction_levelling_or_probe_noise(piano, level_dbfs):
    music = scale_to_level(piano, level_dbfs)
    stream = nv.Enhancer(SAMPLE_RATE, settings=MUSIC, live=True, auto_level=True)
    output = np.concatenate(list(stream.aligned([music])))[SAMPLE_RATE:]
    expected = music[SAMPLE_RATE:] * 10 ** (stream.volume_db / 20)
    assert measure_gain_db(expected, output - expected) < -60


@pytest.mark.parametrize("level_dbfs", [-45, -22])
def test_music_is_amplified_with_a_constant_gain(piano, speech, level_dbfs):
    song = scale_to_level(piano[: len(speech)] + scale_to_level(speech, 0), level_dbfs)
    song *= np.geomspace(0.1, 1, len(song), dtype=np.float32)
    assert np.ptp(measure_music_gains_db(song, audiogram=MODERATE_LOSS)) < 3
    stream = nv.Enhancer(SAMPLE_RATE, 1, MUSIC, MODERATE_LOSS, live=True)
    treble_gain_db = measure_band_gain_db(song, stream.process(song), SAMPLE_RATE, 3500, 4500)
    assert min(treble_gain_db) - stream.volume_db > 15


def test_loud_music_file_is_amplified_without_being_limited(piano):
    music = scale_to_level(piano, -17)
    severe_loss = nv.Audiogram(*[get_thresholds("N5")] * 2)
    output = nv.enhance(music, SAMPLE_RATE, MUSIC, severe_loss)[SAMPLE_RATE:]
    assert np.mean(abs(output) > 0.99) < 1e-3


@pytest.mark.parametrize("delay_s", [0.02, 0.12])
@pytest.mark.parametrize(("reverberation_s", "loop_gain_db"), [(0.001, 3), (0.2, 9)])
def test_feedback_is_muted_during_music(piano, delay_s, reverberation_s, loop_gain_db):
    path = add_reverberation(np.r_[1, np.zeros(3999)], 0, reverberation_s)
    stream = nv.Enhancer(SAMPLE_RATE, settings=MUSIC, live=True)
    music = scale_to_level(piano[: 5 * SAMPLE_RATE], -35)
    assert simulate_feedback(stream, music, path, delay_s, loop_gain_db) <= 1


@pytest.mark.parametrize("name", ["television", "music"])
def test_change_of_situation_is_gradual(speech, name):
    stream = nv.Enhancer(SAMPLE_RATE, 1, None, MODERATE_LOSS, live=True, auto_level=True)
    stream.process(scale_to_level(speech[: 3 * SAMPLE_RATE], -45))
    tone = 0.002 * np.sin(2 * np.pi * 1000 * np.arange(SAMPLE_RATE) / SAMPLE_RATE)
    stream.process(tone)
    for settings in (SITUATIONS[name], nv.Settings()):
        stream.settings = settings
        levels_db = 10 * np.log10(np.mean(stream.process(tone)[:, 0].reshape(-1, 80) ** 2, axis=1))
        assert np.diff(levels_db).max() < 4
