"""The `study digits` and `study digits-report` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..settings import Settings
from . import options as o
from .command import reject_options
from .serving import run_server
from .terminal import print_status, print_table
from .volume import VolumeController
lazy from ..hearing.digit_results import DigitResult, format_result
lazy from ..hearing.profile import Profile
lazy from ..io import input_registry, tables
lazy from ..processing.options import Options
lazy from ..reporting.intervals import explain_missing_ci
lazy from ..study.digit_sessions import DigitRecord, compute_mean_benefit, open_digit_session
lazy from ..webui.server import Server

AnswersDirectory = Annotated[Path, Argument(help="The directory that keeps the answers.")]
TRIAL_COLUMNS = ("reduces_noise", "snr_db", "spoken", "typed")


def digits(
    directory: AnswersDirectory,
    listener: Annotated[str, Argument(help="The listener's name or code.")],
    profile_name: Annotated[
        str | None,
        Option("--profile", help="Use this profile's sound, and keep the result in it too."),
    ] = None,
    situation: o.Situation = None,
    strength: o.Strength = None,
    focus: o.Focus = None,
    port: o.Port = 8644,
    open_browser: o.OpenBrowser = True,
) -> None:
    """Test whether noise reduction helps one listener to hear digits in babble."""
    profile = Profile.load(profile_name) if profile_name else Profile()
    is_stored = profile_name is not None and Profile.is_stored(profile_name)
    settings = profile.settings_for(situation)
    if strength is None and situation is None and not settings.max_reduction_db:
        strength = Settings().strength
        print_status(f"Noise reduction is off in this profile, so strength {strength} is tested.")
    settings = o.SettingsArguments(strength=strength, focus=focus).apply_to(settings)
    if settings.estimator != "neural":
        reject_options("--focus", reason=f"with the {settings.estimator} estimator")
    options = Options(settings, **o.AmplificationArguments().resolve(profile))
    volume_db = None
    if profile_name:
        volume_db = VolumeController(profile, options, is_stored=is_stored).volume_db

    def store_result(result: DigitResult) -> None:
        print_status(f"{listener}: {format_result(result)}")
        if is_stored:
            with Profile.editing(profile.name) as stored_profile:
                stored_profile.digit_tests.append(result)

    with open_digit_session(
        directory,
        listener,
        options,
        situation=situation,
        volume_db=volume_db,
        on_finish=store_result,
    ) as session:
        run_server(Server(session.get, session.post, port=port), open_browser)


def digits_report(
    directory: AnswersDirectory,
    output: Annotated[Path | None, Option("--output", "-o", help="Every trial, as CSV.")] = None,
    overwrite: o.Overwrite = False,
) -> None:
    """Show each listener's benefit in the digits test, and their mean."""
    records = DigitRecord.read_all(directory)
    input_registry.check_outputs([output], overwrite)
    print_table(
        ["listener", "result"],
        [[r.listener, format_result(r.result) if r.is_finished else "unfinished"] for r in records],
    )
    listener_count, mean_db, low_db, high_db = compute_mean_benefit(records)
    if listener_count:
        interval = f"95% interval {low_db:+.1f} to {high_db:+.1f}"
        interval = explain_missing_ci(listener_count, "listeners") or interval
        print(f"Mean of {listener_count} measured: {mean_db:+.1f} dB ({interval})")
    if output:
        rows = [
            [record.listener, *(getattr(trial, column) for column in TRIAL_COLUMNS)]
            for record in records
            for trial in record.result.trials
        ]
        tables.write_csv(output, ["listener", *TRIAL_COLUMNS], rows)
        print_status(f"Wrote {output}")
