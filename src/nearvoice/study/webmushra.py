"""Conversion of the rows of webMUSHRA's result files to nearvoice's columns."""

from collections.abc import Iterator

from ..errors import InputError
from ..io.tables import Row

# For each page type, the rating column that belongs to each stimulus column.
_RATING_COLUMNS = (
    {"rating_stimulus": "rating_score"},  # mushra.csv
    {"stimuli": "stimuli_rating"},  # lms.csv and lss.csv
    {  # bs1116.csv
        "rating_reference": "rating_reference_score",
        "rating_non_reference": "rating_non_reference_score",
    },
)
_DISCRIMINATION_COLUMN = "choice_non_reference"  # paired_comparison.csv
LAYOUTS = (
    *(["trial_id", *columns, *columns.values()] for columns in _RATING_COLUMNS),
    ["trial_id", _DISCRIMINATION_COLUMN],
)
NUMBER_COLUMNS = [name for columns in _RATING_COLUMNS for name in columns.values()]


def convert_row(row: Row) -> Iterator[Row]:
    """Yield one row per rating in a webMUSHRA row. A row of any other table is yielded unchanged.

    Raises
    ------
    InputError
        If the row is from a discrimination test, or does not identify its listener.
    """
    if _DISCRIMINATION_COLUMN in row.cells:
        raise InputError(
            f"{row.location}: webMUSHRA's paired comparison asks which sound is the reference, not "
            "which is preferred, so it cannot be analysed here"
        )
    rating_columns = next((c for c in _RATING_COLUMNS if c.keys() <= row.cells.keys()), None)
    if rating_columns is None or "trial_id" not in row.cells:
        yield row
        return
    if "listener" not in row.cells and "session_uuid" not in row.cells:
        raise InputError(
            f"{row.location}: there is no session_uuid, so say which column names the listener, "
            f"as in --column listener=email. Found: {', '.join(row.cells)}"
        )
    for stimulus_column, rating_column in rating_columns.items():
        source_columns = {
            "listener": "session_uuid",
            "item": "trial_id",
            "condition": stimulus_column,
            "rating": rating_column,
        }
        converted = {name: row.cells.get(source, "") for name, source in source_columns.items()}
        yield row._replace(cells=converted | row.cells)
