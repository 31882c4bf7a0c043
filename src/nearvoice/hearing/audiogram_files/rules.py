"""The interpretation of records as thresholds.

Any text that could determine the ear, the test or the unit is either understood or quoted in an
error.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...engine.limits import AUDIOGRAM_POINTS
from ...errors import InputError
from ..audiogram import EARS, FREQUENCY_RANGE_HZ, THRESHOLD_RANGE_DB, Ear
from .labels import (
    NO_RESPONSE_DB,
    NO_RESPONSE_STEP_DB,
    SIDES,
    TESTS,
    Label,
    Threshold,
    is_blank,
    parse_caption_tags,
    parse_frequency_hz,
    parse_label,
    parse_threshold,
)
from .records import Cell, Record, Role, classify_cell, select_cells
from .vocabulary import NO, YES

_RELEVANT_TAGS = (
    SIDES | TESTS | {"ear", "test", "kind", "level", "other unit", "masked", "frequency"}
)
_ANNOTATION_TAGS = {"level", "hearing level", "masked", "unmasked", "no response", "other unit"}

type Thresholds = dict[Ear, dict[int, float]]


class _Point(NamedTuple):
    location: str
    side: str | None
    hz: int
    level_db: float
    is_masked: bool


class AudiogramParser:
    """Parses one subject's records. `notes` then says what was ignored or assumed."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}  # an ordered set
        self._air_points: list[_Point] = []
        self._bone_points: list[_Point] = []

    def parse(self, records: list[Record], file_name: str) -> tuple[Thresholds, Thresholds]:
        """Return the air- and bone-conduction thresholds, or raise `InputError`."""
        data_records = [record for record in records if select_cells(record, Role.LEVEL)]
        free_text_tags = _find_free_text_tags(
            text
            for record in records
            if not select_cells(record, Role.LEVEL)
            for text in (*record.keys, *record.comments, *map(": ".join, record.cells))
        )
        for record in data_records:
            self._parse_record(record, free_text_tags)
        if not self._air_points:
            titles = dict.fromkeys(cell.title for record in records for cell in record.cells)
            details = "; ".join(self.notes) or f"Found: {', '.join(titles)}"
            raise InputError(f"there are no air-conduction thresholds in it. {details[:300]}")
        sides = {point.side for point in self._air_points}
        if None in sides:
            location = next(point.location for point in self._air_points if point.side is None)
            _check_ear_is_unspecified(location, records, file_name)
            self._add_note("The file names no ear, so both ears get the same thresholds")
        ears = {ear for ear in EARS if sides & {ear, "both"}}
        self._check_ignored_cells(records, data_records, set(ears))
        return self._merge_air_points(), self._merge_bone_points(None in sides)

    def _add_note(self, text: str) -> None:
        self.notes[text] = None

    def _parse_record(self, record: Record, free_text_tags: dict[str, str]) -> None:
        text_cells = select_cells(record, Role.METADATA, Role.UNKNOWN, Role.SUBJECT_ID)
        free_text_tags = free_text_tags | _find_free_text_tags(
            [*record.captions, *record.comments, *(cell.text for cell in text_cells)]
        )
        for index, cell in enumerate(record.cells):
            if classify_cell(cell) is Role.LEVEL:
                labels = list(_collect_labels(record, index))
                if not is_blank(cell.text) or any(label.has("no response") for label in labels):
                    self._parse_level(record, cell, labels, free_text_tags)

    def _parse_level(
        self, record: Record, cell: Cell, labels: list[Label], free_text_tags: dict[str, str]
    ) -> None:
        location = record.location
        threshold = parse_threshold("nr" if is_blank(cell.text) else cell.text)
        own_tags = frozenset(tag for label in labels for tag in label.tags)
        caption_tags = frozenset().union(*map(parse_caption_tags, record.captions))
        tags = own_tags | caption_tags
        is_summary = any(label.has("summary") and not label.has("air") for label in labels)
        if "air" in own_tags and "other test" in caption_tags:
            raise InputError(f"{location}: air conduction, under the title {record.captions[-1]!r}")
        if "other test" in tags and (threshold or parse_label(cell.text).has_number):
            names = [label.text for label in labels if label.has("other test")] or record.captions
            note = f"Set aside {names[-1]!r}: not thresholds by air conduction"
            if threshold and (point := _parse_bone_point(location, threshold, labels, tags)):
                self._bone_points.append(point)
                note += ", so only the report uses them"
            self._add_note(note)
            return
        if "metadata" in own_tags or is_summary:
            name = next(label.text for label in labels if label.has("metadata", "summary"))
            if threshold and _contradicts_frequency(name, record, labels[0]):
                raise InputError(f"{location}: {name!r} is not the frequency of {cell.text[:40]}")
            self._add_note(f"Set aside {name!r}")
            return
        if unknown := [label.text for label in labels if label.unknown_words]:
            raise InputError(
                f"{location}: {unknown[0]!r} is not an ear (left, right or both), a test, a unit "
                "or a frequency that nearvoice knows. Reword it, or remove it"
            )
        if not threshold or not threshold.label.tags <= _ANNOTATION_TAGS:
            raise InputError(f"{location}: {cell.text[:60]!r} is not a number")
        tags |= threshold.label.tags
        _check_is_air_threshold(record, [*labels, threshold.label], tags, free_text_tags)
        sides = tags & SIDES - {"both"} or tags & SIDES
        if len(sides) > 1:
            names = [label.text for label in labels if label.has(*SIDES)] + list(record.captions)
            raise InputError(f"{location}: {' and '.join(map(repr, names))} name different ears")
        hz = _find_frequency_hz(labels, "kilo" in tags)
        if hz is None:
            raise InputError(f"{location}: {_explain_missing_frequency(cell, labels)}")
        level_db = NO_RESPONSE_DB if threshold.level_db is None else threshold.level_db
        if "no response" in tags:
            if threshold.level_db is not None and level_db <= THRESHOLD_RANGE_DB[1]:
                level_db = min(level_db + NO_RESPONSE_STEP_DB, THRESHOLD_RANGE_DB[1])
            self._add_note(f"No response at {hz} Hz is taken as {level_db:g} dB HL")
        side = next(iter(sides), None)
        self._air_points.append(_Point(location, side, hz, level_db, "masked" in tags))

    def _check_ignored_cells(
        self, records: list[Record], data_records: list[Record], ears: set[str]
    ) -> None:
        """An unknown column is ignored only if it can neither distinguish rows nor be an ear."""
        texts_by_title: dict[str, list[str]] = defaultdict(list)
        for record in data_records:
            for cell in select_cells(record, Role.UNKNOWN):
                texts_by_title[cell.title].append(cell.text)
        varying_titles = {
            title
            for title, texts in texts_by_title.items()
            if len(set(texts)) > 1 or len(texts) < len(data_records)
        }
        for record in records:
            for caption in record.captions:
                if not parse_caption_tags(caption):
                    self._add_note(f"Set aside the line {caption[:60]!r}")
            for cell in select_cells(record, Role.UNKNOWN, Role.METADATA):
                if is_blank(cell.text):
                    continue
                name = repr(cell.title) if cell.title else "a column with no title"
                if _may_affect_thresholds(cell, ears, cell.title in varying_titles):
                    raise InputError(
                        f"{record.location}: {name} (here {cell.text[:40]!r}) is not understood, "
                        "and may name an ear, a test or a unit. Reword it, or call it 'notes'"
                    )
                self._add_note(f"Set aside {name}")

    def _merge_air_points(self) -> Thresholds:
        levels_db: dict[tuple[bool, Ear, int], float] = {}
        for location, side, hz, level_db, is_masked in self._air_points:
            for ear in _expand_side(side):
                if levels_db.setdefault((is_masked, ear, hz), level_db) != level_db:
                    raise InputError(f"{location}: a second threshold for the {ear} ear at {hz} Hz")
        thresholds: Thresholds = {ear: {} for ear in EARS}
        for (_, ear, hz), level_db in sorted(levels_db.items()):  # masked ones overwrite
            if hz in thresholds[ear]:
                self._add_note(f"Set aside the {ear} ear's unmasked threshold at {hz} Hz")
            thresholds[ear][hz] = level_db
        return thresholds

    def _merge_bone_points(self, allows_no_side: bool) -> Thresholds:
        thresholds: Thresholds = defaultdict(dict)
        for point in sorted(self._bone_points, key=lambda point: point.is_masked):
            if point.side or allows_no_side:
                for ear in _expand_side(point.side):
                    thresholds[ear][point.hz] = point.level_db
        return {
            ear: points for ear, points in thresholds.items() if len(points) <= AUDIOGRAM_POINTS
        }


def _expand_side(side: str | None) -> list[Ear]:
    return [ear for ear in EARS if side == ear or side not in EARS]


def _find_free_text_tags(texts: Iterable[str]) -> dict[str, str]:
    """Map each tag that occurs unambiguously in `texts` to a text that has it."""
    return {tag: text for text in texts for tag in parse_label(text).unambiguous_tags}


def _collect_labels(record: Record, index: int) -> Iterator[Label]:
    """Yield every label that describes the level at `index`. Numbers in them are frequencies."""
    title = parse_label(record.cells[index].title)
    yield title
    yield from map(parse_label, record.keys)
    indices = [i for i, cell in enumerate(record.cells) if classify_cell(cell) is Role.FREQUENCY]
    if indices:  # with tables side by side, the nearest frequency column to the left applies
        cell = record.cells[max((i for i in indices if i < index), default=indices[0])]
        if not is_blank(cell.text):
            yield from map(parse_label, cell)
    for cell in select_cells(record, Role.DESCRIPTOR, Role.FLAG):
        heading, value = map(parse_label, cell)
        scope = heading.tags & SIDES
        if is_blank(cell.text) or (len(scope) == 1 and title.has(*SIDES - scope)):
            continue
        if classify_cell(cell) is Role.DESCRIPTOR:
            # A value with no tags is an unknown word, or a code such as ear 1.
            is_unknown = not value.tags or value.unknown_words or value.has("metadata", "subject")
            yield value._replace(
                text=": ".join(cell) if is_unknown else cell.text,
                tags=value.tags - {"metadata", "summary"},
                unknown_words=(cell.text,) if is_unknown else (),
                has_number=False,
            )
        elif cell.text.lower() in NO or value.has("unmasked"):
            continue
        elif cell.text.lower() in YES or value.has("masked") or parse_threshold(cell.text):
            is_masking = heading.has("masking")
            yield heading._replace(tags=heading.tags | {"masked"}) if is_masking else heading
        else:
            yield Label(": ".join(cell), frozenset(), frozenset(), (cell.text,), False)


def _contradicts_frequency(text: str, record: Record, title: Label) -> bool:
    """Return whether `text` is given as the frequency of a level that has a numeric one too."""
    texts = [cell.text for cell in select_cells(record, Role.FREQUENCY)]
    return text in texts and any(label.has_number for label in (title, *map(parse_label, texts)))


def _parse_bone_point(
    location: str, threshold: Threshold, labels: list[Label], tags: frozenset[str]
) -> _Point | None:
    """Return a plain bone-conduction threshold. Amplification needs none, so doubt gives None."""
    tags |= threshold.label.tags
    sides = tags & SIDES
    hz = _find_frequency_hz(labels, "kilo" in tags)
    if (
        "bone" not in tags
        or tags & {"air", "unrelated test", "other unit", "no response", "summary", "metadata"}
        or any(label.unknown_words for label in labels)
        or len(sides) > 1
        or hz is None
        or threshold.level_db is None
        or not FREQUENCY_RANGE_HZ[0] <= hz <= FREQUENCY_RANGE_HZ[1]
        or not THRESHOLD_RANGE_DB[0] <= threshold.level_db <= THRESHOLD_RANGE_DB[1]
    ):
        return None
    return _Point(location, next(iter(sides), None), hz, threshold.level_db, "masked" in tags)


def _check_is_air_threshold(
    record: Record, labels: list[Label], tags: frozenset[str], free_text_tags: dict[str, str]
) -> None:
    """Raise if the level may be in another unit, from another test, or that of a masker."""
    if units := [label.text for label in labels if label.has("other unit")]:
        raise InputError(f"{record.location}: thresholds must be in dB HL, not {units[0]!r}")
    for tag, overriding_tag in (("other test", "air"), ("other unit", "hearing level")):
        if tag in free_text_tags and overriding_tag not in tags:
            raise InputError(
                f"{record.location}: {free_text_tags[tag]!r} may mean that these are not "
                "air-conduction thresholds in dB HL. Write 'air' and 'dB HL' in their titles, or "
                "remove it"
            )
    title = labels[0]
    has_unmasked_column = any(parse_label(cell.title).has("unmasked") for cell in record.cells)
    if title.tags == {"masked"} and not title.has_number and not has_unmasked_column:
        raise InputError(
            f"{record.location}: {title.text!r} may be a threshold or the level of the masking "
            "noise. Call it 'masked threshold' or 'masking level'"
        )


def _find_frequency_hz(labels: list[Label], in_kilohertz: bool) -> int | None:
    """Return the frequency that all numeric `labels` agree on, or None."""
    values = {parse_frequency_hz(label.text, in_kilohertz) for label in labels if label.has_number}
    if len(values) != 1 or not (hz := values.pop()) or hz > 1e6:
        return None
    return round(hz)


def _explain_missing_frequency(cell: Cell, labels: list[Label]) -> str:
    if texts := [repr(label.text) for label in labels if label.has_number]:
        return f"{' with '.join(texts)} is not one frequency"
    return f"there is no frequency for {cell.title!r}, {cell.text[:40]}"


def _may_affect_thresholds(cell: Cell, ears: set[str], is_varying: bool) -> bool:
    title = parse_label(cell.title)
    is_number = parse_threshold(cell.text.split()[0]) is not None
    if classify_cell(cell) is Role.METADATA:
        return is_number and bool(ears) and title.has(*set(EARS) - ears)
    return (
        title.has(*_RELEVANT_TAGS)
        or (parse_frequency_hz(cell.title) or 1) % 125 == 0
        or is_varying
        or not ears
        or (is_number and len(ears) < 2)
    )


def _check_ear_is_unspecified(location: str, records: list[Record], file_name: str) -> None:
    """Raise if any text may name the ear of thresholds that would otherwise apply to both."""
    hints = [file_name] if parse_label(file_name).unambiguous_tags & set(EARS) else []
    for record in records:
        texts = [*record.keys, *record.captions, *record.comments]
        for cell in record.cells:
            has_side = parse_label(cell.text).unambiguous_tags & SIDES
            is_name = classify_cell(cell) is Role.SUBJECT_ID and not has_side
            texts.append(cell.title if is_name else ": ".join(cell))
        for label in map(parse_label, texts):
            is_foreign = label.unknown_words and not (label.tags and label.text.isascii())
            if label.has(*EARS) or (not label.has("both") and (label.has("ear") or is_foreign)):
                hints.append(label.text)
    if hints:
        raise InputError(
            f"{location}: which ear is this? {hints[0][:60]!r} may be about one. Write left, right "
            "or both in the table"
        )
