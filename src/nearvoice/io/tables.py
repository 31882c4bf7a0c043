"""Reading of CSV files and workbooks, and writing of CSV with spreadsheet formulas escaped."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from . import storage, workbooks
from .number_format import NumberFormat

LIMIT_MB = 100
MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000
# Readers pad short rows to the full width. In a table of more than PADDING_CHECK_MIN_CELLS, that
# may multiply the cell count by MAX_PADDING_FACTOR at most.
PADDING_CHECK_MIN_CELLS = 200_000
MAX_PADDING_FACTOR = 10
MAX_HEADER_ROW = 50
MAX_HEADER_OFFSET = 200_000  # characters
_DELIMITERS = "\t;,|"
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")

type MissingColumnFinder = Callable[[list[str]], list[str]]
type ColumnNameMapper = Callable[[str], str]
type NumberedRecord = tuple[int, list[str]]


class Header(NamedTuple):
    """A table's delimiter, and the 1-based line number and column names of its header row."""

    delimiter: str
    line_number: int
    columns: list[str]


class Row(NamedTuple):
    """One data row.

    Attributes
    ----------
    location
        The file and line, for error messages.
    cells
        The text of each cell by column name. A cell that the row omits is empty.
    number_format
        The decimal mark of the row's file.
    """

    location: str
    cells: dict[str, str]
    number_format: NumberFormat = NumberFormat({})

    def get_text(self, column: str) -> str:
        """Return the cell in `column`. Raises `InputError` if it is empty or absent."""
        if not self.cells.get(column):
            raise InputError(f"{self.location}: the {column} is empty")
        return self.cells[column]

    def get_number(self, column: str) -> float:
        """Return the finite number in `column`. Raises `InputError` if invalid or ambiguous."""
        return self.number_format.parse(self.get_text(column), f"{self.location}, {column}")


def normalise_column_name(name: str) -> str:
    """Return `name` in snake case: 'Left ear (dB HL)' becomes 'left_ear_db_hl'."""
    return re.sub(r"[^\w.]+", "_", unicodedata.normalize("NFKC", name).casefold()).strip("_")


def read_columns(
    path: Path,
    *layouts: Sequence[str],
    names: Mapping[str, str] = {},
    require_names: bool = False,
    number_columns: Collection[str] | None = None,
) -> list[Row]:
    """Read the rows of a table that has every column of at least one layout.

    Parameters
    ----------
    path
        A delimited UTF-8 text file or an Excel workbook. Other rows may precede the header.
    *layouts
        Alternative sets of required columns, by normalised name.
    names
        Maps column names in the file to the names used in `layouts` and in the result.
    require_names
        Whether the file must have every column in `names`.
    number_columns
        The columns that determine the file's decimal mark. By default all do.

    Returns
    -------
    list of Row
        The non-empty rows below the header; at least one.

    Raises
    ------
    InputError
        If the table is malformed, lacks a column, has no rows or exceeds a size limit.
    """
    renames = {normalise_column_name(source): target for source, target in names.items()}

    def find_missing_columns(columns: list[str]) -> list[str]:
        renamed = {renames.get(name, name) for name in columns}
        closest_layout = max(
            layouts, key=lambda layout: (renamed >= set(layout), len(renamed & set(layout)))
        )
        missing = [name for name in closest_layout if name not in renamed]
        if require_names:
            missing += [name for name in renames if name not in columns]
        return missing

    text, header = _load_table(path, find_missing_columns, normalise_column_name)
    columns = [renames.get(name, name) for name in header.columns]
    for name, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise InputError(f"{path}: two columns are both called {name}")
    records = [
        (line_number, cells)
        for line_number, cells in _parse_table(path, text, header.delimiter)
        if line_number > header.line_number
    ]
    if not records:
        raise InputError(f"{path}: there are no rows below the header")
    number_format = NumberFormat.infer(
        (
            cell
            for _, cells in records
            for name, cell in zip(columns, cells, strict=False)
            if number_columns is None or name in number_columns
        ),
        header.delimiter,
    )
    rows = []
    for line_number, cells in records:
        location = f"{path}, line {line_number}"
        if any(cells[len(columns) :]):
            raise InputError(f"{location}: {len(cells)} values under {len(columns)} column names")
        padded = zip_longest(columns, cells[: len(columns)], fillvalue="")
        rows.append(Row(location, dict(padded), number_format))
    return rows


def read_records(
    path: Path,
    find_missing_columns: MissingColumnFinder,
    map_column_name: ColumnNameMapper = normalise_column_name,
) -> list[NumberedRecord]:
    """Read every non-empty row of a table, including the header and the rows above it.

    Parameters
    ----------
    path
        A delimited UTF-8 text file or an Excel workbook.
    find_missing_columns, map_column_name
        As for `find_header`. They select the delimiter and the sheet.

    Returns
    -------
    list of (int, list of str)
        The 1-based line number and the unpadded cells of each row.

    Raises
    ------
    InputError
        If the table is malformed, has no matching header or exceeds a size limit.
    """
    text, header = _load_table(path, find_missing_columns, map_column_name)
    return _parse_table(path, text, header.delimiter)


def to_csv(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Format a header and rows as CSV. Text that starts a formula gets a leading apostrophe."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows([_escape_formula(cell) for cell in row] for row in (columns, *rows))
    return buffer.getvalue()


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write `to_csv(columns, rows)` to `path` as UTF-8, atomically."""
    storage.write_bytes(path, to_csv(columns, rows).encode())


def find_header(
    path: Path,
    text: str,
    find_missing_columns: MissingColumnFinder,
    map_column_name: ColumnNameMapper,
) -> Header:
    """Find the delimiter and the header row of a table.

    Parameters
    ----------
    path
        The file, for error messages.
    text
        Its content. Only the first `MAX_HEADER_OFFSET` characters are searched.
    find_missing_columns
        Given the mapped names in a candidate row, returns the required columns that it lacks.
    map_column_name
        Converts the text of a header cell to a column name.

    Returns
    -------
    Header
        Of the rows that lack no column, the first with the most distinct names.

    Raises
    ------
    InputError
        If none of the first `MAX_HEADER_ROW` rows has the required columns.
    """
    candidates = []
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):  # an error below the header is reported when its row is parsed
            records = _iter_records(text[:MAX_HEADER_OFFSET], delimiter)
            for line_number, cells in islice(records, MAX_HEADER_ROW):
                if any(names := [_unescape_formula(cell) for cell in cells]):
                    columns = list(map(map_column_name, names))
                    candidates.append(Header(delimiter, line_number, columns))
    if not candidates:
        raise InputError(f"{path}: " + ("not a table" if text.strip() else "the file is empty"))
    best = min(
        candidates,
        key=lambda header: (
            len(find_missing_columns(header.columns)),
            -len(set(header.columns)),
            header.line_number,
        ),
    )
    if missing := find_missing_columns(best.columns):
        raise InputError(
            f"{path}: no column for {', '.join(missing)}. Found: "
            f"{', '.join(filter(None, best.columns))[:300]}"
        )
    return best


def _load_table(
    path: Path, find_missing_columns: MissingColumnFinder, map_column_name: ColumnNameMapper
) -> tuple[str, Header]:
    """Return the text and header of a file, or of the one sheet that has the required columns."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        sheets = workbooks.read_sheets(path, LIMIT_MB, MAX_ROWS, MAX_CELLS)
    else:
        sheets = {"": storage.read_text(path, LIMIT_MB)}
    headers = {}
    errors = []
    for name, text in sheets.items():
        try:
            headers[name] = find_header(path, text, find_missing_columns, map_column_name)
        except InputError as error:
            errors.append(error)
    if len(headers) > 1:
        raise InputError(f"{path}: the sheets {', '.join(headers)} all hold such a table; keep one")
    if not headers:
        raise errors[0] if errors else InputError(f"{path}: the file is empty")
    [(name, header)] = headers.items()
    text = sheets[name]
    if max(map(text.count, "\r\n")) > MAX_ROWS or text.count(header.delimiter) > MAX_CELLS:
        raise InputError(f"{path}: over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells")
    return text, header


def _parse_table(path: Path, text: str, delimiter: str) -> list[NumberedRecord]:
    """Return the non-empty rows. Raises if padding them to one width would exceed a limit."""
    records = list(_iter_validated_records(path, text, delimiter))
    widths = [len(cells) for _, cells in records]
    padded_count = len(widths) * max(widths)
    limit = min(MAX_CELLS, max(PADDING_CHECK_MIN_CELLS, MAX_PADDING_FACTOR * sum(widths)))
    if padded_count > limit:
        line_number, cells = records[widths.index(max(widths))]
        raise InputError(
            f"{path}: line {line_number} has {len(cells):,} columns, so the {len(records):,} rows "
            f"span {padded_count:,} cells, over the limit of {limit:,} for a table that stores "
            f"{sum(widths):,}. Remove the unused columns"
        )
    return records


def _iter_validated_records(path: Path, text: str, delimiter: str) -> Iterator[NumberedRecord]:
    """Yield the non-empty rows. Raises if an unclosed quote merges several rows into one cell."""
    lines = io.StringIO(text, newline="").readlines()
    start_index = 0
    width = 2
    try:
        for line_number, cells in _iter_records(text, delimiter):
            width = max(width, len(cells))
            if line_number > start_index + 1:
                # A cell may span lines if its quote closes and no continuation looks like a row.
                list(_iter_records("".join(lines[start_index:line_number]), delimiter, strict=True))
                continuations = (line for cell in cells for line in cell.splitlines()[1:])
                if any(line.count(delimiter) >= max(width - 2, 1) for line in continuations):
                    raise csv.Error
            start_index = line_number
            if any(unescaped := [_unescape_formula(cell) for cell in cells]):
                yield line_number, unescaped
    except csv.Error:
        if '"' in lines[start_index]:
            cause = 'a quote (") is left open, and takes in the rows below'
        else:
            cause = f"a cell is longer than {csv.field_size_limit():,} characters"
        raise InputError(f"{path}, line {start_index + 1}: {cause}") from None


def _iter_records(text: str, delimiter: str, strict: bool = False) -> Iterator[NumberedRecord]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    for cells in reader:
        yield reader.line_num, cells


def _escape_formula(cell: object) -> object:
    """Prefix an apostrophe, which makes a spreadsheet display a formula instead of running it."""
    if isinstance(cell, str) and cell.lstrip(" '").startswith(_FORMULA_PREFIXES):
        return f"'{cell}"
    return cell


def _unescape_formula(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and _escape_formula(cell) != cell else cell
