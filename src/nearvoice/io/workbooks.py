"""Conversion of the sheets of an Excel workbook to CSV text."""

import csv
import io
import warnings
import zipfile
from itertools import islice
from pathlib import Path

lazy import openpyxl

from ..errors import InputError
from . import input_registry

SUFFIXES = (".xlsx", ".xlsm")


def read_sheets(path: Path, limit_mb: int, max_rows: int, max_cells: int) -> dict[str, str]:
    """Read each visible sheet as comma-separated text. A formula yields its cached value.

    Parameters
    ----------
    path
        The workbook.
    limit_mb
        The limit on its uncompressed size, in MB.
    max_rows
        A sheet is truncated after `max_rows + 1` rows, so the caller can detect the excess.
    max_cells
        The limit on the cell count of all sheets together.

    Returns
    -------
    dict of str to str
        The text by sheet name. Line n of the text is row n of the sheet.

    Raises
    ------
    InputError
        If the workbook is damaged, or exceeds `limit_mb` or `max_cells`.
    """
    input_registry.register_input(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit_mb * 10**6:
                raise InputError(f"{path}: unpacked, it is larger than the limit of {limit_mb} MB")
        # openpyxl warns about styles and other parts that hold no values.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = {}
            cell_count = 0
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # some programs store incorrect dimensions
                    buffer = io.StringIO()
                    writer = csv.writer(buffer, lineterminator="\n")
                    for row in islice(sheet.values, max_rows + 1):
                        cell_count += len(row)
                        if cell_count > max_cells:
                            raise InputError(f"{path}: over the limit of {max_cells:,} cells")
                        writer.writerow(map(_format_cell, row))
                    sheets[sheet.title] = buffer.getvalue()
            return sheets
    except InputError, OSError:
        raise
    except Exception as error:  # openpyxl has no common exception type for a damaged workbook
        raise InputError(f"{path}: damaged, or not an Excel workbook: {error}") from None


def _format_cell(value: object) -> str:
    """Return `value` without line breaks, so that line numbers equal the sheet's row numbers."""
    return "" if value is None else " ".join(str(value).splitlines())
