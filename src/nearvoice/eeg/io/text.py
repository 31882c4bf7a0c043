"""EEG as text: OpenBCI's files, and CSV with a time column, as Muse and Emotiv write it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...io import tables
from ...io.number_format import NumberFormat
from ..arrays import Doubles
from ..channels import is_electrode_name
from .sample_clock import MAX_LATENCY_S, fit_sample_clock
from .source import SourceRecording, build_raw_on_grid

SUFFIXES = (".txt", ".csv", ".tsv")
MIN_RAW_SAMPLE_RATE = 2
_COUNTER_COLUMN = "sample index"  # OpenBCI
_EVENT_COLUMN = "elements"  # Mind Monitor
_OPENBCI_CHANNEL_COUNTS = (16, 8, 4)
_MIN_UNIX_TIME_MS = 1e11  # as seconds, this would be after the year 5000
_SECONDS_PER_DAY = 86_400


def read_text_recording(path: Path) -> SourceRecording:
    """Read a table of samples in microvolts, and place them by their timestamps or counter."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            head = file.read(tables.MAX_HEADER_OFFSET)
        table = _read_table(path, head)
    except UnicodeDecodeError:
        raise InputError("not UTF-8 text. From a spreadsheet, save as CSV UTF-8") from None
    electrodes = [column for column in table if is_electrode_name(column)]
    for column in electrodes:
        is_invalid = table[column].notna() & _to_numeric(table[column]).isna()
        if is_invalid.any():
            value = table[column][is_invalid].iloc[0]
            raise InputError(f"{value!r} in column {column} is not a number")
    column_by_key = {column.lower(): column for column in table}
    time_column = next((column for column in table if column.lower().startswith("time")), None)
    if time_column and table[time_column].iloc[-1:].isna().all():
        table = table.iloc[:-1]  # the recorder stopped within this row
    events = pd.Series()
    if _EVENT_COLUMN in column_by_key:
        events = table[column_by_key[_EVENT_COLUMN]].dropna()
    is_event = table.index.isin(events.index)
    is_sample = table[electrodes].notna().any(axis=1).to_numpy() | ~is_event
    if not is_sample.any():
        raise InputError("there are no samples below the header")

    nominal_rate = _find_header_value(head, "sample rate")
    timestamps_s = _parse_timestamps(table[time_column], nominal_rate) if time_column else None
    if timestamps_s is None and not nominal_rate:
        raise InputError("there is no time column, and no line '%Sample Rate = …'")
    counter = None
    if _COUNTER_COLUMN in column_by_key:
        counter = _to_numeric(table[column_by_key[_COUNTER_COLUMN]]).to_numpy(float)[is_sample]
    elif timestamps_s is None:
        counter = np.flatnonzero(is_sample).astype(float)
    clock = fit_sample_clock(
        None if timestamps_s is None else timestamps_s[is_sample], nominal_rate, counter
    )
    if clock.sample_rate < MIN_RAW_SAMPLE_RATE:
        raise InputError(
            f"its timestamps give a sample rate of {clock.sample_rate:.3g} Hz, which is not raw EEG"
        )

    names = [column for column in table if column != time_column]
    types = [_get_channel_type(name) for name in names]
    samples = table[names].apply(_to_numeric).to_numpy(float)[is_sample].T
    samples[np.equal(types, "eeg")] *= 1e-6
    is_trigger = np.equal(types, "stim")
    samples[is_trigger] = np.nan_to_num(samples[is_trigger])
    raw = build_raw_on_grid(samples, clock, names, types)
    if timestamps_s is not None and len(events):
        onsets_s = timestamps_s[is_event] - clock.start_s
        raw.annotations.append(onsets_s, 0, events.astype(str).tolist())
    return SourceRecording(raw, has_channel_types=False, warnings=clock.warnings)


def _get_channel_type(name: str) -> str:
    if is_electrode_name(name):
        return "eeg"
    return "stim" if "marker" in name.lower() else "misc"


def _read_table(path: Path, head: str) -> pd.DataFrame:
    lines = head.splitlines()
    data_lines = (index for index, line in enumerate(lines) if line.strip()[:1] not in ("%", ""))
    first_index = next(data_lines, 0)
    if "openbci" in head[:100].lower() and re.match(r"\s*\d", lines[first_index]):
        table = pd.read_csv(path, header=None, skiprows=first_index, skipinitialspace=True)
        return table.set_axis(_name_headerless_openbci_columns(table, head), axis=1)
    header = tables.find_header(path, head, _find_missing_columns, str)
    decimal_mark = _infer_decimal_mark(lines[header.line_number :], header.delimiter)
    table = pd.read_csv(
        path,
        sep=header.delimiter,
        skiprows=header.line_number - 1,
        skipinitialspace=True,
        decimal=decimal_mark,
        index_col=False,
        encoding="utf-8-sig",
        low_memory=False,
    )
    table = table.rename(columns=str.strip).dropna(how="all")
    return table.loc[:, ~table.columns.str.startswith("Unnamed: ")]


def _infer_decimal_mark(lines: list[str], delimiter: str) -> str:
    """Return the decimal mark of the first rows. Raises `InputError` if it is ambiguous."""
    rows = [[cell.strip(' "') for cell in line.split(delimiter)] for line in lines[:-1] or lines]
    if delimiter == ",":  # a decimal comma must then be quoted
        is_comma = any(re.search(r'(^|,)"-?\d+,\d+"(,|$)', line) for line in lines)
        return "," if is_comma and not any("." in line for line in lines) else "."
    number_format = NumberFormat.infer((cell for row in rows for cell in row), delimiter)
    for row_number, row in enumerate(rows, 1):
        for cell in row:
            if re.fullmatch(r"-?\d+[.,]\d+", cell):
                number_format.parse(cell, f"row {row_number} below the header")
                return next(iter(number_format.examples), ".")
    return "."


def _name_headerless_openbci_columns(table: pd.DataFrame, head: str) -> list[str]:
    """Older files hold a counter, the channels, auxiliary columns, and optionally the time."""
    is_time = [":" in cell if isinstance(cell, str) else cell > 1e9 for cell in table.iloc[0]]
    channel_count = int(_find_header_value(head, "number of channels")) or next(
        (count for count in _OPENBCI_CHANNEL_COUNTS if count < is_time.count(False)), 0
    )
    if not 0 < channel_count < table.shape[1]:
        raise InputError(f"its {table.shape[1]} columns are too few for its channels")
    channel_names = [f"EXG Channel {index}" for index in range(channel_count)]
    other_names = [f"Other {index}" for index in range(table.shape[1] - channel_count - 1)]
    if other_names and is_time[-1]:
        other_names[-1] = "Timestamp"
    return [_COUNTER_COLUMN, *channel_names, *other_names]


def _find_header_value(head: str, key: str) -> float:
    """Return the number in a line such as "%Sample Rate = 250 Hz", or 0."""
    match = re.search(rf"(?im)^\W*{key}\s*=\s*(\d+(\.\d+)?)", head)
    return float(match[1]) if match else 0


def _find_missing_columns(columns: list[str]) -> list[str]:
    return [] if any(map(is_electrode_name, columns)) else ["an electrode, such as TP9 or Ch1"]


def _to_numeric(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column, errors="coerce")


def _parse_timestamps(column: pd.Series, nominal_rate: float) -> Doubles | None:
    """Return seconds, or None if they never advance and `nominal_rate` can replace them."""
    if pd.api.types.is_numeric_dtype(column):
        seconds = column / (1000 if column.max() > _MIN_UNIX_TIME_MS else 1)
    elif column.str.fullmatch(r"\d\d?:\d\d:\d\d\.\d+").any():
        seconds = pd.to_timedelta(column, errors="coerce").dt.total_seconds()
        passes_midnight = seconds.diff() < -_SECONDS_PER_DAY / 2
        seconds += _SECONDS_PER_DAY * passes_midnight.cumsum()
    else:
        datetimes = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
        seconds = (datetimes - datetimes.min()).dt.total_seconds()
    if (is_invalid := ~np.isfinite(seconds)).any():
        non_numeric = column[is_invalid & _to_numeric(column).isna()]
        value = (non_numeric if len(non_numeric) else column[is_invalid]).iloc[0]
        if pd.isna(value):
            raise InputError(f"row {is_invalid.argmax() + 1} below the header has no time")
        raise InputError(f"the time {str(value)!r} is neither seconds nor an ISO date")
    if nominal_rate and not seconds.diff().between(0, MAX_LATENCY_S, "neither").any():
        return None
    return np.asarray(seconds, float)
