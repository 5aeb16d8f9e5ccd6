"""A comparison of runs, as a page with no script and as the terminal shows it."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from reasoncheck.core.printable import printable
from reasoncheck.report.charts import Plot
from reasoncheck.report.provenance import model_size
from reasoncheck.report.render import render, security_policy, static
from reasoncheck.results import wording
from reasoncheck.results.baseline import unfairness
from reasoncheck.results.causes import in_words, tally
from reasoncheck.results.comparison import Comparison, Matchup, Standing, Table
from reasoncheck.results.gates import is_inconclusive
from reasoncheck.results.paired import Change
from reasoncheck.results.repeats import apart

_MOST_LISTED = 50
_MOST_PAIRS = 30
_BAR = 40
_HEADER = ("run", "size", "value", "95% interval", "lost", "gained", "answers changed")
_HEADER_END = ("can detect", "p", "verdict")
_PAIRS_HEADER = ("run", "against", "change", "lost", "gained", "p", "verdict")
_LEFT_ALIGNED = {"run", "against", "size", "change", "verdict", ""}
_TERMS = (
    'A case is "lost" when the run does worse on it than the run that it is set against, and '
    '"gained" when it does better. "Can detect" is the smallest drop that these cases could show.'
)


def comparison_page(comparison: Comparison) -> str:
    records = [
        {(record.check, record.id): record for record in entrant.run.records}
        for entrant in comparison.entrants
    ]
    page = render(
        "comparison.html",
        comparison=comparison,
        records=records,
        most_listed=_MOST_LISTED,
        findings=_findings(comparison),
        cautions=_cautions(comparison),
        method=_method(comparison),
        reason=_reason,
        why_lost=partial(_why_lost, comparison),
        curve=partial(_curve, comparison),
        among_others=partial(_among_others, comparison),
        model_size=model_size,
        view_of=comparison.catalog.view_of,
        policy=security_policy(),
        styles=static("base.css", "charts.css", "comparison.css"),
    )
    return str(page)


def comparison_table(comparison: Comparison) -> str:
    """For each metric: the runs against the first, the other pairs, and any curve over steps."""
    blocks = [
        block
        for table in comparison.tables
        for lines in (_standings, _pairs, _steps)
        if (block := "\n".join(map(printable, lines(comparison, table))))
    ]
    warnings = (f"Warning: {caution}" for caution in _cautions(comparison))
    notes = [*_findings(comparison), *warnings, _method(comparison)]
    return "\n\n".join([*blocks, *(textwrap.fill(printable(note), 100) for note in notes)])


def _among_others(comparison: Comparison, table: Table) -> list[Matchup]:
    name, reference = table.entry.metric.name, comparison.entrants[0]
    return [pair for pair in comparison.pairs if pair.metric == name and pair.one is not reference]


def _curve(comparison: Comparison, table: Table) -> Plot | None:
    if comparison.steps is None:
        return None
    estimates = dict(zip(comparison.steps, (row.estimate for row in table.standings), strict=True))
    steps = sorted(estimates)
    chance = [max(table.chance.values(), default=None)] * len(steps)
    return Plot(steps, {table.entry.metric.name: [estimates[step] for step in steps]}, chance)


def _standings(comparison: Comparison, table: Table) -> Iterator[str]:
    yield f"{table.entry.metric.name}: {table.entry.metric.meaning}"
    rows = [_cells(row, table.entry.check) for row in table.standings]
    yield from _aligned((*_HEADER, *_HEADER_END), rows)
    for row in table.standings:
        if why := _why_lost(comparison, table, row):
            yield f"  {row.entrant.label}: {why}"


def _why_lost(comparison: Comparison, table: Table, row: Standing) -> str:
    """The causes of the cases that a run lost, where each of those is a miss that has one."""
    if not row.change or not comparison.catalog.view_of(table.entry.check).gives_causes:
        return ""
    lost = set(row.change.lost)
    counts = tally(r for r in row.entrant.graded.get(table.entry.check, ()) if r.id in lost)
    return in_words(counts, "lost") if lost and sum(counts.values()) == len(lost) else ""


def _cells(row: Standing, check: str) -> Sequence[str]:
    against = [""] * 5
    if change := row.change:
        changed = wording.percent(row.entrant.agreement[check].answers_changed)
        against = [*_counts(change), changed, wording.detectable(change), f"{row.p_value:.2g}"]
    return (
        row.entrant.label,
        model_size(row.entrant.run.manifest.model) or "unknown",
        wording.value(row.estimate),
        wording.interval(row.estimate),
        *against,
        row.verdict or "reference",
    )


def _counts(change: Change) -> tuple[str, str]:
    return f"{len(change.lost):,}", f"{len(change.gained):,}"


def _pairs(comparison: Comparison, table: Table) -> Iterator[str]:
    pairs = _among_others(comparison, table)
    if not pairs:
        return
    listed = pairs
    if len(pairs) > _MOST_PAIRS:
        listed = sorted(pairs, key=lambda p: (p.verdict != "worse", p.p_value))[:_MOST_PAIRS]
    rows = [
        (
            *(pair.other.label, pair.one.label, wording.shift(pair.change)),
            *(*_counts(pair.change), f"{pair.p_value:.2g}", pair.verdict),
        )
        for pair in listed
    ]
    yield from (f"  {line}" for line in _aligned(_PAIRS_HEADER, rows))
    if listed is pairs:
        yield from (f"  {pair.sentence}" for pair in pairs if pair.sentence)
    else:
        yield f"  The clearest of {len(pairs):,} pairs, drops first. The page (-o) has them all."


def _steps(comparison: Comparison, table: Table) -> Iterator[str]:
    if plot := _curve(comparison, table):
        [points] = plot.lines.values()
        known = [(step, p, p.value) for step, p in zip(plot.xs, points, strict=True) if p]
        top = max(value or 0 for _, _, value in known) if table.entry.metric.quantity else 1
        rows = [
            (f"{step:,}", wording.value(point), "|" + "#" * round(_BAR * (value or 0) / (top or 1)))
            for step, point, value in known
        ]
        yield from (f"  {line}" for line in _aligned(("step", "value", ""), rows))


def _aligned(header: Sequence[str], body: Sequence[Sequence[str]]) -> Iterator[str]:
    rows = [header, *(list(map(printable, row)) for row in body)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = []
        for name, cell, width in zip(header, row, widths, strict=True):
            padding = " " * (width - _width(cell))
            cells.append(cell + padding if name in _LEFT_ALIGNED else padding + cell)
        yield "  ".join(cells).rstrip()


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)


def _method(comparison: Comparison) -> str:
    tests = comparison.tests
    corrected = f", Holm-corrected over {tests} comparisons with the first run" if tests > 1 else ""
    others = " The other pairs are corrected among themselves." * (len(comparison.entrants) > 3)
    return (
        f"{_TERMS} Worse and better: luck is unlikely to explain the change (a one-sided paired "
        f"test at 5%{corrected}).{others} Within the margin: a drop of more than "
        f"{comparison.margin * 100:g} points is ruled out. Undecided: too few cases to tell."
    )


def _reason(row: Standing) -> str:
    """Why a run got its verdict."""
    change = row.change
    if change is None:
        return "no case counts in both runs"
    if is_inconclusive(change):
        return f"{change.inconclusive:,} of {change.cases:,} cases are inconclusive"
    worse, bound = wording.worsening(change), wording.drop(change, max(change.worst_drop, 0))
    if row.verdict == "within the margin":
        return f"any {worse} is at most {bound}"
    if row.verdict == "undecided":
        return f"a {worse} of up to {bound} is not ruled out (p = {row.p_value:.2g})"
    return f"{wording.shift(change)} (p = {row.p_value:.2g})"


def _findings(comparison: Comparison) -> Iterator[str]:
    """What each check says of a run beside the first."""
    reference, *others = comparison.entrants
    for entrant in others:
        for name, check in comparison.catalog.checks.items():
            if name in reference.graded and name in entrant.graded:
                before, after = (apart(side.graded[name])[0] for side in (reference, entrant))
                yield from (f"{entrant.label}: {said}" for said in check.changes(before, after))


def _cautions(comparison: Comparison) -> Iterator[str]:
    """What the figures leave out."""
    for entrant in comparison.entrants:
        records = entrant.run.records
        ungraded = Counter(record.check for record in records if not record.graded)
        for check, count in ungraded.items():
            yield (
                f"{entrant.label} did not grade {wording.counted(count, f'{check} case')}. "
                "Lost and gained count only what both runs graded."
            )
        reference = comparison.entrants[0].run
        warnings = list(unfairness(comparison.catalog, reference, entrant.run.manifest, records))
        for check, overlap in entrant.run.overlaps.items():
            refusal = overlap.refusal and f"{check} is not compared, since {overlap.refusal}"
            warnings += filter(None, [refusal or overlap.sentence(check)])
        for warning in warnings:
            yield f"{entrant.label}, with the first run for its baseline: {warning}"
    for table in comparison.tables:
        for row in table.standings[1:]:
            if not row.change or is_inconclusive(row.change):
                yield f"{row.entrant.label}, {table.entry.metric.name}: {_reason(row)}."
