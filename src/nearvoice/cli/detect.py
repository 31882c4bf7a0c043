"""The `detect` command."""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer import Argument, Option

from ..errors import InputError, NearvoiceError, format_error
from ..io import input_registry
from ..io.audio_formats import OUTPUT_FORMATS, STANDARD_STREAM, SUFFIXES, get_output_format
from ..processing import segment_defaults
from . import detections
from .detections import ReportFormat
from .enhance import print_other_files
from .options import Overwrite
from .terminal import print_status, show_progress, strip_control_characters
lazy from ..recordings import planning, plots
lazy from ..recordings.speech_detection import FileDetection, detect_file, write_speech
lazy from ..threads import create_thread_pool

_FILE_SUFFIXES = {*SUFFIXES, ".json", ".csv", ".txt", ".png", ".jpg", ".svg", ".pdf"}


def _define_duration_option(help_text: str) -> Any:
    return Option(min=0, max=segment_defaults.MAX_DURATION_S, help=help_text)


class _Outputs(NamedTuple):
    report: Path | None
    plot: Path | None
    speech: Path | None


def detect(
    audio: Annotated[list[Path], Argument(help="Recordings, directories, or - for a pipe.")],
    report_format: detections.FormatOption = None,
    output: detections.Output = None,
    plot: Annotated[Path | None, Option(help="Draw the result in this picture file.")] = None,
    speech: Annotated[Path | None, Option(help="Write the speech alone to this file.")] = None,
    threshold: detections.Threshold = segment_defaults.THRESHOLD,
    min_speech_s: Annotated[
        float, _define_duration_option("Drop shorter speech.")
    ] = segment_defaults.MIN_SPEECH_S,
    min_pause_s: Annotated[
        float, _define_duration_option("Join over shorter pauses.")
    ] = segment_defaults.MIN_PAUSE_S,
    padding_s: Annotated[
        float, _define_duration_option("Add this much before and after speech.")
    ] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Find where someone speaks. With several recordings, each output is a directory."""
    requested = _Outputs(None if output == STANDARD_STREAM else output, plot, speech)
    is_single = planning.is_single_recording(audio)
    if STANDARD_STREAM in audio and (plot or speech or not is_single):
        raise InputError("--plot, --speech and further recordings need files, not a pipe")
    if plot == STANDARD_STREAM or (
        speech == STANDARD_STREAM and not (is_single and requested.report)
    ):
        raise InputError("--plot needs a file, and --speech - needs one recording and --output")
    jobs = {audio[0]: requested} if is_single else _plan_outputs(audio, requested, report_format)
    _check_outputs(jobs, overwrite)
    detect_speech = partial(
        detect_file,
        threshold=threshold,
        min_speech_s=min_speech_s,
        min_pause_s=min_pause_s,
        padding_s=padding_s,
    )
    prints_names = not is_single and not requested.report
    has_errors = False
    with closing(_detect_recordings(list(jobs), detect_speech, not prints_names)) as results:
        for (source, outputs), get_result in zip(jobs.items(), results, strict=True):
            if prints_names:
                print(strip_control_characters(source))
            try:
                error = _write_outputs(source, get_result(), report_format, outputs)
            except (NearvoiceError, OSError) as exception:  # one bad file does not stop the others
                error = format_error(exception)
            if error:
                print_status(f"Error: {error}")
                has_errors = True
    raise typer.Exit(1 if has_errors else 0)


def _plan_outputs(
    inputs: list[Path], directories: _Outputs, report_format: ReportFormat | None
) -> dict[Path, _Outputs]:
    """Return the output files of each recording in `inputs`."""
    if not directories.report and report_format not in (None, ReportFormat.TEXT):
        raise InputError(
            f"for several recordings as {report_format}, name a directory with --output"
        )
    for path in filter(None, directories):
        if not path.is_dir() and (path.exists() or path.suffix.lower() in _FILE_SUFFIXES):
            raise InputError(f"{path}: with several recordings, each output must be a directory")
    names, other_files = planning.list_output_names(inputs)
    print_other_files(other_files)
    report_suffix = detections.SUFFIXES.get(report_format or ReportFormat.TEXT, ".txt")
    jobs = {}
    for source, name in names.items():
        source_format = OUTPUT_FORMATS.get(source.suffix.lower())
        speech_suffix = "" if source_format and not source_format.is_video else ".flac"
        jobs[source] = _Outputs(
            directories.report and directories.report / f"{name}{report_suffix}",
            directories.plot and directories.plot / f"{name}.png",
            directories.speech and directories.speech / f"{name}{speech_suffix}",
        )
    return jobs


def _check_outputs(jobs: dict[Path, _Outputs], overwrite: bool) -> None:
    paths = [path for outputs in jobs.values() for path in outputs if path]
    input_registry.register_input(*jobs)
    input_registry.check_outputs(paths, overwrite)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("two of the outputs would be the same file")
    for outputs in jobs.values():
        if outputs.plot:
            plots.get_image_format(outputs.plot)
        if outputs.speech:
            get_output_format(outputs.speech)


def _detect_recordings(
    sources: list[Path], detect_speech: Callable[..., FileDetection], shows_progress: bool
) -> Generator[Callable[[], FileDetection]]:
    """Yield, for each source, a function that waits for its result. Several share the cores."""
    if len(sources) == 1:  # in this thread, where Ctrl-C interrupts a blocked pipe

        def detect_one() -> FileDetection:
            with show_progress("Detecting", 1) as on_progress:
                return detect_speech(sources[0], on_progress=on_progress)

        yield detect_one
        return
    with (
        show_progress("Detecting", len(sources)) as on_progress,
        create_thread_pool(len(sources)) as pool,
    ):
        if shows_progress:
            detect_speech = partial(detect_speech, on_progress=on_progress)
        futures = deque(pool.submit(detect_speech, source) for source in sources)
        try:
            while futures:
                yield futures.popleft().result
        finally:
            for future in futures:
                future.cancel()


def _write_outputs(
    source: Path, result: FileDetection, report_format: ReportFormat | None, outputs: _Outputs
) -> str | None:
    """Write the outputs of one recording, and return the error if it lacks part of its audio."""
    detection, error, warnings = result
    for warning in warnings:
        print_status(f"Warning: {warning}")
    detections.report_detection(detection, report_format, outputs.report)
    if outputs.plot:
        plots.plot_detection(source, detection, outputs.plot)
    if outputs.speech and not detection.segments:
        print_status(f"Warning: {source} holds no speech, so {outputs.speech} was not written")
    elif outputs.speech:
        write_speech(source, detection, outputs.speech)
    return error
