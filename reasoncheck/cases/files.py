"""The rows of a case file, whatever its format."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reasoncheck.cases.text import is_parquet, read_text
from reasoncheck.core.row import Row


def read_rows(path: Path) -> Iterator[Row]:
    """The file's records, in order."""
    for number, record in enumerate(_records(path), 1):
        fields = {key.strip().lower(): value for key, value in record.items()}
        yield Row(fields, f"{path}, record {number}")


def _records(path: Path) -> Any:
    if is_parquet(path):
        import pyarrow.parquet

        return pyarrow.parquet.read_table(path).to_pylist()
    text = read_text(path).lstrip()
    if not text.startswith(("[", "{")):
        return csv.DictReader(io.StringIO(text))
    try:
        value = json.loads(text)
    except ValueError:
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    if isinstance(value, list):
        return value
    if all(isinstance(item, dict) for item in value.values()):
        return [{"_key": key, **item} for key, item in value.items()]
    return [value]
