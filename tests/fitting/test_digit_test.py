import numpy as np
import pytest
import soundfile

import nearvoice as nv
from nearvoice import bundled
from nearvoice.fitting import DigitTest
from nearvoice.fitting.digit_trials import LEAD_S, NOISE_S, SLOT_S
from nearvoice.hearing.digit_results import Benefit, DigitResult, format_result
from testbed.levels import measure_level_db
from testbed.simulated_listeners import simulate_digit_test
from tests.helpers import NO_REDUCTION


@pytest.mark.model
@pytest.mark.parametrize("true_db", [-4, 0, 6])
def test_interval_covers_the_true_benefit_of_simulated_listeners(true_db):
    rng = np.random.default_rng(0)
    benefits = [benefit for _ in range(60) if (benefit := simulate_digit_test(true_db, rng))]
    assert len(benefits) >= 57
    assert np.mean([benefit.low_db <= true_db <= benefit.high_db for benefit in benefits]) >= 0.9
    assert np.mean([benefit.estimate_db for benefit in benefits]) == pytest.approx(true_db, abs=0.7)
    assert np.median([benefit.high_db - benefit.low_db for benefit in benefits]) < 7.5


@pytest.mark.parametrize(("typed", "cause"), [("000", "too few digits"), (None, "loudest noise")])
def test_floor_or_ceiling_performance_is_named_and_not_measured(typed, cause):
    test = DigitTest(seed=1)
    while not test.done:
        test.answer(typed or test.spoken)
    assert test.result().benefit is None
    assert cause in format_result(test.result())


def test_conditions_are_balanced_in_random_order():
    test = DigitTest(NO_REDUCTION, seed=2)
    conditions = []
    while not test.done:
        conditions.append(test.settings_now.max_reduction_db > 0)
        assert len(set(test.spoken)) == 3
        test.answer(test.spoken if test.snr_db > 0 else "000")
    assert all(np.reshape(conditions, (-1, 2)).sum(axis=1) == 1)
    assert 3 < sum(conditions[::2]) < 12
    resumed = DigitTest(NO_REDUCTION, seed=2, trials=test.trials[:7])
    assert (resumed.spoken, resumed.snr_db) == (test.trials[7].spoken, test.trials[7].snr_db)


def test_stimulus_has_the_trials_digits_and_snr():
    recording, sample_rate = soundfile.read(bundled.DIGITS)
    assert soundfile.info(bundled.BABBLE).duration == NOISE_S
    slots = recording.reshape(10, int(SLOT_S * sample_rate))
    test = DigitTest(seed=3)
    for _ in range(4):
        digits = slots[[*map(int, test.spoken)]].ravel()
        mixture = test.sound()[int(LEAD_S * sample_rate) :][: len(digits)]
        speech = digits * (mixture @ digits) / (digits @ digits)
        snr_db = measure_level_db(speech[digits != 0]) - measure_level_db(mixture - speech)
        assert snr_db == pytest.approx(test.snr_db, abs=1)
        assert measure_level_db(mixture) == pytest.approx(-31, abs=1.5)
        test.answer(test.spoken)


@pytest.mark.parametrize("typed", ["12", "1234", "١٢٣", 123])
def test_answer_must_be_three_digits(typed):
    with pytest.raises(nv.InputError, match="three digits"):
        DigitTest().answer(typed)


@pytest.mark.parametrize(
    ("estimate_db", "finding"), [(-3, "harder"), (1.9, "no clear"), (3, "helped")]
)
def test_difference_is_reported_only_if_the_interval_excludes_zero(estimate_db, finding):
    benefit = Benefit(estimate_db, estimate_db - 2, estimate_db + 2)
    assert finding in format_result(DigitResult("2027-01-01", nv.Settings(), [], benefit))
