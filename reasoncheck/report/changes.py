"""What became of each metric and each case since the baseline."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from reasoncheck.core.record import Record
from reasoncheck.results.catalog import CheckMetric
from reasoncheck.results.measure import Figures, Measure
from reasoncheck.results.moves import moved_cases, said
from reasoncheck.results.paired import Change
from reasoncheck.results.records import graded_by_check
from reasoncheck.results.run import Run

Key = tuple[str, str]


@dataclass(frozen=True)
class MetricChange:
    """`cases` has the records behind what was "lost", and behind what was "gained"."""

    entry: CheckMetric
    change: Change
    cases: dict[str, list[Record]]
    gated: bool
    failed: bool

    @property
    def decides(self) -> bool:
        """Whether a case lost here has regressed. A quantity moves in nearly every case."""
        return self.failed if self.change.quantity else self.gated

    @property
    def direction(self) -> tuple[str, str]:
        """A tone and a word. A change that chance could explain is neither worse nor better."""
        if self.change.p_worse <= self.change.alpha:
            return "bad", "worse"
        if self.change.p_better <= self.change.alpha:
            return "good", "better"
        return "plain", "may be noise" if self.change.drop else "no change"


@dataclass(frozen=True)
class CaseChange:
    """`kind` is "regressed", "improved", "changed", "same", or "ungraded" in either run."""

    before: Record
    kind: str
    lost: list[MetricChange]
    gained: list[MetricChange]


def leading(run: Run, figures: Figures) -> list[Measure]:
    """A check's headline metrics, and any other that a gate names."""
    gated = {gate.metric for gate in run.gates}
    return [m for name, m in figures.measures.items() if m.metric.headline or name in gated]


def metric_changes(run: Run) -> dict[str, MetricChange]:
    """The leading metrics that both runs measured: failed gates first, then the largest drops."""
    found = {m.metric.name: m.change for figures in run.figures for m in leading(run, figures)}
    # A gate may name one group of a metric, and its sensitivity allows for Holm's correction.
    for gate in sorted(run.gates, key=lambda gate: gate.gate.startswith("no_regression")):
        found[gate.metric] = gate.change or found.get(gate.metric)
    gated = {gate.metric for gate in run.gates}
    failed = {gate.metric for gate in run.gates if gate.status == "failed"}
    before = graded_by_check(run.baseline.records if run.baseline else ())
    after = graded_by_check(run.records)
    changes = {}
    for name, change in found.items():
        if change:
            entry = run.catalog.find(name)
            sides = before[entry.check], after[entry.check]
            cases = moved_cases(run.catalog.view_of(entry.check), entry.metric, change, *sides)
            changes[name] = MetricChange(entry, change, cases, name in gated, name in failed)
    order = sorted(changes, key=lambda name: (name not in failed, -changes[name].change.drop))
    return {name: changes[name] for name in order}


def case_changes(run: Run, metrics: Iterable[MetricChange]) -> dict[Key, CaseChange]:
    """A case has regressed when it passed and now misses, or is lost to a gated metric."""
    earlier = {(r.check, r.id): r for r in (run.baseline.records if run.baseline else ())}
    views = {figures.check: run.catalog.view_of(figures.check) for figures in run.figures}
    moves = defaultdict(list)
    for item in metrics:
        for way, records in item.cases.items():
            for record in records:
                moves[record.check, record.id, way].append(item)
    changes = {}
    for now in run.records:
        key, view = (now.check, now.id), views[now.check]
        if (before := earlier.get(key)) is None:
            continue
        lost, gained = moves[*key, "lost"], moves[*key, "gained"]
        statuses = (before.status, now.status)
        if not (before.graded and now.graded):
            kind = "ungraded"
        elif statuses == ("passed", "missed") or any(item.decides for item in lost):
            kind = "regressed"
        elif statuses == ("missed", "passed") or any(item.decides for item in gained):
            kind = "improved"
        else:
            kind = "same" if said(view, before) == said(view, now) else "changed"
        changes[key] = CaseChange(before, kind, lost, gained)
    return changes
