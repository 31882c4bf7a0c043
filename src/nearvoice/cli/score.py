"""The `score` command."""

import json
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from typer import Argument, Option
lazy import joblib

from ..errors import NearvoiceError, format_error
from .options import TableFormat
from .terminal import print_status, print_table, show_progress
lazy from ..io import tables
lazy from ..measures.scores import pair_files, score_files

MIN_PARALLEL_PAIRS = 30  # for fewer, starting worker processes costs more than it saves


def score(
    clean: Annotated[
        Path, Argument(help="The reference: a file, or a directory with the same file names.")
    ],
    degraded: Annotated[Path, Argument(help="A file or a directory.")],
    table_format: Annotated[
        TableFormat, Option("--format", "-f", help="The format of the output.")
    ] = TableFormat.TABLE,
) -> None:
    """Measure CSII, Q3, PESQ, STOI, ESTOI and SI-SDR."""
    pairs = pair_files(clean, degraded)
    if len(pairs) >= MIN_PARALLEL_PAIRS:
        run_parallel = joblib.Parallel(-1, return_as="generator")
        results = run_parallel(joblib.delayed(_try_score_pair)(*pair) for pair in pairs)
    else:
        results = (_try_score_pair(*pair) for pair in pairs)
    scores_by_file = {}
    errors = []
    with show_progress("Scoring", len(pairs)) as on_progress:
        for (_, path), result in zip(pairs, results, strict=True):
            if isinstance(result, str):
                errors.append(result)
            else:
                scores_by_file[str(path)] = result
            on_progress(1)
    if scores_by_file:
        _print_scores(scores_by_file, table_format)
    for error in errors:
        print_status(f"Error: {error}")
    if errors:
        raise typer.Exit(1)


def _try_score_pair(clean_path: Path | None, degraded_path: Path) -> dict[str, float] | str:
    """Return the rounded scores, or an error message."""
    if clean_path is None:
        return f"{degraded_path}: no clean recording has this name"
    try:
        scores = score_files(clean_path, degraded_path)
    except (NearvoiceError, OSError) as error:
        return format_error(error)
    return {name: round(value, 4) for name, value in scores.items()}


def _print_scores(scores_by_file: dict[str, dict[str, float]], table_format: TableFormat) -> None:
    names = list(next(iter(scores_by_file.values())))
    rows = [[file, *scores.values()] for file, scores in scores_by_file.items()]
    if table_format == TableFormat.JSON:
        records = [{"file": file} | scores for file, scores in scores_by_file.items()]
        print(json.dumps(records, indent=1))
    elif table_format == TableFormat.CSV:
        print(tables.to_csv(["file", *names], rows), end="")
    else:
        if len(rows) > 1:
            means = [fmean(scores[name] for scores in scores_by_file.values()) for name in names]
            rows.append(["mean", *means])
        print_table(["file", *names], rows)
