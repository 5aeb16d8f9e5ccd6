"""The rows of a case file, or of a table in memory. A file's content tells its format."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from reasoncheck.cases.csv_file import csv_rows
from reasoncheck.cases.json_file import json_rows
from reasoncheck.cases.keys import USUAL_NAMES, Names
from reasoncheck.cases.text import open_bytes, open_text
from reasoncheck.core.digest import digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row

# Comments and code fences are not JSON, but the JSON reader has the right message for them.
# A bracket before a word, as in "[Draft] Pairs", starts the title of a table.
_JSON = re.compile(r"(?:(?://|/\*|#|```).*+\s*+)*+(?:\{|\[\s*+(?:null\b|(?![^\W\d])))")
_NOT_DATA = {
    r"\Z": "the file is empty. Check the step that wrote it.",
    r"version \S+git-lfs": "this is a Git LFS pointer, not the data. Run `git lfs pull`.",
    r"(?s).*\x00{8}": "this is an archive or other binary data. Unpack it, or save it as text.",
    r"(?i)<!doctype html|<html": "this is a web page, not the data. Download the raw file.",
}


def read_rows(path: Path, names: Names = USUAL_NAMES) -> Iterator[Row]:
    """Stream the records of a JSON, JSON Lines, CSV or Parquet file, gzipped or not.

    There is at least one. Values are JSON values, and in CSV always text. The records of an object
    of objects have their key in `_key`. Any fault is a UsageError, which may come after earlier
    rows: the file is sound only once all of it has been read.
    """
    rows = _rows(path, names)
    first = next(rows, None)
    if first is None:
        raise UsageError(f"{path}: the file holds no records. Check the step that wrote it.")
    yield first
    yield from rows


def _rows(path: Path, names: Names) -> Iterator[Row]:
    with open_bytes(path, verify=True) as content:
        if content.read(4) == b"PAR1":
            from reasoncheck.cases.parquet_file import parquet_rows  # pyarrow is slow to import

            yield from parquet_rows(path, content)
            return
    with open_text(path) as file:
        start = ""
        while len(start) < 4096 and (more := file.read(4096)):
            start = (start + more).lstrip(" \t\r\n\ufeff")
        for pattern, cause in _NOT_DATA.items():
            if re.match(pattern, start):
                raise UsageError(f"{path}: {cause}")
        file.seek(0)
        yield from (json_rows if _JSON.match(start) else csv_rows)(path, file, names)


class RowsInMemory(str):
    """As text it is only a name, so settings that are stored or pickled do not hold the rows."""

    NAME = "rows in memory"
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
        rows = cls(cls.NAME)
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
