"""Measure nearvoice and its peers. Each section prints Markdown tables and saves them in --out.

DATA is either a directory of clean and noisy pairs, or the evaluation corpus. docs/benchmarks.md
describes both layouts, and where the recordings come from.
"""

import argparse
import importlib
import os
import shlex
import sys
from pathlib import Path

from nearvoice.errors import InputError, NearvoiceError, format_error

from .config import RUN_CONFIG, RunConfig
lazy from .catalogue import CORPUS_SUBDIRECTORY
lazy from .pair_directory import find_pair_directories
lazy from .peers import PEER_PYTHON

DEFAULT_SECTIONS = (
    "network",
    "quality",
    "rooms",
    "fullband",
    "words",
    "speed",
    "detection",
    "paper1",
    "talk",
    "situations",
    "safety",
    "amplification",
    "fitting",
    "own_hearing",
    "listeners",
    "eeg",
    "interfaces",
    "cores",
)
SECTIONS = (*DEFAULT_SECTIONS, "tuning", "live", "pairs")
PAIR_SECTIONS = ("pairs", "words", "speed")
# The sections that each option affects.
COMPARISON_SECTIONS = ("pairs", "quality", "rooms", "fullband", "words")
OPTION_SECTIONS = {
    "command": COMPARISON_SECTIONS,
    "outputs": ("pairs", "words"),
    "systems": COMPARISON_SECTIONS,
    "sets": ("network", "quality", "rooms", "fullband", "words"),
    "stride": ("network", "detection", *COMPARISON_SECTIONS),
}
THREAD_COUNT_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
)


def create_parser():
    """Return the command line's `ArgumentParser`."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a directory of pairs, or the evaluation corpus")
    add("sections", nargs="*", choices=SECTIONS, metavar="SECTION", help=", ".join(SECTIONS))
    add("--out", type=Path, default=Path("build/benchmark"), help="for the tables and the cache")
    add("--model", type=Path, help="a weights file to use instead of the bundled one")
    add(
        "--command",
        type=_parse_command,
        action="append",
        metavar="NAME=COMMAND",
        help="also score a command that reads the WAV file {input} and writes {output}",
    )
    add(
        "--outputs",
        type=_parse_output_directory,
        action="append",
        metavar="NAME=DIRECTORY",
        help="also score a directory of processed files, named as the noisy files are",
    )
    add("--systems", nargs="+", metavar="GLOB", help="compare only the systems that match")
    add("--sets", nargs="+", metavar="GLOB", help="use only the test sets that match")
    add("--stride", type=_parse_stride, metavar="N", help="use every Nth item of each set")
    return parser


def select_sections(arguments):
    """Return the sections to run.

    Raises
    ------
    InputError
        If DATA has an unknown layout, lacks a section's data, or an option would have no effect.
    """
    if not arguments.data.is_dir():
        raise InputError(f"{arguments.data} is not a directory")
    if (arguments.data / CORPUS_SUBDIRECTORY).is_dir():
        sections = arguments.sections or DEFAULT_SECTIONS
        if "pairs" in sections or arguments.outputs:
            raise InputError(
                "the section pairs and --outputs need a directory of pairs as DATA, such as "
                f"{arguments.data / CORPUS_SUBDIRECTORY / 'vbd'}"
            )
    else:
        find_pair_directories(arguments.data)
        sections = arguments.sections or ["pairs"]
        if unavailable := [name for name in sections if name not in PAIR_SECTIONS]:
            raise InputError(
                f"{', '.join(unavailable)} needs the evaluation corpus ({CORPUS_SUBDIRECTORY}); "
                f"a directory of pairs supports {', '.join(PAIR_SECTIONS)}"
            )
        if arguments.sets:
            raise InputError("--sets has no effect on a directory of pairs")
    for option, affected_sections in OPTION_SECTIONS.items():
        if getattr(arguments, option) and set(sections).isdisjoint(affected_sections):
            raise InputError(f"--{option} affects only {', '.join(affected_sections)}")
    return sections


def run_sections(arguments):
    """Run the selected sections, and save each one's tables as SECTION.md in `--out`."""
    sections = select_sections(arguments)
    if not PEER_PYTHON.exists():
        print("The peers are omitted: benchmarks/install_peers.sh installs them.", file=sys.stderr)
    RUN_CONFIG.set(
        RunConfig(
            cache_directory=arguments.out / "cache",
            model=arguments.model,
            stride=arguments.stride or 1,
            system_patterns=tuple(arguments.systems or ["*"]),
            set_patterns=tuple(arguments.sets or ["*"]),
            commands=dict(arguments.command or []),
            output_directories=dict(arguments.outputs or []),
        )
    )
    arguments.out.mkdir(parents=True, exist_ok=True)
    for section in sections:
        paragraphs = []
        module = importlib.import_module(f"benchmarks.{section}")
        for paragraph in module.run(arguments.data, arguments.out):
            print(paragraph, end="\n\n", flush=True)
            paragraphs.append(paragraph)
            (arguments.out / f"{section}.md").write_text("\n\n".join(paragraphs) + "\n")


def main():
    """Run the command line. An expected error prints one line and exits with status 1."""
    arguments = create_parser().parse_intermixed_args()
    os.environ.update(dict.fromkeys(THREAD_COUNT_VARIABLES, "1"))  # before NumPy is imported
    try:
        run_sections(arguments)
    except (NearvoiceError, OSError) as error:
        sys.exit(f"error: {format_error(error)}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; run benchmarks/install_peers.sh")


def _split_named_value(text):
    name, _, value = text.partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    return name, value


def _parse_command(text):
    name, command = _split_named_value(text)
    if "{input}" not in command or "{output}" not in command:
        raise argparse.ArgumentTypeError(f"{command!r} must contain {{input}} and {{output}}")
    try:
        return name, shlex.split(command)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"cannot parse {command!r}: {error}") from None


def _parse_output_directory(text):
    name, value = _split_named_value(text)
    directory = Path(value).expanduser()
    if not directory.is_dir():
        raise argparse.ArgumentTypeError(f"{directory} is not a directory")
    return name, directory


def _parse_stride(text):
    if not (text.isdecimal() and int(text) >= 1):
        raise argparse.ArgumentTypeError(f"expected a positive integer, got {text!r}")
    return int(text)


if __name__ == "__main__":
    main()
