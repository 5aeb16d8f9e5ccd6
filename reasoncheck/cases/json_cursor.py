"""Walking through JSON text of any length, one value at a time.

Values are decoded by the standard library, so a file means here what it means to `json.load`:
lone surrogates, long integers and NaN, which Python writes and C stream parsers refuse, included.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reasoncheck.cases import limits
from reasoncheck.cases.keys import LooseKeys, nested_object
from reasoncheck.cases.text import excerpt, read_chunks
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json

# Files that were joined end to end have BOMs between their records.
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")
# This close to the end of the text read so far, a token may only be cut in two.
_TOKEN_CHARACTERS = 16
_REMEMBERED_KEYS = 4096
_REMEDIES = (
    (("//", "/*", "#"), "Remove the comment."),
    (("```",), "Remove the code fence."),
    (("]", "}"), "Remove any comma after the last item, and check that the brackets match."),
    (("'", "True", "False", "None"), "This looks like Python: write it with json.dumps."),
)


class TooLargeError(UsageError):
    """A value is longer than a record may be."""


class _RepeatedKeyError(Exception):
    pass


class Cursor:
    """A place in a JSON file. `record` names what is being read, for messages."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = ""
        self._chunks = read_chunks(path)
        self._text = ""
        self._at = 0
        self._line = 1
        self._counted = 0
        self._plain_keys: set[str] = set()
        self._decode = json.JSONDecoder(
            object_pairs_hook=self._object, parse_constant=_constant
        ).raw_decode

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """Skip white space and give the next character, or "" at the end of the file."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def at_list_of_objects(self) -> bool:
        """Whether the value that `peek` found starts as a list of objects does."""
        if not self._text.startswith("[", self._at):
            return False
        while not (found := _NOT_SPACE.search(self._text, self._at + 1)):
            if len(self._text) - self._at > limits.RECORD_CHARACTERS or not self._read_more():
                return False
        return found[0] == "{"

    def value(self) -> Any:
        """Decode the value that `peek` found, and move past it. NaN is None."""
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except json.JSONDecodeError as error:
                self._read_more_or_refuse(error)
                continue
            except RecursionError:
                raise self._error(limits.too_deep()) from None
            except _RepeatedKeyError as error:
                raise self.repeated_key(error.args[0]) from None
            except ValueError:
                raise self._error("a number has too many digits. Put it in quotes.") from None
            size = end - self._at
            if size > limits.RECORD_CHARACTERS:
                raise self._error(limits.too_large(), TooLargeError)
            if len(self._text) - end < _TOKEN_CHARACTERS and self._read_more():
                continue
            if size > 2 * limits.NESTING and self._is_too_deep(value, self._at + size):
                raise self._error(limits.too_deep())
            self._at += size
            return value

    def items(self) -> Iterator[int]:
        """Stop before each item of the array that `peek` found. The caller reads the item."""
        return self._entries("]")

    def members(self) -> Iterator[str]:
        """Stop before each value of the object that `peek` found. The caller reads the value."""
        for _ in self._entries("}"):
            if self.peek() != '"':
                raise self._unexpected("a key in double quotes")
            key = self.value()
            if self.peek() != ":":
                raise self._unexpected("':'")
            self._at += 1
            self.peek()
            yield key

    def require_end(self) -> None:
        if self.peek():
            raise self._unexpected("the end of the file")

    def repeated_key(self, key: str) -> UsageError:
        return self._error(f"the key {excerpt(key)} appears twice in one object. Remove one.")

    def _entries(self, closer: str) -> Iterator[int]:
        self._at += 1
        number = 0
        while (character := self.peek()) != closer:
            if number:
                if character != ",":
                    raise self._unexpected(f"',' or '{closer}'")
                self._at += 1
                self.peek()
            number += 1
            yield number
        self._at += 1

    def _object(self, pairs: list[tuple[str, Any]]) -> Json:
        value = dict(pairs)
        if len(value) < len(pairs):
            seen: set[str] = set()
            for key, _ in pairs:
                if key in seen:
                    raise _RepeatedKeyError(key)
                seen.add(key)
        if self._plain_keys.issuperset(value):
            return value
        value = nested_object(value)
        if not isinstance(value, LooseKeys) and len(self._plain_keys) < _REMEMBERED_KEYS:
            self._plain_keys.update(value)
        return value

    def _is_too_deep(self, value: Any, end: int) -> bool:
        # Counting brackets is much quicker than a walk, and clears nearly every record.
        text, start = self._text, self._at
        if text.count("[", start, end) + text.count("{", start, end) <= limits.NESTING:
            return False
        level = [value] if isinstance(value, (dict, list)) else []
        for _ in range(limits.NESTING):
            level = [
                child
                for parent in level
                for child in (parent.values() if isinstance(parent, dict) else parent)
                if isinstance(child, (dict, list))
            ]
            if not level:
                return False
        return True

    def _read_more(self) -> bool:
        """Double the text ahead, so that a long record is decoded only a few times over."""
        ahead = len(self._text) - self._at
        wanted = min(ahead, limits.RECORD_CHARACTERS - ahead)
        more = []
        for chunk in self._chunks:
            more.append(chunk)
            wanted -= len(chunk)
            if wanted < 0:
                break
        if more:
            self.line()
            self._text = "".join([self._text[self._at :], *more])
            self._at = self._counted = 0
        return bool(more)

    def _read_more_or_refuse(self, error: json.JSONDecodeError) -> None:
        in_string = error.msg.startswith("Unterminated string")
        if in_string or len(self._text) - error.pos < _TOKEN_CHARACTERS:
            if len(self._text) - self._at > limits.RECORD_CHARACTERS:
                raise self._error(limits.too_large(), TooLargeError) from None
            if self._read_more():
                return
        cause = error.msg.removesuffix(" at")
        position = len(self._text) if in_string else error.pos
        raise self._invalid(cause[0].lower() + cause[1:], position) from None

    def _unexpected(self, expected: str) -> UsageError:
        return self._invalid(f"expecting {expected}", self._at)

    def _invalid(self, cause: str, position: int) -> UsageError:
        if not _NOT_SPACE.search(self._text, position):
            return self._error(
                "the file ends in the middle of its JSON. It was cut short: write or copy it again."
            )
        found = self._text[position : position + 80].split("\n")[0].rstrip()
        remedy = next(
            (remedy for starts, remedy in _REMEDIES if found.startswith(starts)),
            "Correct it, or write the file again with a JSON library.",
        )
        place = excerpt(found) if found else "the end of the line"
        if lines_on := self._text.count("\n", self._at, position):
            place += f" on line {self.line() + lines_on}"
        return self._error(f"this is not valid JSON ({cause}, at {place}). {remedy}")

    def _error(self, cause: str, kind: type[UsageError] = UsageError) -> UsageError:
        record = f", {self.record}" if self.record else ""
        return kind(f"{self.path}{record}, line {self.line()}: {cause}")


def _constant(name: str) -> float | None:
    # NaN is how pandas and NumPy write a missing value. Kept, it would be read as the text "nan".
    return None if name == "NaN" else float(name)
