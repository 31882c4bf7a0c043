"""Simulated listeners for the fitting procedures and the digits-in-noise test."""

import numpy as np
from scipy.stats import norm

from nearvoice.fitting import DigitTest, Fitting, SoundSearch
from nearvoice.hearing.gain_table import compute_channel_gains_db
from nearvoice.hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, get_thresholds

CANDIDATE_GAINS_DB = np.array(
    [compute_channel_gains_db(get_thresholds(name)) for name in STANDARD_AUDIOGRAM_NAMES]
)


def complete_fitting(choose, seed):
    """Return a `Fitting` in which `choose(a, b)` has answered every pair."""
    fitting = Fitting(seed=seed)
    while not fitting.done:
        fitting.answer(choose(*fitting.next_pair()))
    return fitting


def compute_prescription_errors_db(audiogram):
    """Return each standard prescription's RMS error for both ears, after matching the level."""
    ears = [compute_channel_gains_db(ear) for ear in (audiogram.left, audiogram.right)]
    variances = [np.var(CANDIDATE_GAINS_DB - ear, axis=(1, 2)) for ear in ears]
    return dict(zip(STANDARD_AUDIOGRAM_NAMES, np.sqrt(np.mean(variances, axis=0)), strict=True))


def simulate_prescription_fitting(audiogram, rng):
    """Return the regret in dB: the chosen prescription's error minus the smallest error."""
    errors_db = compute_prescription_errors_db(audiogram)
    noise_db = rng.uniform(0.5, 2)
    lapse_rate = rng.uniform(0, 0.1)
    bias_db = rng.normal(0, 0.3)
    tie_threshold_db = rng.uniform(0, 0.5)
    search = SoundSearch(seed=int(rng.integers(2**31)))
    while not search.done:
        a, b = search.next_pair()
        difference_db = errors_db[b] - errors_db[a] + rng.normal(bias_db, noise_db)
        choice = "a" if difference_db > 0 else "b"
        if abs(difference_db) < tie_threshold_db:
            choice = "same"
        search.answer("ab"[rng.integers(2)] if rng.random() < lapse_rate else choice)
    return errors_db[search.best()] - min(errors_db.values())


def simulate_digit_test(benefit_db, rng):
    """Return the measured `Benefit`, or None, of a listener whose true benefit is `benefit_db`.

    Unlike the test's own model, the listener has a Gaussian psychometric function, digits of
    unequal difficulty, and a practice effect.
    """
    threshold_db = rng.uniform(-10, 4)
    spread_db = rng.uniform(2, 5)
    digit_offsets_db = rng.normal(0, 1.5, 10)
    lapse_rate = rng.uniform(0, 0.08)
    test = DigitTest(seed=int(rng.integers(2**31)))
    while not test.done:
        spoken = np.array([*map(int, test.spoken)])
        practice_db = 1.5 * np.exp(-len(test.trials) / 5)
        margin_db = test.snr_db - threshold_db - practice_db + rng.normal(0, 1.5)
        if test.settings_now.max_reduction_db > 0:
            margin_db += benefit_db
        is_heard = rng.random(3) < norm.cdf((margin_db + digit_offsets_db[spoken]) / spread_db)
        typed = np.where(is_heard & (rng.random() > lapse_rate), spoken, rng.integers(10, size=3))
        test.answer("".join(map(str, typed)))
    return test.result().benefit
