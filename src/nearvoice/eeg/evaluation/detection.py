"""Cross-validation of detectors. Each frame is scored by models that never saw its group."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from ...reporting.intervals import compute_mean_ci
from ...samples import Floats
from ...validation import check_choice
from ..datasets.splits import CrossValidation, Fold, plan_cross_validation
from ..models.classifier import DETECTOR_ARCHITECTURES
from ..models.parallel import train_in_parallel
from ..models.training import (
    DEFAULT_DETECTION_CONFIG,
    PAPER_DETECTION_CONFIG,
    ProgressCallback,
    train_classifier,
)
from ..preprocessing.preprocessor import (
    FEATURE_GROUPS_BY_INPUTS,
    FeatureGroups,
    Preprocessor,
    concatenate_features,
)
from ..recording import Dataset, Recording

METRICS = ["accuracy", "balanced accuracy", "AUC"]
BASELINE_METRIC = "majority rate"
NO_EEG = "no EEG"
_PAPER_COLUMN_BY_INPUTS = {
    "mfcc": "MFCC",
    "eeg": "EEG",
    "both": "MFCC + EEG",
    "fused": "Acoustic detector + EEG",
}


class Variant(NamedTuple):
    """One detector configuration. The field names are columns of the report."""

    inputs: str
    model: str
    artefacts: str  # "removed", "kept" or NO_EEG


ACOUSTIC_VARIANT = Variant("acoustic detector", "none", NO_EEG)


class _Task(NamedTuple):
    fold: Fold
    features_by_name: dict[str, FeatureGroups]
    variant: Variant


@dataclass(frozen=True, eq=False)
class DetectionEvaluation:
    """The result of `evaluate_detectors`.

    Attributes
    ----------
    dataset : Dataset
    cross_validation : CrossValidation
    probabilities : dict
        For each variant and each recording's name, the held-out probability of each frame.
    preprocessors : list of Preprocessor
        Each fold's, with artefact removal.
    """

    dataset: Dataset
    cross_validation: CrossValidation
    probabilities: dict[Variant, dict[str, Floats]]
    preprocessors: list[Preprocessor]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each variant's mean metrics and their 95% intervals, across the held-out groups."""
        return summarise_scores(self.score_groups(self.cross_validation.group_by_name, "group"))

    @property
    def paper_table(self) -> pd.DataFrame:
        """The accuracies in per cent, in the layout of the paper's table."""
        uses_eeg = self.summary.artefacts != NO_EEG
        groups = self.summary[uses_eeg].groupby(["model", "artefacts"], sort=False)
        rows = []
        for (model, artefacts), eeg_rows in groups:
            audio_rows = self.summary[~uses_eeg & (self.summary.model == model)]
            accuracies = {
                _PAPER_COLUMN_BY_INPUTS[row.inputs]: row.accuracy
                for row in pd.concat([audio_rows, eeg_rows]).itertuples()
            }
            accuracies["Majority class"] = eeg_rows[BASELINE_METRIC].iloc[0]
            percentages = {column: round(100 * value, 1) for column, value in accuracies.items()}
            rows.append({"model": model, "artefacts": artefacts} | percentages)
        return pd.DataFrame(rows)

    def score_groups(self, group_by_name: Mapping[str, str], group_column: str) -> pd.DataFrame:
        """Return the metrics of each variant on the valid frames of each group of recordings."""
        members: dict[str, list[Recording]] = defaultdict(list)
        for recording in self.dataset.recordings:
            members[group_by_name[recording.name]].append(recording)
        masks = {recording.name: recording.valid_mask for recording in self.dataset.recordings}
        rows = []
        for variant, probability_by_name in self.probabilities.items():
            for group, recordings in members.items():
                y_true = np.concatenate([r.speech_mask[masks[r.name]] for r in recordings])
                y_score = np.concatenate(
                    [probability_by_name[r.name][masks[r.name]] for r in recordings]
                )
                y_pred = y_score >= 0.5
                metrics = (
                    np.mean(y_pred == y_true),
                    balanced_accuracy_score(y_true, y_pred),
                    roc_auc_score(y_true, y_score),
                    max(y_true.mean(), 1 - y_true.mean()),
                )
                rows.append([*variant, group, *metrics])
        columns = [*Variant._fields, group_column, *METRICS, BASELINE_METRIC]
        return pd.DataFrame(rows, columns=columns)


def evaluate_detectors(
    dataset: Dataset,
    architectures: Sequence[str] = ("gru1",),
    *,
    split: str = "auto",
    fold_count: int | None = None,
    paper_schedule: bool = False,
    seed: int = 0,
    on_progress: ProgressCallback = lambda fraction: None,
) -> DetectionEvaluation:
    """Cross-validate each architecture on each input, with and without artefact removal.

    Parameters
    ----------
    dataset : Dataset
        From `load_dataset`.
    architectures : sequence of {"gru1", "gru2", "linear"}
        "linear" is always included, as a baseline.
    split : {"auto", "subject", "recording"}
        What is held out as a whole. "auto" is "subject" if there are three subjects or more.
    fold_count : int, optional
        By default 5, or the number of groups if that is lower.
    paper_schedule : bool
        Train for the paper's 200 epochs, on whole recordings.
    seed : int
    on_progress : callable, optional
        Called with each further fraction of the work that is complete.

    Returns
    -------
    DetectionEvaluation
        Its `summary` and `paper_table` are pandas DataFrames.

    Raises
    ------
    InputError
        If a choice is invalid, or there are fewer groups than folds.
    """
    for architecture in architectures:
        check_choice("model", architecture, DETECTOR_ARCHITECTURES)
    config = PAPER_DETECTION_CONFIG if paper_schedule else DEFAULT_DETECTION_CONFIG
    cross_validation = plan_cross_validation(dataset.recordings, split, fold_count, seed)
    variants = list(_list_variants(dataset, architectures))
    # Fitted before the threads start, because fitting changes the process's warning filters.
    fitted = [
        (fold, remove_artefacts, Preprocessor.fit(dataset, fold.training, remove_artefacts, seed))
        for fold in cross_validation.folds
        for remove_artefacts in (True, False)
    ]

    def generate_tasks() -> Iterator[_Task]:
        for fold, remove_artefacts, preprocessor in fitted:
            features_by_name = {
                recording.name: preprocessor.transform(recording, dataset.causal)
                for recording in dataset.recordings
            }
            for variant in variants:
                if (variant.artefacts == "removed") == remove_artefacts:
                    yield _Task(fold, features_by_name, variant)

    def train_and_predict(
        task: _Task, check_cancelled: ProgressCallback
    ) -> tuple[Variant, dict[str, Floats]]:
        fold, features_by_name, variant = task

        def get_inputs(recording: Recording) -> Floats:
            return concatenate_features(features_by_name[recording.name], variant.inputs)

        training = [(get_inputs(recording), recording.targets) for recording in fold.training]
        validation = [(get_inputs(recording), recording.targets) for recording in fold.validation]
        classifier = train_classifier(
            variant.model, training, validation, config, seed, on_progress=check_cancelled
        )
        outputs = classifier.predict_proba([get_inputs(recording) for recording in fold.test])
        return variant, {r.name: out[:, 1] for r, out in zip(fold.test, outputs, strict=True)}

    task_fraction = 1 / len(cross_validation.folds) / len(variants)
    probabilities: dict[Variant, dict[str, Floats]] = {variant: {} for variant in variants}
    for variant, probability_by_name in train_in_parallel(
        train_and_predict, generate_tasks(), lambda: on_progress(task_fraction)
    ):
        probabilities[variant] |= probability_by_name
    if dataset.has_audio:
        probabilities[ACOUSTIC_VARIANT] = {
            recording.name: expit(recording.audio_features[: recording.frame_count, -1])
            for recording in dataset.recordings
            if recording.audio_features is not None
        }
    preprocessors = [preprocessor for _, uses_ica, preprocessor in fitted if uses_ica]
    return DetectionEvaluation(dataset, cross_validation, probabilities, preprocessors)


def summarise_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Return means and 95% intervals across the groups of `score_groups`.

    Frames are not independent, so the groups are the sampling unit.
    """
    rows = []
    for variant, subset in scores.groupby(list(Variant._fields), sort=False):
        intervals = [value for metric in METRICS for value in compute_mean_ci(subset[metric])]
        rows.append([*variant, *intervals, subset[BASELINE_METRIC].mean()])
    columns = [metric + suffix for metric in METRICS for suffix in ("", " low", " high")]
    return pd.DataFrame(rows, columns=[*Variant._fields, *columns, BASELINE_METRIC])


def _list_variants(dataset: Dataset, architectures: Sequence[str]) -> Iterator[Variant]:
    for architecture in dict.fromkeys([*architectures, "linear"]):
        for inputs in FEATURE_GROUPS_BY_INPUTS if dataset.has_audio else ["eeg"]:
            uses_eeg = "eeg" in FEATURE_GROUPS_BY_INPUTS[inputs]
            for artefacts in ("removed", "kept") if uses_eeg else (NO_EEG,):
                yield Variant(inputs, architecture, artefacts)
