"""One record of a file, with the place it came from."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reasoncheck.core.errors import UsageError

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Row:
    """Top-level keys are in lower case. `where` reads like "pairs.jsonl, line 3"."""

    fields: Mapping[str, Any]
    where: str

    def error(self, cause: str) -> UsageError:
        return UsageError(f"{self.where}: {cause}")

    def text(self, key: str, default: str | None = None) -> str:
        """A field as text. Numbers and booleans are spelled out; with no default it is required."""
        value = self.fields.get(key)
        if value is None:
            if default is None and key in self.fields:
                raise self.error(f'"{key}" is null. Give it a value.')
            if default is None:
                found = ", ".join(list(self.fields)[:12]) or "no fields"
                raise self.error(f'"{key}" is missing (found: {found}). Add it to the record.')
            return default
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        if not isinstance(value, str | int | float):
            raise self.error(f'"{key}" is a {type(value).__name__}. Write it as text.')
        return str(value)

    def nested(self, key: str, kind: type[Any]) -> Any:
        """A field that holds a list or an object, which in CSV is JSON text. None if blank."""
        value = self.fields.get(key)
        if value is None or value == "":
            return None
        if isinstance(value, str):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                value = None
        if not isinstance(value, kind):
            shape = "object" if kind is dict else "list"
            raise self.error(f'"{key}" is not a JSON {shape}. Write it as one, or leave it out.')
        return value
