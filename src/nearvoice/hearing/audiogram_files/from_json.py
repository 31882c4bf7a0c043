"""Records from JSON: nested objects, lists of objects, parallel lists and pairs."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...io import storage
from .records import Cell, Record, Role, classify_cell, classify_title

LIMIT_MB = 8
MAX_VALUES = 100_000
# Every record repeats the keys and values of its enclosing objects, so a small file can expand.
MAX_EXPANDED_CELLS = 500_000

type _FrequencyAxis = tuple[str, list[Any]]  # a key and its list of frequencies


def read_records(path: Path, listener: str | None) -> list[Record]:
    """Return the records of a JSON file. Keys beside one that equals `listener` name subjects."""
    text = storage.read_text(path, LIMIT_MB)
    if text.count(",") >= MAX_VALUES:
        raise InputError(f"over the limit of {MAX_VALUES:,} values")
    flattener = _Flattener(listener)
    try:
        tree = json.loads(text, object_pairs_hook=_reject_duplicate_keys)
        if isinstance(tree, dict) and tree.get("format") == "nearvoice profile":
            tree = {key: tree.get(key) for key in ("name", "audiogram")}
        flattener.visit(tree, Record("the top level", []), None)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None
    return flattener.records


class _Flattener:
    """In each method, `parent` holds the enclosing objects' cells and keys."""

    def __init__(self, listener: str | None) -> None:
        self.records: list[Record] = []
        self._listener = listener
        self._cell_count = 0

    def visit(self, node: Any, parent: Record, axis: _FrequencyAxis | None) -> None:
        self._count_cells(parent)
        if isinstance(node, list):
            self._visit_list(node, parent, axis)
        elif isinstance(node, dict) and node:
            self._visit_object(node, parent, axis)

    def _visit_list(self, items: list[Any], parent: Record, axis: _FrequencyAxis | None) -> None:
        for number, item in enumerate(items, 1):
            if _is_flat_list(item) and len(item) == 2:
                item = {"frequency": item[0], "threshold": item[1]}
            elif not isinstance(item, dict | list):
                item = {"": item}
            location = _format_location(*parent.keys, f"item {number}")
            self.visit(item, parent._replace(location=location), axis)

    def _visit_object(
        self, fields: dict[str, Any], parent: Record, axis: _FrequencyAxis | None
    ) -> None:
        lists = {key: value for key, value in fields.items() if _is_flat_list(value) and value}
        children = {
            k: v for k, v in fields.items() if isinstance(v, dict | list) and k not in lists
        }
        axes = [item for item in lists.items() if classify_title(item[0]) is Role.FREQUENCY]
        if len(axes) > 1:
            raise InputError(f"{axes[0][0]!r} and {axes[1][0]!r} are both lists of frequencies")
        if axes:
            axis = axes[0]
            del lists[axis[0]]
        columns = {
            key: values
            for key, values in lists.items()
            if axis and (len(values) == len(axis[1]) or classify_title(key) is Role.LEVEL)
        }
        cells = [_create_cell(k, v) for k, v in fields.items() if not isinstance(v, dict | list)]
        cells += [Cell(k, " ".join(map(str, v))) for k, v in lists.items() if k not in columns]
        shared = parent.cells + [cell for cell in cells if classify_cell(cell) is not Role.LEVEL]
        if len(shared) < len(parent.cells) + len(cells) or not (children or columns):
            self.records.append(parent._replace(cells=parent.cells + cells))
        if axis and columns:
            self._add_rows({axis[0]: axis[1]} | columns, parent._replace(cells=shared))
        for key, child in children.items():
            location = _format_location(*parent.keys, key)
            if self._listener in children or _has_identifier(child, key):
                self.visit(
                    child, Record(location, [*shared, Cell("listener", key)], parent.keys), axis
                )
            else:
                self.visit(child, Record(location, shared, (*parent.keys, key)), axis)

    def _add_rows(self, columns: dict[str, list[Any]], parent: Record) -> None:
        if len(set(map(len, columns.values()))) > 1:
            raise InputError(f"the lists {', '.join(columns)} differ in length")
        for number, values in enumerate(zip(*columns.values(), strict=True), 1):
            cells = [*parent.cells, *map(_create_cell, columns, values, strict=True)]
            location = _format_location(*parent.keys, f"item {number}")
            self.records.append(Record(location, cells, parent.keys))
            self._count_cells(self.records[-1])

    def _count_cells(self, record: Record) -> None:
        self._cell_count += 1 + len(record.cells) + len(record.keys)
        if self._cell_count > MAX_EXPANDED_CELLS:
            raise InputError(f"over the limit of {MAX_EXPANDED_CELLS:,} cells once it is flattened")


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {key!r} stands twice in one object")
    return fields


def _create_cell(key: str, value: object) -> Cell:
    return Cell(key, str(value).strip())


def _format_location(*keys: str) -> str:
    return " ".join(key[:60] for key in keys)


def _is_flat_list(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _has_identifier(node: object, identifier: str) -> bool:
    return isinstance(node, dict) and any(
        value == identifier and classify_title(key) is Role.SUBJECT_ID
        for key, value in node.items()
    )
