"""Label files from Audacity, BIDS and MNE."""

import datetime
import math
import re
from pathlib import Path
from typing import NamedTuple

import mne

from ...errors import InputError
from ...io import input_registry, storage, tables, workbooks
from ...io.number_format import NumberFormat
from ..annotations import Annotation

_TIME_COLUMNS = ("onset", "duration")
_NON_NAME_COLUMNS = (*_TIME_COLUMNS, "sample", "response_time", "")
# BIDS prescribes n/a. pandas, R, MATLAB and Excel write the others.
_MISSING_VALUES = ("", "n/a", "na", "nan", "<na>", "#n/a")
_UNIX_EPOCH = datetime.datetime.fromtimestamp(0, datetime.UTC)
_AUDACITY_TIME_PATTERN = re.compile(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?")
_HEADER_SEARCH_LENGTH = 2000  # characters


class Labels(NamedTuple):
    """The intervals of a label file. One without an onset or a duration has NaN times."""

    # The same intervals, named by each column that could name them, the likeliest first.
    annotations_by_column: dict[str, list[Annotation]]
    is_on_eeg_clock: bool  # otherwise times count from the start of the audio


def read_labels(path: Path, raw: mne.io.BaseRaw) -> Labels:
    """Read a label file. `raw` supplies the origin of times that are given as dates.

    Raises
    ------
    InputError
        If the file is in none of the three formats, or a time is invalid.
    """
    if path.name.lower().endswith((".fif", ".fif.gz")):
        return _read_mne_annotations(path, raw)
    if path.suffix.lower() in workbooks.SUFFIXES:
        return _read_event_table(path, raw)
    text = storage.read_text(path, tables.LIMIT_MB)
    if text.startswith("# MNE-Annotations"):
        # MNE writes a date without a fraction of a second, but ignores it on reading.
        match = re.search(r"(?m)^# orig_time : (.*\S)", text)
        return _read_mne_annotations(path, raw, _parse_date(match[1], str(path)) if match else None)
    first_line = next((line for line in text.splitlines() if line.strip()), "")
    if not first_line or _split_audacity_line(first_line):
        return Labels({"": _parse_audacity_labels(path, text)}, is_on_eeg_clock=False)
    if re.search("(?i)onset|duration", text[:_HEADER_SEARCH_LENGTH]):
        return _read_event_table(path, raw)
    raise InputError(
        f"{path}: not a recognised label file; it starts with {first_line[:60]!r}. Expected a "
        "table with the columns onset and duration, MNE annotations, or Audacity labels (start, "
        "end and name, separated by tabs)"
    )


def _split_audacity_line(line: str) -> tuple[str, str, str] | None:
    """Return the start, end and name, or None if `line` is not an Audacity label."""
    fields = [_unquote(field.strip()) for field in line.strip().split("\t")]
    if len(fields) in (2, 3) and all(map(_AUDACITY_TIME_PATTERN.fullmatch, fields[:2])):
        return fields[0], fields[1], "".join(fields[2:])
    return None


def _unquote(field: str) -> str:
    """Undo the quoting that a spreadsheet or R adds."""
    match = re.fullmatch(r'"((?:[^"]|"")*)"', field)
    return match[1].replace('""', '"').strip() if match else field


def _parse_audacity_labels(path: Path, text: str) -> list[Annotation]:
    fields_by_location = {}
    for line_number, line in enumerate(text.splitlines(), 1):
        content = line.strip(' \t"')
        if not content or content.startswith("\\"):  # a backslash starts a label's frequency range
            continue
        location = f"{path}, line {line_number}"
        if not (fields := _split_audacity_line(line)):
            raise InputError(
                f"{location}: expected an Audacity label (start, end and name, separated by "
                f"tabs), not {line[:60]!r}"
            )
        fields_by_location[location] = fields
    number_format = NumberFormat.infer(
        time for fields in fields_by_location.values() for time in fields[:2]
    )
    return [
        _create_annotation(
            location, number_format.parse(start, location), number_format.parse(end, location), name
        )
        for location, (start, end, name) in fields_by_location.items()
    ]


def _read_event_table(path: Path, raw: mne.io.BaseRaw) -> Labels:
    """Read BIDS events, or MNE's CSV, whose onsets are dates."""
    rows = tables.read_columns(path, _TIME_COLUMNS, number_columns=_TIME_COLUMNS)
    columns = sorted(
        (column for column in rows[0].cells if column not in _NON_NAME_COLUMNS),
        key=lambda column: (column != "trial_type", column != "description"),
    )
    annotations_by_column: dict[str, list[Annotation]] = {column: [] for column in columns or [""]}
    for row in rows:
        start_s = end_s = math.nan
        if all(row.cells[column].lower() not in _MISSING_VALUES for column in _TIME_COLUMNS):
            start_s = _parse_onset_s(row, raw)
            end_s = start_s + row.get_number("duration")
        for column, annotations in annotations_by_column.items():
            name = row.cells[column] if column else ""
            if name.lower() == "n/a":
                name = ""
            annotations.append(_create_annotation(row.location, start_s, end_s, name))
    return Labels(annotations_by_column, is_on_eeg_clock=True)


def _parse_onset_s(row: tables.Row, raw: mne.io.BaseRaw) -> float:
    onset = row.get_text("onset")
    if re.match(r"\d{4}-\d\d-\d\d", onset):
        return _convert_to_eeg_time_s(_parse_date(onset, row.location), raw, row.location)
    return row.get_number("onset")


def _parse_date(text: str, location: str) -> datetime.datetime:
    try:
        date = datetime.datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{location}: {text!r} is not a date") from None
    return date.replace(tzinfo=date.tzinfo or datetime.UTC)


def _read_mne_annotations(
    path: Path, raw: mne.io.BaseRaw, origin: datetime.datetime | None = None
) -> Labels:
    input_registry.register_input(path)
    try:
        with mne.use_log_level("error"):
            source = mne.read_annotations(path)
    except Exception as error:  # on a damaged file MNE raises arbitrary exception types
        raise InputError(f"{path}: not readable as MNE annotations: {error}") from None
    origin_s = _convert_to_eeg_time_s(origin or source.orig_time or _UNIX_EPOCH, raw, str(path))
    starts_s = origin_s + source.onset
    intervals = zip(starts_s, starts_s + source.duration, source.description, strict=True)
    annotations = [_create_annotation(str(path), *interval) for interval in intervals]
    return Labels({"": annotations}, is_on_eeg_clock=True)


def _convert_to_eeg_time_s(date: datetime.datetime, raw: mne.io.BaseRaw, location: str) -> float:
    """Return the seconds from the first sample to `date`. MNE starts an undated one in 1970."""
    if date.year == _UNIX_EPOCH.year:
        if raw.first_time and raw.info["meas_date"] is None:
            raise InputError(
                f"{location}: the EEG was cropped and has no date, so the origin of these times is "
                "ambiguous; save them in the EEG file, and set labels to the word annotations"
            )
        return (date - _UNIX_EPOCH).total_seconds()
    if raw.info["meas_date"] is None:
        raise InputError(f"{location}: the times are dates, but the EEG has no date")
    return (date - raw.info["meas_date"]).total_seconds() - raw.first_time


def _create_annotation(location: str, start_s: float, end_s: float, name: str) -> Annotation:
    if end_s < start_s:
        raise InputError(f"{location}: the label ends at {end_s:g} s, before its start")
    return Annotation(float(start_s), float(end_s), str(name))
