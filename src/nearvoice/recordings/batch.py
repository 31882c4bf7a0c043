"""Enhances files and directories, on this machine's cores or on a Dask cluster."""

import copy
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

lazy import distributed

from .. import threads
from ..errors import InputError, NearvoiceError, format_error
from ..extras import require_extra
from ..io import input_registry, storage
from ..io.audio_formats import STANDARD_STREAM
from ..processing.options import Options
from ..processing.weights import load_network_weights
from ..validation import check_range
from . import planning
from .enhancement import Job, JobResult, JobStatus, enhance_file, get_file_state
from .manifest import ManifestStore
lazy from . import plots
lazy from .loudness import LOUDNESS_RANGE_LUFS

CLUSTER_TIMEOUT_S = 10


class BatchReport(NamedTuple):
    """The result of `enhance_files`.

    Attributes
    ----------
    results : list of JobResult
        One for each recording, in the order of the inputs.
    other_files : list of Path
        The files in the input directories that are not recordings.
    earlier_outputs : list of Path
        The inputs that were left out because an earlier run made them from another input.
    """

    results: list[JobResult]
    other_files: list[Path]
    earlier_outputs: list[Path]

    @property
    def errors(self) -> list[str]:
        """The message of each recording that failed, or that lacks part of its audio."""
        return [result.error for result in self.results if result.error]


class _Cancelled(Exception):
    """Unwinds a worker thread after the batch was interrupted."""


def enhance_files(
    inputs: str | Path | Iterable[str | Path],
    output: str | Path | None = None,
    options: Options | None = None,
    *,
    loudness_lufs: float | None = None,
    plot: bool = False,
    overwrite: bool = False,
    worker_count: int | None = None,
    cluster: str | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> BatchReport:
    """Remove noise from recordings and videos, as `nearvoice enhance` does.

    A recording that fails does not stop the others, and raises nothing: check the report.

    Parameters
    ----------
    inputs : path or iterable of paths
        Files or directories, or "-" for standard input.
    output : path, optional
        A file or "-" for one recording, or a directory. By default NAME_clear beside each input.
    options : Options, optional
        The enhancer's options, such as ``Options(Settings(focus="near"), auto_level=True)``.
    loudness_lufs : float, optional
        The integrated loudness of each output, from −50 to −5, with true peaks under −1 dBTP.
    plot : bool
        Draw spectrograms, as a PNG file beside each output.
    overwrite : bool
        Replace outputs that exist. Otherwise a batch skips them, and a single recording fails.
    worker_count : int, optional
        The number of cores to use; by default, all.
    cluster : str, optional
        The address of a Dask scheduler whose workers see the same paths.
    on_progress : callable
        Called from any thread with each further fraction of the whole batch that is done.

    Returns
    -------
    BatchReport

    Raises
    ------
    InputError
        If an argument is invalid, an output is an input, or two inputs have one output.
    """
    input_paths = [Path(inputs)] if isinstance(inputs, str | Path) else list(map(Path, inputs))
    output_path = None if output is None else Path(output)
    options = options or Options()
    if loudness_lufs is not None:
        loudness_lufs = check_range("loudness_lufs", loudness_lufs, LOUDNESS_RANGE_LUFS)
    if worker_count is not None and worker_count < 1:
        raise InputError(f"worker_count must be at least 1, not {worker_count!r}")
    if (plot or cluster) and STANDARD_STREAM in (*input_paths, output_path):
        raise InputError("--plot and --cluster need files, not a pipe")
    is_single = planning.is_single_recording(input_paths)
    manifests = ManifestStore(options, loudness_lufs)

    def is_own_output(target: Path) -> bool:
        # Without `overwrite` the file is safe either way, so its default name is proof enough.
        return manifests.has_record(target) or (output is None and not overwrite)

    with input_registry.track_inputs():
        if options.model is not None:
            load_network_weights(options.model)  # an invalid file fails once, not for each job
        plan = planning.plan_batch(input_paths, output_path, is_own_output)
        results: dict[Path, JobResult] = {}
        jobs = []
        for source, target in plan.pairs:
            plot_path = planning.get_plot_path(target, is_single) if plot else None
            job = Job(source, target, options, loudness_lufs, plot_path, overwrite)
            if not is_single and not overwrite and target.exists():
                results[target] = _skip_job(job, manifests)
            else:
                jobs.append(job)

        def report_progress(job_fraction: float) -> None:
            manifests.flush(only_if_due=True)
            if on_progress:
                on_progress(job_fraction / len(jobs))

        def record_result(result: JobResult) -> None:
            if is_single and result.status is JobStatus.SKIPPED:
                result = result._replace(
                    status=JobStatus.FAILED, error=result.warnings[0], warnings=()
                )
            results[result.job.target] = result
            manifests.record(result)

        try:
            if cluster:
                _run_on_cluster(jobs, cluster, report_progress, record_result)
            elif jobs:
                _run_in_threads(jobs, worker_count, report_progress, record_result)
        finally:
            manifests.flush()
            storage.remove_temporary_files(job.target for job in jobs)
    ordered_results = [results[target] for _, target in plan.pairs]
    return BatchReport(ordered_results, plan.other_files, plan.earlier_outputs)


def _skip_job(job: Job, manifests: ManifestStore) -> JobResult:
    """Return the result for a job whose target exists, and draw its plot if that is missing."""
    warnings = []
    if not manifests.is_current(job):
        warnings.append(
            f"{job.target} may be out of date: its input, settings or model differ, or another "
            "run made it"
        )
    if job.plot and not job.plot.exists():
        try:
            plots.plot_before_and_after(job.source, job.target, job.plot)
        except (NearvoiceError, OSError) as error:
            return JobResult(job, JobStatus.FAILED, format_error(error), warnings)
    return JobResult(job, JobStatus.SKIPPED, warnings=warnings)


def _run_job(job: Job, on_progress: Callable[[float], None] = lambda fraction: None) -> JobResult:
    try:
        return enhance_file(job, on_progress)
    except (NearvoiceError, OSError) as error:
        if isinstance(error, input_registry.OutputExistsError) and job.target.exists():
            return JobResult(job, JobStatus.SKIPPED, warnings=[str(error)])  # another run was first
        return JobResult(job, JobStatus.FAILED, format_error(error))


def _run_in_threads(
    jobs: list[Job],
    worker_count: int | None,
    on_progress: Callable[[float], None],
    on_result: Callable[[JobResult], None],
) -> None:
    """Run `jobs`. Each also gets a number of threads in proportion to the size of its source."""
    worker_count = worker_count or os.process_cpu_count() or 1
    if len(jobs) == 1:  # in the calling thread, where Ctrl-C interrupts a blocked pipe
        on_result(_run_job(jobs[0]._replace(worker_count=worker_count), on_progress))
        return
    sizes = [(get_file_state(job.source) or (0, 0))[0] for job in jobs]
    workers_per_byte = worker_count / max(sum(sizes), 1)
    is_cancelled = threading.Event()

    def report_progress(fraction: float) -> None:
        if is_cancelled.is_set():
            raise _Cancelled
        on_progress(fraction)

    def run_job(job: Job, size: int) -> None:
        job = job._replace(worker_count=max(round(size * workers_per_byte), 1))
        on_result(_run_job(job, report_progress))

    with threads.create_thread_pool(worker_count) as pool:
        try:
            list(pool.map(run_job, jobs, sizes))
        finally:
            is_cancelled.set()
            pool.shutdown(cancel_futures=True)


def _run_on_cluster(
    jobs: list[Job],
    address: str,
    on_progress: Callable[[float], None],
    on_result: Callable[[JobResult], None],
) -> None:
    """Run `jobs` on the Dask scheduler at `address`, which reruns the job of a killed worker."""
    require_extra("cluster", "distributed")
    with ExitStack() as stack:
        try:
            client = stack.enter_context(distributed.Client(address, timeout=CLUSTER_TIMEOUT_S))
        except (OSError, ValueError) as error:
            raise NearvoiceError(f"no Dask scheduler answers at {address}: {error}") from None
        futures = {
            client.submit(_run_job, _prepare_remote_job(job), pure=False): job for job in jobs
        }
        for future in distributed.as_completed(futures):
            job = futures[future]
            if future.status == "finished":
                on_result(future.result()._replace(job=job))
            else:
                on_result(JobResult(job, JobStatus.FAILED, f"{job.source}: {future.exception()}"))
            on_progress(1)


def _prepare_remote_job(job: Job) -> Job:
    """Make the paths absolute, and leave the use of the cores to the scheduler."""
    model = job.options.model and Path(job.options.model).absolute()
    return job._replace(
        source=job.source.absolute(),
        target=job.target.absolute(),
        options=copy.replace(job.options, model=model),
        plot=job.plot and job.plot.absolute(),
        worker_count=1,
    )
