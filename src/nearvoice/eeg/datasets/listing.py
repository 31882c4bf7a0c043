"""The list of a dataset's recordings, from a table or a BIDS directory."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...io import tables
from ..io import bids, xdf
from ..io.reader import read_raw
from ..raw import EegRaw
from .options import LoadOptions

_COLUMN_ALIASES = {"eeg file": "eeg", "audio file": "audio", "offset (s)": "offset"}


class Listing(NamedTuple):
    """One table row for each recording, and the options that apply to all."""

    base_directory: Path  # of the relative paths in the rows
    rows: list[tables.Row]
    options: LoadOptions
    is_bids: bool
    warnings: list[str]

    @property
    def is_simulated(self) -> bool:
        """Whether any row is marked as simulated."""
        values = {row.cells.get("simulated", "").lower() for row in self.rows}
        return not values <= {"", "no", "false", "0"}

    def get_path(self, row: tables.Row, column: str) -> Path:
        """Return the file that `row` names in `column`."""
        return self.base_directory / row.get_text(column)

    def get_xdf_streams(self, row: tables.Row, column: str) -> Sequence[str]:
        """Return the stream selectors for the file that `row` names in `column`."""
        if not xdf.is_xdf(self.get_path(row, column)):
            return ()
        if cell := row.cells.get("xdf_stream"):
            return [selector.strip() for selector in cell.split(",")]
        return self.options.xdf_streams

    def read_eeg(self, row: tables.Row) -> EegRaw:
        """Read the EEG of `row`."""
        scale = row.get_number("scale") if row.cells.get("scale") else self.options.scale
        xdf_streams = self.get_xdf_streams(row, "eeg")
        return read_raw(self.get_path(row, "eeg"), scale, xdf_streams, self.options.channels)


def read_listing(source: Path, options: LoadOptions) -> Listing:
    """List the recordings of a table or a BIDS directory.

    Raises
    ------
    InputError
        If `source` is neither, or if an option would apply to no recording.
    """
    if source.is_dir():
        rows, warnings = bids.list_recordings(source, options.task)
        listing = Listing(source, rows, options, True, warnings)
    elif options.task is not None:
        raise InputError(f"--task has no effect: {source} is not a BIDS directory")
    else:
        rows = tables.read_columns(
            source, ["subject", "eeg"], names=_COLUMN_ALIASES, number_columns=["offset", "scale"]
        )
        listing = Listing(source.parent, rows, options, False, [])
    if options.scale != 1 and all(row.cells.get("scale") for row in rows):
        raise InputError(f"--scale has no effect: every row of {source} has its own scale")
    if options.xdf_streams and not any(
        xdf.is_xdf(Path(row.cells["eeg"])) and not row.cells.get("xdf_stream") for row in rows
    ):
        raise InputError(
            f"--xdf-stream has no effect: {source} lists no XDF file without its own xdf_stream"
        )
    return listing
