"""The engine's defaults, ranges and struct layouts, for the app."""

from typing import Any

import msgspec

from .. import settings
from ..engine import controls, limits
from ..engine.dsp.stft_config import StftConfig
from ..engine.nn.network import Weights
from ..engine.state import Engine
from ..processing.options import DESTINATIONS
from .exports import Block
from .struct_layout import describe_opaque_structs, describe_structs

RATES = (8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000)


def build_engine_config() -> dict[str, Any]:
    """Return the engine's part of config.json."""
    return {
        "defaults": msgspec.to_builtins(settings.Settings()),
        "situations": msgspec.to_builtins(settings.SITUATIONS),
        "ranges": settings.RANGES
        | {
            "volume_db": limits.VOLUME_RANGE_DB,
            "tone_db": limits.TONE_RANGE_DB,
            "balance_db": limits.BALANCE_RANGE_DB,
        },
        "choices": controls.CHOICES | {"destination": controls.DESTINATIONS},
        "destinations": DESTINATIONS,
        "presets": settings.PRESETS,
        "strengths": settings.STRENGTHS,
        "initial_volume_db": limits.INITIAL_VOLUME_DB,
        "reference_level_dbfs": limits.REFERENCE_LEVEL_DBFS,
        "delay_ms": {
            rate: 1000 * StftConfig.from_sample_rate(rate).latency / rate for rate in RATES
        },
        "engine_structs": describe_structs(engine=Engine, block=Block)
        | describe_opaque_structs(weights=Weights),
    }
