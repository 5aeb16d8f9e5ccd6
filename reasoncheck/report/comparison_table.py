"""A comparison as the terminal shows it."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from reasoncheck.core.printable import printable
from reasoncheck.report.comparison_wording import cautions, method
from reasoncheck.report.provenance import model_size
from reasoncheck.results import wording
from reasoncheck.results.comparison import Comparison, Standing, Table

_HEADER = ("run", "size", "value", "95% interval", "lost", "gained", "answers changed")
_HEADER_END = ("can detect", "p", "verdict")
_LEFT_ALIGNED = {"run", "size", "verdict"}


def comparison_table(comparison: Comparison) -> str:
    """One block for each metric, with the reference on its first line."""
    blocks = ["\n".join(_lines(table)) for table in comparison.tables]
    notes = [*(f"Warning: {caution}" for caution in cautions(comparison)), method(comparison)]
    return "\n\n".join([*blocks, *(textwrap.fill(printable(note), 100) for note in notes)])


def _lines(table: Table) -> Iterator[str]:
    metric = table.entry.metric
    yield printable(f"{metric.name}: {metric.meaning}")
    header = (*_HEADER, *_HEADER_END)
    rows = [header, *(_cells(row, table.entry.check) for row in table.standings)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for name, cell, width in zip(header, row, widths, strict=True):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if name in _LEFT_ALIGNED else padding + cell)
        yield "  ".join(cells).rstrip()


def _cells(row: Standing, check: str) -> Sequence[str]:
    against = [""] * 5
    if change := row.change:
        against = [
            f"{len(change.lost):,}",
            f"{len(change.gained):,}",
            wording.percent(row.entrant.agreement[check].answers_changed),
            "no drop" if change.detectable is None else wording.points(change.detectable),
            f"{row.p_value:.2g}",
        ]
    return (
        printable(row.entrant.label),
        model_size(row.entrant.run.manifest.model) or "unknown",
        wording.percent(row.estimate.value),
        wording.interval(row.estimate),
        *against,
        row.verdict or "reference",
    )


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
