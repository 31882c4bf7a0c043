"""Limits on the level of the output, for each destination."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import nearvoice as nv
from nearvoice.engine.limits import (
    BALANCE_RANGE_DB,
    INITIAL_VOLUME_DB,
    LIVE_CEILING_DBFS,
    MAX_SAMPLE,
    TONE_RANGE_DB,
    VOLUME_RANGE_DB,
)
from nearvoice.settings import CHOICES, RANGES
from testbed.levels import measure_gain_db, measure_level_db, scale_to_level
from testbed.scenarios import SEVERE_LOSS, generate_alarms, simulate_feedback
from tests.helpers import NO_REDUCTION, SAMPLE_RATE

SETTINGS = st.builds(
    nv.Settings,
    **{name: st.floats(*limits) for name, limits in RANGES.items()},
    **{name: st.sampled_from(choices) for name, choices in CHOICES.items()},
)
THRESHOLDS = st.dictionaries(st.integers(100, 20_000), st.floats(-20, 130), min_size=1, max_size=8)
# Denormals, overloads, and values whose squares or sums overflow float32.
SCALES = [0, 1e-40, 1e-3, 1, 30, 1e5, 1e30, 3e38, np.inf, np.nan]
CHANGES = st.fixed_dictionaries(
    {
        "settings": SETTINGS,
        "volume_db": st.floats(*VOLUME_RANGE_DB),
        "tone_db": st.floats(*TONE_RANGE_DB),
        "balance_db": st.floats(*BALANCE_RANGE_DB),
        "own_voice_probability": st.floats(0, 1),
    }
)
STEPS = st.tuples(CHANGES, st.sampled_from(SCALES), st.floats(0, 3), st.integers(0, 6000))
LOUDEST = {"settings": NO_REDUCTION, "volume_db": 20, "tone_db": 10, "balance_db": 20}
EXTREME_STEPS = [(LOUDEST, scale, 1.5, 2000) for scale in SCALES + SCALES[::-1]]


@given(
    st.lists(STEPS, min_size=4, max_size=10),
    st.none() | st.builds(nv.Audiogram, THRESHOLDS, THRESHOLDS),
    st.sampled_from([SAMPLE_RATE, 48_000]),
    st.fixed_dictionaries(dict.fromkeys(["live", "match_loudness", "auto_level"], st.booleans())),
)
@example(EXTREME_STEPS, SEVERE_LOSS, 48_000, {"live": True, "auto_level": True})
@example(EXTREME_STEPS, None, SAMPLE_RATE, {"live": True, "match_loudness": True})
@example(EXTREME_STEPS, SEVERE_LOSS, SAMPLE_RATE, {"live": False})
def test_output_never_exceeds_the_ceiling(white_noise, steps, audiogram, sample_rate, options):
    stream = nv.Enhancer(
        sample_rate, audiogram=audiogram, balance_db=1, limit_to_full_scale=True, **options
    )
    ceiling = 10 ** (LIVE_CEILING_DBFS / 20) if options["live"] else 1
    for changes, scale, frequency, length in steps:
        for name, value in changes.items():
            setattr(stream, name, value)
        with np.errstate(invalid="ignore"):
            block = scale * (np.sin(frequency * np.arange(length)) + 10 * white_noise[:length])
        assert (abs(stream.process(block)) <= ceiling).all()


@pytest.mark.parametrize("options", [{}, {"live": True, "auto_level": True}], ids=["file", "live"])
def test_overflowing_input_leaves_no_lasting_state(speech, options):
    samples = speech[: 7 * SAMPLE_RATE]
    disturbed, undisturbed = (
        nv.Enhancer(SAMPLE_RATE, audiogram=SEVERE_LOSS, **options) for _ in range(2)
    )
    for scale in SCALES:
        disturbed.process(np.resize([scale, -scale, -scale], 800).astype(np.float32))
    outputs = [stream.process(samples)[-SAMPLE_RATE:] for stream in (undisturbed, disturbed)]
    assert measure_gain_db(*outputs) == pytest.approx(0, abs=3)


@pytest.mark.parametrize("peak", [4, MAX_SAMPLE * 0.9])
def test_float_recording_above_full_scale_keeps_its_headroom(noisy_speech, peak):
    samples = noisy_speech[: 3 * SAMPLE_RATE] / abs(noisy_speech[: 3 * SAMPLE_RATE]).max()
    expected = 2 * nv.enhance(samples / 2, SAMPLE_RATE)
    output = nv.enhance(samples * peak, SAMPLE_RATE) / peak
    assert measure_gain_db(expected, output - expected) < -40


def test_input_within_full_scale_stays_within_full_scale(speech):
    stream = nv.Enhancer(SAMPLE_RATE, volume_db=20)
    assert abs(stream.process(speech / abs(speech).max())).max() == 1


def test_headphones_fade_in_and_mute_quickly(white_noise):
    stream = nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION, live=True)
    output = stream.process(white_noise[:SAMPLE_RATE])
    assert measure_gain_db(white_noise, output[:800]) < -30
    assert measure_gain_db(white_noise, output[8000:]) == pytest.approx(0, abs=1)
    stream.muted = True
    assert not stream.process(white_noise[:SAMPLE_RATE])[480:].any()


def test_volume_rises_gradually(white_noise):
    stream = nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION)
    stream.process(white_noise[:SAMPLE_RATE])
    stream.volume_db = 20
    output = stream.process(white_noise[:SAMPLE_RATE])
    assert measure_gain_db(white_noise, output[:800]) < 3
    assert measure_gain_db(white_noise, output[8000:]) == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize(
    ("options", "expected_db"),
    [
        ({"live": True}, 0),
        ({"live": True, "auto_level": True}, INITIAL_VOLUME_DB),
        ({"live": True, "audiogram": SEVERE_LOSS}, INITIAL_VOLUME_DB),
        ({"destination": "headphones", "preferred_sound": "N3"}, INITIAL_VOLUME_DB),
        ({"live": True, "auto_level": True, "volume_db": -3}, -3),
        ({"destination": "call", "auto_level": True}, 0),
        ({"auto_level": True, "audiogram": SEVERE_LOSS}, 0),
    ],
)
def test_headphones_start_low_whenever_they_amplify(options, expected_db):
    assert nv.Enhancer(SAMPLE_RATE, **options).volume_db == expected_db


@pytest.mark.parametrize(
    "settings", [NO_REDUCTION, nv.Settings(), nv.Settings(content="television")]
)
@pytest.mark.parametrize("auto_level", [False, True])
@pytest.mark.parametrize("audiogram", [None, nv.Audiogram({1000: 10}, {1000: 70})])
@pytest.mark.parametrize("ring_hz", [90, 2900], ids=["door", "plate"])
def test_sudden_sound_stays_within_6_db_of_the_peaks_of_speech(
    speech, white_noise, ring_hz, audiogram, auto_level, settings
):
    time_s = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    ring = np.sin(2 * np.pi * ring_hz * time_s) * np.exp(-time_s / 0.2)
    samples = scale_to_level(speech[: 4 * SAMPLE_RATE], -45)
    samples[-SAMPLE_RATE:] += 0.5 * ring + 8 * white_noise[:SAMPLE_RATE] * np.exp(-time_s / 0.05)
    stream = nv.Enhancer(SAMPLE_RATE, 1, settings, audiogram, live=True, auto_level=auto_level)
    magnitudes = abs(stream.process(samples))
    speech_peaks = magnitudes[SAMPLE_RATE // 2 : -SAMPLE_RATE].max(axis=0)
    assert (magnitudes[-SAMPLE_RATE:].max(axis=0) < 2 * speech_peaks).all()


def test_faint_talker_does_not_make_an_alarm_faint(speech):
    alarm = scale_to_level(generate_alarms(SAMPLE_RATE, 1)["two-tone siren"], -40)
    samples = np.r_[scale_to_level(speech[: 4 * SAMPLE_RATE], -75), alarm]
    output = nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION, live=True).process(samples)
    assert measure_level_db(output[-len(alarm) :]) > -43


@pytest.mark.parametrize("live", [False, True])
def test_call_has_no_fade_in_lower_ceiling_or_probe_noise(live):
    alarm = (0.3 * generate_alarms(SAMPLE_RATE, 2)["two-tone siren"]).astype(np.float32)
    call = nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION, live=live, destination="call")
    expected = nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION).process(alarm)
    np.testing.assert_array_equal(call.process(alarm), expected)
    assert call.levels_dbfs == pytest.approx([measure_level_db(alarm)] * 2, abs=2)


def test_call_is_never_muted_and_never_exceeds_full_scale(noisy_speech):
    call = nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION, destination="call")
    assert simulate_feedback(call, noisy_speech[: 2 * SAMPLE_RATE], np.ones(1), 0.04, 6) == np.inf
    assert abs(call.process(np.full(800, 5.0))).max() == 1


@pytest.mark.parametrize(
    "options", [{"audiogram": SEVERE_LOSS}, {"preferred_sound": "N2"}, {"balance_db": 3}]
)
def test_call_rejects_the_listeners_own_amplification(options):
    with pytest.raises(nv.InputError, match="cannot be used with destination 'call'"):
        nv.Enhancer(SAMPLE_RATE, destination="call", **options)
