"""The figures behind each check's charts. `templates/charts.html` draws them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from reasoncheck.core.record import Record
from reasoncheck.report import facets
from reasoncheck.results.estimate import Estimate
from reasoncheck.results.measure import Figures, Measure

MOST_GROUPS = 24

PROOF_LEVELS = {
    "proofs.strict_accuracy": "Strict",
    "proofs.skip_accuracy": "Steps may be skipped",
    "proofs.valid_accuracy": "Rules may be derived",
}
_PAIR_ACCURACIES = {
    "counterfactual.accuracy_original": "Original",
    "counterfactual.accuracy_flipped": "Flipped",
    "counterfactual.consistency": "Both",
}


@dataclass(frozen=True)
class Bar:
    """`before` is the count in the baseline. `good` marks the one value that is no failure."""

    value: str
    name: str
    count: int
    before: int | None
    good: bool


@dataclass(frozen=True)
class Tally:
    """How many cases have each value of one of the case list's filters."""

    kind: ClassVar = "tally"
    title: str
    facet: str
    bars: Sequence[Bar]
    total: int
    total_before: int


@dataclass(frozen=True)
class Grid:
    """Estimates by row and column. `columns` maps the keys of a row to their headings."""

    kind: ClassVar = "grid"
    title: str
    by: str
    columns: Mapping[str, str]
    rows: Mapping[str, Mapping[str, Estimate]]
    left_out: int = 0


@dataclass(frozen=True)
class Overlap:
    """Questions by whether they were answered correctly, and whether they are aligned."""

    kind: ClassVar = "overlap"
    title: str
    counts: Counter[str | None]
    total: int
    attribution: Mapping[str, object]


@dataclass(frozen=True)
class Measures:
    """Some metrics, each against its chance level."""

    kind: ClassVar = "measures"
    title: str
    measures: Sequence[Measure]


Chart = Tally | Grid | Overlap | Measures


def charts_of(figures: Figures, now: Sequence[Record], before: Sequence[Record]) -> list[Chart]:
    """`now` and `before` are the check's graded records, in this run and in the baseline."""
    if not now:
        return []
    outcomes = facets.OUTCOMES.get(figures.check, {})
    match figures.check:
        case "counterfactual":
            return [
                _tally("Pair outcomes", "outcome", outcomes, facets.outcome_of, now, before),
                *_grid("Accuracy by term", figures, "term", _PAIR_ACCURACIES),
            ]
        case "proofs":
            mistakes = facets.MISTAKES
            return [
                _tally("First mistakes", "mistake", mistakes, facets.mistake_of, now, before),
                *_grid("Proof accuracy by hops", figures, "hops", PROOF_LEVELS),
            ]
        case "saliency":
            overlaps = [m for name, m in figures.measures.items() if ".overlap" in name]
            return [
                *_overlap_tables(now),
                *([Measures("Overlap, against independence", overlaps)] if overlaps else []),
            ]
    return []


def _overlap_tables(records: Sequence[Record]) -> Iterator[Overlap]:
    """One for each method, of which a replayed file may hold both."""
    methods: dict[str, list[Record]] = {}
    for record in records:
        method = (record.data.get("attribution") or {}).get("method")
        methods.setdefault(str(method), []).append(record)
    for group in methods.values():
        counts = Counter(map(facets.outcome_of, group))
        attribution = group[0].data.get("attribution") or {}
        yield Overlap("Correct against aligned", counts, len(group), attribution)


def breakdowns_of(figures: Figures, charted: Sequence[Chart] = ()) -> Iterator[Grid]:
    """Each breakdown of several groups that no chart shows in full, its longer side downwards."""
    shown = {chart.by: set(chart.columns) for chart in charted if isinstance(chart, Grid)}
    for by, groups in figures.breakdowns.items():
        names = dict.fromkeys(name for row in groups.values() for name in row)
        columns = {name: name.partition(".")[2] for name in names}
        if len(groups) < 2 or shown.get(by) == set(names):
            continue
        for grid in _grid(f"By {by}", figures, by, columns):
            yield _turned(grid) if len(columns) > max(len(grid.rows), 3) else grid


def _turned(grid: Grid) -> Grid:
    rows = {
        heading: {group: row[name] for group, row in grid.rows.items() if name in row}
        for name, heading in grid.columns.items()
    }
    columns = {group: f"{grid.by} {group}" for group in grid.rows}
    return Grid(grid.title, "metric", columns, rows, grid.left_out)


def _tally(
    title: str,
    facet: str,
    names: Mapping[str, str],
    value_of: Callable[[Record], str | None],
    now: Sequence[Record],
    before: Sequence[Record],
) -> Tally:
    counts, earlier = Counter(map(value_of, now)), Counter(map(value_of, before))
    values = [value for value in dict.fromkeys([*names, *counts, *earlier]) if value is not None]
    bars = [
        Bar(
            value, names.get(value, value), counts[value], earlier[value] if before else None, not n
        )
        for n, value in enumerate(values)
    ]
    return Tally(title, facet, bars, len(now), len(before))


def _grid(title: str, figures: Figures, by: str, columns: Mapping[str, str]) -> Iterator[Grid]:
    groups = figures.breakdowns.get(by, {})
    measured = {name for row in groups.values() for name in row}
    if shown := {name: heading for name, heading in columns.items() if name in measured}:
        by_size = sorted(groups, key=lambda group: -max(e.total for e in groups[group].values()))
        kept = set(by_size[:MOST_GROUPS])
        rows = {group: row for group, row in groups.items() if group in kept}
        yield Grid(title, by, shown, rows, len(groups) - len(rows))
