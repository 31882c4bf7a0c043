"""Formats a speech detection, for `detect` and `eeg detect`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

lazy from ..io import storage, tables
lazy from ..processing.detection import FRAMES_PER_SECOND, Detection


class ReportFormat(StrEnum):
    """The formats of a detection report."""

    TEXT = "text"
    JSON = "json"
    CSV = "csv"
    AUDACITY = "audacity"


SUFFIXES = {ReportFormat.JSON: ".json", ReportFormat.CSV: ".csv"}

FormatOption = Annotated[
    ReportFormat | None,
    Option("--format", "-f", help="Default: by the output's suffix, else text."),
]
Output = Annotated[Path | None, Option("--output", "-o", help="Write here instead of printing.")]
Threshold = Annotated[float, Option(min=0, max=1, help="The probability that counts as speech.")]


def report_detection(
    detection: Detection, report_format: ReportFormat | None, output: Path | None
) -> None:
    """Write `detection` to `output`, or print it. The format defaults to that of the suffix."""
    if report_format is None and output:
        formats_by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}
        report_format = formats_by_suffix.get(output.suffix.lower())
    segments = detection.segments
    duration_s = len(detection.probability) / FRAMES_PER_SECOND
    match report_format:
        case ReportFormat.JSON:
            document = {
                "version": 1,
                "duration_s": duration_s,
                "segments": [segment._asdict() for segment in segments],
                "probability": detection.probability.astype(float).round(3).tolist(),
            }
            text = json.dumps(document) + "\n"
        case ReportFormat.CSV:
            text = tables.to_csv(["start", "end"], segments)
        case ReportFormat.AUDACITY:
            text = "".join(f"{start:.6f}\t{end:.6f}\tspeech\n" for start, end in segments)
        case _:
            text = "".join(f"{start:9.2f} to {end:9.2f} s\n" for start, end in segments)
            speech_s = sum(end - start for start, end in segments)
            text += f"Speech in {speech_s:.2f} of {duration_s:.2f} s, {len(segments)} segment(s)\n"
    if output:
        storage.write_bytes(output, text.encode())
    else:
        print(text, end="")
