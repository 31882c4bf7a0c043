"""The values in the report. app/static/hearing/report-values.js computes the same ones."""

import datetime
import math
from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

from ... import bundled
from ...engine.dsp.prescription import CHANNEL_HZ
from ...hearing import volume_policy
from ...hearing.audiogram import Ear
from ...hearing.digit_results import DigitResult, classify_result
from ...hearing.profile import Profile
from ...hearing.profile_schema import apply_fitting_result
from ...hearing.standard_audiograms import get_thresholds
from ...settings import SITUATIONS, Settings
from .delivered_gain import measure_delivered_gains_db
from .rules import RULES
from .template import render_template

SOURCE_DIRECTORY = bundled.APP_DIRECTORY / "hearing"

type _Curve = Mapping[int, float]  # dB by frequency in Hz


def build_report_page(profile: Profile) -> str:
    """Return the report as a self-contained HTML page, dated today."""
    today = datetime.date.today().isoformat()
    values = compute_report_values(profile, measure_delivered_gains_db(profile), today)
    body = render_template((SOURCE_DIRECTORY / "report.mustache").read_text("utf-8"), values)
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{escape(profile.name)}, {today}</title>"
        f"<style>{(SOURCE_DIRECTORY / 'report.css').read_text('utf-8')}</style>"
        f"<main>{body}</main></html>"
    )


def compute_report_values(
    profile: Profile, delivered_db: Mapping[str, list[float]], date: str
) -> dict[str, Any]:
    """Return the context for the template. `delivered_db` has each ear's measured gains."""
    audiogram = profile.audiogram
    ears = [
        style | _describe_ear(profile, style["ear"], delivered_db[style["ear"]])
        for style in RULES["ear_styles"]
    ]
    asymmetry = None
    if audiogram:
        differences_db = _subtract_curves(audiogram.left, audiogram.right)
        differences_db |= _subtract_curves(audiogram.right, audiogram.left)
        asymmetry = _check_referral({hz: abs(db) for hz, db in differences_db.items()})
    digit_tests = profile.digit_tests[-RULES["max_digit_test_count"] :]
    return RULES | {
        "name": profile.name,
        "date": date,
        "has_audiogram": audiogram is not None,
        "has_bone": any(ear["bone_text"] for ear in ears),
        "has_shortfall": any(ear["shortfall_db"] for ear in ears),
        "has_referral": bool(asymmetry) or any(ear["air_bone_gap"] for ear in ears),
        "asymmetry": asymmetry,
        "ears": ears,
        "preferred_sound": None if profile.preferred_sound == "plain" else profile.preferred_sound,
        "tone_db": _format_signed(profile.tone_db),
        "balance_db": _format_signed(profile.balance_db),
        "volume_db": _format_signed(volume_policy.get_start_volume(profile).volume_db),
        "auto_level": profile.auto_level,
        "situations": [_describe_situation(profile, name) for name in profile.list_situations()],
        "has_digit_tests": bool(digit_tests),
        "digit_tests": [_describe_digit_test(result) for result in digit_tests],
        "older_test_count": len(profile.digit_tests) - len(digit_tests),
    }


def _describe_ear(profile: Profile, ear: Ear, delivered_db: list[float]) -> dict[str, Any]:
    audiogram = profile.audiogram
    air = getattr(audiogram, ear) if audiogram else {}
    bone = audiogram.bone.get(ear, {}) if audiogram else {}
    thresholds = air if audiogram else get_thresholds(profile.preferred_sound or "plain")
    channel_gains_db = volume_policy.get_voices()[0].look_up_gains_db(thresholds)
    gains_db = np.interp(np.log(RULES["gain_hz"]), np.log(CHANNEL_HZ), channel_gains_db)
    prescribed = dict(zip(RULES["gain_hz"], map(_round_half_up, gains_db), strict=True))
    delivered = dict(zip(RULES["gain_hz"], map(_round_half_up, delivered_db), strict=True))
    shortfall_db = _round_half_up(
        (sum(prescribed.values()) - sum(delivered.values())) / len(delivered)
    )
    limited = volume_policy.find_limited_ear(profile)
    capped_hz = [hz for hz, db in prescribed.items() if air and db >= RULES["max_gain_db"]]
    return {
        "air_text": _format_thresholds(air),
        "bone_text": _format_thresholds(bone),
        "air_points": _project_curve(air, RULES["audiogram_grid"]),
        "bone_points": _project_curve(bone, RULES["audiogram_grid"]),
        "prescribed_points": _project_curve(prescribed, RULES["gain_grid"]),
        "delivered_points": _project_curve(delivered, RULES["gain_grid"]),
        "prescribed_db": list(map(_format_signed, prescribed.values())),
        "delivered_db": list(map(_format_signed, delivered.values())),
        "air_bone_gap": _check_referral(_subtract_curves(air, bone)),
        "limited_db": limited.shortfall_db if limited and limited.ear == ear else None,
        "capped_frequencies": ", ".join(map(str, capped_hz)),
        "shortfall_db": shortfall_db if air and shortfall_db >= RULES["min_shortfall_db"] else None,
    }


def _subtract_curves(minuend: _Curve, subtrahend: _Curve) -> dict[int, float]:
    """Subtract at each frequency of `subtrahend` that is within the range of `minuend`."""
    return {
        hz: _round_half_up(
            np.interp(np.log(hz), np.log([*minuend]), [*minuend.values()]) - level_db
        )
        for hz, level_db in subtrahend.items()
        if minuend and min(minuend) <= hz <= max(minuend)
    }


def _check_referral(differences_db: _Curve) -> dict[str, Any] | None:
    large = {hz: db for hz, db in differences_db.items() if db >= RULES["repeated_difference_db"]}
    max_db = max(large.values(), default=0)
    if len(large) < 2 and max_db < RULES["single_difference_db"]:
        return None
    return {"max_db": max_db, "frequencies": ", ".join(map(str, sorted(large)))}


def _describe_situation(profile: Profile, name: str) -> dict[str, Any]:
    settings = profile.settings_for(name)
    fitting = None
    if records := [record for record in profile.fittings if record.situation == name]:
        fitting = _describe_settings(records[-1].result) | {
            "date": records[-1].date,
            "answer_count": len(records[-1].answers),
            "is_changed": settings != apply_fitting_result(settings, records[-1].result),
        }
    is_default = settings == SITUATIONS.get(name)
    return _describe_settings(settings) | {
        "name": name,
        "fitting": fitting,
        "is_default": is_default,
    }


def _describe_digit_test(result: DigitResult) -> dict[str, Any]:
    benefit = None
    if result.benefit:
        fields = result.benefit.__struct_fields__
        benefit = {field: _format_signed(getattr(result.benefit, field)) for field in fields}
    return _describe_settings(result.settings) | {
        "date": result.date,
        "situation": result.situation or "",
        "benefit": benefit,
        "finding": RULES["digit_findings"][classify_result(result)],
    }


def _describe_settings(settings: Settings) -> dict[str, Any]:
    return {
        "max_reduction_db": f"{settings.max_reduction_db:g}",
        "beta": f"{settings.beta:g}",
        "focus": settings.focus,
        "content": settings.content,
    }


def _project_curve(curve: _Curve, grid: Mapping[str, Any]) -> list[dict[str, int]]:
    """Return SVG coordinates. Levels are clamped to the chart, and other frequencies omitted."""
    min_hz, max_hz = grid["range_hz"]
    min_db, max_db = grid["range_db"]
    x_offset, x_per_octave = grid["x_scale"]
    y_offset, y_per_db = grid["y_scale"]
    return [
        {
            "x": _round_half_up(x_offset + x_per_octave * math.log2(hz)),
            "y": _round_half_up(y_offset + y_per_db * min(max(level_db, min_db), max_db)),
        }
        for hz, level_db in curve.items()
        if min_hz <= hz <= max_hz
    ]


def _format_thresholds(thresholds: _Curve) -> str:
    return ", ".join(f"{level_db:g} at {hz}" for hz, level_db in thresholds.items())


def _format_signed(value: float) -> str:
    return f"{value:+g}".replace("-", "−") if value else "0"


def _round_half_up(value: float) -> int:
    """Round halves upwards, as JavaScript does, whatever the floating-point error."""
    return math.floor(value + 0.5 + 1e-6)
