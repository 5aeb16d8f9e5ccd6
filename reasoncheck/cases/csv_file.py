"""The records of a CSV file, below whatever a spreadsheet put above its header."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TextIO

from reasoncheck.cases import limits
from reasoncheck.cases.keys import Names, field_name, field_names
from reasoncheck.cases.text import excerpt
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row

_HEADER_LINES = 50
_LONGEST_HEADER = 100_000
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*[\r\n]*', re.IGNORECASE)
_NAME = re.compile(r"[^\W\d][\w.-]{0,63}")
_QUOTE = "Put quotes around each value that holds a separator or a line break"


class _Heading(NamedTuple):
    """A line read as a header. `padded` says that a space follows each separator."""

    known: frozenset[str]
    width: int
    is_names: bool
    line: int
    separator: str
    padded: bool


def csv_rows(path: Path, file: TextIO, expected: Names) -> Iterator[Row]:
    """Every value is text, as written. An empty cell is ""."""
    # The module's limit is global, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    lines, top = iter(lambda: file.readline(limits.RECORD_CHARACTERS + 1), ""), []
    for line in lines:
        top.append(line)
        if len(top) == _HEADER_LINES or len(line) > min(_LONGEST_HEADER, limits.RECORD_CHARACTERS):
            break
    heading = _header(path, top, expected)
    records = _records(path, heading, chain(top[heading.line - 1 :], lines))
    where, header = next(records)
    spelling, longest = list(map(field_name, header)), max(map(len, header)) + 2
    named = [column for column, name in enumerate(spelling) if name]
    names = field_names((header[column] for column in named), where)
    may_be_filled = {0, *named}  # pandas and R write row labels in a first column with no name
    for where, cells in records:
        if not any(map(str.strip, cells)):
            continue
        short = {field_name(cell) for cell in cells if len(cell) <= longest}
        if len(short.intersection(names)) >= min(2, len(names)):
            if list(map(field_name, cells)) == spelling:
                continue  # the header again, where files were joined end to end
            # Values may spell their columns' names, as the options "A" and "B" do.
            if len(short & expected.known) > 1:
                cause = "this is a second header"
                raise UsageError(f"{where}: {cause}. Save each table as its own file.")
        if len(cells) <= named[-1]:
            cause = f"the row that starts {excerpt(cells[0])} has {len(cells)} of the header's"
            raise UsageError(f"{where}: {cause} {named[-1] + 1} cells. Complete it. {_QUOTE}.")
        for column, cell in enumerate(cells):
            if column not in may_be_filled and cell.strip():
                cause = f"{excerpt(cell)} is in column {column + 1}, which has no name"
                raise UsageError(f"{where}: {cause}. {_QUOTE}, or name the column.")
        yield Row({name: cells[column] for name, column in zip(names, named, strict=True)}, where)


def _header(path: Path, top: list[str], expected: Names) -> _Heading:
    """The first line with several well-known field names, or else the first that heads a table."""
    declared = _SEP_LINE.fullmatch(top[0])
    seen: list[_Heading] = []
    best = None
    for number, line in enumerate(top, 1):
        if line.strip() and len(line) <= _LONGEST_HEADER and not (declared and number == 1):
            separators = declared[1] if declared else ",;\t|"
            readings = (_heading(number, line, s, expected) for s in separators)
            seen.append(max(readings, key=lambda h: (len(h.known), h.width)))
            # The line right below may still do better, where this one names groups of columns.
            if best is None or len(seen[-1].known) > len(best.known):
                best = seen[-1]
            elif len(best.known) > 1:
                break
    if best is None or not (best.known or (best.is_names and best.width > 1)):
        raise UsageError(
            f"{path}: this is not JSON or Parquet, and none of its first {_HEADER_LINES} lines is "
            f"a CSV header (it starts {excerpt(''.join(top).strip())}). If it is a table, add a "
            'row of field names, such as "id" and "question".'
        )
    # A cell may hold a word such as "answer". A full row of names above it is then the header.
    alike = (h for h in seen if (h.separator, h.padded) == (best.separator, best.padded))
    full = [h for h in alike if h.line < best.line and h.width >= best.width]
    first = next((h for h in full if h.is_names), best)
    if len(best.known) < 2:
        return first
    is_inside_a_table = 1 < best.line - first.line == sum(h.line >= first.line for h in full)
    if is_inside_a_table and best.known <= expected.common:
        cause = f"either line {first.line} or line {best.line} may be the header"
        raise UsageError(f"{path}: {cause}. Remove any notes above it, or save as JSON Lines.")
    return best


def _heading(number: int, line: str, separator: str, expected: Names) -> _Heading:
    later = [cell for cell in next(csv.reader([line], delimiter=separator))[1:] if cell.strip()]
    padded = bool(later) and all(cell.startswith(" ") for cell in later)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=padded))
    names = list(filter(None, map(field_name, cells)))
    known, is_names = expected.known.intersection(names), all(map(_NAME.fullmatch, names))
    return _Heading(known, len(names), is_names, number, separator, padded)


def _records(path: Path, header: _Heading, lines: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    """The place and cells of each row from the header on."""
    where, size, line_end = f"{path}, line {header.line}", 0, "\n"

    def measured() -> Iterator[str]:
        nonlocal size, line_end
        for line in lines:
            if (size := size + len(line)) > limits.RECORD_CHARACTERS:
                raise UsageError(f"{where}: {limits.too_large()}")
            if line.endswith(("\r", "\n")):
                line_end = "\r\n" if line.endswith("\r\n") else line[-1]
            yield line

    reader = csv.reader(
        measured(), delimiter=header.separator, skipinitialspace=header.padded, strict=True
    )
    try:
        for cells in reader:
            # Whatever changed the rows' line ends changed those inside the cells too.
            yield where, cells if line_end == "\n" else [c.replace(line_end, "\n") for c in cells]
            where, size = f"{path}, line {header.line + reader.line_num}", 0
    except csv.Error:
        remedy = "Close each quoted value, and write a quote inside one as two quotes."
        raise UsageError(f"{where}: the quotes in this row do not match. {remedy}") from None
