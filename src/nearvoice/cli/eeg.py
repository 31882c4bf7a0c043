"""The `nearvoice eeg` command group, with `inspect`, `train` and `detect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..io import input_registry
from . import detections, eeg_evaluate, eeg_listen, eeg_simulate
from . import options as o
from .command import create_command_group, reject_options
from .eeg_options import (
    DatasetArguments,
    DetectorFile,
    Mains,
    PaperSchedule,
    ReadArguments,
    ZeroPhase,
)
from .terminal import print_status, print_table, show_progress, strip_control_characters
lazy from ..eeg.api import Detector, detect_in_file, inspect_recording, require_eeg_extra

MAX_LISTED_MARKERS = 20
MAX_OFFSET_S = 4 * 3600

commands = create_command_group(
    "Detect the wearer's speech from EEG. Try: nearvoice eeg simulate demo --report"
)


@commands.callback()
def _check_dependencies() -> None:
    require_eeg_extra()


def inspect(file: Path, *, reading: ReadArguments) -> None:
    """Show a recording's channels, markers and problems."""
    inspection = inspect_recording(reading.read(file))
    marker_counts = inspection.marker_counts.most_common(MAX_LISTED_MARKERS)
    lines = [
        f"{len(inspection.channels)} EEG channels at {inspection.sample_rate:g} Hz, "
        f"{inspection.duration_s:.1f} s",
        f"Set aside: {', '.join(inspection.dropped_channels) or 'nothing'}",
        f"Markers: {', '.join(f'{name} ×{count}' for name, count in marker_counts) or 'none'}",
        f"Mains: {inspection.mains or 'no hum was found, and the file states no frequency'}",
        *(f"Problem: {problem}" for problem in inspection.problems),
    ]
    print(strip_control_characters("\n".join(lines)))
    if rows := [[name, f"{value:.1f}"] for name, value in inspection.amplitudes_uv.items()]:
        print_table(["channel", "typical µV"], rows)


def train(
    *,
    source: DatasetArguments,
    output: Annotated[Path, Option("--output", "-o")] = Path("detector.safetensors"),
    inputs: Annotated[
        str, Option(help="eeg, mfcc, both, or fused: EEG with the acoustic detector.")
    ] = "eeg",
    model: Annotated[str, Option(help="gru1, gru2 or linear.")] = "gru1",
    keep_artefacts: Annotated[bool, Option("--keep-artefacts", help="Skip the ICA.")] = False,
    zero_phase: ZeroPhase = False,
    paper_schedule: PaperSchedule = False,
    seed: o.Seed = 0,
    overwrite: o.Overwrite = False,
) -> None:
    """Train a detector, and save it as one file."""
    if model == "linear":
        reject_options("--paper-schedule", reason="with --model linear")
    if inputs == "mfcc":
        reject_options("--keep-artefacts", "--zero-phase", "--mains", reason="with --inputs mfcc")
    dataset = source.load([output], overwrite, causal=not zero_phase)
    with show_progress("Training", 1) as on_progress:
        detector = Detector.train(
            dataset,
            inputs,
            model,
            remove_artefacts=not keep_artefacts,
            paper_schedule=paper_schedule,
            seed=seed,
            on_progress=on_progress,
        )
    detector.save(output)
    for number, artefact_type, peak_channel in detector.description.removed:
        print_status(f"Removed component {number}: {artefact_type}, strongest at {peak_channel}")
    print_status(f"Wrote {output}" + (", trained on simulated EEG" if dataset.simulated else ""))


def detect(
    detector_file: DetectorFile,
    file: Annotated[Path, Argument(help="The EEG. Times are on its clock.")],
    *,
    audio: Annotated[Path | None, Option(help="The audio, if the detector needs it.")] = None,
    offset: Annotated[
        float | None,
        Option(min=-MAX_OFFSET_S, max=MAX_OFFSET_S, help="Seconds of EEG before the audio starts."),
    ] = None,
    output_format: detections.FormatOption = None,
    output: detections.Output = None,
    threshold: detections.Threshold = 0.5,
    mains: Mains = None,
    reading: ReadArguments,
    overwrite: o.Overwrite = False,
) -> None:
    """Find speech in a new recording."""
    if output is None:
        reject_options("--overwrite", reason="without --output")
    input_registry.register_input(*filter(None, [detector_file, file, audio]))
    input_registry.check_outputs([output], overwrite)
    result = detect_in_file(
        Detector.load(detector_file),
        file,
        audio,
        offset,
        threshold=threshold,
        mains_hz=mains,
        scale=reading.scale,
        xdf_streams=reading.xdf_stream or (),
    )
    print_status(f"The notch is at {result.mains}.")
    for warning in result.warnings:
        print_status(f"Warning: {warning}")
    detections.report_detection(result.detection, output_format, output)


for _command in (
    inspect,
    eeg_simulate.simulate,
    eeg_evaluate.evaluate,
    eeg_evaluate.continuation,
    train,
    detect,
    eeg_listen.listen,
):
    commands.command()(_command)
