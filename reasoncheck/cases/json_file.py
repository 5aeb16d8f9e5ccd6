"""The records of a JSON or JSON Lines file, in each of the ways that tools lay them out."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from reasoncheck.cases.json_cursor import Cursor, TooLargeError
from reasoncheck.cases.keys import COMMON_FIELDS, field_name, field_names, record_fields
from reasoncheck.cases.text import excerpt
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row

_Shape = Literal["scalar", "object", "list", "list of objects", "empty list"]


def json_rows(path: Path) -> Iterator[Row]:
    cursor = Cursor(path)
    if cursor.peek() == "[":
        return _whole_array(cursor)
    if cursor.peek() != "{" or _has_second_value(path):
        return _lines(cursor)
    shapes = _survey(Cursor(path))
    fields = {field_name(key): shape for key, shape in shapes.items()}
    if fields.get("question", "scalar") != "scalar":
        return _columns(cursor)
    if any(fields.get(name) == "scalar" for name in COMMON_FIELDS):
        return _lines(cursor)
    if all(shape == "object" for shape in shapes.values()):
        return _keyed(cursor)
    if (key := _key_of_records(path, shapes)) is not None:
        return _wrapped(cursor, key)
    return _lines(cursor)


def _has_second_value(path: Path) -> bool:
    cursor = Cursor(path)
    cursor.peek()
    try:
        cursor.value()
    except TooLargeError:
        return False
    return bool(cursor.peek())


def _survey(cursor: Cursor) -> dict[str, _Shape]:
    """The shape of each value in the file's one object, which may be too large to hold."""
    shapes: dict[str, _Shape] = {}
    cursor.peek()
    for key in cursor.members():
        if key in shapes:
            raise cursor.repeated_key(key)
        shapes[key] = _skip(cursor)
    cursor.require_end()
    return shapes


def _skip(cursor: Cursor) -> _Shape:
    if cursor.at_list_of_objects():
        for _ in cursor.items():
            cursor.value()
        return "list of objects"
    value = cursor.value()
    if isinstance(value, list):
        return "list" if value else "empty list"
    return "object" if isinstance(value, dict) else "scalar"


def _key_of_records(path: Path, shapes: dict[str, _Shape]) -> str | None:
    keys = [key for key, shape in shapes.items() if shape == "list of objects"]
    if len(keys) > 1:
        raise UsageError(
            f"{path}: both {excerpt(keys[0])} and {excerpt(keys[1])} hold a list of records. "
            "Save the one you want as a file of its own."
        )
    keys += [key for key, shape in shapes.items() if shape == "empty list"]
    return keys[0] if keys else None


def _lines(cursor: Cursor) -> Iterator[Row]:
    """Objects one after another, usually one a line."""
    name = str(cursor.path)
    while cursor.peek():
        where = f"{name}, line {cursor.line()}"
        yield _row(cursor.value(), where)


def _whole_array(cursor: Cursor) -> Iterator[Row]:
    yield from _array(cursor)
    cursor.require_end()


def _array(cursor: Cursor) -> Iterator[Row]:
    name = str(cursor.path)
    for number in cursor.items():
        cursor.record = f"record {number}"
        yield _row(cursor.value(), f"{name}, record {number}")
    cursor.record = ""


def _wrapped(cursor: Cursor, key_of_records: str) -> Iterator[Row]:
    for key in cursor.members():
        if key == key_of_records:
            yield from _array(cursor)
            return
        _skip(cursor)


def _keyed(cursor: Cursor) -> Iterator[Row]:
    for key in cursor.members():
        row = _row(cursor.value(), f"{cursor.path}, record {excerpt(key)}")
        yield Row({**row.fields, "_key": key}, row.where)


def _columns(cursor: Cursor) -> Iterator[Row]:
    """One value a column: a list, or an object by row label as pandas writes by default."""
    table = {key: _cells(cursor.value()) for key in cursor.members()}
    names = field_names(table, str(cursor.path))
    labels = list(table.values())[names.index("question")].keys()
    for key, cells in table.items():
        if cells.keys() != labels:
            raise UsageError(
                f'{cursor.path}: "question" holds many values, so the file is read as columns, '
                f"but {excerpt(key)} does not have the same rows. Write one object a record."
            )
    for number, label in enumerate(labels, 1):
        fields = {name: cells[label] for name, cells in zip(names, table.values(), strict=True)}
        yield Row(fields, f"{cursor.path}, record {number}")


def _cells(column: Any) -> dict[Any, Any]:
    if isinstance(column, list):
        return dict(enumerate(column))
    return column if isinstance(column, dict) else {}


def _row(value: Any, where: str) -> Row:
    if not isinstance(value, dict):
        kind = {list: "a list", str: "text", type(None): "null"}.get(type(value), "a bare value")
        raise UsageError(
            f'{where}: the record is {kind}. Write each record as an object: {{"id": ...}}.'
        )
    return Row(record_fields(value, where), where)
