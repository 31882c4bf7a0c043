"""Parsing of numbers in text files, with one decimal mark per file."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from ..errors import InputError

_MARK_NAMES = {".": "point", ",": "comma"}
_GROUP_SEPARATORS = {".": ",' ’\u00a0\u202f", ",": ".' ’\u00a0\u202f"}
_NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[-+−]?(?=[{mark}]?\d)(?:\d*|[1-9]\d{{0,2}}(?:[{separators}]\d{{3}})+)"
        rf"(?:[{mark}]\d*)?(?:[eE][-+−]?\d+)?"
    )
    for mark, separators in _GROUP_SEPARATORS.items()
}
_TO_PYTHON_SYNTAX = {
    mark: str.maketrans(f"{mark}−", ".-", separators)
    for mark, separators in _GROUP_SEPARATORS.items()
}


class NumberFormat(NamedTuple):
    """The decimal mark of one file.

    Attributes
    ----------
    examples
        For each decimal mark that the file provably uses, the first value that proves it.
    default_mark
        The mark that applies if `examples` is empty, or None if the file has no default.
    """

    examples: dict[str, str]
    default_mark: str | None = "."

    @classmethod
    def infer(cls, values: Iterable[str], delimiter: str = "\t") -> Self:
        """Infer the decimal mark from the values that are valid under only one of the two.

        Parameters
        ----------
        values
            The text of every numeric field of the file. Non-numeric text is ignored.
        delimiter
            The file's field delimiter. With a comma, "1.234" proves a decimal point. A semicolon
            is the delimiter of decimal-comma locales, so with it "1.234" alone is ambiguous.

        Returns
        -------
        NumberFormat
            Never raises: `parse` reports a conflict, with the location of the value.
        """
        examples: dict[str, str] = {}
        for value in values:
            if "." in value or "," in value:
                marks = list(_parse_under_each_mark(value))
                if len(marks) == 1:
                    examples.setdefault(marks[0], value)
                elif marks and delimiter == "," and "." in value:
                    examples.setdefault(".", value)
        return cls(examples, None if delimiter == ";" else ".")

    def parse(self, text: str, location: str) -> float:
        """Parse one of the file's values. Digit grouping, as in "1,000.5", is accepted.

        Parameters
        ----------
        text
            The field, without surrounding whitespace.
        location
            The file, line and column, for error messages.

        Returns
        -------
        float
            A finite number.

        Raises
        ------
        InputError
            If `text` is not a finite number, if the file uses both decimal marks, or if `text`
            has two readings and no other value settles the mark.
        """
        readings = _parse_under_each_mark(text)
        if not readings:
            raise InputError(f"{location}: {text!r} is not a number")
        if "." not in text and "," not in text:
            return readings["."]
        if len(self.examples) > 1:
            raise InputError(
                f"{location}: the file uses both a decimal point ({self.examples['.']}) and a "
                f"decimal comma ({self.examples[',']}); use one of them throughout"
            )
        if len(readings) == 1:
            return next(iter(readings.values()))
        if self.examples:
            return readings[next(iter(self.examples))]
        if self.default_mark and self.default_mark in text:
            return readings[self.default_mark]
        mark = "," if "," in text else "."
        smaller, larger = sorted(readings.values(), key=abs)
        raise InputError(
            f"{location}: {text!r} is ambiguous: the {_MARK_NAMES[mark]} may be a decimal mark "
            f"({smaller:g}) or a thousands separator ({larger:g}), and no other number in the "
            f"file shows which. Write {text}0 or {larger:g}"
        )


def _parse_under_each_mark(text: str) -> dict[str, float]:
    """Return the finite value of `text` under each decimal mark for which it is valid."""
    readings = {
        mark: float(text.translate(_TO_PYTHON_SYNTAX[mark]))
        for mark, pattern in _NUMBER_PATTERNS.items()
        if pattern.fullmatch(text)
    }
    return {mark: value for mark, value in readings.items() if math.isfinite(value)}
