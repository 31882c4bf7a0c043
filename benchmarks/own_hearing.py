"""The prescription search and the digits-in-noise test, with simulated listeners."""

import json

import numpy as np
import pandas as pd

import nearvoice as nv
from testbed.simulated_listeners import simulate_digit_test, simulate_prescription_fitting

from .common import format_table

LISTENER_COUNT = 400


def load_real_audiograms(directory):
    """Return the audiograms of Clarity's listeners, and those of the NHANES survey."""
    path = directory / "clarity_cpc1_listeners.json"
    clarity = [nv.Audiogram.load(path, name) for name in json.loads(path.read_bytes())]
    survey = pd.read_csv(directory / "nhanes.csv")
    ears = [
        survey.filter(like=ear).rename(columns=lambda title: int(title.split("_")[1]))
        for ear in ("left", "right")
    ]
    return clarity, [*map(nv.Audiogram, *(ear.to_dict("records") for ear in ears), strict=True)]


def compute_mean_loss_db(audiogram):
    """Return the mean of all thresholds of both ears."""
    return np.mean([*audiogram.left.values(), *audiogram.right.values()])


def evaluate_prescription_search(audiogram_directory, rng):
    """Return a table of how often the search ends within 1 dB of a listener's optimum."""
    clarity, nhanes = load_real_audiograms(audiogram_directory)
    nhanes = nhanes[::2]  # the other half was used in development
    impaired = [audiogram for audiogram in nhanes if compute_mean_loss_db(audiogram) > 25]
    groups = {
        "Clarity's listeners, 15 times each": clarity * 15,
        "NHANES, mean loss over 25 dB": rng.choice(impaired, LISTENER_COUNT, replace=False),
        "NHANES, everyone": rng.choice(nhanes, LISTENER_COUNT, replace=False),
    }
    rows = []
    for name, group in groups.items():
        regrets_db = np.array(
            [simulate_prescription_fitting(audiogram, rng) for audiogram in group]
        )
        rows.append([name, len(group), f"{np.mean(regrets_db <= 1):.0%}"])
    return format_table(["Simulated from", "Listeners", "Within 1 dB of their best sound"], rows)


def evaluate_digit_test(rng):
    """Return a table of the credible interval's coverage, power and width."""
    rows = []
    for true_db in (-3, 0, 3, 6):
        benefits = [simulate_digit_test(true_db, rng) for _ in range(LISTENER_COUNT)]
        low, high = np.transpose([(b.low_db, b.high_db) for b in benefits if b is not None])
        fractions = (
            len(low) / LISTENER_COUNT,
            np.mean((low <= true_db) & (true_db <= high)),
            np.mean((low > 0) | (high < 0)),
        )
        percentages = [f"{fraction:.0%}" for fraction in fractions]
        rows.append([f"{true_db:+d} dB", *percentages, f"{np.median(high - low):.1f} dB"])
    columns = ["Measured", "Interval covers it", "A difference is reported", "Median width"]
    return format_table(
        [f"True benefit, {LISTENER_COUNT} simulated listeners each", *columns], rows
    )


def run(data_directory, output_directory):
    """Yield the section's Markdown."""
    rng = np.random.default_rng(1)
    yield evaluate_prescription_search(data_directory / "listeners/audiograms", rng)
    yield evaluate_digit_test(rng)
