"""The analysis of a study directory or of a table of answers."""

import hashlib
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..errors import InputError
from ..hearing.names import normalise_name
from ..io import input_registry
from ..reporting import reports
from . import screening, stimulus_features
from .answers import Answers, read_answers
from .directory import Stimulus, Study, read_stimuli
from .prediction import cross_validate
from .report import Analysis, build_report, count_conditions

RARE_CONDITION_FRACTION = 0.05  # of the median count


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions:
    """How answers are read and screened.

    Attributes
    ----------
    columns, filters
        As for `read_answers`.
    stimuli_path
        For a table of answers: a table of their stimuli.
    reference_name
        For a table of ratings with a `file` column: the clean file's name in each directory.
    include_incomplete
        Keep the listeners who stopped early.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    filters: Mapping[str, Collection[str]] = field(default_factory=dict)
    stimuli_path: Path | None = None
    reference_name: str | None = None
    include_incomplete: bool = False


class _Source(NamedTuple):
    answers: Answers
    stimuli: list[Stimulus]
    stimulus_directory: Path
    listeners: pd.DataFrame
    trial_count: int | None = None
    is_simulated: bool = False


def write_analysis(
    source_path: Path,
    options: AnalysisOptions,
    output_directory: Path | None = None,
    overwrite: bool = False,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> tuple[Analysis, Path]:
    """Analyse the answers in a study directory or a table, and write the report.

    Parameters
    ----------
    source_path
        A study directory, or a table of choices or ratings.
    options
        How the answers are read and screened.
    output_directory
        By default report/ in a study directory, or NAME_report in the working directory. A report
        there is updated if it is of the same source and filters.
    overwrite
        Replace any existing report.
    on_progress
        Called with each further fraction of the feature extraction.

    Returns
    -------
    analysis : Analysis
    page_path : Path

    Raises
    ------
    InputError
        If the answers are unusable, or if a report exists that may not be replaced.
    """
    is_study = source_path.is_dir()
    default_directory = source_path / "report" if is_study else Path(f"{source_path.stem}_report")
    directory = output_directory or default_directory
    source_id = _compute_source_id(source_path, directory, options)
    if output_directory is None and (directory / reports.PAGE_NAME).exists():
        # A report from release 0.3.0 has no ID. Inside a study, it is that study's.
        stored_id = reports.read_source_id(directory)
        if stored_id == source_id or (stored_id is None and is_study and not options.filters):
            overwrite = True
        elif not overwrite:
            raise InputError(
                f"{directory} holds the report of another analysis. Choose a directory with -o, "
                "or add --overwrite to replace it"
            )
    input_registry.check_outputs([directory / reports.PAGE_NAME], overwrite)
    source = _load_study(source_path, options) if is_study else _load_table(source_path, options)
    features = stimulus_features.compute_feature_table(
        source.stimuli, source.stimulus_directory, on_progress
    )
    analysis = _analyse_source(source, features, options)
    return analysis, build_report(analysis, source_id).write(directory, overwrite)


def _compute_source_id(source_path: Path, directory: Path, options: AnalysisOptions) -> str:
    """Hash the filters and the source's relative path, which survives moving both together."""
    source = source_path.resolve()
    directory = directory.resolve()
    if source.anchor == directory.anchor:
        source = source.relative_to(directory, walk_up=True)
    filters = sorted((name, sorted(values)) for name, values in options.filters.items())
    return hashlib.sha256(os.fsencode(f"{source.as_posix()}{filters}")).hexdigest()[:32]


def _load_study(directory: Path, options: AnalysisOptions) -> _Source:
    study = Study.read(directory)
    paths = study.list_answer_paths()
    if not paths:
        raise InputError(f"{directory} has no answers yet: nearvoice study run {directory}")
    answers = read_answers(paths, study.stimuli, options.columns)
    # A filter must not make a listener seem incomplete.
    listeners = screening.count_answers(answers, len(study.trials))
    if options.filters:
        answers = read_answers(paths, study.stimuli, options.columns, options.filters)
        listeners = listeners[listeners.index.isin(answers.responses.listener)]
    return _Source(
        answers, study.stimuli, directory, listeners, len(study.trials), study.manifest.simulated
    )


def _load_table(path: Path, options: AnalysisOptions) -> _Source:
    stimuli = read_stimuli(options.stimuli_path) if options.stimuli_path else []
    answers = read_answers([path], stimuli, options.columns, options.filters)
    if options.reference_name is not None:
        stimuli = _list_rated_stimuli(answers, options.reference_name)
    stimulus_directory = (options.stimuli_path or path).parent
    return _Source(answers, stimuli, stimulus_directory, screening.count_answers(answers))


def _list_rated_stimuli(answers: Answers, reference_name: str) -> list[Stimulus]:
    if answers.ratings is None or not answers.ratings.file.any():
        raise InputError(
            "--reference needs a table of ratings with a file column. For others, use --stimuli"
        )
    if Path(reference_name).name != reference_name or not reference_name:
        raise InputError(f"--reference must be a file name alone, not {reference_name!r}")
    stimuli = []
    for row in answers.ratings.drop_duplicates(["item", "condition"]).itertuples():
        clean = str(Path(row.file).parent / reference_name) if row.file else ""
        stimuli.append(Stimulus(row.item, row.condition, "", row.file, clean))
    return stimuli


def _analyse_source(
    source: _Source, features: pd.DataFrame | None, options: AnalysisOptions
) -> Analysis:
    listeners = source.listeners
    # With a filter, every remaining listener may be incomplete.
    keeps_all = options.include_incomplete or not listeners.complete.any()
    listeners = listeners.assign(included=listeners.complete | keeps_all)
    answers = source.answers.drop_listeners(listeners.index[~listeners.included])
    warnings = _describe_incomplete_listeners(listeners, source.trial_count)
    warnings += _describe_similar_names(source.answers)
    warnings += _describe_data_problems(answers, features)
    if options.stimuli_path and features is None:
        warnings.append(f"No row of {options.stimuli_path} has both file and clean: no features.")

    unfittable = screening.find_unfittable_listeners(answers)
    warnings += [
        f"Listener {name!r} has {reason}, and is left out of the models."
        for name, reason in unfittable.items()
    ]
    choices = answers.drop_listeners(unfittable).choices
    prediction = cross_validate(choices, features, hold_out_items=answers.ratings is not None)
    if prediction is None:
        warnings.append("There are too few different pairs to fit models.")
    return Analysis(answers, source.stimuli, listeners, prediction, warnings, source.is_simulated)


def _describe_incomplete_listeners(listeners: pd.DataFrame, trial_count: int | None) -> list[str]:
    warnings = []
    for listener in listeners.itertuples():
        expected_count = trial_count or listener.expected
        if listener.answers < expected_count:
            if listener.included:
                outcome = "is included, which may bias the comparisons"
            else:
                outcome = "is left out of every result; --include-incomplete keeps such listeners"
            warnings.append(
                f"Listener {listener.Index!r} is incomplete, with {listener.answers} of "
                f"{expected_count} expected answers, and {outcome}."
            )
    return warnings


def _describe_similar_names(answers: Answers) -> list[str]:
    """Warn of names that differ only by trailing punctuation. They are not merged."""
    names_by_category = {
        **{column: answers.responses[column].unique() for column in ("listener", "group", "item")},
        "condition": count_conditions(answers).index,
    }
    warnings = []
    for category, names in names_by_category.items():
        first_names: dict[str, str] = {}
        for name in names:
            first_name = first_names.setdefault(normalise_name(name).rstrip(".,;: "), name)
            if first_name != name:
                warnings.append(
                    f"{first_name!r} and {name!r} count as two {category}s. Is one a typing error?"
                )
    return warnings


def _describe_data_problems(answers: Answers, features: pd.DataFrame | None) -> list[str]:
    counts = count_conditions(answers)
    warnings = [
        f"Condition {condition!r} occurs only {count} time(s). Is it a typing error?"
        for condition, count in counts.items()
        if count < RARE_CONDITION_FRACTION * counts.median()
    ]
    if answers.ratings is not None and (
        repeat_count := answers.ratings.duplicated(["listener", "item", "condition"]).sum()
    ):
        warnings.append(
            f"{repeat_count} rating(s) repeat a listener's condition and item, and are averaged. "
            "If they are of different sentences, name that column with --column item=NAME."
        )
    if features is not None:
        warnings += [
            f"Condition {condition!r} has no sound file, and is left out of the models."
            for condition in counts.index.difference(features.index.get_level_values("condition"))
        ]
    return warnings
