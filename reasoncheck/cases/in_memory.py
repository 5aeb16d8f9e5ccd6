"""Rows that a program holds, in the place of a file."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from reasoncheck.cases.json_file import json_rows
from reasoncheck.cases.keys import Names
from reasoncheck.core.digest import digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row


class RowsInMemory(str):
    """As text it is only a name, so settings that are stored or pickled do not hold the rows."""

    sha256: str
    _json: str

    @classmethod
    def of(cls, given: Iterable[Any]) -> Self:
        """From dicts, a `datasets.Dataset` or a pandas `DataFrame`."""
        records = _records(given)
        if not records or not all(isinstance(record, Mapping) for record in records):
            raise UsageError(
                f"this {type(given).__name__} holds {'something other than' if records else 'no'} "
                "rows. Give a list of dicts, or one split of a data set."
            )
        rows = cls("rows in memory")
        rows._json = json.dumps(records, default=_plain)
        rows.sha256 = digest(rows._json)
        return rows

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def rows(self, names: Names) -> Iterator[Row]:
        """What a JSON file of them would give."""
        return json_rows(Path(self), io.StringIO(self._json), names)


def _records(given: Any) -> list[Any]:
    if hasattr(given, "iloc"):
        return list(given.to_dict("records"))
    # A `ClassLabel` column holds codes, and -1 for no label.
    features = getattr(given, "features", None) or {}
    labels = {key: dict(enumerate(f.names)) for key, f in features.items() if hasattr(f, "names")}
    if not labels:
        return list(given)
    return [row | {key: names.get(row[key]) for key, names in labels.items()} for row in given]


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)
