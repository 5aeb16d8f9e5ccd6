"""The records of a JSON or JSON Lines file, in each of the ways that tools lay them out.

The standard library parses each record, so a file means here what it means to `json.load`. Stream
parsers refuse or change NaN, long integers and lone surrogates, all of which Python writes.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, TextIO

from reasoncheck.cases import keys, limits, text
from reasoncheck.cases.keys import Names, field_name, field_names
from reasoncheck.cases.text import excerpt
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row

# Files that were joined end to end have BOMs between their records.
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")
_WRAPPER = re.compile(
    r"data(set)?|(row|record|item|example|sample|case|pair|problem|question|result)s|entries"
    r"|train|test|dev|validation"
)
_TURNS = ({"role", "content"}, {"from", "value"})
_TWICE = "the key {} appears twice in one object. Remove one."
_REMEDY = "Remove any comment, code fence or last comma, or write the file with a JSON library."


def json_rows(path: Path, file: TextIO, expected: Names) -> Iterator[Row]:
    window = _Window(path, file)
    if window.peek() == "[":
        yield from _array(window)
        if window.peek():
            raise window.invalid("expecting the end of the file")
        return
    outline: Json = {}  # the shape of each value in the first object, which may be huge
    for key in window.entries() if window.peek() == "{" else ():
        if key in outline:
            raise window.error(_TWICE.format(excerpt(key)))
        outline[key] = _shape(window)
    is_alone, window = not window.peek(), _Window(path, file)
    fields = {field_name(key): shape for key, shape in outline.items()}
    plain = {name for name, shape in fields.items() if shape is None}
    if is_alone and not plain and expected.asking & fields.keys():
        yield from _columns(path, {key: window.value() for key in window.entries()}, expected)
    elif is_alone and not expected.known & fields.keys() and set(fields.values()) <= {dict}:
        for key in window.entries():
            row = _row(window.value(), f"{path}, record {excerpt(key)}")
            yield Row({**row.fields, "_key": key}, row.where)
    elif (
        is_alone and not expected.common & plain and (wrapped := _wrapping(path, outline, expected))
    ):
        for _ in takewhile(lambda key: key != wrapped[0], window.entries()):
            _shape(window)
        yield from _array(window)
    else:
        while window.peek():
            where = f"{path}, line {window.line()}"
            yield _row(window.value(), where)


def _shape(window: "_Window") -> frozenset[str] | type | None:
    """Skip a value. Give a list of objects' first field names, else list, dict or None.

    A chat is one value, as text is.
    """
    if window.peek() != "[":
        return dict if isinstance(window.value(), dict) else None
    first: Any = {}
    for number in window.entries():
        item = window.value()
        first = item if number == 1 else first
    if not isinstance(first, dict):
        return list
    names = frozenset(map(field_name, first))
    return None if any(turn <= names for turn in _TURNS) else names


def _wrapping(path: Path, outline: Json, expected: Names) -> list[str]:
    """The key of the records, if the object wraps some and is not itself a record with a list."""
    lists = {key: shape for key, shape in outline.items() if isinstance(shape, frozenset)}
    is_bare = expected.known.isdisjoint(map(field_name, outline))
    found = [
        key
        for key, names in lists.items()
        if names & (expected.common if is_bare else expected.asking)
        or (is_bare and (len(outline) == 1 or _WRAPPER.fullmatch(field_name(key))))
    ]
    alike = [key for key in lists if any(lists[key] & lists[other] for other in found)]
    if len(alike) > 1:
        both = f"both {excerpt(alike[0])} and {excerpt(alike[1])}"
        raise UsageError(f"{path}: {both} hold a list of records. Save each as a file of its own.")
    return alike or found


def _array(window: "_Window") -> Iterator[Row]:
    for number in window.entries():
        window.record = f", record {number}"
        yield _row(window.value(), window.name + window.record)
    window.record = ""


def _columns(path: Path, table: Json, expected: Names) -> Iterator[Row]:
    """One value a column: a list, or an object by row label as pandas writes by default."""
    names = field_names(table, str(path))
    columns = [c if isinstance(c, dict) else dict(enumerate(c)) for c in table.values()]
    labels = columns[next(n for n, name in enumerate(names) if name in expected.asking)].keys()
    for key, cells in zip(table, columns, strict=True):
        if cells.keys() != labels:
            cause = f"the column {excerpt(key)} does not have the same rows as the question"
            raise UsageError(f"{path}: {cause}. Write one object a record.")
    for number, label in enumerate(labels, 1):
        fields = {name: cells[label] for name, cells in zip(names, columns, strict=True)}
        yield Row(fields, f"{path}, record {number}")


def _row(value: Any, where: str) -> Row:
    if type(value) is dict:
        return Row(value, where)
    if isinstance(value, dict):
        return Row(dict(zip(field_names(value, where), value.values(), strict=True)), where)
    kind = {list: "a list", str: "text", type(None): "null"}.get(type(value), "a bare value")
    raise UsageError(f'{where}: the record is {kind}. Write each as an object: {{"id": ...}}.')


def _object(pairs: list[tuple[str, Any]]) -> Json:
    if len(value := dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return keys.nested_object(value)


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in items)


# NaN is how pandas and NumPy write a missing value. Kept, it would be read as the text "nan".
_parse = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=lambda name: None if name == "NaN" else float(name)
).raw_decode


class _Window:
    """Holds only as much of a file as the next value needs. `record` names that for messages."""

    def __init__(self, path: Path, file: TextIO) -> None:
        file.seek(0)
        self.name, self.record, self._file = str(path), "", file
        self._text, self._at, self._counted, self._line = "", 0, 0, 1

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """Skip white space and give the next character, or "" at the end of the file."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._grow():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        """Parse the value that `peek` found, and move past it."""
        while True:
            try:
                value, end = _parse(self._text, self._at)
            except json.JSONDecodeError as error:
                end = len(self._text) if error.msg.startswith("Unterminated") else error.pos
                if self._may_go_on(end):
                    continue
                raise self.invalid(error.msg.removesuffix(" at").lower(), end) from None
            except RecursionError:
                raise self.error(limits.too_deep()) from None
            except KeyError as error:
                raise self.error(_TWICE.format(excerpt(error.args[0]))) from None
            except ValueError:
                raise self.error("a number has too many digits. Put it in quotes.") from None
            if self._may_go_on(end):
                continue
            # Counting brackets is much quicker than a walk, and clears nearly every record.
            brackets = self._text.count("[", self._at, end) + self._text.count("{", self._at, end)
            if brackets > limits.NESTING and _is_deeper(value, limits.NESTING):
                raise self.error(limits.too_deep())
            self._at = end
            return value

    def entries(self) -> Iterator[Any]:
        """Stop before each value of the array or object ahead, and give its number or key."""
        closer, number = "]" if self.peek() == "[" else "}", 0
        self._at += 1
        while self.peek() != closer:
            if (number := number + 1) > 1:
                self._skip(",", f"',' or '{closer}'")
            if closer == "}" and self.peek() != '"':
                raise self.invalid("expecting a key in double quotes")
            key = number if closer == "]" else self.value()
            if closer == "}":
                self._skip(":", "':'")
            yield key
        self._at += 1

    def invalid(self, cause: str, at: int = 0) -> UsageError:
        at = max(at, self._at)
        if not _NOT_SPACE.search(self._text, at):
            return self.error("the file ends inside its JSON. It was cut short: copy it again.")
        found = self._text[at : at + 80].split("\n")[0].rstrip()
        place = excerpt(found) if found else "the end of the line"
        if lines_on := self._text.count("\n", self._at, at):
            place += f" on line {self.line() + lines_on}"
        return self.error(f"this is not valid JSON ({cause}, at {place}). {_REMEDY}")

    def error(self, cause: str) -> UsageError:
        return UsageError(f"{self.name}{self.record}, line {self.line()}: {cause}")

    def _skip(self, mark: str, expected: str) -> None:
        if self.peek() != mark:
            raise self.invalid(f"expecting {expected}")
        self._at += 1
        self.peek()

    def _may_go_on(self, end: int) -> bool:
        """Read more if parsing stopped so near the window's edge that a token may be cut in two."""
        if end - self._at > limits.RECORD_CHARACTERS:
            raise self.error(limits.too_large())
        return len(self._text) - end < 16 and self._grow()

    def _grow(self) -> bool:
        """Double the text ahead, so that a long record is parsed only a few times over."""
        if more := self._file.read(max(text.BLOCK_BYTES, len(self._text) - self._at)):
            self.line()
            self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)
