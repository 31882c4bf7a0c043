"""Records from a table, with its captions, multi-row headers, sections and merged cells."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from pathlib import Path
from unicodedata import normalize

from ...errors import InputError
from ...io import tables
from ..audiogram import THRESHOLD_RANGE_DB
from .labels import (
    SIDES,
    TESTS,
    is_blank,
    parse_caption_tags,
    parse_frequency_hz,
    parse_label,
    parse_threshold,
)
from .records import Cell, Record, Role, classify_cell, classify_title, select_cells

# NHANES names the right ear's first reading at 1 kHz AUXU1K1R, and has codes for missing values.
_NHANES_THRESHOLD = re.compile(r"(?i)AUXU(500|\dK)1?([LR])")
_NHANES_OTHER = re.compile(r"AU[ADQX][A-Z0-9]{3,5}")
_NHANES_CODES = {"666": "no response", "888": ""}

_SCIENTIFIC_NOTATION = re.compile(r"(?i)-?\d(\.\d+)?e[+-]\d\d")

type _Line = tuple[int, list[str]]


def read_records(path: Path) -> list[Record]:
    """Return a record for each row of a delimited text file or a workbook."""
    lines = tables.read_records(
        path, lambda cells: [] if _is_header(cells) else ["frequency"], _normalise_cell
    )
    normalised = [(number, list(map(_normalise_cell, cells))) for number, cells in lines]
    return list(_parse_lines(normalised))


def _normalise_cell(text: str) -> str:
    """Compose accents, and write numbers without an exponent."""
    if _SCIENTIFIC_NOTATION.fullmatch(text):
        return f"{float(text):.6f}".rstrip("0").rstrip(".")
    return normalize("NFC", text)


def _translate_nhanes_title(title: str) -> str:
    if match := _NHANES_THRESHOLD.fullmatch(title):
        return f"{match[2]} {match[1]}"
    return "other NHANES data (notes)" if _NHANES_OTHER.fullmatch(title) else title


def _is_header(cells: list[str]) -> bool:
    """Return whether the row names a frequency column and another, or lists frequencies."""
    if len(cells) < 2:
        return False
    titles = [parse_label(_translate_nhanes_title(cell)) for cell in cells if cell]
    numeric_titles = [title for title in titles if title.has_number and not title.unknown_words]
    if all(title.tags for title in numeric_titles):
        roles = [classify_title(title.text) for title in titles]
        has_untitled_frequency = not cells[0] and roles.count(Role.LEVEL) > 1
        if (Role.FREQUENCY in roles and len(roles) > 1) or has_untitled_frequency:
            return True
    standard_hz = []
    has_bare_number = False
    for title in numeric_titles:
        hz = parse_frequency_hz(title.text)
        if hz and hz % 125 == 0:
            standard_hz.append(hz)
        elif not title.tags:
            return False
        has_bare_number |= not title.tags
    has_unit = any(title.has("frequency", "kilo") for title in titles)
    return len(standard_hz) > 1 and (min(standard_hz) <= 1000 or has_unit or not has_bare_number)


def _is_header_continuation(cells: list[str]) -> bool:
    """Return whether the row adds to the column titles, as 'Right, , Left' or 'Hz, dB HL' does."""
    labels = [parse_label(cell) for cell in cells if cell]
    if len(labels) > 2 and labels[0].has("subject"):
        labels = labels[1:]
    return any(cells[1:]) and all(
        label.tags
        and not (label.unknown_words or label.has_number)
        and not label.has("no response", "subject", "metadata")
        for label in labels
    )


def _merge_header_rows(rows: list[list[str]]) -> list[str]:
    """Return one title per column. A merged cell has its text in its first column only."""
    titles = []
    spanning = [""] * len(rows)
    for index, column in enumerate(zip_longest(*rows, fillvalue="")):
        first_row = next((row for row, cell in enumerate(column) if cell), 0)
        spanning[first_row:] = column[first_row:]
        if index == 1 and not parse_label(spanning[0]).has(*SIDES, *TESTS) and not column[0]:
            spanning[0] = ""  # the top left title does not span
        titles.append(" ".join(filter(None, spanning)))
    return titles


class _Table:
    """A header and the rows below it."""

    def __init__(self, header_rows: list[list[str]]) -> None:
        self.header_rows = header_rows
        self.records: list[Record] = []
        raw_titles = _merge_header_rows(header_rows)
        self._titles = list(map(_translate_nhanes_title, raw_titles))
        self._is_nhanes = [bool(_NHANES_THRESHOLD.fullmatch(title)) for title in raw_titles]
        self._roles = [classify_title(title) for title in self._titles]
        self._is_wide = any(  # has a column for each frequency
            parse_label(title).has_number and role is Role.LEVEL
            for title, role in zip(self._titles, self._roles, strict=True)
        )
        if not self._titles[0] and not self._is_wide and Role.FREQUENCY not in self._roles:
            self._titles[0] = "frequency"
            self._roles[0] = Role.FREQUENCY

    def is_data_row(self, cells: list[str]) -> bool:
        """Return whether `cells` is a row of this table, and not a caption or a new header."""
        filled = [(role, cell) for role, cell in zip(self._roles, cells, strict=False) if cell]
        if any(role is Role.LEVEL and _is_level(cell) for role, cell in filled):
            repeats_header = any(cells[1:] == row[1:] for row in self.header_rows)
            return not (self._is_wide and repeats_header and _is_header(cells))
        if len(filled) == 1 and not any(cells[len(self._roles) :]):
            role, cell = filled[0]
            label = parse_label(cell)
            is_ear = label.has(*SIDES) and label.tags <= SIDES | {"ear"}
            is_row_label = role is Role.DESCRIPTOR or self._is_wide
            is_frequency = role is Role.FREQUENCY and label.has_number and not label.has(*TESTS)
            return not label.unknown_words and ((is_ear and is_row_label) or is_frequency)
        if _is_header(cells) or _is_header_continuation(cells):
            return not any(role is Role.LEVEL for role, _ in filled)
        return not parse_label(cells[0]).has("metadata")

    def add_row(self, line: _Line, captions: tuple[str, ...], comments: tuple[str, ...]) -> None:
        number, texts = line
        if any(texts[len(self._titles) :]):
            raise InputError(
                f"line {number}: {len(texts)} values under {len(self._titles)} column titles"
            )
        keys: tuple[str, ...] = ()
        first = parse_label(texts[0])
        is_summary = first.has("summary") and not first.unknown_words and not first.has("air")
        # A total in the ear's column may have summed the frequencies too.
        label_roles = {Role.DESCRIPTOR, Role.FREQUENCY}
        if self._roles[0] is Role.DESCRIPTOR:
            label_roles.remove(Role.FREQUENCY)
        has_own_label = any(
            text and role in label_roles
            for text, role in zip(texts[1:], self._roles[1:], strict=False)
        )
        if is_summary and not has_own_label and self._roles[0] is not Role.METADATA:
            keys = (texts[0],)  # the parser ignores the levels under such a key
            texts = ["", *texts[1:]]
        cells = [
            Cell(title, _NHANES_CODES.get(text.removesuffix(".0"), text) if is_nhanes else text)
            for title, is_nhanes, text in zip(
                self._titles, self._is_nhanes, texts + [""] * len(self._titles), strict=False
            )
        ]
        self.records.append(Record(f"line {number}", cells, keys, captions, comments))

    def finish_records(self) -> list[Record]:
        """Name an untitled first column, fill merged cells downwards, and return the records."""
        if not self._titles[0]:
            is_index = all(record.cells[0].text.isdigit() for record in self.records)
            for record in self.records:
                record.cells[0] = record.cells[0]._replace(title="row" if is_index else "type")
        for index, cell in enumerate(self.records[0].cells):
            role = classify_cell(cell)
            is_row_label = role in (Role.SUBJECT_ID, Role.DESCRIPTOR)
            if cell.text and (is_row_label or (role is Role.FREQUENCY and self._is_wide)):
                self._fill_merged_cells(index)
        return self.records

    def _fill_merged_cells(self, index: int) -> None:
        """A column with consecutive equal values has no merged cells, so a gap is an error."""
        texts = [record.cells[index].text for record in self.records]
        has_repeats = any(above and above == below for above, below in pairwise(texts))
        for previous, record in pairwise(self.records):
            if not record.cells[index].text:
                has_levels = not all(is_blank(c.text) for c in select_cells(record, Role.LEVEL))
                if has_repeats and has_levels and not record.keys:
                    raise InputError(f"{record.location}: the {record.cells[index].title} is empty")
                record.cells[index] = previous.cells[index]


def _is_level(text: str) -> bool:
    """Return whether `text` is a threshold, as opposed to a frequency in a header."""
    threshold = parse_threshold(text)
    return threshold is not None and (threshold.level_db or 0) <= THRESHOLD_RANGE_DB[1]


def _parse_lines(lines: list[_Line]) -> Iterator[Record]:
    sections: list[_Table] = []
    text_lines: list[_Line] = []  # since the last data row
    captions: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()  # the captions of earlier sections
    for number, cells in lines:
        table = sections[-1] if sections else None
        if table and not table.records and not text_lines and _is_header_continuation(cells):
            sections[-1] = _Table([*table.header_rows, cells])
        elif table and table.is_data_row(cells):
            if text_lines or (not table.records and len(sections) > 1):
                comments += captions
                captions = tuple(_join_cells(texts) for _, texts in text_lines)
                if sections[0].records and captions and not any(map(parse_caption_tags, captions)):
                    raise InputError(
                        f"line {text_lines[0][0]}: {captions[0][:60]!r} begins a new part of the "
                        "table, but names no ear or test that nearvoice knows"
                    )
                text_lines = []
            table.add_row((number, cells), captions, comments)
        elif _is_header(cells):
            header_rows = [cells]
            while text_lines and _is_header_continuation(text_lines[-1][1]):
                header_rows.insert(0, text_lines.pop()[1])
            if table and not table.records:  # the previous header was a caption
                text_lines[:0] = [(number, row) for row in sections.pop().header_rows]
            sections.append(_Table(header_rows))
        else:
            text_lines.append((number, cells))
    if not sections or not sections[-1].records:
        raise InputError("there are no rows below the column titles")
    for table in sections:
        yield from table.finish_records()
    for number, cells in text_lines:
        yield Record(f"line {number}", [], comments=(_join_cells(cells),))


def _join_cells(cells: list[str]) -> str:
    filled = list(filter(None, cells))
    return (": " if len(filled) == 2 else ", ").join(filled)
