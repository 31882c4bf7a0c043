"""`nearvoice eeg evaluate` and `nearvoice eeg continuation`."""

from typing import Annotated

from typer import Option

from ..validation import check_choice
from . import options as o
from .command import reject_options
from .eeg_options import DatasetArguments, EvaluationArguments, ZeroPhase
from .terminal import print_status, print_table, show_progress
lazy from ..eeg.evaluation import reports
lazy from ..eeg.evaluation.continuation import evaluate_continuation
lazy from ..eeg.evaluation.detection import evaluate_detectors
lazy from ..eeg.models.classifier import DETECTOR_ARCHITECTURES
lazy from ..eeg.recording import Dataset
lazy from ..reporting.reports import list_report_files


def evaluate(
    *,
    source: DatasetArguments,
    model: Annotated[
        list[str] | None, Option(help="gru1 (default), gru2 or linear; may be repeated.")
    ] = None,
    zero_phase: ZeroPhase = False,
    arguments: EvaluationArguments,
    seed: o.Seed = 0,
    overwrite: o.Overwrite = False,
) -> None:
    """Write the paper's table for your recordings, in an HTML report."""
    architectures = model or ["gru1"]
    for architecture in architectures:
        check_choice("model", architecture, DETECTOR_ARCHITECTURES)
    if set(architectures) == {"linear"}:
        reject_options("--paper-schedule", reason="with --model linear")
    directory = arguments.get_output_directory(source.table, "report")
    outputs = list_report_files(directory, reports.DETECTION_TABLE_NAMES)
    dataset = source.load(outputs, overwrite, causal=not zero_phase)
    with show_progress("Training", 1) as on_progress:
        evaluation = evaluate_detectors(
            dataset,
            architectures,
            split=arguments.split.value,
            fold_count=arguments.folds,
            paper_schedule=arguments.paper_schedule,
            seed=seed,
            on_progress=on_progress,
        )
    _print_title(f"Accuracy in per cent on held-out {evaluation.cross_validation.split}s", dataset)
    table = evaluation.paper_table
    print_table(list(table), table.astype(str).to_numpy().tolist())
    print_status(f"Wrote {reports.write_detection_report(evaluation, directory, overwrite)}")


def continuation(
    *,
    source: DatasetArguments,
    arguments: EvaluationArguments,
    seed: o.Seed = 0,
    overwrite: o.Overwrite = False,
) -> None:
    """Classify labelled trials: will the sentence go on, and how?"""
    directory = arguments.get_output_directory(source.table, "continuation")
    outputs = list_report_files(directory, reports.CONTINUATION_TABLE_NAMES)
    dataset = source.load(outputs, overwrite, as_trials=True)
    with show_progress("Training", 1) as on_progress:
        evaluation = evaluate_continuation(
            dataset,
            split=arguments.split.value,
            fold_count=arguments.folds,
            paper_schedule=arguments.paper_schedule,
            seed=seed,
            on_progress=on_progress,
        )
    _print_title(f"Held-out {evaluation.split}s", dataset)
    table = evaluation.summary
    print_table(list(table), table.to_numpy().tolist())
    print_status(f"Wrote {reports.write_continuation_report(evaluation, directory, overwrite)}")


def _print_title(title: str, dataset: Dataset) -> None:
    print(f"{title}, simulated EEG" if dataset.simulated else title)
