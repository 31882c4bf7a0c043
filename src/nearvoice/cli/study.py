"""The `study` commands."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import InputError
from . import options as o
from . import study_digits
from .command import create_command_group, reject_options
from .serving import run_server
from .terminal import print_status, print_table, show_progress
lazy from ..io import tables
lazy from ..study import analysis, designs, simulation, stimulus_features
lazy from ..study.directory import Study, normalise_groups
lazy from ..study.sessions import SessionServer, list_groups
lazy from ..study.stimulus_files import SourceAudio
lazy from ..webui.server import Server

commands = create_command_group(
    "Design, run and analyse a listening study. Try: nearvoice study simulate demo"
)


class ExperimentName(StrEnum):
    """The keys of `designs.EXPERIMENTS`, which is too slow to import for the help."""

    DISTORTIONS = "distortions"
    REDUCTION = "reduction"
    OPINION = "opinion"


StudyDirectory = Annotated[Path, Argument(help="The study's directory.")]
Experiment = Annotated[
    ExperimentName, Option(help="Paper 2's experiment 1 or 2, or paper 1's opinion test.")
]
Groups = Annotated[
    list[str] | None,
    Option("--group", help="Add a group to the list from which listeners choose. Repeatable."),
]


@commands.command()
def design(
    directory: StudyDirectory,
    experiment: Experiment = ExperimentName.REDUCTION,
    speech: Annotated[Path | None, Option(help="Clean sentences: a directory or a file.")] = None,
    noise: Annotated[Path | None, Option(help="Noises: a directory or a file.")] = None,
    conditions: Annotated[
        Path | None, Option(help="Instead, your own: a subdirectory for each condition.")
    ] = None,
    rate: Annotated[
        bool, Option("--rate", help="With --conditions: rate 1 to 5 instead of comparing.")
    ] = False,
    groups: Groups = None,
    seed: o.Seed = 0,
) -> None:
    """Make the stimuli and the trial list."""
    if conditions:
        reject_options(
            "--experiment",
            reason="with --conditions, which are compared in pairs. To rate them, give --rate",
        )
        reject_options("--noise", reason="with --conditions, which are played as they are")
        study = designs.design_custom_study(
            directory, conditions, speech, "ratings" if rate else "pairs", seed, groups or ()
        )
    elif speech:
        definition = designs.EXPERIMENTS[experiment]
        if definition.task == "pairs":
            reject_options(
                "--rate",
                reason=f"with the {experiment} experiment, which compares pairs. For ratings, "
                "give --experiment opinion or --conditions",
            )
        if not definition.noise_count:
            reject_options("--noise", reason=f"with {experiment}, which makes its own noise")
        audio = SourceAudio.read(speech, noise)
        study = designs.design_experiment(directory, experiment.value, audio, seed, groups or ())
        _warn_of_unused("sentences", list(audio.sentences), definition.sentence_count)
        _warn_of_unused("noises", list(audio.noises), definition.noise_count)
    else:
        raise InputError("give --speech, or your own --conditions")
    print_status(
        f"Made {len(study.stimuli)} stimuli and {len(study.trials)} trials. Next: nearvoice "
        f"study run {directory}"
    )


@commands.command()
def run(
    directory: StudyDirectory,
    groups: Groups = None,
    port: o.Port = 8643,
    open_browser: o.OpenBrowser = True,
) -> None:
    """Serve the blind listening page on this computer."""
    study = Study.read(directory)
    if study.manifest.simulated:
        raise InputError(
            f"{directory} holds simulated answers; design a new study for real listeners"
        )
    if groups:
        study.manifest.groups = normalise_groups([*filter(None, list_groups(study)), *groups])
        study.write_manifest()
    sessions = SessionServer(study)
    run_server(Server(sessions.get, sessions.post, port=port), open_browser)


commands.command()(study_digits.digits)
commands.command()(study_digits.digits_report)


@commands.command()
def features(directory: StudyDirectory) -> None:
    """Write 300 features of each stimulus to features.csv."""
    study = Study.read(directory)
    with show_progress("Features", 1) as on_progress:
        table = stimulus_features.compute_feature_table(study.stimuli, directory, on_progress)
    if table is None:
        raise InputError("features need clean references: design the study with --speech")
    path = directory / "features.csv"
    with_keys = table.reset_index()
    tables.write_csv(path, list(with_keys), with_keys.itertuples(index=False))
    print_status(f"Wrote {table.shape[1]} features of {len(table)} stimuli to {path}")


@commands.command()
def analyse(
    source: Annotated[
        Path, Argument(help="A study's directory, or a table of choices or ratings.")
    ],
    output: Annotated[Path | None, Option("--output", "-o", help="The report's directory.")] = None,
    column: Annotated[
        list[str] | None, Option(help="OURS=THEIRS, such as listener=subject.")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(help="COLUMN=VALUE: keep only such rows. Repeat a column to keep several values."),
    ] = None,
    stimuli: Annotated[
        Path | None, Option(help="For a table of answers: one of item, condition, file and clean.")
    ] = None,
    reference: Annotated[
        str | None,
        Option(help="For ratings with a file column: the clean file's name in each directory."),
    ] = None,
    include_incomplete: Annotated[
        bool, Option("--include-incomplete", help="Keep the listeners who stopped early.")
    ] = False,
    overwrite: o.Overwrite = False,
) -> None:
    """Write the report: one HTML page, and its tables as CSV."""
    if source.is_dir():
        reject_options("--stimuli", "--reference", reason="on a study, which lists its own stimuli")
    elif stimuli:
        reject_options("--reference", reason="with --stimuli, which has a column for it: clean")
    columns = {}
    for name, values in _parse_assignments("--column", column).items():
        if len(values) > 1:
            raise InputError(f"--column {name}= is given {len(values)} times; give it once")
        columns[name] = values[0]
    options = analysis.AnalysisOptions(
        columns=columns,
        filters=_parse_assignments("--where", where),
        stimuli_path=stimuli,
        reference_name=reference,
        include_incomplete=include_incomplete,
    )
    _run_analysis(source, options, output, overwrite)


@commands.command()
def simulate(
    directory: StudyDirectory,
    experiment: Experiment = ExperimentName.REDUCTION,
    listeners: Annotated[int, Option(min=1, max=1000, help="How many to simulate.")] = 16,
    guessing: Annotated[bool, Option("--guessing", help="Listeners answer at random.")] = False,
    seed: o.Seed = 0,
) -> None:
    """Make a study from the bundled sample, answer it with simulated listeners, and analyse it."""
    audio = simulation.load_bundled_audio()
    study = designs.design_experiment(directory, experiment.value, audio, seed)
    with show_progress("Features", 1) as on_progress:
        table = stimulus_features.compute_feature_table(study.stimuli, directory, on_progress)
    simulation.simulate_listeners(study, table, listeners, seed, guessing)
    _run_analysis(directory, analysis.AnalysisOptions())


def _run_analysis(
    source: Path,
    options: analysis.AnalysisOptions,
    output_directory: Path | None = None,
    overwrite: bool = False,
) -> None:
    with show_progress("Features", 1) as on_progress:
        result, page_path = analysis.write_analysis(
            source, options, output_directory, overwrite, on_progress
        )
    for warning in result.warnings:
        print_status(f"Warning: {warning}")
    if result.prediction:
        heading = "held-out error, simulated listeners" if result.is_simulated else "held-out error"
        print_table(["model", heading], list(result.prediction.errors.mean().items()))
    print_status(f"Wrote {page_path}")


def _warn_of_unused(noun: str, names: list[str], used_count: int) -> None:
    if len(names) > used_count:
        print_status(
            f"Warning: this experiment uses only the first {used_count} of your {len(names)} "
            f"{noun}: {', '.join(names[:used_count])}."
        )


def _parse_assignments(option: str, assignments: list[str] | None) -> dict[str, list[str]]:
    """Group NAME=VALUE arguments by name."""
    values_by_name: dict[str, list[str]] = {}
    for assignment in assignments or []:
        name, separator, value = assignment.partition("=")
        if not separator:
            raise InputError(f"{option} expects NAME=VALUE, not {assignment!r}")
        values_by_name.setdefault(tables.normalise_column_name(name), []).append(value)
    return values_by_name
