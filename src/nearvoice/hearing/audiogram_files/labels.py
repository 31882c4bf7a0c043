"""Parsers of one piece of text: a column title, a key, a row label or a threshold."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from ..audiogram import EARS
from .vocabulary import AMBIGUOUS_IN_FREE_TEXT, NOT_MEASURED, PHRASES, TAGS

SIDES = frozenset({*EARS, "both"})
TESTS = frozenset({"air", "other test"})
NO_RESPONSE_DB = 120.0  # about the maximum output of an audiometer
NO_RESPONSE_STEP_DB = 5.0  # added to the highest level presented, where that is given
MAX_THRESHOLD_LENGTH = 100  # bounds the backtracking of _THRESHOLD

_PHRASE = re.compile(rf"\b({'|'.join(PHRASES)})\b")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_THRESHOLD = re.compile(r"([^\d.,+-]*)([+-]?\d+(?:[.,]\d+)?)?([^\d.,]*)")
_NO_RESPONSE_SYMBOL = re.compile(r"[>≥+↓↘↙]=?")
_CAPTION_TAGS = SIDES | TESTS | {"bone", "unrelated test", "masked", "hearing level", "kilo"}


class Label(NamedTuple):
    """A text and the vocabulary's tags for its words."""

    text: str
    tags: frozenset[str]
    unambiguous_tags: frozenset[str]  # those that also hold inside a sentence
    unknown_words: tuple[str, ...]
    has_number: bool

    def has(self, *tags: str) -> bool:
        """Return whether the label has any of `tags`."""
        return not self.tags.isdisjoint(tags)


class Threshold(NamedTuple):
    """A level, which is None for a bare "no response", and the words beside it."""

    level_db: float | None
    label: Label


@lru_cache(4096)
def parse_label(text: str) -> Label:
    """Split `text` into words, ignoring case and accents, and look up their tags."""
    spaced = _CAMEL_CASE_BOUNDARY.sub(" ", text.replace("dB", " db "))
    folded = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced)).lower()
    joined = " ".join(re.findall(r"[^\W\d_]+", folded))
    words = _PHRASE.sub(lambda phrase: PHRASES[phrase[0]], joined).split()
    return Label(
        text,
        frozenset(tag for word in words for tag in TAGS.get(word, ())),
        frozenset(tag for word in {*words} - AMBIGUOUS_IN_FREE_TEXT for tag in TAGS.get(word, ())),
        tuple(word for word in words if word not in TAGS),
        any(map(str.isdigit, text)),
    )


def is_blank(text: str) -> bool:
    """Return whether `text` is empty or means "not measured"."""
    return text.lower() in NOT_MEASURED


@lru_cache(4096)
def parse_frequency_hz(text: str, in_kilohertz: bool = False) -> float | None:
    """Parse '500', '1,000 Hz', 'left_1k', '1k5' or '.5'. A number below 20 is always in kHz."""
    label = parse_label(text)
    in_kilohertz = label.has("kilo") or (in_kilohertz and not label.has("frequency"))
    text = re.sub(r"(?i)(?<=\d)k(?=\d)", ".", text)
    if not in_kilohertz:
        text = re.sub(r"(?<=\d)(?<!\b0)[, \xa0\u202f](?=\d{3}(?!\d))", "", text)
    numbers = re.findall(r"\d+(?:[.,_]\d+)?|(?<![^\W_])[.,]\d+", text)
    if len(numbers) != 1 or text.startswith(("-", "−")):
        return None
    number = float(re.sub("[,_]", ".", numbers[0]))
    return round(number * 1000 if in_kilohertz or number < 20 else number, 3)


def parse_threshold(text: str) -> Threshold | None:
    """Parse '35', '62,5 dB HL', '70 masked', 'NR' or '>110'. Return None for any other text."""
    if len(text) > MAX_THRESHOLD_LENGTH:
        return None
    match = _THRESHOLD.fullmatch(text.replace("−", "-").replace("–", "-"))
    if not match:
        return None
    annotation = _NO_RESPONSE_SYMBOL.sub(" nr ", f"{match[1]} {match[3]}").strip()
    label = parse_label(annotation)
    if label.unknown_words or re.search(r"[^\w\s()/]", annotation):
        return None
    if match[2] is None:
        return Threshold(None, label) if label.has("no response") else None
    return Threshold(round(float(match[2].replace(",", ".")), 4), label)


@lru_cache(4096)
def parse_caption_tags(caption: str) -> frozenset[str]:
    """Return the tags that free text asserts for a table: 'Ada Smith, right ear' gives right."""
    label = parse_label(caption)
    if label.has("metadata") and not re.search(r"(?i)\bdat(e|um)\b", caption):
        return frozenset()
    tags = label.tags
    if label.unknown_words or label.has("subject"):
        clauses = map(parse_label, re.split(r"[,;|()–—]| - ", caption))
        tags = frozenset(
            tag
            for clause in clauses
            if not clause.unknown_words and not clause.has("subject")
            for tag in clause.unambiguous_tags
        )
    for group in (SIDES, TESTS, {"masked", "unmasked"}):
        if len(label.tags & group) > 1:  # a legend, or 'air and bone'
            tags -= group
    if "other test" not in tags:
        tags -= {"bone", "unrelated test"}
    return tags & _CAPTION_TAGS
