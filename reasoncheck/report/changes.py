"""What became of each metric and each case since the baseline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from reasoncheck.core.record import Record
from reasoncheck.core.statistics import ALPHA
from reasoncheck.results.measure import Figures, Measure
from reasoncheck.results.paired import Change
from reasoncheck.results.run import Run

Key = tuple[str, str]


@dataclass(frozen=True)
class MetricChange:
    check: str
    metric: str
    change: Change
    gated: bool
    failed: bool

    @property
    def decides(self) -> bool:
        """Whether a case lost here has regressed. A quantity moves in nearly every case."""
        return self.failed if self.change.quantity else self.gated

    @property
    def direction(self) -> tuple[str, str]:
        """A tone and a word. A change that chance could explain is neither worse nor better."""
        if self.change.p_worse <= ALPHA:
            return "bad", "worse"
        if self.change.p_better <= ALPHA:
            return "good", "better"
        return "plain", "may be noise" if self.change.drop else "same"


@dataclass(frozen=True)
class CaseChange:
    """`kind` is "regressed", "improved", "changed" or "same". `lost` and `gained` name metrics."""

    before: Record
    kind: str
    lost: tuple[str, ...]
    gained: tuple[str, ...]
    fails_a_gate: bool


def leading(run: Run, figures: Figures) -> list[Measure]:
    """A check's headline metrics, and any other that a gate names."""
    gated = {gate.metric for gate in run.gates}
    return [m for name, m in figures.measures.items() if m.metric.headline or name in gated]


def metric_changes(run: Run) -> list[MetricChange]:
    """The leading metrics that both runs measured: failed gates first, then the largest drops."""
    found = {
        measure.metric.name: (figures.check, measure.change)
        for figures in run.figures
        for measure in leading(run, figures)
        if measure.change
    }
    # A gate may name one group of a metric, and its sensitivity allows for Holm's correction.
    gates = [gate for gate in run.gates if gate.change]
    for gate in sorted(gates, key=lambda gate: gate.gate.startswith("no_regression")):
        if gate.change:
            found[gate.metric] = (run.catalog.find(gate.metric).check, gate.change)
    gated = {gate.metric for gate in run.gates}
    failed = {gate.metric for gate in run.gates if gate.status == "failed"}
    changes = [
        MetricChange(check, name, change, name in gated, name in failed)
        for name, (check, change) in found.items()
    ]
    return sorted(changes, key=lambda item: (not item.failed, -item.change.drop))


def case_changes(run: Run, metrics: Sequence[MetricChange]) -> dict[Key, CaseChange]:
    """A case has regressed when it passed and now misses, or is lost to a gated metric."""
    if run.baseline is None:
        return {}
    earlier = {(record.check, record.id): record for record in run.baseline.records}
    lost, gained = _by_case(run, metrics, "lost"), _by_case(run, metrics, "gained")
    changes = {}
    for record in run.records:
        if (before := earlier.get((record.check, record.id))) is None:
            continue
        down, up = lost[record.check, record.id], gained[record.check, record.id]
        changes[record.check, record.id] = CaseChange(
            before,
            _kind(before, record, down, up),
            tuple(item.metric for item, _ in down),
            tuple(item.metric for item, _ in up),
            any(item.failed for item, _ in down),
        )
    return changes


# A metric in which a case was lost or gained, and whether that befell its whole unit.
_Moves = list[tuple[MetricChange, bool]]


def _by_case(run: Run, metrics: Sequence[MetricChange], way: str) -> dict[Key, _Moves]:
    """A metric of whole units names each by the unit, or by a case that it cannot observe alone."""
    records = {(record.check, record.id): record for record in run.records}
    units = defaultdict(list)
    for key, record in records.items():
        units[record.check, record.unit].append(key)
    found = defaultdict(list)
    for item in metrics:
        observe = run.catalog.find(item.metric).metric.observe
        for name in getattr(item.change, way):
            named = records.get((item.check, name))
            if named and any(observe([named])):
                found[item.check, name].append((item, False))
            else:
                for key in units[item.check, named.unit if named else name]:
                    found[key].append((item, True))
    return found


def _kind(before: Record, now: Record, lost: _Moves, gained: _Moves) -> str:
    if before.to_json() == now.to_json():
        return "same"
    moved = (before.status, now.status)
    # A twin that was right both times is not to blame for what its unit lost.
    down, up = (
        any(
            item.decides and not (shared and moved == ("passed", "passed"))
            for item, shared in moves
        )
        for moves in (lost, gained)
    )
    if moved == ("passed", "missed") or down:
        return "regressed"
    return "improved" if moved == ("missed", "passed") or up else "changed"
