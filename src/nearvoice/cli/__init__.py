"""The `nearvoice` command. Heavy imports are lazy, so that --help starts quickly."""

import io
import signal
import sys
from typing import Annotated
lazy import logging

import typer

from .. import __version__
from ..errors import NearvoiceError, format_error
from ..io import input_registry
from . import app, detect, eeg, enhance, fit, listen, profile, score, study
from .command import create_command_group
from .terminal import print_status

commands = create_command_group(
    "Hear speech in noise. Try: nearvoice enhance --sample -o clear.wav"
)
for _command in (enhance.enhance, listen.listen, app.app, fit.fit, detect.detect, score.score):
    commands.command()(_command)
for _name, _group in (("profile", profile), ("study", study), ("eeg", eeg)):
    commands.add_typer(_group.commands, name=_name)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print(__version__)
        raise typer.Exit


@commands.callback()
def _apply_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Log diagnostics on standard error.")
    ] = False,
) -> None:
    if verbose:
        logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
        logging.getLogger("nearvoice").setLevel(logging.DEBUG)


def _interrupt_on_termination() -> None:
    """Handle SIGTERM and SIGHUP as Ctrl-C, so that temporary files are removed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)


def main() -> None:
    """Run the command line, and exit with its status."""
    _interrupt_on_termination()
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack β, or a listener's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with input_registry.track_inputs():
            commands(prog_name="nearvoice")
    except (NearvoiceError, OSError) as error:
        logging.getLogger(__name__).debug("the command failed", exc_info=True)
        print_status(f"Error: {format_error(error)}")
        sys.exit(1)
