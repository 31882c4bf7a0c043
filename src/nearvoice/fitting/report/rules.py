"""The report's constants, as one table that Python and the app read."""

import math
from typing import Any

from ... import __version__
from ...engine.limits import LIVE_CEILING_DBFS, MAX_GAIN_DB, REFERENCE_LEVEL_DBFS
from ...hearing.audiogram import CHART_HZ
from ...hearing.digit_results import FINDINGS, TOO_EASY_FRACTION


def _build_grid(
    frequencies_hz: list[int], top_db: int, bottom_db: int, step_db: int
) -> dict[str, Any]:
    """Return a chart's scales and grid lines, in the coordinates of the template's SVG elements."""
    x_per_octave = 190 / math.log2(frequencies_hz[-1] / frequencies_hz[0])
    x_offset = 36 - x_per_octave * math.log2(frequencies_hz[0])
    y_per_db = 168 / (bottom_db - top_db)
    y_offset = 16 - y_per_db * top_db
    min_db, max_db = sorted((top_db, bottom_db))
    return {
        "range_hz": [frequencies_hz[0], frequencies_hz[-1]],
        "range_db": [min_db, max_db],
        "x_scale": [x_offset, x_per_octave],
        "y_scale": [y_offset, y_per_db],
        "columns": [
            {
                "x": round(x_offset + x_per_octave * math.log2(hz)),
                "label": f"{hz // 1000}k" if hz >= 1000 else str(hz),
            }
            for hz in frequencies_hz
        ],
        "rows": [
            {"y": round(y_offset + y_per_db * level_db), "label": str(level_db)}
            for level_db in range(min_db, max_db + 1, step_db)
        ],
    }


_GAIN_HZ = [hz for hz in CHART_HZ if hz < 8000]  # the test speech has no energy from 8 kHz

RULES: dict[str, Any] = {
    "version": __version__,
    # A referral is suggested for this difference at two frequencies, or the larger one at one.
    "repeated_difference_db": 15,
    "single_difference_db": 30,
    "min_shortfall_db": 3,
    "max_gain_db": round(MAX_GAIN_DB),
    "ceiling_dbfs": round(LIVE_CEILING_DBFS),
    "max_digit_test_count": 6,
    "too_easy_fraction": TOO_EASY_FRACTION,
    "digit_findings": FINDINGS,
    # The measurement of the delivered gain.
    "gain_hz": _GAIN_HZ,
    "speech_dbfs": round(REFERENCE_LEVEL_DBFS),
    "sample_rate": 16_000,
    "settling_s": 3,
    "frame_length": 256,
    # Audiologists show the right ear first.
    "ear_styles": [
        {
            "ear": "right",
            "air_symbol": "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
            "bone_symbol": "m-3-4l-5 4l5 4",
        },
        {"ear": "left", "air_symbol": "m-4-4l8 8m0-8l-8 8", "bone_symbol": "m3-4l5 4l-5 4"},
    ],
    "audiogram_grid": _build_grid([125, 250, 500, 1000, 2000, 4000, 8000], -20, 130, 20),
    "gain_grid": _build_grid(_GAIN_HZ, 40, -40, 10),
}
