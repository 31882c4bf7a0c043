"""The `fit` command: paired comparisons on the keyboard."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..errors import InputError
from ..settings import Settings
from . import options as o
from .command import reject_options
from .terminal import print_status, read_keys
from .volume import VolumeController
lazy from ..bundled import SAMPLE
lazy from ..fitting.noise_reduction_prior import RECOMMENDED_ANSWER_COUNT
lazy from ..fitting.procedure import Fitting
lazy from ..fitting.session import FittingSession
lazy from ..hearing.profile import Profile
lazy from ..hearing.profile_schema import Choice
lazy from ..io import audio_reader
lazy from ..processing.enhancer import Enhancer
lazy from ..processing.options import Options
lazy from ..realtime import devices, player

MAX_RECORDING_S = 600
_CHOICES_BY_KEY: dict[str, Choice] = {"a": "a", "b": "b", "s": "same"}


def fit(
    recording: Annotated[
        Path | None, Option(help="Your own noisy recording, instead of the sample.")
    ] = None,
    profile: Annotated[str, Option(help="The stored profile to save in.")] = "default",
    situation: Annotated[
        str,
        Option(help="everyday, restaurant, lecture, television, music, or a name of your own."),
    ] = "everyday",
    focus: Annotated[
        str | None,
        Option(help="all, near or distant: fit with it, and save it. Default: the situation's."),
    ] = None,
    headphones: o.Headphones = None,
    restart: Annotated[bool, Option("--restart", help="Drop an unfinished fitting.")] = False,
    seed: Annotated[int | None, Option(min=0, help="The same seed asks the same pairs.")] = None,
) -> None:
    """Find your setting by choosing between A and B."""
    # Every check comes before the session, which deletes the earlier answers on --restart.
    if profile.endswith(".json") and Path(profile).is_file() and not Profile.is_stored(profile):
        raise InputError(
            f"--profile takes a name here. First run: nearvoice profile import {profile}"
        )
    stored_profile = Profile.load_or_new(profile)
    estimator = stored_profile.settings_for(stored_profile.find_situation(situation)).estimator
    if estimator != "neural":
        reject_options("--focus", reason=f"with the situation's {estimator} estimator")
    if recording:
        audio_reader.read_audio(recording, MAX_RECORDING_S)
    devices.find_device("output", headphones)

    session = FittingSession(profile, situation, seed, restart, recording, focus)
    samples, sample_rate = audio_reader.read_audio(session.recording or SAMPLE, MAX_RECORDING_S)
    print_status(f"Fitting {session.situation!r} for {session.profile.name!r}.")
    if session.fitting.answers:
        print_status(f"Going on after your {len(session.fitting.answers)} earlier answers.")
    print_status("Keys: 1 hear A   2 hear B   a A is better   b B is better   s the same")
    print_status("      - + volume   u undo   q stop")
    options = Options(
        session.fitting.start,
        auto_level=session.profile.auto_level,
        **o.AmplificationArguments().resolve(session.profile),
    )
    volume = VolumeController(session.profile, options)
    volume.print_notice()
    with player.play_looped(samples, sample_rate, headphones, options) as enhancer:
        volume.update(enhancer)
        keys = _read_keys_with_volume(volume, enhancer)
        try:
            while not session.fitting.done or _review_result(session, enhancer, keys):
                _compare_pair(session, enhancer, keys)
        finally:
            volume.save()


def _read_keys_with_volume(volume: VolumeController, enhancer: Enhancer) -> Iterator[str]:
    for key in read_keys():
        volume.handle_key(key)
        volume.update(enhancer)
        yield key


def _compare_pair(session: FittingSession, enhancer: Enhancer, keys: Iterator[str]) -> None:
    number = len(session.fitting.answers) + 1
    print_status(f"Pair {number} of {max(number, RECOMMENDED_ANSWER_COUNT)}")
    candidates = dict(zip("AB", session.fitting.next_pair(), strict=True))
    key = _wait_for_key(candidates, {*_CHOICES_BY_KEY, "u"}, enhancer, keys)
    if key == "u":
        session.undo()
    else:
        session.record_answer(_CHOICES_BY_KEY[key])


def _review_result(session: FittingSession, enhancer: Enhancer, keys: Iterator[str]) -> bool:
    """Offer the result, and return whether the listener goes on comparing."""
    print_status(_format_result(session.fitting))
    if session.situation in session.profile.list_situations():
        print_status(f"Saving replaces the sound for {session.situation!r}.")
    print_status(
        "Keys: 1 hear the old   2 hear the new   y save the new   n keep the old   "
        "m more pairs   u undo"
    )
    candidates = {"the old": session.previous_settings, "the new": session.fitting.best()}
    key = _wait_for_key(candidates, {"y", "n", "m", "u"}, enhancer, keys)
    if key == "y":
        session.save()
        print_status(
            "Saved. `nearvoice listen` uses it, and `nearvoice profile export` takes it to the app."
        )
    elif key == "n":
        session.discard()
        print_status("Nothing was changed.")
    elif key == "u":
        session.undo()
    return key in ("m", "u")


def _wait_for_key(
    candidates: dict[str, Settings],
    accepted_keys: set[str],
    enhancer: Enhancer,
    keys: Iterator[str],
) -> str:
    """Switch between two settings on the keys 1 and 2, until one of `accepted_keys` is pressed."""
    key = "1"
    while key not in accepted_keys:
        if key in ("1", "2"):
            name = list(candidates)[int(key) - 1]
            enhancer.settings = candidates[name]
            enhancer.muted = False
            print_status(f"  playing {name}")
        if (key := next(keys, "q")) == "q":
            print_status("Stopped. Your answers are kept: run the same command to go on.")
            raise typer.Exit
    return key


def _format_result(fitting: Fitting) -> str:
    if not fitting.has_preference:
        return "Your answers show no clear preference. Keep the old setting, or answer more pairs."
    best = fitting.best()
    preference = "noise reduction off"
    if best.max_reduction_db:
        preference = f"β {best.beta:g} with up to {best.max_reduction_db:g} dB of reduction"
    return f"You prefer {preference} (confidence {fitting.confidence:.0%})."
