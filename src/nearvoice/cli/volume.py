"""The volume of a command that plays to headphones."""

import copy
import time
from collections.abc import Iterator
from contextlib import suppress

from ..engine.limits import VOLUME_RANGE_DB
from ..errors import InputError
from ..validation import check_range
from .terminal import print_status
lazy from ..hearing import profile_store, volume_policy
lazy from ..hearing.profile import Profile
lazy from ..processing.enhancer import Enhancer
lazy from ..processing.options import Options

KEY_STEPS_DB = {"-": -2, "+": 2, "=": 2}
RAMP_DB_PER_S = 3
MAX_UPDATE_INTERVAL_S = 0.5  # a longer stall must not become a step in the ramp
_START_EXPLANATIONS = {
    "initial": "Quiet voices are made louder",
    "capped": "You left it high",
    "lowered": "The amplification has changed",
    "switched": "Another profile plays more quietly",
}


class VolumeController:
    """Starts at the volume that the policy allows, follows the volume keys, and stores the choice.

    Parameters
    ----------
    profile : Profile
    options : Options
        What is played, which may override the profile's amplification. The policy does not apply
        to a call, which reaches no ear at this end.
    requested_db : float, optional
        If it is above the start volume, the volume ramps up to it.
    is_stored : bool
        False for a profile from a file. Its volume was chosen for other headphones, so it is
        neither used nor saved.
    """

    def __init__(
        self,
        profile: Profile,
        options: Options,
        requested_db: float | None = None,
        is_stored: bool = True,
    ) -> None:
        if not is_stored:
            profile = copy.replace(profile, volume_db=None, volume_reference=None)
        self._profile = profile
        self._options = options
        self._is_stored = is_stored and options.destination != "call"
        if requested_db is not None:
            requested_db = check_range("volume_db", requested_db, VOLUME_RANGE_DB)
        if options.destination == "call":
            self._start = volume_policy.StartVolume(requested_db or 0.0, None)
        else:
            other_profiles = _load_other_profiles(profile) if profile.volume_db is None else ()
            self._start = volume_policy.get_start_volume(profile, options, other_profiles)
        self._target_db = self._start.volume_db if requested_db is None else requested_db
        self.volume_db = min(self._start.volume_db, self._target_db)
        self._was_adjusted = False
        self._last_update_s: float | None = None

    def print_notice(self) -> None:
        """Explain a start volume that the listener did not choose, and name a limited ear."""
        if self.volume_db < self._target_db:
            print_status(f"The volume starts at {self.volume_db:+g} dB and rises slowly to yours.")
        elif self._start.reason and self.volume_db == self._start.volume_db:
            print_status(
                f"{_START_EXPLANATIONS[self._start.reason]}, so the volume starts at "
                f"{self.volume_db:+g} dB. Press + to turn it up."
            )
        if message := volume_policy.describe_limited_ear(self._options):
            print_status(message)

    def handle_key(self, key: str) -> None:
        """Step the volume if `key` is a volume key, which also ends a ramp."""
        if key in KEY_STEPS_DB:
            min_db, max_db = VOLUME_RANGE_DB
            stepped_db = round(self.volume_db) + KEY_STEPS_DB[key]
            self.volume_db = self._target_db = min(max(stepped_db, min_db), max_db)
            self._was_adjusted = True

    def update(self, enhancer: Enhancer) -> None:
        """Advance the ramp and set the enhancer's volume."""
        now_s = time.monotonic()
        elapsed_s = min(now_s - (self._last_update_s or now_s), MAX_UPDATE_INTERVAL_S)
        self._last_update_s = now_s
        self.volume_db = min(self.volume_db + RAMP_DB_PER_S * elapsed_s, self._target_db)
        enhancer.volume_db = self.volume_db

    def save(self) -> None:
        """Store what the keys chose. A higher volume counts only for the same amplification.

        The profile's `volume_reference` ends too: having heard the new amplification, the listener
        may have set the device's volume for it.
        """
        if not self._is_stored or not (self._was_adjusted or self._profile.volume_reference):
            return
        with Profile.editing(self._profile.name) as profile:
            is_same = volume_policy.has_same_levels(profile, self._options)
            if is_same:
                profile.volume_reference = None
            may_rise = is_same and not volume_policy.suspends_agc(profile, self._options.settings)
            is_lower = self.volume_db < volume_policy.get_volume_db(profile)
            if self._was_adjusted and (may_rise or is_lower):
                profile.volume_db = self.volume_db


def _load_other_profiles(profile: Profile) -> Iterator[Profile]:
    """Yield the other stored profiles with an audiogram, which may need a high device volume."""
    for path in profile_store.list_profile_paths():
        with suppress(InputError):  # a profile that does not load cannot have been played either
            other = Profile.read(path)
            if other.audiogram and other != profile:
                yield other
