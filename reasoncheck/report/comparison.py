"""A comparison of runs, as a page with no script and as the terminal shows it."""

import re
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
from reasoncheck.results.baseline import differences, unfairness
from reasoncheck.results.causes import in_words, tally
from reasoncheck.results.comparison import Comparison, Matchup, Table
from reasoncheck.results.gates import is_inconclusive
from reasoncheck.results.repeats import apart

_MOST_PAIRS = 30
_BAR = 40
_STEP = re.compile(r"\b(?:step|checkpoint)[ _-]?(\d+)\b", re.IGNORECASE)
_MOVES = ("lost", "gained", "answers changed", "can detect", "p", "verdict")
_LEFT_ALIGNED = {"run", "against", "size", "verdict", ""}


def comparison_page(comparison: Comparison) -> str:
    page = render(
        "comparison.html",
        comparison=comparison,
        findings=_findings(comparison),
        cautions=_cautions(comparison),
        method=_method(comparison),
        reason=_reason,
        why_lost=partial(_why_lost, comparison),
        curve=partial(_curve, comparison),
        differences_of=differences,
        model_size=model_size,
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
    notes = [*_findings(comparison), *warnings, *_method(comparison)]
    return "\n\n".join([*blocks, *(textwrap.fill(printable(note), 100) for note in notes)])


def _curve(comparison: Comparison, table: Table) -> Plot | None:
    """The metric over training steps, if the runs are checkpoints named like "step 500"."""
    found = zip((_STEP.search(e.label) for e in comparison.entrants), table.estimates, strict=True)
    estimates = {int(step[1]): estimate for step, estimate in found if step}
    if len(estimates) < len(comparison.entrants):
        return None
    steps = sorted(estimates)
    chance = [max(table.chance.values(), default=None)] * len(steps)
    return Plot(steps, {table.entry.metric.name: [estimates[step] for step in steps]}, chance)


def _why_lost(comparison: Comparison, table: Table, matchup: Matchup) -> str:
    """The causes of the cases that a run lost, where each of those is one miss that has one."""
    lost = matchup.change.lost if matchup.change else ()
    if not lost or not comparison.catalog.view_of(table.entry.check).gives_causes:
        return ""
    counts = tally(matchup.cases["lost"])
    return in_words(counts, "lost") if sum(counts.values()) == len(lost) else ""


def _standings(comparison: Comparison, table: Table) -> Iterator[str]:
    yield f"{table.entry.metric.name}: {table.entry.metric.meaning}"
    moves = [[*[""] * 5, "reference"], *map(_moves, table.against_first)]
    sizes = [model_size(entrant.run.manifest.model) for entrant in comparison.entrants]
    rows = [["run", "size", "value", "95% interval", *_MOVES]]
    for run, size, value, moved in zip(
        comparison.entrants, sizes, table.estimates, moves, strict=True
    ):
        rows.append(
            [run.label, size or "unknown", wording.value(value), wording.interval(value), *moved]
        )
    header, *body = rows if any(sizes) else [[row[0], *row[2:]] for row in rows]
    yield from _aligned(header, body)
    for matchup in table.against_first:
        if why := _why_lost(comparison, table, matchup):
            yield f"  {matchup.other.label}: {why}"


def _moves(matchup: Matchup) -> list[str]:
    if not (change := matchup.change):
        return [*[""] * 5, matchup.verdict]
    return [
        f"{len(change.lost):,}",
        f"{len(change.gained):,}",
        wording.percent(matchup.answers_changed),
        wording.detectable(change),
        f"{matchup.p_value:.2g}",
        matchup.verdict,
    ]


def _pairs(comparison: Comparison, table: Table) -> Iterator[str]:
    listed = pairs = table.among_others
    if len(pairs) > _MOST_PAIRS:
        listed = sorted(pairs, key=lambda p: (p.verdict != "worse", p.p_value))[:_MOST_PAIRS]
    if rows := [(pair.other.label, pair.one.label, *_moves(pair)) for pair in listed]:
        yield from (f"  {line}" for line in _aligned(("run", "against", *_MOVES), rows))
    if listed is not pairs:
        yield f"  These are the clearest of {len(pairs):,} pairs. The page (-o) has them all."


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


def _method(comparison: Comparison) -> Iterator[str]:
    yield (
        'A case is "lost" when a run does worse on it than the run that it is set against, and '
        '"gained" when it does better. "Answers changed" is the share of the cases in which the '
        'grader read another answer. "Can detect" is the smallest drop that the cases could show.'
    )
    tests = comparison.tests
    corrected = f", corrected for all {tests} comparisons by Holm's method" if tests > 1 else ""
    yield (
        '"Worse" and "better" mean that luck is unlikely to explain the change (a one-sided paired '
        f'test at 5%{corrected}). "Within the margin" means that a drop of more than '
        f'{comparison.margin * 100:g} points is ruled out, and "undecided" that the cases are too '
        "few to tell."
    )


def _reason(matchup: Matchup) -> str:
    """Why a run got its verdict."""
    if (change := matchup.change) is None:
        return "no case counts in both runs"
    if is_inconclusive(change):
        return f"{change.inconclusive:,} of {change.cases:,} cases are inconclusive"
    if matchup.verdict == "identical":
        return "every case got the same reply and the same grade"
    moved = wording.shift(change) + (f" (p = {matchup.p_value:.2g})" if change.drop else "")
    worse, bound = wording.worsening(change), wording.drop(change, max(change.worst_drop, 0))
    if matchup.verdict == "within the margin":
        return f"{moved}; the true {worse}, if any, is at most {bound}"
    if matchup.verdict == "undecided":
        return f"{moved}; the cases are too few to rule out a {worse} of {bound}"
    return moved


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
        for matchup in table.against_first:
            if not matchup.change or is_inconclusive(matchup.change):
                yield f"{matchup.other.label}, {table.entry.metric.name}: {_reason(matchup)}."
