"""`nearvoice eeg simulate`."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..eeg.datasets.simulation_config import DEFAULT_DURATION_S, SimulationConfig
from . import eeg_evaluate
from . import options as o
from .command import reject_options, reject_options_except
from .eeg_options import DatasetArguments, EvaluationArguments, Network, ReadArguments
from .terminal import print_status
lazy from ..eeg.datasets.simulation import TABLE_NAME, simulate_dataset
lazy from ..eeg.online import lsl
lazy from ..eeg.online.playback import play_recording
lazy from ..io import tables

_DEFAULT = SimulationConfig()
_READ_OPTIONS = ("--scale", "--xdf-stream")


@dataclass(frozen=True, kw_only=True)
class SimulationArguments:
    """The fields of `SimulationConfig`."""

    subjects: Annotated[int, Option(min=1, max=100)] = _DEFAULT.subject_count
    recordings: Annotated[int, Option(min=1, max=100, help="For each subject.")] = (
        _DEFAULT.recordings_per_subject
    )
    seconds: Annotated[
        float | None,
        Option(min=10, max=3600, help=f"Of each recording. Default: {DEFAULT_DURATION_S}."),
    ] = None
    brain: Annotated[
        float, Option(min=0, max=100, help="Strength of the speech-locked activity.")
    ] = _DEFAULT.brain_strength
    muscle: Annotated[float, Option(min=0, max=100, help="Strength of the muscle artefact.")] = (
        _DEFAULT.muscle_strength
    )
    snr_db: Annotated[
        float, Option(min=-30, max=60, help="Of the wearer against all other audio.")
    ] = _DEFAULT.snr_db
    continuation: Annotated[bool, Option("--continuation", help="Make trials for that task.")] = (
        _DEFAULT.continuation
    )
    seed: o.Seed = _DEFAULT.seed

    def build_config(self) -> SimulationConfig:
        """Return the configuration that these arguments describe."""
        return SimulationConfig(
            subject_count=self.subjects,
            recordings_per_subject=self.recordings,
            duration_s=self.seconds,
            brain_strength=self.brain,
            muscle_strength=self.muscle,
            snr_db=self.snr_db,
            continuation=self.continuation,
            seed=self.seed,
        )


def simulate(
    directory: Annotated[
        Path, Argument(help="A new directory. With --stream, also an existing one or a recording.")
    ],
    *,
    report: Annotated[bool, Option("--report", help="Then evaluate it.")] = False,
    stream: Annotated[
        bool,
        Option("--stream", help="Play the last recording as a stream, for `nearvoice eeg listen`."),
    ] = False,
    arguments: SimulationArguments,
    background: Annotated[
        Path | None, Option(help="Real resting EEG to add the effects to.")
    ] = None,
    reading: ReadArguments,
    network: Network = False,
) -> None:
    """Make a simulated dataset, or play a recording as a stream."""
    if not stream:
        reject_options("--network", reason="without --stream")
    if stream and directory.is_file():
        reason = "when a recording is played"
        reject_options_except("--stream", "--network", *_READ_OPTIONS, reason=reason)
        _play_file(directory, reading, network)
        return
    if background is None:
        reject_options(*_READ_OPTIONS, reason="without --background")
    table = directory / TABLE_NAME
    if stream and table.exists():
        report_options = ("--report", "--continuation", "--seed") if report else ()
        reason = f"because {table} exists already and is played as it is"
        reject_options_except("--stream", "--network", *report_options, reason=reason)
    else:
        background_raw = reading.read(background) if background else None
        simulate_dataset(directory, arguments.build_config(), background_raw)
        print_status(f"Wrote simulated recordings, listed in {table}")
    if report:
        run_evaluation = (
            eeg_evaluate.continuation if arguments.continuation else eeg_evaluate.evaluate
        )
        source = DatasetArguments(table=table, reading=ReadArguments())
        run_evaluation(source=source, arguments=EvaluationArguments(), seed=arguments.seed)
    if stream:
        last_row = tables.read_columns(table, ["eeg"])[-1]
        _play_file(directory / last_row.get_text("eeg"), ReadArguments(), network)


def _play_file(path: Path, reading: ReadArguments, use_network: bool) -> None:
    raw = reading.read(path)
    lsl.configure_discovery(use_network)
    print_status(
        f"Playing {path} ({raw.duration:.0f} s) as the stream {lsl.PLAYBACK_STREAM_NAME!r}, as "
        "soon as a program connects. In another terminal, run: nearvoice eeg listen DETECTOR"
    )
    with suppress(KeyboardInterrupt):
        play_recording(raw)
