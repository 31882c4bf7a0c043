"""The JSON Schema with which the app validates the documents that it stores and imports."""

from typing import Any

import msgspec

from ..engine.limits import AUDIOGRAM_POINTS
from ..fitting.checkpoints import FittingCheckpoint
from ..hearing.audiogram import EARS, FREQUENCY_RANGE_HZ, THRESHOLD_RANGE_DB
from ..hearing.profile import Profile
from ..settings import RANGES
from .documents import APP_DOCUMENTS


def build_schemas() -> dict[str, Any]:
    """Return the schemas by class name.

    msgspec cannot see the checks in `Settings` and `Audiogram`, so their ranges are added here.
    """
    _, schemas = msgspec.json.schema_components(
        [Profile, FittingCheckpoint, *APP_DOCUMENTS], ref_template="{name}"
    )
    for schema in schemas.values():
        schema["additionalProperties"] = False
    for name, limits in RANGES.items():
        schemas["Settings"]["properties"][name] |= _build_range_keywords(limits)
    threshold_keywords = {
        "maxProperties": AUDIOGRAM_POINTS,
        "propertyNames": {"type": "integer", **_build_range_keywords(FREQUENCY_RANGE_HZ)},
        "additionalProperties": {"type": "number", **_build_range_keywords(THRESHOLD_RANGE_DB)},
    }
    fields = schemas["Audiogram"]["properties"]
    for thresholds in (fields["left"], fields["right"], fields["bone"]["additionalProperties"]):
        thresholds.update(threshold_keywords)
    schemas["Audiogram"]["anyOf"] = [
        {"required": [ear], "properties": {ear: {"minProperties": 1}}} for ear in EARS
    ]
    return schemas


def _build_range_keywords(limits: tuple[float, float]) -> dict[str, float]:
    return {"minimum": limits[0], "maximum": limits[1]}
