"""The records of a Parquet file, as the values that JSON would give."""

import gzip
import json
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from reasoncheck.cases import limits
from reasoncheck.cases.keys import field_name, field_names, nested_object
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row


def parquet_rows(path: Path, file: IO[bytes]) -> Iterator[Row]:
    try:
        with ExitStack() as stack:
            if isinstance(file, gzip.GzipFile):  # Parquet is read back and forth, and gzip is not
                file.seek(0)
                shutil.copyfileobj(file, file := stack.enter_context(tempfile.TemporaryFile()))
            yield from _rows(path, pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False))
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(
            f"{path}: Parquet cut short or damaged ({cause}). Copy it again."
        ) from None


def _rows(path: Path, table: pq.ParquetFile) -> Iterator[Row]:
    names = field_names(table.schema_arrow.names, str(path))
    if any(_depth(field.type) >= limits.NESTING for field in table.schema_arrow):
        raise UsageError(f"{path}: {limits.too_deep()}")
    # Only a group's size is stated, so one huge row among small ones is refused once unpacked.
    last = 0
    for group in map(table.metadata.row_group, range(table.num_row_groups)):
        first, last = last + 1, last + group.num_rows
        if group.total_byte_size > max(1, group.num_rows) * limits.RECORD_CHARACTERS:
            rows = f"row {first}" if first == last else f"rows {first} to {last}"
            raise UsageError(f"{path}, {rows}: {limits.too_large()}")
    features = _labelled_features(table.schema_arrow)
    number = 0
    for batch in table.iter_batches(64, use_threads=False):
        is_large = batch.nbytes > limits.RECORD_CHARACTERS
        for index in range(batch.num_rows if is_large else 0):
            if batch.slice(index, 1).nbytes > limits.RECORD_CHARACTERS:
                raise UsageError(f"{path}, row {number + index + 1}: {limits.too_large()}")
        try:
            for values in zip(*map(_values, batch.columns), strict=True):
                number += 1
                fields = dict(zip(names, values, strict=True))
                fields |= {name: _named(fields[name], kind) for name, kind in features.items()}
                yield Row(fields, f"{path}, row {number}")
        except UnicodeDecodeError:
            cause = "a binary value is not UTF-8 text. Save the file without its column."
            raise UsageError(f"{path}, row {number + 1}: {cause}") from None


def _labelled_features(schema: pa.Schema) -> Json:
    """How the `datasets` library describes each column that holds the codes of a `ClassLabel`."""
    match json.loads((schema.metadata or {}).get(b"huggingface", "{}")):
        case {"info": {"features": dict(features)}}:
            return {
                field_name(name): feature
                for name, feature in features.items()
                if name in schema.names and '"ClassLabel"' in json.dumps(feature)
            }
    return {}


def _named(value: Any, feature: Any) -> Any:
    """The value with each code replaced by its label. `datasets` writes -1 for no label."""
    match feature, value:
        case {"_type": "ClassLabel", "names": labels}, int(code):
            if code >= len(labels):
                raise ValueError(f"the code {code} has no label")
            return labels[code] if code >= 0 else None
        case {"_type": str(), "feature": inner}, _:
            return _named(value, inner)
        case [inner], _:
            return _named(value, inner)
        case _, list():
            return [_named(item, feature) for item in value]
        case dict(), dict():
            return nested_object({k: _named(item, feature.get(k)) for k, item in value.items()})
    return value


def _values(column: pa.Array) -> Iterator[Any]:
    if _is_json(column.type):
        return iter(list(column.to_pylist()))
    return map(_json, column.to_pylist(maps_as_pydicts="strict"))


def _is_json(kind: pa.DataType) -> bool:
    """Whether values of this type need no conversion, as most text does not."""
    fields = [kind.field(index) for index in range(kind.num_fields)]
    if fields and not pa.types.is_map(kind):
        return all(field_name(f.name) == f.name and _is_json(f.type) for f in fields)
    return kind in (pa.string(), pa.large_string()) or pa.types.is_integer(kind)


def _depth(kind: pa.DataType) -> int:
    return max((1 + _depth(kind.field(i).type) for i in range(kind.num_fields)), default=0)


def _json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_json, value))
    if isinstance(value, dict):
        return nested_object({str(_json(key)): _json(item) for key, item in value.items()})
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, bytes):
        return value.decode()
    return value if isinstance(value, str | int | None) else str(value)
