"""The figures behind the charts that each check asks for. `templates/charts.html` draws them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reasoncheck.core.record import Record
from reasoncheck.core.view import Chart, Crosstab, Curve, Drops, Facet, Gauges, Grid, Series, Tally
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.estimate import Estimate, estimate
from reasoncheck.results.measure import Figures, Measure
from reasoncheck.results.repeats import apart

MOST_GROUPS = 24


@dataclass(frozen=True)
class Plot:
    """Lines over numbers. `chance` and each line have one value, or None, for each of `xs`."""

    xs: Sequence[float]
    lines: Mapping[str, Sequence[Estimate | None]]
    chance: Sequence[float | None]
    mark: Measure | None = None

    def at(self, x: float) -> float:
        """Where `x` lies, from 0 to 1. Numbers that keep doubling are spaced evenly."""
        first, last = self.xs[0], self.xs[-1]
        doubling = first > 0 and all(b >= 2 * a for a, b in zip(self.xs, self.xs[1:], strict=False))
        scale = math.log if doubling else float
        span = scale(last) - scale(first)
        return (scale(min(max(x, first), last)) - scale(first)) / span if span else 0.5


@dataclass(frozen=True)
class Drawing:
    """A chart with its figures. `kind` names its macro, and its `rows` lead to the filter `by`.

    Rows that are no filter's have an `axis` to name them.
    """

    kind: str
    title: str
    by: str
    rows: Mapping[str, Any]
    columns: Mapping[str, str] = field(default_factory=dict)
    left_out: int = 0
    more: Any = None
    axis: str = ""


def charts_of(
    catalog: Catalog, figures: Figures, now: Sequence[Record], before: Sequence[Record]
) -> list[Drawing]:
    """`now` and `before` are the check's graded records, in this run and in the baseline."""
    charts = catalog.view_of(figures.check).charts(next(filter(None, apart(now)))) if now else ()
    drawings = (_drawing(catalog, chart, figures, now, before) for chart in charts)
    return [drawing for drawing in drawings if drawing.rows]


def _drawing(
    catalog: Catalog,
    chart: Chart,
    figures: Figures,
    now: Sequence[Record],
    before: Sequence[Record],
) -> Drawing:
    match chart:
        case Tally(title, facet):
            counts, earlier = _counts(facet, now), _counts(facet, before)
            values = [*facet.labels, *counts, *earlier] if counts else []
            rows = {value: (counts[value], earlier[value]) for value in values}
            return Drawing("tally", title, facet.name, rows, more=(facet, len(now), len(before)))
        case Crosstab(title, facet, _, records):
            return Drawing("crosstab", title, facet.name, _counts(facet, records), more=chart)
        case Gauges(title, metrics):
            measures = {
                name: figures.measures[name] for name in metrics if name in figures.measures
            }
            return Drawing("gauges", title, "", measures)
        case Grid(title, by, columns):
            return _grid(title, figures, by, columns)
        case Curve(title, by, lines, mark, only):
            grid = _grid(title, figures, by, lines)
            rows = {g: row for g, row in grid.rows.items() if only is None or g in only}
            if len(rows) < 2 or (mark and mark not in figures.measures):
                return replace(grid, rows={})
            grid = replace(grid, rows=rows)
            return replace(grid, kind="curve", more=_plot(catalog, grid, figures, now, mark))
        case Drops(title, by, drops, note):
            return Drawing("drops", title, by, drops, more=note)
        case Series(title, axis, line, points, chance):
            shares = {f"{x:,}": {line: estimate(seen)} for x, seen in points.items()}
            plot = Plot(
                list(points), {line: [row[line] for row in shares.values()]}, [chance] * len(points)
            )
            return Drawing(
                "curve", title, "", shares, {line: line.capitalize()}, more=plot, axis=axis
            )


def _counts(facet: Facet, records: Sequence[Record]) -> Counter[str]:
    return Counter(filter(None, map(facet.value, records)))


def _plot(
    catalog: Catalog, grid: Drawing, figures: Figures, records: Sequence[Record], mark: str
) -> Plot:
    by = next(by for by in catalog.breakdowns_of(figures.check, records) if by.name == grid.by)
    chance = figures.measures[next(iter(grid.columns))].metric.chance
    groups = ([record for record in records if by.group(record) == group] for group in grid.rows)
    return Plot(
        [float(group) for group in grid.rows],
        {
            line: [row.get(name) for row in grid.rows.values()]
            for name, line in grid.columns.items()
        },
        [max(chance(group).values(), default=None) if chance else None for group in groups],
        figures.measures.get(mark),
    )


def breakdowns_of(figures: Figures, charted: Sequence[Drawing] = ()) -> Iterator[Drawing]:
    """Each breakdown of several groups that no chart shows in full, its longer side downwards."""
    shown = {chart.by: set(chart.columns) for chart in charted}
    for by, groups in figures.breakdowns.items():
        columns = {name: name.partition(".")[2] for row in groups.values() for name in row}
        if len(groups) > 1 and shown.get(by) != set(columns):
            grid = _grid(f"By {by}", figures, by, columns)
            yield _turned(grid) if len(columns) > max(len(grid.rows), 3) else grid


def _turned(grid: Drawing) -> Drawing:
    rows = {
        heading: {group: row[name] for group, row in grid.rows.items() if name in row}
        for name, heading in grid.columns.items()
    }
    columns = {group: f"{grid.by} {group}" for group in grid.rows}
    return replace(grid, by="", rows=rows, columns=columns)


def _grid(title: str, figures: Figures, by: str, columns: Mapping[str, str]) -> Drawing:
    groups = {g: row for g, row in figures.breakdowns.get(by, {}).items() if row.keys() & columns}
    shown = {
        name: text for name, text in columns.items() if any(name in r for r in groups.values())
    }
    by_size = sorted(groups, key=lambda group: -max(e.total for e in groups[group].values()))
    rows = {group: row for group, row in groups.items() if group in by_size[:MOST_GROUPS]}
    return Drawing("grid", title, by, rows, shown, len(groups) - len(rows))
