"""The stored result of a digits-in-noise test."""

from typing import Annotated

import msgspec

from ..settings import Settings
from .names import Name

Triplet = Annotated[str, msgspec.Meta(min_length=3, max_length=3)]

# An adaptive track that has found its threshold leaves far fewer triplets entirely correct.
TOO_EASY_FRACTION = 0.7
FINDINGS = {
    "better": "noise reduction helped",
    "worse": "noise reduction made it harder",
    "same": "no clear difference",
    "too easy": "not measured, as the digits were heard even in the loudest noise",
    "uneven": "not measured, as the answers were too uneven or too few digits were heard",
}


class DigitTrial(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One trial: its condition, the stimulus (`spoken`) and the response (`typed`)."""

    reduces_noise: bool
    snr_db: Annotated[float, msgspec.Meta(ge=-100, le=100)]
    spoken: Triplet
    typed: Triplet


class Benefit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How far noise reduction lowers the speech reception threshold, with its 95% interval."""

    estimate_db: float
    low_db: float
    high_db: float


class DigitResult(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The comparison of `settings` with no noise reduction.

    `date` is the local date, as YYYY-MM-DD. `benefit` is None if the responses determine no
    threshold. `situation` is None if the settings came from none, or it was not recorded.
    """

    date: str
    settings: Settings
    trials: list[DigitTrial]
    benefit: Benefit | None
    situation: Name | None = None


def classify_result(result: DigitResult) -> str:
    """Return the key of `FINDINGS` that applies to `result`."""
    if result.benefit is None:
        correct_count = sum(trial.spoken == trial.typed for trial in result.trials)
        return "too easy" if correct_count > TOO_EASY_FRACTION * len(result.trials) else "uneven"
    if result.benefit.low_db > 0:
        return "better"
    return "worse" if result.benefit.high_db < 0 else "same"


def format_result(result: DigitResult) -> str:
    """Return the finding and its figures, as a phrase."""
    finding = FINDINGS[classify_result(result)]
    if (benefit := result.benefit) is None:
        return finding
    return (
        f"{finding}: {benefit.estimate_db:+.1f} dB "
        f"(95% interval {benefit.low_db:+.1f} to {benefit.high_db:+.1f})"
    )
