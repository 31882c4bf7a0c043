"""Expands the inputs of a batch to recordings, and assigns each its output path."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..io import input_registry
from ..io.audio_formats import STANDARD_STREAM, SUFFIXES, get_output_format
from ..io.audio_reader import probe_media_type, scan_directory

OUTPUT_STEM_SUFFIX = "_clear"
MAX_NAMED_FILES = 20


class BatchPlan(NamedTuple):
    """The (source, target) pairs of a batch, and the files that it leaves out."""

    pairs: list[tuple[Path, Path]]
    other_files: list[Path]  # in the input directories, and not recordings
    earlier_outputs: list[Path]  # among the inputs, and produced from another input


def is_single_recording(inputs: Sequence[Path]) -> bool:
    """Return whether `inputs` is one file or pipe, as opposed to a batch."""
    return len(inputs) == 1 and not inputs[0].is_dir()


def get_plot_path(target: Path, is_single: bool) -> Path:
    """Return the path of a target's plot. In a batch, a.wav and a.mp3 need different ones."""
    return target.with_suffix(".png") if is_single else target.with_name(f"{target.name}.png")


def plan_batch(
    inputs: Sequence[Path], output: Path | None, is_own_output: Callable[[Path], bool]
) -> BatchPlan:
    """Assign a target to every recording in `inputs`.

    Parameters
    ----------
    inputs, output
        As for `enhance_files`.
    is_own_output : callable
        Whether an input that is also another input's target stems from an earlier run. A shell
        pattern such as *.wav matches those files too, and they are left out.

    Raises
    ------
    InputError
        If a target is an input, or two sources have one target.
    """
    is_single = is_single_recording(inputs)
    if STANDARD_STREAM in (*inputs, output) and not is_single:
        raise InputError("a pipe (-) carries one recording, not several")
    names_file = output and not output.is_dir() and (output.suffix or output == STANDARD_STREAM)
    if is_single and (names_file or inputs[0] == STANDARD_STREAM):
        target = output or STANDARD_STREAM
        get_output_format(target)
        plan = BatchPlan([(inputs[0], target)], [], [])
    elif output and not output.is_dir() and (output.exists() or output.suffix.lower() in SUFFIXES):
        raise InputError(f"{output}: with several recordings, the output must be a directory")
    else:
        plan = _remove_earlier_outputs(_assign_targets(inputs, output), is_own_output)
    # A later source could be overwritten before it is opened, so all are registered now.
    input_registry.register_input(*(pair[0] for pair in plan.pairs if pair[0] != STANDARD_STREAM))
    input_registry.check_outputs(pair[1] for pair in plan.pairs if pair[1] != STANDARD_STREAM)
    sources_by_target: dict[Path, Path] = {}
    for source, target in plan.pairs:
        if (first_source := sources_by_target.setdefault(target, source)) != source:
            raise InputError(f"{first_source} and {source} would both be written to {target}")
    return plan


def list_output_names(inputs: Sequence[Path]) -> tuple[dict[Path, Path], list[Path]]:
    """Return each recording's relative path in a directory of results, and the other files."""
    names: dict[Path, Path] = {}
    other_files: list[Path] = []
    for path in inputs:
        if path.is_dir():
            prefix = Path(path.resolve().name if len(inputs) > 1 else "")
            recordings, others = _scan_input_directory(path)
            names |= {recording: prefix / recording.relative_to(path) for recording in recordings}
            other_files += others
        else:
            names[path] = Path(path.name)
    return names, other_files


def format_file_list(paths: Sequence[Path]) -> str:
    """Return `paths` on one line, abbreviated after `MAX_NAMED_FILES`."""
    names = ", ".join(map(str, paths[:MAX_NAMED_FILES]))
    remaining_count = len(paths) - MAX_NAMED_FILES
    return f"{names} and {remaining_count} more" if remaining_count > 0 else names


def _assign_targets(inputs: Sequence[Path], output: Path | None) -> BatchPlan:
    targets: list[tuple[Path, Path]] = []  # with the source's suffix
    other_files: list[Path] = []
    for path in inputs:
        if not path.is_dir():
            directory = output or path.parent
            is_beside = input_registry.get_file_id(directory) == input_registry.get_file_id(
                path.parent
            )
            stem = path.stem + OUTPUT_STEM_SUFFIX if is_beside else path.stem
            targets.append((path, directory / f"{stem}{path.suffix}"))
            continue
        named_path = path.resolve() if path.name in ("", "..") else path
        if output is None:
            directory = named_path.with_name(named_path.name + OUTPUT_STEM_SUFFIX)
        else:
            directory = output / named_path.name if len(inputs) > 1 else output
        recordings, others = _scan_input_directory(path, output_directory=directory)
        targets += [(each, directory / each.relative_to(path)) for each in recordings]
        other_files += others
    targets = list(dict.fromkeys(targets))
    # call.amr becomes call.wav, or call.amr.wav if there is another call.*.
    stem_counts = Counter(target.with_suffix("") for _, target in targets)
    pairs = []
    for source, target in targets:
        if source.suffix.lower() not in SUFFIXES:
            suffix = ".mkv" if probe_media_type(source) == "video" else ".wav"
            name = target.stem if stem_counts[target.with_suffix("")] == 1 else target.name
            target = target.with_name(name + suffix)
        pairs.append((source, target))
    return BatchPlan(pairs, other_files, [])


def _remove_earlier_outputs(plan: BatchPlan, is_own_output: Callable[[Path], bool]) -> BatchPlan:
    get_file_id = input_registry.get_file_id
    targets_by_id = {
        get_file_id(path): target
        for source, target in plan.pairs
        if target.exists() and get_file_id(source) != get_file_id(target)
        for path in (target, get_plot_path(target, True), get_plot_path(target, False))
    }
    pairs, earlier_outputs = [], []
    for source, target in plan.pairs:
        earlier_target = targets_by_id.get(get_file_id(source))
        if earlier_target and is_own_output(earlier_target):
            earlier_outputs.append(source)
        else:
            pairs.append((source, target))
    return BatchPlan(pairs, plan.other_files, earlier_outputs)


def _scan_input_directory(
    directory: Path, output_directory: Path | None = None
) -> tuple[list[Path], list[Path]]:
    """Call `scan_directory`, and leave out an `output_directory` that lies inside `directory`."""
    recordings, other_files = scan_directory(directory)
    if output_directory and directory.resolve() in output_directory.resolve().parents:
        excluded = directory / output_directory.resolve().relative_to(directory.resolve())
        recordings = [path for path in recordings if not path.is_relative_to(excluded)]
        other_files = [path for path in other_files if not path.is_relative_to(excluded)]
    if not recordings:
        content = f", only {format_file_list(other_files)}" if other_files else ""
        raise InputError(f"{directory}: there are no recordings in this directory{content}")
    return recordings, other_files
