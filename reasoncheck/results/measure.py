"""From one check's records to its figures."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reasoncheck.core.check import Check
from reasoncheck.core.metric import Breakdown, Findings, Metric
from reasoncheck.core.record import STATUSES, Record
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.causes import Causes, causes_of
from reasoncheck.results.estimate import Estimate, estimate_of
from reasoncheck.results.paired import Change, compare, compare_amounts
from reasoncheck.results.repeats import apart, most_repeats, repeat_of


@dataclass(frozen=True)
class Measure:
    """`chance` maps strategies that do no reasoning to their scores on the same cases."""

    metric: Metric
    estimate: Estimate
    chance: Mapping[str, float]
    change: Change | None


@dataclass(frozen=True)
class Figures:
    """One check's part of a run. `breakdowns` goes by breakdown, then group, then metric."""

    check: str
    title: str
    statuses: Mapping[str, int]
    measures: Mapping[str, Measure]
    breakdowns: Mapping[str, Mapping[str, Mapping[str, Estimate]]]
    findings: Findings
    causes: Causes

    @property
    def lead(self) -> Measure | None:
        """The first headline metric, which speaks for the check."""
        return next((m for m in self.measures.values() if m.metric.headline), None)

    @property
    def sentences(self) -> list[str]:
        """The check's findings, and then the causes of its misses."""
        return [*self.findings.sentences, *self.causes.sentences]


def measure(
    catalog: Catalog, records: Sequence[Record], baseline: Sequence[Record] = ()
) -> list[Figures]:
    """Figures for each check that has a record. A metric that observed nothing is left out."""
    return [
        _figures(
            catalog,
            check,
            [record for record in records if record.check == check],
            [record for record in baseline if record.check == check and record.graded],
            catalog.checks[check].remarks(records) if check in catalog.checks else (),
        )
        for check in dict.fromkeys(record.check for record in records)
    ]


def change_in(metric: Metric, before: Sequence[Record], after: Sequence[Record]) -> Change | None:
    if not before or not after or metric.why_incomparable:
        return None
    # Equal models are only alike on as many samples each.
    counts = most_repeats(before), most_repeats(after)
    if counts[0] != counts[1]:
        before, after = (
            [r for r in side if repeat_of(r) <= min(counts)] for side in (before, after)
        )
    higher = metric.better == "higher"
    old, new = metric.observe(before), metric.observe(after)
    if metric.quantity:
        return compare_amounts(old, new, metric.quantity, higher_is_better=higher)
    return compare(old, new, higher_is_better=higher)


def _figures(
    catalog: Catalog,
    name: str,
    records: Sequence[Record],
    baseline: Sequence[Record],
    remarks: Iterable[str],
) -> Figures:
    check = catalog.checks.get(name)
    graded = [record for record in records if record.graded]
    measures = {}
    for metric in catalog.metrics_of(name) if graded else ():
        measured = estimate_of(metric, graded)
        if measured.total or measured.inconclusive:
            chance = dict(metric.chance(graded)) if metric.chance else {}
            change = change_in(metric, baseline, graded)
            measures[metric.name] = Measure(metric, measured, chance, change)
    counts = Counter(record.status for record in records)
    breakdowns = {
        by.name: break_down(by, measures, graded) for by in catalog.breakdowns_of(name, graded)
    }
    found = _findings(check, graded, baseline) if check and graded else Findings()
    return Figures(
        check=name,
        title=check.title if check else name,
        statuses={status: counts[status] for status in STATUSES},
        measures=measures,
        breakdowns={by: groups for by, groups in breakdowns.items() if groups},
        findings=replace(found, sentences=(*found.sentences, *remarks)),
        causes=causes_of(graded, baseline) if catalog.view_of(name).gives_causes else Causes(),
    )


def _findings(check: Check[Any], records: Sequence[Record], baseline: Sequence[Record]) -> Findings:
    """Findings count and test cases, so they get each once. Any repeat may give the warnings."""
    first, *later = filter(None, apart(records))
    found = check.findings(first)
    if baseline:
        changes = check.changes(apart(baseline)[0], first)
        found = replace(found, sentences=(*changes, *found.sentences))
    if not later:
        return found
    note = (f"These findings are of the first of {len(later) + 1} repeats.",)
    warnings = found.warnings or next(filter(None, (check.findings(r).warnings for r in later)), ())
    return replace(found, sentences=found.sentences and found.sentences + note, warnings=warnings)


def break_down(
    by: Breakdown, measures: Mapping[str, Measure], records: Sequence[Record]
) -> dict[str, dict[str, Estimate]]:
    groups = defaultdict(list)
    for record in records:
        if (group := by.group(record)) is not None:
            groups[group].append(record)
    metrics = [measures[name].metric for name in by.metrics if name in measures]
    table = {}
    for group in sorted(groups, key=_natural_order):
        row = {metric.name: estimate_of(metric, groups[group]) for metric in metrics}
        if row := {name: measured for name, measured in row.items() if measured.total}:
            table[group] = row
    return table


def _natural_order(group: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), group)
