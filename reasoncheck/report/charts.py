"""The figures behind the charts that each check asks for. `templates/charts.html` draws them."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reasoncheck.core.record import Record
from reasoncheck.core.view import Chart, Crosstab, Curve, Facet, Grid, Series, Shifts, Tally, View
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.estimate import Estimate, estimate
from reasoncheck.results.measure import Figures, Measure, break_down
from reasoncheck.results.repeats import case_id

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
    """A chart with its figures. `kind` names its macro.

    Its `rows` link to the cases that have their value of the filter `by`, `within` other filters.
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
    within: Mapping[str, str] = field(default_factory=dict)


def filter_values(catalog: Catalog, view: View, record: Record) -> dict[str, str | None]:
    """A graded record's value for each breakdown and facet of its check."""
    groups = {by.name: by.group(record) for by in catalog.breakdowns_of(record.check, [record])}
    return groups | {facet.name: facet.value(record) for facet in view.facets}


def charts_of(
    catalog: Catalog, figures: Figures, now: Sequence[Record], before: Sequence[Record]
) -> Iterator[Drawing]:
    """`now` and `before` are the check's graded records, in this run and in the baseline."""
    view, graded = catalog.view_of(figures.check), set(map(case_id, now))
    before = [record for record in before if case_id(record) in graded]
    for chart in view.charts(now) if now else ():
        own, within = now, getattr(chart, "within", {})
        if within:
            own = [r for r in now if within.items() <= filter_values(catalog, view, r).items()]
        if (drawing := _drawing(catalog, chart, figures, own, before)).rows:
            yield replace(drawing, within=within)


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
            rows = {value: counts[value] for value in (*facet.labels, *counts, *earlier) if counts}
            return Drawing("tally", title, facet.name, rows, more=(facet, earlier))
        case Crosstab(title, facet):
            return Drawing("crosstab", title, facet.name, _counts(facet, now), more=chart)
        case Grid() | Curve():
            return _by_group(catalog, chart, figures, now)
        case Shifts(title, shifts):
            moves = {name: estimate(row.moves, is_difference=True) for name, row in shifts.items()}
            return Drawing("shifts", title, "", moves, more=chart)
        case Series(title, axis, line, points, chance):
            shares = [estimate(seen) for seen in points.values()]
            plot = Plot(list(points), {line: shares}, [chance] * len(points))
            table = {f"{x:,}": {line: share} for x, share in zip(points, shares, strict=True)}
            return Drawing("curve", title, "", table, {line: line}, more=plot, axis=axis)


def _counts(facet: Facet, records: Sequence[Record]) -> Counter[str]:
    return Counter(filter(None, map(facet.value, records)))


def _by_group(
    catalog: Catalog, chart: Grid | Curve, figures: Figures, records: Sequence[Record]
) -> Drawing:
    columns = chart.columns
    measures = {name: m for name, m in figures.measures.items() if name in columns}
    by = next(
        (b for b in catalog.breakdowns_of(figures.check, records) if b.name == chart.by), None
    )
    grid = _grid(chart.title, chart.by, break_down(by, measures, records) if by else {}, columns)
    if isinstance(chart, Grid):
        return grid
    if not by or len(grid.rows) < 2 or (chart.mark and chart.mark not in figures.measures):
        return replace(grid, rows={})
    chance = measures[next(iter(grid.columns))].metric.chance
    groups = ([record for record in records if by.group(record) == group] for group in grid.rows)
    plot = Plot(
        [float(group) for group in grid.rows],
        {columns[name]: [row.get(name) for row in grid.rows.values()] for name in grid.columns},
        [max(chance(group).values(), default=None) if chance else None for group in groups],
        figures.measures.get(chart.mark),
    )
    return replace(grid, kind="curve", more=plot)


def breakdowns_of(figures: Figures, charted: Sequence[Drawing] = ()) -> Iterator[Drawing]:
    """Each breakdown of several groups that no chart shows in full, its longer side downwards."""
    shown = {chart.by: set(chart.columns) for chart in charted if not chart.within}
    for by, groups in figures.breakdowns.items():
        columns = {name: name.partition(".")[2] for row in groups.values() for name in row}
        if len(groups) > 1 and shown.get(by) != set(columns):
            grid = _grid(f"By {by}", by, groups, columns)
            yield _turned(grid) if len(columns) > max(len(grid.rows), 3) else grid


def _turned(grid: Drawing) -> Drawing:
    rows = {
        heading: {group: row[name] for group, row in grid.rows.items() if name in row}
        for name, heading in grid.columns.items()
    }
    columns = {group: f"{grid.by} {group}" for group in grid.rows}
    return replace(grid, by="", rows=rows, columns=columns)


def _grid(
    title: str, by: str, groups: Mapping[str, Mapping[str, Estimate]], columns: Mapping[str, str]
) -> Drawing:
    shown = {
        name: text for name, text in columns.items() if any(name in r for r in groups.values())
    }
    by_size = sorted(groups, key=lambda group: -max(e.total for e in groups[group].values()))
    rows = {group: row for group, row in groups.items() if group in by_size[:MOST_GROUPS]}
    return Drawing("grid", title, by, rows, shown, len(groups) - len(rows))
