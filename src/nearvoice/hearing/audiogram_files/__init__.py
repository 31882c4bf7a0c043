"""Readers of audiogram files. An ambiguous file is rejected, with the text that is ambiguous.

Each format is converted to records, which one parser interprets. app/static/audiogram is a port.
"""

from pathlib import Path

from ...errors import InputError
from . import from_json, from_table
from .records import Record, Role, classify_cell, select_cells
from .rules import AudiogramParser, Thresholds
lazy from . import from_apple_health

MAX_CELLS_PER_SUBJECT = 20_000


def read_thresholds(path: Path, listener: str | None) -> tuple[Thresholds, Thresholds, list[str]]:
    """Return the air- and bone-conduction thresholds, and notes on what was ignored or assumed."""
    notes: list[str] = []
    match path.suffix.lower():
        case ".json":
            records = from_json.read_records(path, listener)
        case ".xml" | ".zip":
            records, notes = from_apple_health.read_records(path)
        case _:
            records = from_table.read_records(path)
    records = _select_subject(records, listener)
    sizes = (len(record.cells) + len(record.captions) + len(record.comments) for record in records)
    if sum(sizes) > MAX_CELLS_PER_SUBJECT:
        raise InputError(f"over the limit of {MAX_CELLS_PER_SUBJECT:,} cells for one person")
    parser = AudiogramParser()
    air, bone = parser.parse(records, path.stem)
    return air, bone, [*notes, *parser.notes]


def _select_subject(records: list[Record], listener: str | None) -> list[Record]:
    """A record with no identifier and no level, such as a footnote, applies to every subject."""
    identifiers = [
        tuple(cell.text for cell in select_cells(record, Role.SUBJECT_ID) if cell.text)
        for record in records
    ]
    subjects = dict.fromkeys(
        identifier
        for identifier, record in zip(identifiers, records, strict=True)
        if any(classify_cell(cell) is Role.LEVEL for cell in record.cells)
    )
    matches = [subject for subject in subjects if listener is None or listener in subject]
    if listener is None and len(matches) <= 1:
        return records
    if not any(subjects):
        raise InputError(f"it names no listeners, so {listener!r} cannot be chosen")
    if len(matches) != 1:
        examples = (" ".join(dict.fromkeys(subject)) or "(none)" for subject in [*subjects][:5])
        raise InputError(
            f"choose a listener among its {len(subjects)}, such as {', '.join(examples)}"
        )
    return [
        record
        for identifier, record in zip(identifiers, records, strict=True)
        if identifier == matches[0] or identifier not in subjects or not record.cells
    ]
