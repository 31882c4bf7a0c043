"""Cross-validation finds simulated effects, and leaks nothing."""

from pathlib import Path
from types import SimpleNamespace

import mne
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

import nearvoice as nv
from nearvoice import eeg
from nearvoice.eeg.datasets.splits import plan_cross_validation
from nearvoice.eeg.preprocessing.preprocessor import (
    FEATURE_GROUPS_BY_INPUTS,
    Preprocessor,
    concatenate_features,
)
from tests.eeg.test_datasets import write_table

pytestmark = pytest.mark.model


def measure_linear_auc(brain_strength, muscle_strength):
    config = eeg.SimulationConfig(4, 1, 40, brain_strength, muscle_strength)
    table = eeg.simulate_dataset("set", config)
    pd.read_csv(table).drop(columns="audio").to_csv(table, index=False)
    evaluation = eeg.evaluate_detectors(eeg.load_dataset(table), ["linear"], fold_count=3)
    return evaluation.summary.set_index("artefacts").AUC


def test_auc_is_at_chance_without_an_effect():
    assert measure_linear_auc(brain_strength=0, muscle_strength=0).between(0.42, 0.58).all()


def test_brain_effect_survives_artefact_removal():
    assert (measure_linear_auc(brain_strength=2, muscle_strength=0) > 0.75).all()


def test_muscle_effect_does_not_survive_artefact_removal():
    auc = measure_linear_auc(brain_strength=0, muscle_strength=1)
    assert auc["kept"] > 0.75
    assert auc["removed"] < auc["kept"] - 0.15


def test_dropout_during_speech_is_not_learnt_and_test_data_is_not_fitted(raw, monkeypatch):
    """Movement while speaking may break the link, and flat EEG would then reveal speech."""
    rng = np.random.default_rng(0)
    volts = rng.normal(0, 2e-5, (3, 3, 256 * 40))
    volts[:, :, 256 * 10 : 256 * 20] = np.nan
    raws = [mne.io.RawArray(samples, raw.info, verbose="error") for samples in volts]
    dataset = eeg.load_dataset(write_table(raws, "5\t25\tspeech\n"))
    fitted_recordings = []
    original_fit = Preprocessor.fit

    def record_fit(dataset, training, *arguments):
        fitted_recordings.append(training)
        return original_fit(dataset, training, *arguments)

    monkeypatch.setattr(Preprocessor, "fit", record_fit)
    evaluation = eeg.evaluate_detectors(dataset, ["linear"])
    assert evaluation.summary.AUC.between(0.4, 0.6).all()
    assert evaluation.summary["majority rate"].tolist() == pytest.approx([2 / 3] * 2)
    folds = evaluation.cross_validation.folds
    assert fitted_recordings == [fold.training for fold in folds for _ in ("removed", "kept")]


@pytest.mark.parametrize(
    ("subjects", "split", "fold_count", "expected"),
    [
        ("aabbbc", "auto", None, ("subject", 3)),
        ("aabb", "auto", None, ("recording", 4)),
        ("abcdefgg", "subject", None, ("subject", 5)),
        ("aabbbc", "recording", 6, ("recording", 6)),
    ],
)
def test_each_group_is_tested_once_and_never_trained_on(subjects, split, fold_count, expected):
    recordings = [SimpleNamespace(name=str(n), subject=name) for n, name in enumerate(subjects)]
    split, group_by_name, folds = plan_cross_validation(recordings, split, fold_count, seed=1)
    assert (split, len(folds)) == expected
    assert sorted(r.name for fold in folds for r in fold.test) == [r.name for r in recordings]
    for training, validation, test in folds:
        assert sorted(r.name for r in training + validation + test) == sorted(group_by_name)
        test_groups = {group_by_name[r.name] for r in test}
        assert test_groups.isdisjoint(group_by_name[r.name] for r in training + validation)


@pytest.mark.parametrize(
    ("subjects", "split", "fold_count", "message"),
    [
        ("ab", "auto", None, "too few recordings to split: 2"),
        ("aabb", "subject", None, "too few subjects to split: 2"),
        ("abc", "auto", 5, r"--folds must be from 3 to the number of subjects \(3\), not 5"),
    ],
)
def test_too_few_groups_are_refused(subjects, split, fold_count, message):
    recordings = [SimpleNamespace(name=str(n), subject=name) for n, name in enumerate(subjects)]
    with pytest.raises(nv.InputError, match=message):
        plan_cross_validation(recordings, split, fold_count, seed=0)


def test_no_input_predicts_the_ending_without_an_effect():
    """A linear probe needs fewer trials than the network, and detects an ending that leaks in."""
    config = eeg.SimulationConfig(1, 1, 320, 0, muscle_strength=5, snr_db=40, continuation=True)
    table = eeg.simulate_dataset(Path("set"), config)
    dataset = eeg.load_dataset(table, eeg.LoadOptions(as_trials=True))
    [recording] = dataset.recordings
    groups = Preprocessor.fit(dataset, [recording], False, 0).transform(recording, causal=True)
    sentences = [label.name for label in recording.labels]

    def measure_accuracy(inputs, leaked_frame_count):
        frames = concatenate_features(groups, inputs)
        ends = [round(100 * label.end_s) + leaked_frame_count for label in recording.labels]
        final_means = [frames[end - 10 : end].mean(axis=0) for end in ends]
        return cross_val_score(RidgeClassifier(10), final_means, sentences, cv=4).mean()

    for inputs in FEATURE_GROUPS_BY_INPUTS:
        # Chance is 0.25, with a standard deviation of 0.044.
        assert measure_accuracy(inputs, 0) < 0.36 < measure_accuracy(inputs, 40)
