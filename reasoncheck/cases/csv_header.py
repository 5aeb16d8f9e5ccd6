"""Finding a table's header and separator, below whatever a spreadsheet put above them."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from reasoncheck.cases.keys import COMMON_FIELDS, field_name

HEADER_LINES = 50

_SEPARATORS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*[\r\n]*', re.IGNORECASE)
_NAME = re.compile(r"(?:[^\W\d][\w.-]{0,63})?")
_KNOWN = COMMON_FIELDS | {"id", "_id"}
_LONGEST_HEADER = 100_000


@dataclass(frozen=True)
class Header:
    """`padded` says that the file has a space after each separator, which is no part of a value."""

    line: int
    separator: str
    padded: bool
    cells: list[str]


def top_lines(lines: Iterator[str]) -> list[str]:
    """Take from `lines` those among which the header must be."""
    top = []
    for line in islice(lines, HEADER_LINES):
        top.append(line)
        if len(line) > _LONGEST_HEADER:
            break
    return top


def find_header(lines: Sequence[str]) -> Header | None:
    """The first line with several well-known field names, or else with one.

    With no such name anywhere, only the first line of the table can be the header.
    """
    declared = _SEP_LINE.fullmatch(lines[0]) if lines else None
    readings = (
        _best_reading(number, line, declared[1] if declared else _SEPARATORS)
        for number, line in enumerate(lines, 1)
        if line.strip() and len(line) <= _LONGEST_HEADER and not (declared and number == 1)
    )
    best = next(readings, None)
    if best is None:
        return None
    for reading in readings:
        # The line right below may still do better, where this one names groups of columns.
        if _known_names(reading) > _known_names(best):
            best = reading
        elif _known_names(best) > 1:
            break
    all_names = len(best.cells) > 1 and all(_NAME.fullmatch(cell.strip()) for cell in best.cells)
    return best if _known_names(best) or all_names else None


def _best_reading(number: int, line: str, separators: str) -> Header:
    readings = (_reading(number, line, separator) for separator in separators)
    return max(readings, key=lambda header: (_known_names(header), len(header.cells)))


def _reading(number: int, line: str, separator: str) -> Header:
    plain = next(csv.reader([line], delimiter=separator))
    later = [cell for cell in plain[1:] if cell.strip()]
    padded = bool(later) and all(cell.startswith(" ") for cell in later)
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=padded))
    return Header(number, separator, padded, cells)


def _known_names(header: Header) -> int:
    return len(_KNOWN.intersection(map(field_name, header.cells)))
