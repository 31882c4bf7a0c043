"""Options that the `eeg` commands share."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..eeg.datasets.options import LoadOptions
from ..errors import InputError
from ..io import input_registry
from .terminal import print_status, show_progress
lazy from ..eeg.datasets.loader import load_dataset
lazy from ..eeg.io.reader import read_raw
lazy from ..eeg.raw import EegRaw
lazy from ..eeg.recording import Dataset


class Split(StrEnum):
    AUTO = "auto"
    SUBJECT = "subject"
    RECORDING = "recording"


DetectorFile = Annotated[Path, Argument(metavar="DETECTOR", help="As `eeg train` saved it.")]
Mains = Annotated[
    int | None, Option(help="The notch: 50 or 60 Hz. Default: measured, or as the file states.")
]
Scale = Annotated[
    float, Option(min=0, help="Multiply the EEG by this, if it is stored in the wrong unit.")
]
ZeroPhase = Annotated[
    bool, Option("--zero-phase", help="Filter in both directions. The result cannot run live.")
]
PaperSchedule = Annotated[
    bool, Option("--paper-schedule", help="The paper's 200 epochs and batch size.")
]
Network = Annotated[
    bool,
    Option("--network", help="Use the lab's network, as lsl_api.cfg says, not only this computer."),
]


@dataclass(frozen=True, kw_only=True)
class ReadArguments:
    """How to read an EEG file."""

    scale: Scale = 1
    xdf_stream: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="The stream to read in an XDF file with several: a name or a number. Repeat it "
            "to choose the audio stream too.",
        ),
    ] = None

    def read(self, path: Path) -> EegRaw:
        """Read the recording at `path`."""
        return read_raw(path, self.scale, self.xdf_stream or ())


@dataclass(frozen=True, kw_only=True)
class DatasetArguments:
    """Which dataset to load, and how."""

    table: Annotated[
        Path,
        Argument(
            help="A BIDS directory, or a table with subject, eeg, audio, offset or marker, labels."
        ),
    ]
    # An option takes one value, so the names after the first arrive as arguments.
    more_speech: Annotated[list[str] | None, Argument(hidden=True, metavar="NAME")] = None
    speech: Annotated[
        list[str] | None,
        Option(metavar="NAME...", help="The names of the labels that are speech; * matches any."),
    ] = None
    task: Annotated[str | None, Option(help="In a BIDS directory, use only this task.")] = None
    channels: Annotated[str | None, Option(help="Use only these, such as C3,Cz,C4.")] = None
    mains: Mains = None
    reading: ReadArguments

    def load(
        self, outputs: list[Path], overwrite: bool, causal: bool = True, as_trials: bool = False
    ) -> Dataset:
        """Check that `outputs` may be written, load the dataset, and print its warnings."""
        if self.more_speech and not self.speech:
            raise InputError(f"give one table or directory, not also {' '.join(self.more_speech)}")
        channels = [] if self.channels is None else self.channels.split(",")
        options = LoadOptions(
            mains_hz=self.mains,
            causal=causal,
            channels=[name.strip() for name in channels],
            speech_patterns=[*(self.speech or []), *(self.more_speech or [])],
            as_trials=as_trials,
            task=self.task,
            scale=self.reading.scale,
            xdf_streams=self.reading.xdf_stream or (),
        )
        input_registry.register_input(self.table)
        input_registry.check_outputs(outputs, overwrite)
        with show_progress("Reading", 1) as on_progress:
            dataset = load_dataset(self.table, options, on_progress)
        input_registry.check_outputs(outputs)  # now also against the files that the table lists
        print_status(dataset.mains_summary)
        for warning in dataset.warnings:
            print_status(f"Warning: {warning}")
        return dataset


@dataclass(frozen=True, kw_only=True)
class EvaluationArguments:
    """How to cross-validate, and where to write the report."""

    output: Annotated[
        Path | None, Option("--output", "-o", help="Default: a directory beside the table.")
    ] = None
    split: Annotated[
        Split, Option(help="What is held out. Auto: subjects, if there are three.")
    ] = Split.AUTO
    folds: Annotated[
        int | None, Option(min=3, max=100, help="Default: 5, or fewer if there are fewer groups.")
    ] = None
    paper_schedule: PaperSchedule = False

    def get_output_directory(self, source: Path, default_name: str) -> Path:
        """Return `output`, or a directory beside `source`. One inside would invalidate BIDS."""
        if self.output:
            return self.output
        if source.is_dir():
            return source.resolve().with_name(f"{source.resolve().name}_{default_name}")
        return source.parent / default_name
