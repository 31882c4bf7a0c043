"""Migrations of stored profiles. app/static/hearing/migrations.js has the same steps."""

from typing import Any

import msgspec

from . import volume_policy
from .audiogram import Audiogram
from .profile_schema import DEFAULT_SITUATION, VolumeDb, VolumeReference


class _VolumeFields(msgspec.Struct):
    audiogram: Audiogram | None = None
    auto_level: bool = True
    volume_db: VolumeDb | None = None


def migrate_profile(data: dict[str, Any], version: int) -> dict[str, Any]:
    """Convert the unvalidated JSON of a profile from `version` to the current version."""
    if version < 2:
        data = _add_default_situation(data)
    if version < 3:
        data = _compensate_ear_levels(data)
    return data


def _add_default_situation(data: dict[str, Any]) -> dict[str, Any]:
    """Version 1 played the first situation if it had none named "everyday"."""
    situations = data.get("situations")
    if not situations or not isinstance(situations, dict):
        return data
    first_settings = next(iter(situations.values()))
    return data | {"situations": {DEFAULT_SITUATION: first_settings} | situations}


def _compensate_ear_levels(data: dict[str, Any]) -> dict[str, Any]:
    """Lower the volume by the level that the better ear has gained since version 2.

    The engine then attenuated that ear by up to 30 dB, and listeners raised the device's volume.
    """
    fields = msgspec.convert(data, _VolumeFields, str_keys=True)
    reference = VolumeReference(
        volume_policy.get_volume_db(fields),
        volume_policy.estimate_speech_levels_db(fields, has_attenuation_limit=False),
    )
    volume_db = volume_policy.limit_to_reference(reference.volume_db, reference, fields)
    if volume_db == reference.volume_db:
        return data
    return data | {"volume_db": volume_db, "volume_reference": msgspec.to_builtins(reference)}
