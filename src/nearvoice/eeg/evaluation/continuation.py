"""The second task of paper 3: predict from a sentence's opening whether and how it continues."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from ...reporting.intervals import compute_mean_ci
from ...samples import Floats
from ..annotations import build_mask
from ..datasets.splits import Fold, plan_cross_validation
from ..models.parallel import train_in_parallel
from ..models.training import (
    DEFAULT_CONTINUATION_CONFIG,
    PAPER_CONTINUATION_CONFIG,
    Example,
    ProgressCallback,
    train_classifier,
)
from ..preprocessing.preprocessor import Preprocessor, concatenate_features
from ..recording import IGNORE_INDEX, Dataset, Recording

MAX_CLASS_COUNT = 20
# The columns of trials.csv: the inputs, the group, the true class and the predicted class.
PREDICTION_COLUMNS = ["inputs", "unit", "truth", "said"]


class _Task(NamedTuple):
    fold: Fold
    inputs: str
    trials_by_name: dict[str, list[Example]]


@dataclass(frozen=True, eq=False)
class ContinuationEvaluation:
    """The result of `evaluate_continuation`.

    Attributes
    ----------
    dataset : Dataset
    split : {"subject", "recording"}
    predictions : pandas.DataFrame
        One row for each held-out trial and input.
    """

    dataset: Dataset
    split: str
    predictions: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """Each input's mean accuracy and its 95% interval, across the held-out groups."""
        return summarise_predictions(self.predictions)


def evaluate_continuation(
    dataset: Dataset,
    *,
    split: str = "auto",
    fold_count: int | None = None,
    paper_schedule: bool = False,
    seed: int = 0,
    on_progress: ProgressCallback = lambda fraction: None,
) -> ContinuationEvaluation:
    """Cross-validate the classification of trials, from EEG and from MFCCs.

    Parameters
    ----------
    dataset : Dataset
        Loaded with `LoadOptions(as_trials=True)`: each label is a trial, and its name the class.
    split, fold_count, seed, on_progress
        As for `evaluate_detectors`.
    paper_schedule : bool
        Train with the paper's 200 epochs and batch size.

    Returns
    -------
    ContinuationEvaluation

    Raises
    ------
    InputError
        If there are not 2 to 20 classes, there are fewer groups than folds, or the dataset was
        filtered with zero phase, which would leak each ending into its trial.
    """
    if not dataset.causal:
        raise InputError("zero-phase filtering would leak each ending into its trial")
    classes = sorted({label.name for recording in dataset.recordings for label in recording.labels})
    if not 2 <= len(classes) <= MAX_CLASS_COUNT:
        raise InputError(
            f"the labels must name 2 to {MAX_CLASS_COUNT} classes, not {len(classes)}: "
            f"{', '.join(classes[:5])}"
        )
    config = PAPER_CONTINUATION_CONFIG if paper_schedule else DEFAULT_CONTINUATION_CONFIG
    split, group_by_name, folds = plan_cross_validation(dataset.recordings, split, fold_count, seed)
    input_types = ["eeg", "mfcc"] if dataset.has_audio else ["eeg"]
    preprocessors = [Preprocessor.fit(dataset, fold.training, True, seed) for fold in folds]

    def generate_tasks() -> Iterator[_Task]:
        for fold, preprocessor in zip(folds, preprocessors, strict=True):
            features = [(r, preprocessor.transform(r, causal=True)) for r in dataset.recordings]
            for inputs in input_types:
                trials_by_name = {
                    r.name: _extract_trials(r, concatenate_features(groups, inputs), classes)
                    for r, groups in features
                }
                yield _Task(fold, inputs, trials_by_name)

    def train_and_predict(task: _Task, check_cancelled: ProgressCallback) -> list[list[str]]:
        fold, inputs, trials_by_name = task
        training, validation, test = (
            [trial for recording in recordings for trial in trials_by_name[recording.name]]
            for recordings in fold
        )
        if not (training and validation and test):
            raise InputError("a fold has no trial that is mostly valid; add recordings")
        classifier = train_classifier(
            "continuation", training, validation, config, seed, len(classes), check_cancelled
        )
        outputs = classifier.predict_proba([frames for frames, _ in test])
        groups = [group_by_name[r.name] for r in fold.test for _ in trials_by_name[r.name]]
        return [
            [inputs, group, classes[targets[-1]], classes[output[-1].argmax()]]
            for group, (_, targets), output in zip(groups, test, outputs, strict=True)
        ]

    task_fraction = 1 / len(folds) / len(input_types)
    results = train_in_parallel(
        train_and_predict, generate_tasks(), lambda: on_progress(task_fraction)
    )
    rows = [row for task_rows in results for row in task_rows]
    return ContinuationEvaluation(dataset, split, pd.DataFrame(rows, columns=PREDICTION_COLUMNS))


def summarise_predictions(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return each input's accuracy, its 95% interval across groups, and the majority rate."""
    rows = []
    for inputs, subset in predictions.groupby("inputs"):
        accuracies = (subset.truth == subset.said).groupby(subset.unit).mean()
        majority_rate = subset.truth.value_counts(normalize=True).max()
        rows.append([inputs, len(subset), *compute_mean_ci(accuracies), majority_rate])
    columns = ["inputs", "trials", "accuracy", "low", "high", "majority rate"]
    return pd.DataFrame(rows, columns=columns)


def _extract_trials(recording: Recording, inputs: Floats, classes: list[str]) -> list[Example]:
    """Return the trials that are mostly valid. Only the last frame of each has a target."""
    valid_mask = recording.valid_mask
    trials = []
    for label in recording.labels:
        trial_mask = build_mask([label], len(inputs))
        if 2 * valid_mask[trial_mask].sum() > trial_mask.sum():
            targets = np.full(trial_mask.sum(), IGNORE_INDEX, np.int64)
            targets[-1] = classes.index(label.name)
            trials.append((inputs[trial_mask], targets))
    return trials
