"""The HTML reports of `eeg evaluate` and `eeg continuation`."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...processing.detection import FRAMES_PER_SECOND
from ...reporting.reports import Report
from ..preprocessing.kernel_pca import COMPONENT_COUNT
from ..recording import Dataset
from .continuation import ContinuationEvaluation
from .detection import ACOUSTIC_VARIANT, NO_EEG, DetectionEvaluation

DETECTION_TABLE_NAMES = ("paper_table", "summary", "by_subject", "removed_components")
CONTINUATION_TABLE_NAMES = ("summary", "trials")
EXAMPLE_DURATION_S = 30
_SIMULATED_BANNER = (
    "This EEG is simulated. The figures show that the pipeline works, and say nothing about brains."
)
_INTERVAL_TEXT = (
    "Each interval allows for a kind of {} that did not happen to be recorded, so it is wide when "
    "there are few."
)


def write_detection_report(
    evaluation: DetectionEvaluation, output_directory: str | Path, overwrite: bool = False
) -> Path:
    """Write an HTML report, with each table as a CSV file beside it.

    Parameters
    ----------
    evaluation : DetectionEvaluation
        From `evaluate_detectors`.
    output_directory : str or Path
    overwrite : bool
        Replace an existing report.

    Returns
    -------
    Path
        The HTML page.

    Raises
    ------
    InputError
        If an output exists and `overwrite` is false.
    """
    split = evaluation.cross_validation.split
    report = _create_report("Speech detection from EEG", evaluation.dataset, split)
    report.add_section(
        "The paper's table",
        "Accuracy over 10 ms frames, in per cent. Always predicting the more common class scores "
        "the last column.",
    )
    report.add_table("paper_table", evaluation.paper_table)
    report.add_section(
        "All measures",
        f"Means over held-out {split}s, with 95% intervals. An AUC of 0.5 is chance.",
        _INTERVAL_TEXT.format(split),
        "Speaking moves muscles, and the electrodes pick that up. If a score falls when artefacts "
        "are removed, that part of it did not come from the brain. Removal is never complete, so "
        "what is left may be muscle too.",
    )
    _add_auc_figure(report, evaluation.summary)
    report.add_table("summary", evaluation.summary)
    subject_by_name = {r.name: r.subject for r in evaluation.dataset.recordings}
    report.add_table("by_subject", evaluation.score_groups(subject_by_name, "subject"))
    _add_example_figure(report, evaluation)
    _add_preprocessing_section(report, evaluation)
    return report.write(Path(output_directory), overwrite)


def write_continuation_report(
    evaluation: ContinuationEvaluation, output_directory: str | Path, overwrite: bool = False
) -> Path:
    """Write an HTML report, with each table as a CSV file beside it.

    Parameters
    ----------
    evaluation : ContinuationEvaluation
        From `evaluate_continuation`.
    output_directory : str or Path
    overwrite : bool
        Replace an existing report.

    Returns
    -------
    Path
        The HTML page.

    Raises
    ------
    InputError
        If an output exists and `overwrite` is false.
    """
    report = _create_report("Will the sentence go on?", evaluation.dataset, evaluation.split)
    report.add_section(
        "Accuracy",
        f"The class of each trial, from its last step. Means over held-out {evaluation.split}s, "
        "with 95% intervals.",
        _INTERVAL_TEXT.format(evaluation.split),
    )
    report.add_table("summary", evaluation.summary)
    _add_confusion_figure(report, evaluation.predictions)
    report.add_table("trials", evaluation.predictions)
    return report.write(Path(output_directory), overwrite)


def _create_report(title: str, dataset: Dataset, split: str) -> Report:
    recordings = dataset.recordings
    minutes = sum(recording.frame_count for recording in recordings) / FRAMES_PER_SECOND / 60
    subject_count = len({recording.subject for recording in recordings})
    filter_type = "causal" if dataset.causal else "zero-phase"
    paragraphs = [
        f"{len(recordings)} recordings of {subject_count} subject(s): {minutes:.1f} minutes in "
        f"{len(dataset.channels)} channels, with {filter_type} filters. Whole {split}s are held "
        "out. ICA, scaling and kernel PCA are fitted on training data only."
    ]
    if dataset.model_labelled:
        paragraphs.append(
            "Speech is model-labelled, by nearvoice's acoustic detector on a clean microphone."
        )
    if split == "recording":
        paragraphs.append(
            "The scores and intervals hold for new recordings of these subjects, not for new "
            "people."
        )
    report = Report(title, _SIMULATED_BANNER if dataset.simulated else None)
    report.add_section("The data", *paragraphs, dataset.mains_summary, *dataset.warnings)
    return report


def _add_auc_figure(report: Report, summary: pd.DataFrame) -> None:
    with report.add_figure("Area under the ROC curve", 8, 1.4 + 0.28 * len(summary)) as figure:
        axes = figure.subplots()
        for marker, (artefacts, rows) in zip("osD", summary.groupby("artefacts"), strict=False):
            errors = np.abs([rows.AUC - rows["AUC low"], rows["AUC high"] - rows.AUC])
            label = artefacts if artefacts == NO_EEG else f"artefacts {artefacts}"
            axes.errorbar(rows.AUC, rows.index, xerr=errors, fmt=marker, label=label)
        tick_labels = summary.inputs + (", " + summary.model).replace(", none", "")
        axes.set_yticks(summary.index, tick_labels)
        axes.axvline(0.5, color="grey", linestyle=":")
        axes.invert_yaxis()
        figure.legend(loc="outside lower center", ncols=3)


def _add_example_figure(report: Report, evaluation: DetectionEvaluation) -> None:
    recording = evaluation.dataset.recordings[0]
    frames = slice(EXAMPLE_DURATION_S * FRAMES_PER_SECOND)
    times_s = np.arange(recording.frame_count)[frames] / FRAMES_PER_SECOND
    variants = [next(variant for variant in evaluation.probabilities if variant.inputs == "eeg")]
    if evaluation.dataset.has_audio:
        variants.append(ACOUSTIC_VARIANT)
    with report.add_figure(f"The start of {recording.name}, held out", 10, 3) as figure:
        axes = figure.subplots()
        axes.fill_between(
            times_s, recording.speech_mask[frames], color="#bfe3dc", linewidth=0, label="speech"
        )
        for variant in variants:
            probability = evaluation.probabilities[variant][recording.name][frames]
            axes.plot(times_s, probability, linewidth=1, label=variant.inputs)
        axes.set(xlabel="Time (s)", ylabel="Probability")
        figure.legend(loc="outside right center")


def _add_preprocessing_section(report: Report, evaluation: DetectionEvaluation) -> None:
    report.add_section(
        "Preprocessing",
        "The independent components that were removed in each fold, and what kernel PCA keeps.",
    )
    rows = [
        [fold_number, *component]
        for fold_number, preprocessor in enumerate(evaluation.preprocessors, 1)
        for component in preprocessor.removed_components
    ]
    columns = ["fold", "component", "kind", "strongest at"]
    report.add_table("removed_components", pd.DataFrame(rows, columns=columns))
    with report.add_figure("Variance explained by kernel PCA, in each fold", 7, 3.4) as figure:
        axes = figure.subplots()
        for preprocessor in evaluation.preprocessors:
            explained = preprocessor.kernel_pca.explained
            axes.plot(np.arange(len(explained)) + 1, explained)
        axes.axvline(COMPONENT_COUNT, color="grey", linestyle=":")
        axes.set(xlabel="Components", ylabel="Cumulative fraction", ylim=(0, 1))


def _add_confusion_figure(report: Report, predictions: pd.DataFrame) -> None:
    classes = sorted(set(predictions.truth))
    subsets = predictions.groupby("inputs")
    with report.add_figure("Confusion matrices", 9, 4.2) as figure:
        [axes_row] = figure.subplots(1, len(subsets), squeeze=False)
        for axes, (inputs, subset) in zip(axes_row, subsets, strict=True):
            table = pd.crosstab(subset.truth, subset.said)
            counts = table.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
            axes.imshow(counts, "Blues", vmin=0, vmax=1.6 * counts.max())
            for (row, column), count in np.ndenumerate(counts):
                axes.text(column, row, str(count), ha="center", va="center")
            axes.set_xticks(range(len(classes)), classes, rotation=30, ha="right")
            axes.set_yticks(range(len(classes)), classes)
            axes.set(title=inputs, xlabel="Predicted", ylabel="True")
