"""The records of a CSV file, with commas, semicolons, tabs or bars between its cells."""

import csv
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from reasoncheck.cases import limits
from reasoncheck.cases.csv_header import HEADER_LINES, Header, find_header, top_lines
from reasoncheck.cases.keys import field_name, field_names
from reasoncheck.cases.text import empty_file, excerpt, read_chunks
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row

_QUOTE = "Put quotes around each value that holds a separator or a line break"


def csv_rows(path: Path) -> Iterator[Row]:
    """Every value is text, as written. An empty cell is ""."""
    # The module's limit is global, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    lines = _lines(path)
    top = top_lines(lines)
    header = find_header(top)
    if header is None:
        raise _no_header(path, top)
    named = [column for column, cell in enumerate(header.cells) if field_name(cell)]
    names = field_names((header.cells[column] for column in named), f"{path}, line {header.line}")
    # pandas and R write row labels in a first column that has no name.
    may_be_filled = {0, *named}
    for where, cells in _records(path, header, chain(top[header.line - 1 :], lines)):
        if not any(map(str.strip, cells)) or _is_header(cells, header, names, where):
            continue
        if len(cells) <= named[-1]:
            raise UsageError(
                f"{where}: the row that starts {excerpt(cells[0])} has {len(cells)} of the "
                f"header's {named[-1] + 1} cells. Complete it or remove it. {_QUOTE}."
            )
        for column, cell in enumerate(cells):
            if column not in may_be_filled and cell.strip():
                raise UsageError(
                    f"{where}: {excerpt(cell)} is in column {column + 1}, which has no name in "
                    f"the header on line {header.line}. {_QUOTE}, or name the column."
                )
        yield Row({name: cells[column] for name, column in zip(names, named, strict=True)}, where)


def _is_header(cells: list[str], header: Header, names: list[str], where: str) -> bool:
    """Whether this is the header, which comes again where files were joined end to end."""
    longest = max(map(len, header.cells)) + 2
    found = {field_name(cell) for cell in cells if len(cell) <= longest}
    if len(found.intersection(names)) < min(2, len(names)):
        return False
    if list(map(field_name, cells)) != list(map(field_name, header.cells)):
        raise UsageError(
            f"{where}: this is a second header, with other columns than that on line "
            f"{header.line}. Save each table as a file of its own."
        )
    return True


def _no_header(path: Path, top: list[str]) -> UsageError:
    first = next(filter(None, map(str.strip, top)), None)
    if first is None and all(chunk.isspace() for chunk in read_chunks(path)):
        return empty_file(path)
    return UsageError(
        f"{path}: this is not JSON or Parquet, and none of its first {HEADER_LINES} lines is a "
        f"CSV header (it starts {excerpt(first or '')}). If it is a table, add a row of field "
        'names, such as "id" and "question".'
    )


def _lines(path: Path) -> Iterator[str]:
    """Lines with their ends. Only CR and LF end one: `str.splitlines` would also cut at U+2028."""
    rest, count = "", 0
    for chunk in read_chunks(path):
        # The last line waits for the next chunk, which may hold more of it or of its CRLF.
        *lines, rest = io.StringIO(rest + chunk, newline="").readlines()
        yield from lines
        count += len(lines)
        if len(rest) > limits.RECORD_CHARACTERS:
            raise UsageError(f"{path}, line {count + 1}: {limits.too_large()}")
    if rest:
        yield rest


def _records(path: Path, header: Header, lines: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    """The place and cells of each row from the header on."""
    where, size, line_end = f"{path}, line {header.line}", 0, "\n"

    def measured() -> Iterator[str]:
        nonlocal size, line_end
        for line in lines:
            size += len(line)
            if size > limits.RECORD_CHARACTERS:
                raise UsageError(f"{where}: {limits.too_large()}")
            if line.endswith(("\r", "\n")):
                line_end = "\r\n" if line.endswith("\r\n") else line[-1]
            yield line

    reader = csv.reader(
        measured(), delimiter=header.separator, skipinitialspace=header.padded, strict=True
    )
    try:
        for cells in reader:
            if line_end != "\n":
                # Whatever changed the rows' line ends changed those inside the cells too.
                cells = [cell.replace(line_end, "\n") for cell in cells]
            yield where, cells
            where, size = f"{path}, line {header.line + reader.line_num}", 0
    except csv.Error as error:
        raise UsageError(
            f"{where}: the quotes in this row do not match ({error}). Close each quoted value, "
            "and write a quote inside one as two quotes."
        ) from None
