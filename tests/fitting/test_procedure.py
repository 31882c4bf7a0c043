import numpy as np
import pytest

import nearvoice as nv
from nearvoice.fitting import Fitting
from testbed.simulated_listeners import complete_fitting


def create_listener(preferred_db):
    def choose(a, b):
        error_a, error_b = (abs(settings.max_reduction_db - preferred_db) for settings in (a, b))
        return "same" if error_a == error_b else "a" if error_a < error_b else "b"

    return choose


@pytest.mark.parametrize(("preferred_db", "tolerance_db"), [(0, 0), (9, 0), (22, 3), (45, 0)])
def test_twelve_answers_find_a_consistent_preference(preferred_db, tolerance_db):
    fittings = [complete_fitting(create_listener(preferred_db), seed) for seed in range(7)]
    errors_db = [abs(fitting.best().max_reduction_db - preferred_db) for fitting in fittings]
    assert np.median(errors_db) <= tolerance_db
    assert max(errors_db) <= 6
    assert np.median([fitting.confidence for fitting in fittings]) > 0.5


@pytest.mark.model
def test_random_answers_rarely_give_a_preference():
    rng = np.random.default_rng(0)
    fittings = [complete_fitting(lambda a, b: "ab"[rng.integers(2)], seed) for seed in range(40)]
    assert np.mean([fitting.has_preference for fitting in fittings]) < 0.35


@pytest.mark.parametrize("choice", ["a", "b", "same"])
def test_constant_answers_give_no_preference(choice):
    fitting = complete_fitting(lambda a, b: choice, 0)
    assert (fitting.has_preference, fitting.best()) == (False, fitting.start)


def test_pairs_depend_only_on_the_seed_and_the_answers():
    fitting = complete_fitting(create_listener(12), 3)
    last = fitting.answers[-1]
    fitting.undo()
    assert fitting.next_pair() == (last.a, last.b)
    assert Fitting(seed=3, answers=fitting.answers).next_pair() == (last.a, last.b)


def test_order_within_a_pair_is_random():
    pairs = [Fitting(seed=seed).next_pair() for seed in range(40)]
    assert 0.25 < np.mean([a.max_reduction_db > b.max_reduction_db for a, b in pairs]) < 0.75


def test_candidates_keep_the_other_settings_and_use_the_levelled_rule():
    a, _ = Fitting(nv.Settings(nu=0.5, estimator="tracker", rule="published")).next_pair()
    assert (a.nu, a.estimator, a.rule) == (0.5, "tracker", "levelled")


def test_invalid_answers_are_rejected():
    with pytest.raises(nv.InputError, match="next_pair"):
        Fitting().answer("a")
    with pytest.raises(nv.InputError, match="a, b, same, not 'c'"):
        Fitting().answer("c")
