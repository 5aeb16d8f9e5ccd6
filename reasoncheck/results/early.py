"""Telling, before a run ends, that one of its gates is certain to fail.

Each gate bets against itself, unit by unit. A fair bet multiplies its stake by 1/x with a chance
of at most x however often one looks (Ville's inequality), so a large gain is proof. The bets
share `EARLY_ALPHA`, which the final tests give up.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean

from reasoncheck.core.metric import Metric, Observation
from reasoncheck.core.record import Record
from reasoncheck.results import wording
from reasoncheck.results.baseline import aligned
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.estimate import estimate
from reasoncheck.results.gate_syntax import Gate
from reasoncheck.results.gates import EARLY_ALPHA
from reasoncheck.results.measure import change_in
from reasoncheck.results.paired import runaway
from reasoncheck.results.records import graded_by_check
from reasoncheck.results.repeats import most_repeats

# The money is split among these shares to stake: small ones find slight faults, large ones gross.
_STAKES = (0.1, 0.3, 0.6, 0.9)


class Watch:
    """Feed it each check's units in an order that was drawn at random, and stop on a sentence.

    `planned` gives the case ids of each unit of each check, for the whole run. A gate that would
    have held, or a model as good as its baseline, is stopped in at most 1% of runs in all.
    Quantities have no bound, so only `no_regression` watches them. The baseline has been `aligned`
    with the plan.
    """

    def __init__(
        self,
        catalog: Catalog,
        gates: Sequence[Gate],
        planned: Mapping[str, Mapping[str, Sequence[str]]],
        baseline: Sequence[Record] = (),
    ) -> None:
        self._catalog = catalog
        watched = [
            gate
            for gate in gates
            if planned.get(gate.entry.check)
            if gate.kind == "no_regression" or not gate.entry.metric.quantity
            if not gate.entry.metric.is_difference
        ]
        graded = graded_by_check(baseline)
        self._evidence = [
            _Evidence(gate, planned[gate.entry.check], graded.get(gate.entry.check, ()))
            for gate in watched
        ]
        self._earlier: dict[tuple[str, str], list[Record]] = defaultdict(list)
        for record in chain.from_iterable(graded.values()):
            self._earlier[record.check, record.unit].append(record)

    def add(self, records: Sequence[Record]) -> str | None:
        """Take every record of one unit. Say which gate is certain to fail, once one is."""
        # Copies of a case come under their own units, and are counted in the least of them.
        unit = min((record.unit for record in records), default="")
        records = [replace(record, unit=unit) for record in records]
        for evidence in self._evidence:
            if records and evidence.gate.entry.check == records[0].check:
                before = self._earlier.get((records[0].check, unit), ())
                evidence.add(records, aligned(self._catalog, before, records))
                if evidence.is_proof(EARLY_ALPHA / len(self._evidence)):
                    return evidence.sentence()
        return None


class _Bet:
    """Money staked again and again, kept as logarithms."""

    def __init__(self) -> None:
        self._money = [0.0] * len(_STAKES)
        self.total = 0.0

    def settle(self, gain: float) -> None:
        """`gain` is what one staked coin wins, and at least -1."""
        self._money = [m + math.log1p(s * gain) for m, s in zip(self._money, _STAKES, strict=True)]

    def against_total(self, surplus: float, most: float, left: int) -> None:
        """Bet that the surpluses of all units, each at `most` that much, sum to less than zero.

        Were that wrong, the `left` units, this one among them, would make up what is missing.
        """
        due = -self.total / left
        if due < most:
            self.settle((due - surplus) / (most - due))
        self.total += surplus
        if self.total + most * (left - 1) < -1e-9:
            self._money = [math.inf] * len(_STAKES)

    def has_won(self, alpha: float) -> bool:
        return fmean(math.exp(min(money, 100)) for money in self._money) >= 1 / alpha


class _Evidence:
    """One gate's bets: one for each chance level that it must beat, and otherwise a single one."""

    def __init__(
        self, gate: Gate, planned: Mapping[str, Sequence[str]], baseline: Sequence[Record]
    ) -> None:
        self.gate, self._metric = gate, gate.entry.metric
        self._reach = _most_gain(self._metric, baseline) if gate.kind == "no_regression" else 0
        self._units = self._left = len(planned)
        self._largest = max(map(len, planned.values()))
        self._bets: dict[str, _Bet] = defaultdict(_Bet)
        self._now: list[Record] = []
        self._before: list[Record] = []
        self._seen: list[Observation] = []
        self._levels: dict[str, float] = defaultdict(float)
        self._sound = True

    def add(self, records: Sequence[Record], before: Sequence[Record]) -> None:
        now = [record for record in records if record.graded]
        seen = list(self._metric.observe(now))
        self._now += now
        self._before += before
        self._seen += seen
        if self.gate.kind == "no_regression":
            if self._reach and (change := change_in(self._metric, before, now)):
                self._bets[""].settle(min(math.fsum(change.drops) / self._reach, 1))
        else:
            size = self._largest * most_repeats(records)
            self._sound &= len(seen) <= size and self._left > 0
            if self._sound:
                for name, (surplus, most) in self._surpluses(seen, now, before).items():
                    self._bets[name].against_total(surplus, most * size, self._left)
        self._left -= 1

    def _surpluses(
        self, seen: Sequence[Observation], now: Sequence[Record], before: Sequence[Record]
    ) -> dict[str, tuple[float, float]]:
        """How far a unit is on the right side of each bar, and the most that one case can be."""
        gate = self.gate
        if gate.kind == "within":
            change = change_in(self._metric, before, now)
            return {
                "": (change.cases * (gate.share - change.drop) if change else 0, 1 + gate.share)
            }
        good = sum(o.value if gate.at_least else 1 - o.value for o in seen if o.value is not None)
        if gate.kind != "above_chance":
            bar = gate.share if gate.at_least else 1 - gate.share
            return {"": (good - bar * len(seen), 1 - bar)}
        levels = self._metric.chance(now) if self._metric.chance and seen else {}
        found = dict.fromkeys(self._bets, (0.0, 1.0))
        for name, level in levels.items():
            self._levels[name] += level * len(seen)
            found[name] = (good - level * len(seen), 1.0)
        return found

    def is_proof(self, alpha: float) -> bool:
        won = [name for name, bet in self._bets.items() if bet.has_won(alpha / len(self._bets))]
        if not won or not self._sound:
            return False
        # The bets suppose that the metric, and its chance level, add up unit by unit. One that
        # does not, such as a score under the worst of several conditions, waits for the end.
        levels = self._metric.chance(self._now) if self._levels and self._metric.chance else {}
        self._sound = _values(self._metric.observe(self._now)) == _values(self._seen) and any(
            not name or math.isclose(levels.get(name, -1) * len(self._seen), self._levels[name])
            for name in won
        )
        if self._sound and self.gate.kind == "no_regression":
            change = change_in(self._metric, self._before, self._now)
            return change is not None and change.drop > 0
        return self._sound

    def sentence(self) -> str:
        change = self.gate.needs_baseline and change_in(self._metric, self._before, self._now)
        so_far = wording.shift(change) if change else f"is {wording.value(estimate(self._seen))}"
        return (
            f'Stopped early, since the gate "{self.gate.text}" is certain to fail: after '
            f"{self._units - self._left:,} of {wording.counted(self._units, 'independent case')}, "
            f"{self._metric.name} {so_far} ({self._metric.meaning})."
        )


def _most_gain(metric: Metric, baseline: Sequence[Record]) -> float:
    """The most by which one unit can improve on the baseline, or 0 if there is no such bound."""
    sizes: dict[str, float] = defaultdict(float)
    for item in metric.observe(baseline) if baseline else ():
        sizes[item.unit] += (item.value or 0) if metric.quantity else 1
    if not sizes or (metric.quantity and metric.better == "higher"):
        return 0
    return max(*sizes.values(), runaway(sizes.values()) if metric.quantity else 0)


def _values(seen: Iterable[Observation]) -> Counter[tuple[str, float | None]]:
    return Counter((item.unit, item.value) for item in seen)
