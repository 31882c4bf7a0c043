import numpy as np
import pytest

import nearvoice as nv
from nearvoice.fitting import SoundSearch
from nearvoice.hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, get_thresholds
from testbed.simulated_listeners import (
    compute_prescription_errors_db,
    simulate_prescription_fitting,
)


@pytest.mark.parametrize(("seed", "name"), list(enumerate(STANDARD_AUDIOGRAM_NAMES)))
def test_ten_answers_find_a_consistent_listeners_prescription(seed, name):
    errors_db = compute_prescription_errors_db(nv.Audiogram(*[get_thresholds(name)] * 2))
    search = SoundSearch(seed)
    while not search.done:
        a, b = search.next_pair()
        search.answer("a" if errors_db[a] < errors_db[b] else "b")
    assert (len(search.answers), search.has_preference) == (10, True)
    assert errors_db[search.best()] < 2.5


@pytest.mark.model
def test_four_in_five_simulated_listeners_end_within_1_db_of_their_optimum():
    rng = np.random.default_rng(0)
    regrets_db = []
    for _ in range(100):
        sloping_db = np.cumsum([rng.uniform(0, 45), *rng.uniform(-3, 22, 4)]).clip(0, 110)
        ears = [
            dict(zip((250, 1000, 2000, 4000, 8000), sloping_db + rng.normal(0, 4, 5), strict=True))
            for _ in range(2)
        ]
        regrets_db.append(simulate_prescription_fitting(nv.Audiogram(*ears), rng))
    assert np.mean(np.array(regrets_db) <= 1) >= 0.8


def test_first_pair_is_mild_and_constant_answers_change_nothing():
    for seed in range(10):
        search = SoundSearch(seed)
        assert set(search.next_pair()) <= {"plain", "N1", "N2"}
        while not search.done:
            search.next_pair()
            search.answer("same")
        assert (search.best(), search.has_preference) == ("plain", False)
