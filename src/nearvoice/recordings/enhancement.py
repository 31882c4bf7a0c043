"""Runs one recording through the enhancer, from file to file."""

import copy
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..io import input_registry
from ..io.audio_formats import STANDARD_STREAM
from ..io.audio_reader import AudioReader, open_recording, process_recording
from ..io.audio_writer import AudioWriter
from ..processing import parallel
from ..processing.options import Options
lazy from . import loudness, plots

type FileState = tuple[int, int]  # the size in bytes, and the modification time in nanoseconds

_ASSUMED_DURATION_S = 600  # of a file that declares none, such as a browser's recording


class Job(NamedTuple):
    """One recording to enhance. `enhance_files` describes the fields."""

    source: Path
    target: Path
    options: Options = Options()
    loudness_lufs: float | None = None
    plot: Path | None = None
    overwrite: bool = False
    worker_count: int | None = None


class JobStatus(StrEnum):
    """The outcome for one recording."""

    ENHANCED = "enhanced"
    INCOMPLETE = "incomplete"  # the output was written, but the input lacks part of its audio
    SKIPPED = "skipped"  # the output exists
    FAILED = "failed"


class JobResult(NamedTuple):
    """The outcome of a job. `job.source` and `job.target` are its input and output paths.

    `error` explains the statuses INCOMPLETE and FAILED. `file_states` identifies the input as it
    was read and the output as it was written.
    """

    job: Job
    status: JobStatus
    error: str | None = None
    warnings: Sequence[str] = ()
    file_states: tuple[FileState | None, FileState | None] = (None, None)


def get_file_state(path: Path) -> FileState | None:
    """Return the size and modification time of a regular file; otherwise None."""
    if path == STANDARD_STREAM or not path.is_file():
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def enhance_file(job: Job, on_progress: Callable[[float], None]) -> JobResult:
    """Run `job`, and call `on_progress` with each further fraction of it that is done.

    Raises
    ------
    NearvoiceError
        If the source cannot be read or the target cannot be written.
    """
    with input_registry.track_inputs():
        outputs = [path for path in (job.target, job.plot) if path != STANDARD_STREAM]
        input_registry.check_outputs(outputs, job.overwrite)
        source_state = get_file_state(job.source)  # first, so that a later change is noticed
        enhance = partial(_enhance_recording, job, on_progress)
        if job.target == STANDARD_STREAM:  # what was written cannot be taken back for a restart
            with open_recording(job.source) as reader:
                result = enhance(reader)
        else:
            result = process_recording(job.source, enhance)
        result = result._replace(file_states=(source_state, get_file_state(job.target)))
        if job.plot:
            plots.plot_before_and_after(job.source, job.target, job.plot)
    return result


def _enhance_recording(
    job: Job, on_progress: Callable[[float], None], reader: AudioReader
) -> JobResult:
    channel_count = job.options.get_output_channel_count(reader.channel_count)
    writer = AudioWriter(
        job.target, reader.native_sample_rate, channel_count, reader.subtype, reader
    )
    limits_peaks = not writer.encoding.is_float and job.loudness_lufs is None
    # Decoding, enhancing and encoding each have a thread.
    with writer.open_destination() as destination, ExitStack() as stages:
        enhanced_blocks = parallel.enhance_blocks(
            stages.enter_context(reader.prefetch(reader.blocks)),
            reader.sample_rate,
            reader.channel_count,
            copy.replace(job.options, limit_to_full_scale=limits_peaks),
            _get_segmentable_frame_count(reader),
            job.worker_count,
            spool_to_disk=True,
        )
        stages.enter_context(closing(enhanced_blocks))
        blocks = reader.restore_sample_rate(reader.report_progress(enhanced_blocks, on_progress))
        blocks = stages.enter_context(reader.prefetch(blocks))
        if job.loudness_lufs is None:
            warnings = writer.write(blocks, destination)
        else:
            warnings = loudness.write_normalised(
                blocks,
                job.loudness_lufs,
                writer,
                destination,
                check_cancelled=lambda: on_progress(0),
            )
    if limits_peaks and reader.peak > 1:
        warnings.append(
            f"{job.target}: peaks above full scale were limited; write .wav to keep them, or "
            "give --loudness-lufs"
        )
    status = JobStatus.INCOMPLETE if reader.loss_message else JobStatus.ENHANCED
    error = reader.loss_message and f"{reader.loss_message}; the rest is in {job.target}"
    return JobResult(job, status, error, reader.warnings + warnings)


def _get_segmentable_frame_count(reader: AudioReader) -> int | None:
    """Return the length by which to plan segments, or None if the input must not be read ahead."""
    if not reader.is_regular_file:
        return None
    frame_count = reader.frame_count or _ASSUMED_DURATION_S * reader.sample_rate
    spool_bytes = parallel.estimate_spool_bytes(
        frame_count, reader.sample_rate, reader.channel_count
    )
    try:
        free_bytes = shutil.disk_usage(tempfile.gettempdir()).free
    except OSError:  # no temporary directory is writable
        return None
    return frame_count if 2 * spool_bytes < free_bytes else None
