"""The `profile` commands."""

import datetime
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from ..errors import InputError, NearvoiceError
from ..io.input_registry import check_outputs
from ..settings import Settings
from . import options as o
from .command import create_command_group, reject_options
from .terminal import print_status, print_table, strip_control_characters
lazy from ..fitting.checkpoints import find_checkpoints, move_checkpoint
lazy from ..fitting.report.page import build_report_page
lazy from ..hearing import profile_store, volume_policy
lazy from ..hearing.audiogram import CHART_HZ
lazy from ..hearing.digit_results import format_result
lazy from ..hearing.gain_plot import write_gain_plot
lazy from ..hearing.gain_table import compute_chart_gains_db
lazy from ..hearing.names import check_name
lazy from ..hearing.profile import Profile
lazy from ..hearing.profile_schema import DEFAULT_SITUATION
lazy from ..io import storage
lazy from ..processing.options import Options

commands = create_command_group(
    "Keep settings and an audiogram, and move them to and from the app."
)
Name = Annotated[str, Argument(help="The profile's name.")]
SingleSituation = Annotated[str | None, Option(help="This situation alone, and not the profile.")]


@commands.command("list")
def list_profiles() -> None:
    """List the stored profiles."""
    paths = profile_store.list_profile_paths()
    for path in paths:
        try:
            print(strip_control_characters(Profile.read(path).name))
        except NearvoiceError as error:
            print_status(f"Warning: {error}")
    if not paths:
        print_status(
            "There are no profiles yet. `nearvoice fit` or `nearvoice profile set` makes one."
        )


@commands.command("show")
def show_profile(
    name: Name = "default",
    plot: Annotated[Path | None, Option(help="Draw the prescribed gains in this PNG file.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Show a profile's situations, audiogram, prescribed gains, fittings and tests."""
    profile = Profile.load(name)
    audiogram = Options(**o.AmplificationArguments().resolve(profile)).effective_audiogram
    if plot is None:
        reject_options("--overwrite", reason="without --plot")
    elif audiogram is None:
        raise InputError(f"{profile.name!r} has no audiogram or preferred sound to plot")
    else:
        check_outputs([plot], overwrite)
    rows = [
        [situation, *(str(getattr(settings, field)) for field in Settings.__slots__)]
        for situation, settings in profile.list_situations().items()
    ]
    print_table(["situation", *Settings.__slots__], rows)
    print(f"tone {profile.tone_db:+g} dB, balance {profile.balance_db:+g} dB")
    if profile.audiogram:
        print(*profile.audiogram.format_lines(), sep="\n")
    elif profile.preferred_sound:
        print(f"preferred sound {profile.preferred_sound}, played no louder than plain speech")
    if audiogram:
        gains_db = compute_chart_gains_db(audiogram)
        print_table(
            ["prescribed dB", "speech", *(f"{hz} Hz" for hz in CHART_HZ)],
            [[f"{ear} ear", level, *map(round, row)] for (ear, level), row in gains_db.items()],
        )
        print("Live listening delivers less: `nearvoice profile report` measures how much.")
        if message := volume_policy.describe_limited_ear(profile):
            print(message)
        if plot:
            write_gain_plot(audiogram, plot)
            print_status(f"Wrote {plot}")
    for test in profile.digit_tests:
        subject = "digits test" if test.situation is None else f"digits test of {test.situation}"
        print(strip_control_characters(f"{subject} on {test.date}: {format_result(test)}"))
    for fitting in profile.fittings:
        line = f"fitted {fitting.situation} on {fitting.date} from {len(fitting.answers)} answers"
        print(strip_control_characters(line))


@commands.command("report")
def write_report(
    name: Name = "default",
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The HTML file. Default: NAME-report-DATE.html."),
    ] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Write a printable page: the audiogram, the gain really delivered, fittings and tests."""
    profile = Profile.load(name)
    if output is None:
        stem = re.sub(r"\W+", "-", profile.name)[:50].strip("-") or "profile"
        output = Path(f"{stem}-report-{datetime.date.today()}.html")
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output must end in .html, not {output.name!r}. Print it for a PDF")
    check_outputs([output], overwrite)
    storage.write_bytes(output, build_report_page(profile).encode())
    print_status(f"Wrote {output}. Open it in a browser to read or print it.")


@commands.command("set")
def set_values(
    name: Name = "default",
    situation: Annotated[
        str, Option(help="The situation to change or add: a ready-made one, or a name of your own.")
    ] = "everyday",
    auto_level: Annotated[
        bool | None,
        Option("--auto-level/--no-auto-level", help="Whether live sound brings quiet talkers up."),
    ] = None,
    no_audiogram: Annotated[
        bool,
        Option("--no-audiogram", help="Remove the audiogram.", rich_help_panel=o.HEARING_PANEL),
    ] = False,
    *,
    amplification: o.AmplificationArguments,
    settings: o.SettingsArguments,
) -> None:
    """Create or change a profile."""
    check_name("situation", situation)
    if amplification.audiogram:
        reject_options("--no-audiogram", reason="with --audiogram")
    with Profile.editing(name) as profile:
        previous_volume_db = volume_policy.get_volume_db(profile)
        _update_situation(profile, situation, settings)
        if auto_level is not None:
            profile.auto_level = auto_level
        if no_audiogram:
            profile.audiogram = None
        for field, value in amplification.resolve(profile).items():
            setattr(profile, field, value)
    print_status(f"Saved {profile.name!r}")
    _print_volume_notices(profile, previous_volume_db)


@commands.command("rename")
def rename_profile(name: Name, new_name: str, situation: SingleSituation = None) -> None:
    """Rename a profile, or one of its situations."""
    with storage.lock_data_directory():
        profile = _load_stored_profile(name)
        checkpoint_paths = find_checkpoints(profile)
        if situation is None:
            Profile.rename(name, new_name)
            for checkpoint_situation, path in checkpoint_paths.items():
                move_checkpoint(path, new_name, checkpoint_situation)
        else:
            situation = profile.find_situation(situation) or situation
            profile.rename_situation(situation, new_name)
            profile.save()
            if situation in checkpoint_paths:
                move_checkpoint(checkpoint_paths[situation], profile.name, new_name)
    print_status(f"Renamed {situation or profile.name!r} to {new_name!r}")


@commands.command("delete")
def delete_profile(
    name: Name,
    situation: SingleSituation = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Delete a profile, or one of its situations, with their fittings."""
    profile = _load_stored_profile(name)
    checkpoint_paths = find_checkpoints(profile)
    target = f"the profile {profile.name!r}"
    if situation is not None:
        situation = profile.find_situation(situation) or situation
        profile.delete_situation(situation)  # on an unsaved copy, to fail before the prompt
        target = f"{situation!r} from {profile.name!r}"
    if not yes:
        confirm(strip_control_characters(f"Delete {target} for good?"), abort=True, err=True)
    if situation is None:
        Profile.delete(profile.name)
    else:
        with Profile.editing(profile.name) as profile:
            profile.delete_situation(situation)
    for checkpoint_situation, path in checkpoint_paths.items():
        if situation in (None, checkpoint_situation):
            path.unlink(missing_ok=True)
    print_status(f"Deleted {target}")


@commands.command("export")
def export_profile(name: Name, file: Path, overwrite: o.Overwrite = False) -> None:
    """Write a profile to a file that the app can import."""
    profile = Profile.load(name)
    check_outputs([file], overwrite)
    print_status(f"Wrote {profile.save(file)}")


@commands.command("import")
def import_profile(
    file: Path,
    name: Annotated[str | None, Option(help="Store it under this name.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Store a profile that the app or another computer exported."""
    profile = Profile.load(file)
    with storage.lock_data_directory():
        replaced = Profile.load_or_new(profile.name if name is None else name)
        if Profile.is_stored(replaced.name) and not overwrite:
            raise InputError(
                f"there is a profile {replaced.name!r} already; add --overwrite to replace it, or "
                "--name to keep both"
            )
        profile.name = replaced.name
        # The file's volume was chosen for other headphones.
        profile.volume_db = replaced.volume_db
        profile.volume_reference = replaced.volume_reference
        profile.save()
        if overwrite:  # the unfinished answers belong to the profile that was replaced
            for path in find_checkpoints(replaced).values():
                path.unlink()
    print_status(f"Imported {profile.name!r}")
    _print_volume_notices(profile, volume_policy.get_volume_db(replaced))


def _load_stored_profile(name: str) -> Profile:
    return Profile.read(profile_store.require_profile_path(name))


def _update_situation(profile: Profile, situation: str, arguments: o.SettingsArguments) -> None:
    existing_name = profile.find_situation(situation)
    if existing_name is not None and arguments == o.SettingsArguments():
        if existing_name != DEFAULT_SITUATION:
            reject_options("--situation", reason="without a setting for it, such as --strength")
        return
    base = Settings() if existing_name is None else profile.settings_for(existing_name)
    profile.situations[existing_name or situation] = arguments.apply_to(base)


def _print_volume_notices(profile: Profile, previous_volume_db: float) -> None:
    volume_db = volume_policy.get_volume_db(profile)
    if volume_db < previous_volume_db:
        print_status(
            f"The new amplification is louder, so the volume falls from {previous_volume_db:+g} "
            f"to {volume_db:+g} dB."
        )
    if message := volume_policy.describe_limited_ear(profile):
        print_status(message)
