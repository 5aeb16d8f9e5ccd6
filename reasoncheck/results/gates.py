"""Deciding gates on a complete run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reasoncheck.core.record import Record
from reasoncheck.core.statistics import ALPHA, holm, holm_levels
from reasoncheck.results import wording
from reasoncheck.results.estimate import Estimate, estimate, estimate_of
from reasoncheck.results.gate_syntax import Gate
from reasoncheck.results.measure import change_in
from reasoncheck.results.moves import counted_as
from reasoncheck.results.paired import Change
from reasoncheck.results.repeats import most_repeats, repeat_of

# When more cases than this are inconclusive or ungraded, the others cannot speak for them.
MOST_INCONCLUSIVE = 0.2
# A `no_regression` that holds, but leaves a larger drop than this possible, gets a warning.
NOTABLE_DROP = 0.05
NOTABLE_RELATIVE_DROP = 0.25
# The part of the 5% of false alarms that `--rc-stop-early` spends on stopping.
EARLY_ALPHA = 0.01

NEEDS_REPEATS = "needs several samples of each case. Pass --rc-repeats=K, with K over 1."

GateStatus = Literal["passed", "failed", "not_run", "deferred"]


@dataclass(frozen=True)
class Decision:
    """A gate's outcome. "deferred" waits for `merge`; "not_run" needs `--rc-partial` or `-k`.

    `against` are the ids of the cases that count against a gate that failed, worst first.
    """

    gate: str
    metric: str
    status: GateStatus
    detail: str
    warning: str | None = None
    change: Change | None = None
    against: tuple[str, ...] = ()


def undecided(gate: Gate, status: GateStatus, why: str) -> Decision:
    return Decision(gate.text, gate.entry.metric.name, status, why)


def final_alpha(*, stop_early: bool) -> float:
    """The level at which the `no_regression` gates are tested together, at the end of a run."""
    return ALPHA - EARLY_ALPHA * stop_early


def decide(
    gates: Sequence[Gate],
    records: Sequence[Record],
    baseline: Sequence[Record],
    *,
    partial: bool,
    stop_early: bool = False,
) -> list[Decision]:
    """One decision for each gate, from all the records of a run and of its baseline."""
    decisions = [_decide_alone(gate, records, baseline, partial) for gate in gates]
    family = {
        index: decision.change
        for index, decision in enumerate(decisions)
        if gates[index].kind == "no_regression" and decision.status == "passed" and decision.change
    }
    p_values = [change.p_worse for change in family.values()]
    levels = holm_levels(p_values, final_alpha(stop_early=stop_early))
    for index, p_value, level in zip(family, holm(p_values), levels, strict=True):
        change = replace(family[index], alpha=level)
        decisions[index] = _no_regression(gates[index], change, p_value, len(family))
    return [_qualified(g, d, records) for g, d in zip(gates, decisions, strict=True)]


def _decide_alone(
    gate: Gate, records: Sequence[Record], baseline: Sequence[Record], partial: bool
) -> Decision:
    check = gate.entry.check
    cases = [record for record in records if record.check == check]
    graded, repeats = [record for record in cases if record.graded], most_repeats(cases)
    if not cases and partial:
        return undecided(gate, "not_run", f"the {check} check was left out")
    if not cases:
        cause = f"no {check} test ran. Run those tests too, or pass --rc-partial."
        return _decision(gate, False, cause)
    if gate.needs_repeats and repeats == 1:
        return _decision(gate, False, f"this {NEEDS_REPEATS}")
    if not graded:
        return _decision(gate, False, f"the {check} check graded no case")
    earlier = [record for record in baseline if record.check == check and gate.needs_baseline]
    earlier = [record for record in earlier if repeat_of(record) <= repeats]
    # This run's errors answer to --rc-max-errors.
    unknown = {record.id for record in cases if not record.graded and record.status != "error"}
    unknown |= {record.id for record in earlier if not record.graded}
    if len(unknown) > MOST_INCONCLUSIVE * len(cases):
        where = "skipped, or not graded in the baseline" if earlier else "skipped"
        cause = (
            f"{len(unknown):,} of {len(cases):,} cases were {where}. Run them, or deselect them."
        )
        return _decision(gate, False, cause)
    if gate.counts_tokens and not gate.at_least and (cut := _cut_off(gate, graded)):
        replies = len(list(gate.entry.metric.observe(graded)))
        if (count := sum(record["cut_off"] for record in cut)) > MOST_INCONCLUSIVE * replies:
            cause = (
                f"the token limit cut off {count:,} of {replies:,} replies, so their length is not "
                f"known. {_remedy_for(cut)}"
            )
            return replace(_decision(gate, False, cause), against=tuple(r.id for r in cut))
    if gate.needs_baseline:
        return _against_baseline(gate, [record for record in earlier if record.graded], graded)
    return _threshold(gate, graded)


def _qualified(gate: Gate, decision: Decision, records: Sequence[Record]) -> Decision:
    """What a reader should know before trusting a gate that holds, or see of one that fails."""
    if decision.status != "passed":
        return replace(decision, against=_cases(gate, decision.against, records))
    if ungraded := sum(r.check == gate.entry.check and not r.graded for r in records):
        note = f"{wording.counted(ungraded, 'case')} not graded"
        decision = replace(decision, detail=f"{decision.detail}; {note}")
    better, top = gate.entry.metric.better, None if gate.entry.metric.quantity else 1
    if better and not gate.needs_baseline and gate.at_least != (better == "higher"):
        warning = (
            f"{better} is better for this metric, so a worse model passes too. Check the sign."
        )
        decision = replace(decision, warning=warning)
    elif gate.kind in ("value", "low", "high") and gate.share == (
        gate.entry.metric.least if gate.at_least else top
    ):
        warning = "this could not have failed, since every value meets it. Set a real bar."
        decision = replace(decision, warning=warning)
    elif gate.counts_tokens and (cut := _cut_off(gate, records)):
        warning = (
            f"the token limit cut off replies in {wording.counted(len(cut), 'case')}, so they are "
            f"longer than was measured. {_remedy_for(cut)}"
        )
        decision = replace(decision, warning=" ".join(filter(None, [decision.warning, warning])))
    return decision


def _cut_off(gate: Gate, records: Sequence[Record]) -> list[Record]:
    own = [record for record in records if record.check == gate.entry.check and record.graded]
    counted = {item.id for item in gate.entry.metric.observe(own)}
    return [record for record in own if record.id in counted and record.data.get("cut_off")]


def _remedy_for(cut: Sequence[Record]) -> str:
    return "Raise --rc-max-tokens." if any(r.cut_off for r in cut) else "They ended in loops."


def _cases(gate: Gate, names: Sequence[str], records: Sequence[Record]) -> tuple[str, ...]:
    """A metric of whole units names one by its unit, or by a case of it that may be blameless."""
    if not names:
        return ()
    own = [r for r in records if r.check == gate.entry.check and r.graded]
    groups = counted_as(gate.entry.metric, names, own)
    blamed = (next((r for r in group if r.status == "missed"), group[0]) for group in groups)
    return tuple(dict.fromkeys(record.id for record in blamed))


def is_inconclusive(change: Change) -> bool:
    """Whether too little is known to compare. One unknown amount could be of any size."""
    return change.inconclusive > (0 if change.quantity else MOST_INCONCLUSIVE * change.cases)


def _against_baseline(gate: Gate, before: Sequence[Record], after: Sequence[Record]) -> Decision:
    metric = gate.entry.metric
    change = change_in(metric, before, after)
    if change is None:
        return _decision(gate, False, f"no case counts towards {metric.name} in both runs")
    if is_inconclusive(change):
        count = f"{change.inconclusive:,} of {change.cases:,} cases"
        return _decision(gate, False, f"{count} are inconclusive, too many to compare", change)
    if gate.kind == "no_regression":
        # Provisional: `decide` tests these together.
        return _decision(gate, True, "", change)
    if change.worst_drop <= gate.share:
        bound = wording.drop(change, max(change.worst_drop, 0))
        at_most = f"so the true {wording.worsening(change)} is at most {bound}"
        return _decision(gate, True, f"{wording.movement(change)}, {at_most}", change)
    return _decision(
        gate, False, f"{wording.movement(change)}, {_not_within(gate, change)}", change
    )


def _not_within(gate: Gate, change: Change) -> str:
    """Whether the model or the number of cases is at fault."""
    margin = wording.drop(change, gate.share)
    if change.drop >= gate.share:
        return f"which is not within the margin of {margin}. {_meaning(gate)}"
    needed = change.cases_needed(gate.share)
    remedy = f"About {needed:,} would do." if needed else "Choose a wider margin."
    if change.effective_units < 0.9 * change.units:
        remedy += (
            f" Related cases count as one, and these {change.units:,} groups of them differ so "
            f"much in size that they count as {change.effective_units:,.0f}."
        )
    return (
        f"but {change.cases:,} cases are too few to rule out a {wording.worsening(change)} of "
        f"{margin}. {remedy}"
    )


def _meaning(gate: Gate) -> str:
    return f"This metric measures {gate.entry.metric.meaning}."


def _threshold(gate: Gate, records: Sequence[Record]) -> Decision:
    metric = gate.entry.metric
    seen = list(metric.observe(records))
    unknown = sum(item.value is None for item in seen)
    if metric.quantity:
        measured = estimate_of(metric, records)
    else:
        worst = metric.least if gate.at_least else 1.0
        filled = (o._replace(value=worst) if o.value is None else o for o in seen)
        measured = estimate(filled, is_difference=metric.is_difference)
    if not seen:
        return _decision(gate, False, f"no case of this run counts towards {metric.name}")
    if unknown and metric.quantity:
        return _decision(gate, False, f"{unknown:,} of {len(seen):,} cases have no count")
    has_no_value = metric.is_difference and unknown == len(seen)
    if has_no_value or measured.value is None or measured.low is None or measured.high is None:
        return _decision(gate, False, f"{metric.name} has no value on these cases")
    detail = _measured(gate, measured, unknown)
    bar, chance = gate.share, ""
    if gate.kind == "above_chance":
        levels = metric.chance(records) if metric.chance else {}
        if not levels:
            return _decision(gate, False, f"{metric.name} has no chance level on these cases")
        best = max(levels, key=levels.__getitem__)
        value, bar = measured.low, levels[best]
        holds = value > bar
        chance = f", since {wording.chance({best: bar}, metric)}"
        perfect = estimate(item._replace(value=1) for item in seen)
        if gate.is_default and not metric.quantity and (perfect.low or 0) <= bar:
            holds, value, bar = measured.value == 1, measured.value, 1
            chance += ". On so few cases, only a perfect score will do"
    else:
        value = {"low": measured.low, "high": measured.high}.get(gate.kind, measured.value)
        holds = value >= bar if gate.at_least else value <= bar and not measured.beyond
    if holds:
        return _decision(gate, True, detail + chance.replace(", since", ", where", 1))
    sign = 1 if gate.at_least else -1
    short = [o for o in seen if not metric.fit and (o.value is None or sign * (bar - o.value) > 0)]
    short.sort(key=lambda item: math.inf if item.value is None else sign * item.value)
    detail = f"{detail} {_shortfall(gate, measured, value, bar)}{chance}. {_meaning(gate)}"
    return replace(_decision(gate, False, detail), against=tuple(item.id for item in short))


def _shortfall(gate: Gate, measured: Estimate, value: float, bar: float) -> str:
    """How far a gate is from holding. `value` is the measured one, or an end of its interval."""
    if measured.beyond or math.isinf(value):
        return "cannot be shown to meet the gate on these cases"
    is_chance = gate.kind == "above_chance" and (measured.quantity or bar < 1)
    goal = "chance" if is_chance else wording.amount(bar, measured.quantity)
    way = "short of" if gate.at_least else "over"
    own = measured.value if measured.value is not None else value
    met = own >= bar if gate.at_least else own <= bar
    gap = abs(bar - (value if met else own))
    size = wording.amount(gap, measured.quantity) if measured.quantity else wording.points(gap)
    return f"{'may be' if met else 'is'} {size} {way} {goal}"


def _measured(gate: Gate, measured: Estimate, unknown: int) -> str:
    facts = [wording.fraction(measured)]
    if unknown:
        facts.append(f"{unknown:,} inconclusive counted against it")
    if gate.kind != "value":
        facts.append(f"95% interval {wording.interval(measured)}")
    return f"{wording.value(measured)} ({', '.join(facts)})"


def _no_regression(gate: Gate, change: Change, p_value: float, tests: int) -> Decision:
    movement = wording.movement(change)
    test = f"p = {p_value:.2g}" + (f", allowing for {tests} such gates" if tests > 1 else "")
    if change.p_worse <= change.alpha:
        detail = f"{movement}, which is more than noise ({test}). {_meaning(gate)}"
        return _decision(gate, False, detail, change)
    noise = f", which may be noise ({test})" if change.drop > 0 else ""
    decision = _decision(gate, True, f"{movement}{noise}; {wording.sensitivity(change)}", change)
    return replace(decision, warning=_want_of_power(change))


def _want_of_power(change: Change) -> str | None:
    notable = NOTABLE_RELATIVE_DROP if change.quantity else NOTABLE_DROP
    if min(change.worst_drop, change.room) > notable:
        outcome = "could not have failed, since" if change.detectable is None else "held, but"
        return (
            f"this {outcome} {change.cases:,} cases are too few to rule out a "
            f"{wording.worsening(change)} of {wording.drop(change, change.worst_drop)}. "
            "Use more cases. A within() gate would fail until there are enough."
        )
    if change.detectable is None:
        return (
            "this could not have failed, since the baseline had next to nothing to lose. "
            'Add a gate such as "METRIC >= 50%", or choose a better baseline.'
        )
    return None


def _decision(gate: Gate, holds: bool, detail: str, change: Change | None = None) -> Decision:
    status: GateStatus = "passed" if holds else "failed"
    against = change.lost if change and not holds else ()
    return Decision(gate.text, gate.entry.metric.name, status, detail, None, change, against)
