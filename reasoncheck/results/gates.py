"""Deciding gates on a complete run."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reasoncheck.core.record import Record
from reasoncheck.results import wording
from reasoncheck.results.estimate import Estimate, estimate
from reasoncheck.results.gate_syntax import Gate
from reasoncheck.results.measure import change_in
from reasoncheck.results.paired import ALPHA, Change, holm

# A comparison in which more cases than this are inconclusive says nothing about the rest.
MOST_INCONCLUSIVE = 0.2
# A `no_regression` that holds, but leaves a larger drop than this possible, gets a warning.
NOTABLE_DROP = 0.05

GateStatus = Literal["passed", "failed", "not_run", "deferred"]
ByCheck = Mapping[str, Sequence[Record]]


@dataclass(frozen=True)
class Decision:
    """A gate's outcome. "deferred" waits for `merge`; "not_run" needs `--rc-partial`."""

    gate: str
    metric: str
    status: GateStatus
    detail: str
    warning: str | None = None
    change: Change | None = None


def undecided(gates: Sequence[Gate], status: GateStatus, detail: str) -> list[Decision]:
    return [Decision(gate.text, gate.entry.metric.name, status, detail) for gate in gates]


def decide(
    gates: Sequence[Gate],
    graded: ByCheck,
    baseline: ByCheck,
    *,
    selected: Collection[str],
    partial: bool,
) -> list[Decision]:
    """`graded` and `baseline` hold graded records. `selected` are the checks that had cases."""
    decisions = [_decide_alone(gate, graded, baseline, selected, partial) for gate in gates]
    family = {
        index: decision.change
        for index, decision in enumerate(decisions)
        if gates[index].kind == "no_regression" and decision.status == "passed" and decision.change
    }
    corrected = holm([change.p_worse for change in family.values()])
    for (index, change), p_value in zip(family.items(), corrected, strict=True):
        decisions[index] = _no_regression(gates[index], change, p_value, len(family))
    return decisions


def _decide_alone(
    gate: Gate, graded: ByCheck, baseline: ByCheck, selected: Collection[str], partial: bool
) -> Decision:
    check, metric = gate.entry.check, gate.entry.metric
    if check not in selected:
        if partial:
            return Decision(gate.text, metric.name, "not_run", f"the {check} check was left out")
        cause = f"no {check} test ran. Run those tests too, or pass --rc-partial."
        return _decision(gate, False, cause)
    if not graded.get(check):
        return _decision(gate, False, f"the {check} check graded no case")
    if not gate.needs_baseline:
        return _threshold(gate, graded[check])
    change = change_in(metric, baseline.get(check, ()), graded[check])
    if change is None:
        return _decision(gate, False, f"no case counts towards {metric.name} in both runs")
    if change.inconclusive > MOST_INCONCLUSIVE * change.cases:
        cause = f"{change.inconclusive} of {change.cases} cases are inconclusive in one of the runs"
        return _decision(gate, False, cause, change)
    if gate.kind == "no_regression":
        # Provisional: `decide` tests these together.
        return _decision(gate, True, "", change)
    bound = wording.points(max(change.worst_drop, 0))
    detail = f"{wording.movement(change)}; the drop is at most {bound}"
    return _decision(gate, change.worst_drop <= gate.share, detail, change)


def _threshold(gate: Gate, records: Sequence[Record]) -> Decision:
    seen = list(gate.entry.metric.observe(records))
    worst = 0.0 if gate.at_least else 1.0
    measured = estimate(o._replace(value=worst) if o.value is None else o for o in seen)
    value = {"low": measured.low, "high": measured.high}.get(gate.kind, measured.value)
    if value is None:
        return _decision(
            gate, False, f"no case of this run counts towards {gate.entry.metric.name}"
        )
    detail = _measured(gate, measured)
    if inconclusive := sum(item.value is None for item in seen):
        detail += f", with {inconclusive} inconclusive counted against it"
    return _decision(gate, value >= gate.share if gate.at_least else value <= gate.share, detail)


def _measured(gate: Gate, measured: Estimate) -> str:
    text = f"{wording.percent(measured.value)} ({wording.fraction(measured)})"
    return text if gate.kind == "value" else f"{text}, 95% interval {wording.interval(measured)}"


def _no_regression(gate: Gate, change: Change, p_value: float, tests: int) -> Decision:
    change = replace(change, alpha=ALPHA / tests)
    holds = p_value > ALPHA
    correction = " after Holm's correction" if tests > 1 else ""
    detail = (
        f"{wording.movement(change)}, p = {p_value:.2g}{correction}; {wording.sensitivity(change)}"
    )
    decision = _decision(gate, holds, detail, change)
    if holds and change.worst_drop > NOTABLE_DROP:
        warning = (
            f"this may hold only for want of cases: a drop of {wording.points(change.worst_drop)} "
            "is not ruled out. Use more cases (--rc-suite=release), or a within() gate."
        )
        return replace(decision, warning=warning)
    return decision


def _decision(gate: Gate, holds: bool, detail: str, change: Change | None = None) -> Decision:
    status: GateStatus = "passed" if holds else "failed"
    return Decision(gate.text, gate.entry.metric.name, status, detail, change=change)
