"""Properties that hold for any signal, sample rate and block size."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearvoice as nv
from nearvoice.processing.options import Options
from nearvoice.processing.parallel import enhance_blocks
from testbed.levels import measure_level_db
from tests.helpers import ESTIMATORS, NO_REDUCTION, SAMPLE_RATE

SAMPLE_RATES = [8000, 8031, 11_025, 16_000, 22_050, 32_000, 44_100, 48_000, 88_200, 96_000]


@pytest.mark.parametrize("sample_rate", SAMPLE_RATES)
def test_impulse_is_delayed_by_exactly_latency_samples(sample_rate):
    stream = nv.Enhancer(sample_rate, settings=NO_REDUCTION)
    impulse = np.zeros(sample_rate // 5, np.float32)
    impulse[501] = 0.5
    np.testing.assert_allclose(
        stream.process(impulse), np.roll(impulse, stream.latency_samples), atol=1e-5
    )
    assert stream.latency_samples <= sample_rate / 100


@pytest.mark.parametrize("rule", ["levelled", "published", "jmap"])
@pytest.mark.parametrize("sample_rate", [8000, 44_100, 96_000])
def test_no_reduction_returns_the_input(noisy_speech, sample_rate, rule):
    loud = noisy_speech / abs(noisy_speech).max()
    np.testing.assert_allclose(
        nv.enhance(loud, sample_rate, NO_REDUCTION.replace(rule=rule, beta=0.1)), loud, atol=1e-4
    )


@given(
    st.lists(st.integers(0, 20_000), max_size=30),
    st.sampled_from(SAMPLE_RATES),
    st.sampled_from(ESTIMATORS),
    st.booleans(),
)
def test_output_is_independent_of_block_sizes(noisy_speech, cuts, sample_rate, estimator, live):
    samples = noisy_speech[:40_000].reshape(-1, 2)
    unsplit, split = (
        nv.Enhancer(sample_rate, 2, nv.Settings(estimator=estimator), live=live) for _ in range(2)
    )
    blocks = [split.process(block) for block in np.split(samples, sorted(cuts + cuts[:2]))]
    np.testing.assert_allclose(np.concatenate(blocks), unsplit.process(samples), atol=1e-6)


def test_mono_blocks_of_changing_lengths_are_not_overwritten_by_later_ones(noisy_speech):
    stream = nv.Enhancer(SAMPLE_RATE)
    cuts = np.cumsum([160, 160, 0, 7, 7, 5000, 7, 160])
    blocks = [stream.process(block) for block in np.split(noisy_speech, cuts)]
    np.testing.assert_array_equal(
        np.concatenate(blocks), nv.Enhancer(SAMPLE_RATE).process(noisy_speech)
    )


def test_reset_restores_the_initial_state(noisy_speech):
    stream = nv.Enhancer(SAMPLE_RATE)
    first = stream.process(noisy_speech[:12_345])
    stream.reset()
    np.testing.assert_array_equal(stream.process(noisy_speech[:12_345]), first)


def test_channels_do_not_affect_each_other(noisy_speech, white_noise):
    together = nv.Enhancer(SAMPLE_RATE, 8).process(
        np.column_stack([noisy_speech[:30_000], white_noise[:30_000]] * 4)
    )
    np.testing.assert_allclose(
        together[:, 6], nv.Enhancer(SAMPLE_RATE).process(noisy_speech[:30_000]), atol=1e-6
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"match_loudness": True}, {"auto_level": True}, {"tone_db": 5}, {"live": True}],
    ids=str,
)
def test_parallel_channels_match_a_single_stream(noisy_speech, options):
    samples = np.column_stack(
        [noisy_speech[:20_000] * 8, noisy_speech[9000:29_000], noisy_speech[:20_000] / 30]
    )
    blocks = np.split(samples, [50, 7000])
    np.testing.assert_array_equal(
        np.concatenate(list(enhance_blocks(blocks, SAMPLE_RATE, 3, Options(**options)))),
        np.concatenate(list(nv.Enhancer(SAMPLE_RATE, 3, **options).aligned(blocks))),
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int16, np.int32, ">i2"])
@pytest.mark.parametrize("shape", [(0,), (1,), (500,), (500, 1), (0, 2), (500, 3)])
def test_shape_and_dtype_are_kept(dtype, shape):
    output = nv.enhance(np.ones(shape, dtype), SAMPLE_RATE)
    assert (output.shape, output.dtype) == (shape, np.dtype(dtype))


def test_read_only_and_strided_blocks_work(noisy_speech):
    expected = nv.Enhancer(SAMPLE_RATE).process(noisy_speech[:8000])
    for block in (
        np.frombuffer(noisy_speech[:8000].tobytes(), np.float32),
        np.repeat(noisy_speech[:8000], 2)[::2],
    ):
        np.testing.assert_array_equal(nv.Enhancer(SAMPLE_RATE).process(block), expected)


@pytest.mark.slow
@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("fault", [np.nan, np.inf, -1e30, 0.0, 1e-40, 7.0])
def test_stream_recovers_from_invalid_samples(noisy_speech, estimator, fault):
    stream = nv.Enhancer(
        SAMPLE_RATE, settings=nv.Settings(estimator=estimator), limit_to_full_scale=True
    )
    before = stream.process(np.tile(noisy_speech, 2))[-len(noisy_speech) :]
    during = stream.process(
        np.full(20 * SAMPLE_RATE if fault == 0 else SAMPLE_RATE // 4, fault, np.float32)
    )
    after = stream.process(np.tile(noisy_speech, 2))[-len(noisy_speech) :]
    assert abs(np.concatenate([during, after])).max() <= 1
    assert measure_level_db(after) == pytest.approx(measure_level_db(before), abs=1)


@pytest.mark.parametrize("dtype", [np.int16, np.int32])
def test_clipped_integers_do_not_overflow(dtype):
    square = np.where(
        np.arange(SAMPLE_RATE) % 80 < 40, np.iinfo(dtype).max, np.iinfo(dtype).min
    ).astype(dtype)
    np.testing.assert_array_equal(
        np.sign(nv.enhance(square, SAMPLE_RATE, NO_REDUCTION)), np.sign(square)
    )


@pytest.mark.parametrize(
    "change",
    [{"max_reduction_db": 0}, {"estimator": "tracker"}, {"rule": "published", "beta": 0.1}],
)
def test_new_settings_fade_in(white_noise, change):
    changed, unchanged = nv.Enhancer(SAMPLE_RATE), nv.Enhancer(SAMPLE_RATE)
    for stream in (changed, unchanged):
        stream.process(white_noise[:32_000])
    changed.settings = changed.settings.replace(**change)
    difference = changed.process(white_noise[32_000:36_000]) - unchanged.process(
        white_noise[32_000:36_000]
    )
    assert measure_level_db(difference[:160]) < measure_level_db(white_noise) - 15
    assert measure_level_db(difference[1600:]) > measure_level_db(difference[:160]) + 6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: nv.enhance(np.zeros((2, 16_000)), SAMPLE_RATE),
            r"1 to 8 channels, not \(2, 16000\)",
        ),
        (lambda: nv.enhance(np.zeros(9, np.uint8), SAMPLE_RATE), "not uint8"),
        (lambda: nv.enhance(np.zeros(9), 192_000), "8000 to 96000, not 192000"),
        (lambda: nv.Enhancer(44.1), "not 44.1"),
        (lambda: nv.Enhancer(SAMPLE_RATE, 10**9), "1 to 8"),
        (lambda: nv.Enhancer(SAMPLE_RATE, 2).process(np.zeros(9)), r"\(frames, 2\)"),
        (lambda: nv.Enhancer(SAMPLE_RATE, settings={"beta": 1}), "must be a nearvoice.Settings"),
        (lambda: setattr(nv.Enhancer(SAMPLE_RATE), "volume_db", 21), "-60 to 20, not 21"),
        (
            lambda: nv.Enhancer(SAMPLE_RATE, destination="speaker"),
            "headphones, call, not 'speaker'",
        ),
        (lambda: nv.Enhancer(SAMPLE_RATE, model=3), "path of a weights file, not 3"),
        (lambda: nv.Settings(beta=9), "beta must be a number from 0.1 to 5, not 9"),
        (lambda: nv.Settings(mu=float("nan")), "not nan"),
        (lambda: nv.Settings(estimator="magic"), "neural, tracker, vad, not 'magic'"),
    ],
)
def test_errors_name_the_value_and_its_allowed_range(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("name", ["settings", "tone_db"])
def test_continual_changes_do_not_smear_the_gains(noisy_speech, name):
    """A slider that is being dragged sends a slightly different value with every block."""
    samples = noisy_speech[: 3 * SAMPLE_RATE]
    expected = nv.Enhancer(SAMPLE_RATE).process(samples)
    stream = nv.Enhancer(SAMPLE_RATE)
    blocks = []
    for index, block in enumerate(samples.reshape(-1, 160)):
        change = 1e-5 * index
        setattr(stream, name, nv.Settings(beta=1 + change) if name == "settings" else change)
        blocks.append(stream.process(block))
    assert measure_level_db(np.concatenate(blocks) - expected) < measure_level_db(expected) - 50


@pytest.mark.parametrize(
    ("shape", "dtype"), [((3000,), np.float32), ((3000, 1), np.float64), ((3000, 2), np.int16)]
)
def test_flush_returns_the_delayed_tail(noisy_speech, shape, dtype):
    samples = noisy_speech[20_000 : 20_000 + np.prod(shape)].reshape(shape)
    samples = (samples * (32768 if dtype == np.int16 else 1)).astype(dtype)
    stream = nv.Enhancer(SAMPLE_RATE, np.prod(shape[1:], dtype=int))
    output = np.concatenate([stream.process(samples), stream.flush()])
    assert output.dtype == dtype
    np.testing.assert_array_equal(
        output[stream.latency_samples :], nv.enhance(samples, SAMPLE_RATE)
    )
