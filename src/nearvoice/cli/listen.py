"""The `listen` command."""

import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Annotated, Literal
lazy import copy

import typer
from typer import Option

from . import options as o
from .command import reject_options, reject_options_except
from .listen_console import KEY_HELP, ListenConsole
from .terminal import print_status, print_table
from .volume import VolumeController
lazy from ..eeg.online.receiver import ProbabilityReceiver
lazy from ..hearing.profile import Profile
lazy from ..hearing.profile_schema import DEFAULT_NAME, DEFAULT_SITUATION
lazy from ..processing.enhancer import Enhancer
lazy from ..realtime import devices
lazy from ..realtime.live_session import LiveSession


def listen(
    *,
    list_devices: Annotated[bool, Option("--list", help="List the sound devices.")] = False,
    input_name: Annotated[
        str | None, Option("--input", help="The microphone: a number or part of a name.")
    ] = None,
    output_name: o.Headphones = None,
    destination: Annotated[
        Literal["headphones", "call"],
        Option(
            help="call sends your voice to others, through the virtual device that --output "
            "names: with no amplification and no feedback guard."
        ),
    ] = "headphones",
    volume_db: Annotated[
        float | None, Option(help="-60 to 20. By default, as you left it, or low.")
    ] = None,
    auto_level: Annotated[
        bool | None,
        Option(
            "--auto-level/--no-auto-level",
            help="Bring quiet talkers up, and loud ones down. On, unless the profile says no.",
        ),
    ] = None,
    engine: o.EngineArguments,
    buffer_ms: Annotated[
        float, Option(min=1, max=500, help="Raise it if there are dropouts.")
    ] = 20,
    duration_s: Annotated[
        float | None, Option("--seconds", min=0, help="Stop after this long.")
    ] = None,
    skip_confirmation: Annotated[
        bool, Option("--yes", "-y", help="Do not ask about headphones.")
    ] = False,
    use_eeg: Annotated[
        bool,
        Option(
            "--eeg",
            help="Turn your own voice down while `nearvoice eeg listen` detects it.",
            rich_help_panel=o.RESEARCH_PANEL,
        ),
    ] = False,
    use_network: Annotated[
        bool,
        Option(
            "--network",
            help="With --eeg: look for its stream on the lab's network, as lsl_api.cfg says.",
            rich_help_panel=o.RESEARCH_PANEL,
        ),
    ] = False,
) -> None:
    """Listen live, from a microphone to headphones."""
    if list_devices:
        reject_options_except("--list", reason="with --list")
        _print_devices()
        return
    if not use_eeg:
        reject_options("--network", reason="without --eeg")

    profile_name = engine.profile or DEFAULT_NAME
    profile = Profile.load(profile_name)
    fitted_settings = profile.get_fitted_settings(engine.situation or DEFAULT_SITUATION)
    if destination == "call":
        reject_options(
            *("--audiogram", "--listener", "--preferred-sound", "--balance-db", "--eeg"),
            reason="with --destination call, whose sound is for other people",
        )
        profile = Profile(
            name=profile.name, situations=profile.situations, auto_level=profile.auto_level
        )
    if auto_level is None:
        auto_level = profile.auto_level
    options = engine.build_options(profile, auto_level=auto_level)
    options = copy.replace(options, destination=destination)
    is_stored = profile_name == DEFAULT_NAME or Profile.is_stored(profile_name)
    volume = VolumeController(profile, options, volume_db, is_stored=is_stored)

    devices.find_device("input", input_name)  # report a missing microphone before the output
    session = LiveSession(input_name, output_name, options, buffer_ms)
    session.enhancer.volume_db = volume.volume_db
    receiver = _create_eeg_receiver(session.enhancer, use_network) if use_eeg else nullcontext()
    print_status(
        f"{session.microphone['name']} → {session.headphones['name']} at "
        f"{session.enhancer.sample_rate} Hz"
    )
    if destination == "headphones" and sys.stdin.isatty() and not skip_confirmation:
        typer.confirm("Are your headphones on? A loudspeaker will howl", abort=True, err=True)
    print_status(KEY_HELP)
    volume.print_notice()
    try:
        with receiver, session.run(), suppress(KeyboardInterrupt):
            ListenConsole(session, volume, fitted_settings).run(duration_s)
    finally:
        print_status("")  # ends the status line
        volume.save()
    summary = f"Stopped. Dropouts: {session.dropouts}"
    if session.muted_because:
        print_status(f"{summary}. Muted: {session.muted_because}")
        raise typer.Exit(1)
    print_status(summary)


def _print_devices() -> None:
    for direction in ("input", "output"):
        rows = [
            [d["index"], d["name"], int(d["default_samplerate"]), devices.get_host_api_name(d)]
            for d in devices.list_devices(direction)
        ]
        print_table(["", direction, "Hz", "system"], rows)
    devices.find_device("input", None)  # raises if there is none


def _create_eeg_receiver(enhancer: Enhancer, use_network: bool) -> AbstractContextManager[object]:
    """The enhancer's value expires by itself, so a late or absent stream attenuates nothing."""

    def set_probability(probability: float) -> None:
        enhancer.own_voice_probability = probability

    def print_above_status_line(message: str) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr)
        print_status(message)

    return ProbabilityReceiver(set_probability, print_above_status_line, use_network)
