"""The intermediate representation of every file format, and the classification of its cells."""

from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from .labels import SIDES, TESTS, parse_label
from .vocabulary import NO, YES


class Cell(NamedTuple):
    """A value with its column title or key."""

    title: str
    text: str


class Record(NamedTuple):
    """A row of a table, or an object of a JSON file."""

    location: str  # for messages
    cells: list[Cell]
    keys: tuple[str, ...] = ()  # the keys that it is nested under
    captions: tuple[str, ...] = ()  # the lines of text directly above its table
    comments: tuple[str, ...] = ()  # other text that may refer to it


class Role(Enum):
    """What a cell holds."""

    LEVEL = auto()  # a threshold, or the result of another test
    FREQUENCY = auto()
    DESCRIPTOR = auto()  # the ear, the test or the unit of the record's levels
    FLAG = auto()  # whether its own title applies to the record's levels
    SUBJECT_ID = auto()
    METADATA = auto()  # known not to affect the levels
    UNKNOWN = auto()


def classify_cell(cell: Cell) -> Role:
    """Return the role that a cell's title, and whether its text is a boolean, imply."""
    text = cell.text.lower()
    return classify_title(cell.title, text in YES or text in NO)


def select_cells(record: Record, *roles: Role) -> list[Cell]:
    """Return the cells of `record` that have one of `roles`."""
    return [cell for cell in record.cells if classify_cell(cell) in roles]


@lru_cache(4096)
def classify_title(title: str, is_boolean: bool = False) -> Role:
    """Return the role of the cells under `title`."""
    label = parse_label(title)
    has_one_side = len(label.tags & SIDES) == 1
    has_one_test = len(label.tags & TESTS) == 1
    names_level = label.has("level") or label.has_number
    if label.has("metadata", "summary"):
        return Role.METADATA
    if label.has("subject") and not (has_one_side or label.has("level", "test", "ear", *TESTS)):
        return Role.SUBJECT_ID
    if is_boolean and not names_level:
        is_other_test = label.has("other test") and not has_one_side
        if is_other_test or label.has("masked", "masking", "no response"):
            return Role.FLAG
    if label.unknown_words:
        return Role.LEVEL if has_one_test and label.has("other test") else Role.UNKNOWN
    if label.has("kind"):
        return Role.DESCRIPTOR
    if label.has("masking"):  # the level of the noise in the other ear
        return Role.METADATA if has_one_side else Role.FLAG
    if label.has("frequency") and not label.has_number:
        return Role.FREQUENCY
    if has_one_side or has_one_test or names_level or label.has("masked", "unmasked", "other unit"):
        return Role.LEVEL
    describes_levels = label.has("ear", "test", "no response", *SIDES, *TESTS)
    return Role.DESCRIPTOR if describes_levels else Role.UNKNOWN
