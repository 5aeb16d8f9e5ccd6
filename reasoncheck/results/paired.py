"""Two runs compared on the same cases."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from statistics import fmean

from reasoncheck.core.metric import Observation
from reasoncheck.core.statistics import (
    ALPHA,
    drop_bound,
    effective_units,
    mcnemar,
    mean_test,
    normal_quantile,
    ratio_bound,
)

# A model that now and then loops until its token limit can look unchanged on a few cases. So the
# bound and the test on a quantity suppose one more unit, which ran away in one of the runs.
_RUNAWAY = 7


@dataclass(frozen=True)
class Change:
    """One metric in two runs. A drop is a change for the worse, whichever way that is.

    `lost` and `gained` count cases; the tests count units, and weigh each by its cases, as the
    value does. `worst_drop` is the one-sided 95% upper bound on the drop, and `room` is how far
    the metric could have dropped. `drops` has each unit's drop, and `sizes` what that is out of.
    """

    before: float
    after: float
    cases: int
    units: int
    lost: tuple[str, ...]
    gained: tuple[str, ...]
    inconclusive: int
    drop: float
    p_worse: float
    p_better: float
    worst_drop: float
    room: float
    effective_units: float
    drops: Sequence[float] = field(repr=False)
    sizes: Sequence[float] = field(repr=False)
    alpha: float = ALPHA
    quantity: str | None = None

    @cached_property
    def detectable(self) -> float | None:
        """The smallest drop, by losing whole units, that a test at `alpha` would have found.

        It is never above a drop that the test did find, nor at or below one that it did not.
        """
        found = self.p_worse <= self.alpha
        moves = [drop for drop in self.drops if drop]
        if found or self.drop <= 0:
            # Start from the changes that cancel out.
            lesser = [drop for drop in moves if (drop < 0) == found]
            moves = lesser + [-drop for drop in lesser]
        unit, spare = _whole_unit(self.sizes), self.units - len(moves)

        def is_found(more: int) -> bool:
            return mean_test(moves + [unit] * more, unit) <= self.alpha

        more = bisect_left(range(spare + 1), True, lo=1, key=is_found)
        drop = (math.fsum(moves) + more * unit) / self.cases
        if found:
            return min(drop, self.drop)
        return drop if more <= spare and drop <= self.room + 1e-9 else None

    def bound(self, alpha: float, times: float = 1) -> float:
        """`worst_drop` at another level, or on so many `times` the cases, all moving alike."""
        return _share_bound(self.drops, self.sizes, alpha, times)

    def cases_needed(self, margin: float) -> int | None:
        """About how many cases like these would bring `worst_drop` within a margin.

        None if a hundred times as many would not.
        """
        multiples = [1.1**step for step in range(1, 50)]
        at = bisect_left(multiples, True, key=lambda times: self.bound(ALPHA, times) <= margin)
        if at == len(multiples):
            return None
        cases = math.ceil(self.cases * (math.ceil if self.quantity else float)(multiples[at]))
        step: int = 10 ** max(len(str(cases)) - 2, 0)
        return math.ceil(cases / step) * step


class RelativeChange(Change):
    """A quantity in two runs. Its drops are shares of the baseline's mean, and may be over 1.

    `lost` has the largest loss first, and `sizes` are the baseline's amounts.
    """

    @cached_property
    def detectable(self) -> float | None:
        if mcnemar(self.units, 0) > self.alpha or not any(self.sizes):
            return None
        whole = math.fsum(self.sizes)
        noise = math.hypot(*self.drops) / whole
        steady = -math.log(self.alpha) * runaway(self.sizes) / whole
        least = math.hypot(normal_quantile(1 - self.alpha) * noise, steady)
        if self.p_worse <= self.alpha:
            return min(least, self.drop)
        return least if least > self.drop else self.drop + noise

    def bound(self, alpha: float, times: float = 1) -> float:
        copies = math.ceil(times)
        return ratio_bound([*self.drops] * copies, [*self.sizes] * copies, alpha, _RUNAWAY)


def runaway(amounts: Collection[float]) -> float:
    """What a unit gains if it ran away in the baseline, and no longer does.

    Among few units that would excuse any rise, so there it is a tenth of their total.
    """
    return min(_RUNAWAY - 1, max(len(amounts) / 10, 1)) * fmean(amounts)


def _whole_unit(sizes: Collection[float]) -> float:
    """The most that a unit can gain. A few outsize ones would leave the rest no say."""
    return sorted(sizes)[(len(sizes) - 1) * 19 // 20]


def _p_values(drops: Sequence[float], reach: float) -> tuple[float, float]:
    """For worse, and for better."""
    reach = reach or max(map(abs, drops))
    return mean_test(drops, reach), mean_test((-drop for drop in drops), reach)


def _share_bound(
    drops: Sequence[float], sizes: Sequence[float], alpha: float, times: float = 1
) -> float:
    """Tango's bound. Parts of units add up to whole ones, which vary more, so it errs high."""
    units = effective_units(sizes) * times
    lost, gained = (math.fsum(max(way * drop, 0) for drop in drops) for way in (1, -1))
    scale = units / math.fsum(sizes)
    return drop_bound(lost * scale, gained * scale, units, alpha)


def compare_amounts(
    before: Iterable[Observation],
    after: Iterable[Observation],
    quantity: str,
    *,
    higher_is_better: bool,
) -> Change | None:
    """`compare` for a quantity. A case may have several amounts, and must know them all."""
    olds, news = _by_case(before), _by_case(after)
    both = [case for case in news if case in olds]
    known = [case for case in both if all(map(math.isfinite, olds[case] + news[case]))]
    if not known:
        return None
    sign = 1 if higher_is_better else -1
    units: dict[str, list[tuple[float, float]]] = defaultdict(list)
    moves = {}
    for case in known:
        old = math.fsum(olds[case]) * len(news[case]) / len(olds[case])
        moves[case[0]] = sign * (old - math.fsum(news[case]))
        units[case[1]].append((moves[case[0]], old))
    drops, amounts = ([math.fsum(c[at] for c in unit) for unit in units.values()] for at in (0, 1))
    total, whole, net = sum(len(news[case]) for case in known), math.fsum(amounts), math.fsum(drops)
    p_worse, p_better = _p_values(drops, runaway(amounts))
    return RelativeChange(
        before=whole / total,
        after=(whole - sign * net) / total,
        cases=len(both),
        units=len(units),
        lost=tuple(sorted((name for name in moves if moves[name] > 0), key=lambda n: -moves[n])),
        gained=tuple(name for name in moves if moves[name] < 0),
        inconclusive=len(both) - len(known),
        drop=net / whole if whole else net and net * math.inf,
        p_worse=p_worse,
        p_better=p_better,
        worst_drop=ratio_bound(drops, amounts, ALPHA, _RUNAWAY),
        room=1.0 if higher_is_better else math.inf,
        effective_units=len(units),
        drops=drops,
        sizes=amounts,
        quantity=quantity,
    )


def _by_case(observations: Iterable[Observation]) -> dict[tuple[str, str], list[float]]:
    cases = defaultdict(list)
    for item in observations:
        cases[item.id, item.unit].append(math.nan if item.value is None else item.value)
    return cases


def compare(
    before: Iterable[Observation], after: Iterable[Observation], *, higher_is_better: bool
) -> Change | None:
    """Compare what both runs observed, if anything.

    A case that is inconclusive in one run counts against the later one: as the worst value after,
    and as the best before. One that is inconclusive in both has not changed.
    """
    worst, sign = (0.0, 1) if higher_is_better else (1.0, -1)
    earlier = {item.id: item.value for item in before}
    olds, news = [], []
    lost: list[str] = []
    gained: list[str] = []
    units: dict[str, list[float]] = defaultdict(list)
    inconclusive = 0
    for item in after:
        if item.id not in earlier:
            continue
        both = (earlier[item.id], item.value)
        inconclusive += None in both
        old, new = (worst if value is None else float(value) for value in both)
        if both[0] is None and both[1] is not None:
            old = 1 - worst
        olds.append(old)
        news.append(new)
        drop = sign * (old - new)
        units[item.unit].append(drop)
        if drop:
            (lost if drop > 0 else gained).append(item.id)
    if not olds:
        return None
    # Rounded, or fractions that cancel out within a unit would count as a change.
    drops = [round(math.fsum(values), 12) for values in units.values()]
    sizes = list(map(len, units.values()))
    p_worse, p_better = _p_values(drops, _whole_unit(sizes))
    return Change(
        before=math.fsum(olds) / len(olds),
        after=math.fsum(news) / len(news),
        cases=len(olds),
        units=len(units),
        lost=tuple(lost),
        gained=tuple(gained),
        inconclusive=inconclusive,
        drop=math.fsum(drops) / len(olds) + 0.0,
        p_worse=p_worse,
        p_better=p_better,
        worst_drop=_share_bound(drops, sizes, ALPHA),
        room=math.fsum(abs(old - worst) for old in olds) / len(olds),
        effective_units=effective_units(sizes),
        drops=drops,
        sizes=sizes,
    )


def units_needed(margin: float, quantity: str | None = None) -> int:
    """The fewest units on which a run that changes nothing is within `margin`."""

    def enough(units: int) -> bool:
        if quantity:
            return ratio_bound([0] * units, [1] * units, ALPHA, _RUNAWAY) <= margin
        return drop_bound(0, 0, units) <= margin

    most = next(2**power for power in count() if enough(2**power))
    return bisect_left(range(most), True, lo=1, key=enough)
