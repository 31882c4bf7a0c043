"""The `enhance` command."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..errors import InputError
from . import options as o
from .command import reject_options
from .terminal import print_status, show_progress
lazy from ..bundled import SAMPLE
lazy from ..io.audio_formats import STANDARD_STREAM
lazy from ..recordings.batch import BatchReport, enhance_files
lazy from ..recordings.enhancement import JobStatus
lazy from ..recordings.planning import format_file_list, is_single_recording


def enhance(
    inputs: Annotated[
        list[Path] | None, Argument(help="Files, directories, or - for a pipe.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A file, a directory or -. Default: NAME_clear beside each input.",
        ),
    ] = None,
    sample: Annotated[bool, Option("--sample", help="Use the bundled noisy recording.")] = False,
    plot: Annotated[
        bool, Option("--plot", help="Draw spectrograms, as a PNG beside each output.")
    ] = False,
    overwrite: o.Overwrite = False,
    auto_level: o.AutoLevel = False,
    loudness_lufs: Annotated[
        float | None,
        Option(help="Set the loudness, -50 to -5; podcasts use -16. Peaks stay under -1 dBTP."),
    ] = None,
    *,
    engine: o.EngineArguments,
    jobs: Annotated[int | None, Option(min=1, help="The cores to use. Default: all.")] = None,
    cluster: Annotated[
        str | None, Option(help="Run on the Dask scheduler at this address.")
    ] = None,
) -> None:
    """Remove noise from recordings and videos."""
    if sample == bool(inputs):
        raise InputError("give recordings to enhance, or else --sample")
    if cluster:
        reject_options("--jobs", reason="with --cluster")
    if not inputs:
        inputs = [SAMPLE]
        output = output or Path("clear.wav")
    if (output or inputs[0]) == STANDARD_STREAM and sys.stdout.isatty():
        raise InputError("sound cannot be written to a terminal; give -o FILE, or use a pipe")
    options = engine.build_options(engine.load_profile(), auto_level=auto_level)
    with show_progress("Enhancing", 1) as on_progress:
        report = enhance_files(
            inputs,
            output,
            options,
            loudness_lufs=loudness_lufs,
            plot=plot,
            overwrite=overwrite,
            worker_count=jobs,
            cluster=cluster,
            on_progress=on_progress,
        )
    for result in report.results:
        for warning in result.warnings:
            print_status(f"Warning: {warning}")
    if not is_single_recording(inputs):
        _print_summary(report)
    elif not report.errors and (job := report.results[0].job).target != STANDARD_STREAM:
        print_status(f"Wrote {job.target} and {job.plot}" if plot else f"Wrote {job.target}")
    for error in report.errors:
        print_status(f"Error: {error}")
    raise typer.Exit(1 if report.errors else 0)


def print_other_files(paths: list[Path]) -> None:
    """Count and name the files in the input directories that are not recordings."""
    if paths:
        print_status(
            f"Left out {len(paths)} file(s) that are hidden or not recordings: "
            f"{format_file_list(paths)}"
        )


def _print_summary(report: BatchReport) -> None:
    print_other_files(report.other_files)
    if paths := report.earlier_outputs:
        print_status(f"Left out {len(paths)} earlier output(s): {format_file_list(paths)}")
    counts = Counter(result.status for result in report.results)
    summary = f"{counts[JobStatus.ENHANCED]} enhanced, {counts[JobStatus.FAILED]} failed"
    if counts[JobStatus.INCOMPLETE]:
        summary += f", {counts[JobStatus.INCOMPLETE]} with sound missing"
    if counts[JobStatus.SKIPPED]:
        summary += (
            f", {counts[JobStatus.SKIPPED]} skipped because the output exists "
            "(--overwrite replaces it)"
        )
    print_status(summary)
