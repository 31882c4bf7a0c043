"""The measures against a reference, the preference models on real answers, and CI coverage."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from nearvoice.measures import csii
from nearvoice.measures.feature_bank import extract_features
from nearvoice.reporting.intervals import compute_mean_ci
from nearvoice.study.analysis import AnalysisOptions, write_analysis

from .common import format_table, measure_cpu_seconds
from .testsets import SAMPLE_RATE, read_samples

SIMULATED_STUDY_COUNT = 400


def measure_interval_coverage():
    """Simulate listeners' win rates. Each cell is the worst of eight populations."""
    rng = np.random.default_rng(1)
    logit_distributions = [
        lambda size: rng.normal(0, 0.3, size),
        lambda size: rng.normal(1, 2, size),
        lambda size: rng.normal(3, 1, size),
        lambda size: np.where(rng.random(size) < 0.15, -2, 2),
    ]
    rows = []
    for listener_count in (3, 6, 12, 30):
        coverages = []
        for draw_logits in logit_distributions:
            true_rate = expit(draw_logits(10**5)).mean()
            for answer_count in (2, 30):
                probabilities = expit(draw_logits((SIMULATED_STUDY_COUNT, listener_count)))
                win_rates = rng.binomial(answer_count, probabilities) / answer_count
                means, low, high = np.transpose([compute_mean_ci(study) for study in win_rates])
                half_width = stats.t.ppf(0.975, listener_count - 1) * stats.sem(win_rates, axis=1)
                is_covered = (low <= true_rate) & (true_rate <= high)
                is_covered_by_student = abs(means - true_rate) <= half_width
                coverages.append([is_covered.mean(), is_covered_by_student.mean()])
        rows.append([listener_count, *(f"{worst:.0%}" for worst in np.min(coverages, axis=0))])
    return format_table(
        ["Simulated listeners", "Our 95% interval covers", "Student's covers"], rows
    )


def compare_csii_with_reference(data_directory):
    reference = pd.read_csv(data_directory / "listeners/csii_reference.csv")
    values = [csii(*read_pair(data_directory, name), SAMPLE_RATE) for name in reference["name"]]
    expected = reference.filter(like="csii_").to_numpy()
    correlation = np.corrcoef(np.ravel(values), expected.ravel())[0, 1]
    return f"CSII against the reference, {expected.size} values: r = {correlation:.3f}"


def time_feature_bank(data_directory):
    clean, noisy = (samples[: 3 * SAMPLE_RATE] for samples in read_pair(data_directory, "p232_014"))
    cpu_s = measure_cpu_seconds(lambda: extract_features(noisy, clean, clean, noisy - clean))
    return f"The features of {len(clean) / SAMPLE_RATE:.1f} s of sound: {cpu_s:.2f} CPU-s"


def read_pair(data_directory, name):
    directory = data_directory / "audio/eval/vbd"
    return [read_samples(directory / side / f"{name}.flac") for side in ("clean", "noisy")]


def cross_validate_real_studies(data_directory, output_directory):
    studies = {
        "soundquality": ("preference.csv", AnalysisOptions()),
        "codec_mushra": (
            "ratings.csv",
            AnalysisOptions(filters={"passed_screening": ["1"]}, reference_name="ref.flac"),
        ),
    }
    errors = {}
    for name, (table_name, options) in studies.items():
        path = data_directory / "listeners" / name / table_name
        analysis, _ = write_analysis(path, options, output_directory / name, overwrite=True)
        heading = f"{name}, {analysis.listeners.included.sum()} of {len(analysis.listeners)}"
        errors[f"{heading} listeners"] = analysis.prediction.errors.mean()
    table = pd.DataFrame(errors).map("{:.3f}".format, na_action="ignore").fillna("")
    return format_table(["Held-out error", *table], table.reset_index().to_numpy())


def run(data_directory, output_directory):
    yield measure_interval_coverage()
    yield compare_csii_with_reference(data_directory)
    yield time_feature_bank(data_directory)
    yield cross_validate_real_studies(data_directory, output_directory)
