"""Two runs compared on the same cases."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reasoncheck.core.metric import Observation
from reasoncheck.results.estimate import normal_quantile

ALPHA = 0.05


@dataclass(frozen=True)
class Change:
    """One metric in two runs. A drop is a change for the worse, whichever way that is.

    `lost` and `gained` count cases; the tests count units. `worst_drop` is the one-sided 95%
    upper bound on the drop. `churn` counts the units each way whose changes cancel out, and
    `room` is how far the metric could have dropped.
    """

    before: float
    after: float
    cases: int
    units: int
    lost: tuple[str, ...]
    gained: tuple[str, ...]
    inconclusive: int
    lost_units: float
    gained_units: float
    churn: int
    drop: float
    p_worse: float
    p_better: float
    worst_drop: float
    room: float
    alpha: float = ALPHA

    @property
    def detectable(self) -> float | None:
        """The smallest drop that a test at `alpha` would have found, if there is one."""
        for lost in range(self.churn + 1, self.units - self.churn + 1):
            if mcnemar(lost, self.churn) <= self.alpha:
                drop = (lost - self.churn) / self.units
                return drop if drop <= self.room else None
        return None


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
    drops: dict[str, list[float]] = defaultdict(list)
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
        drops[item.unit].append(drop)
        if drop:
            (lost if drop > 0 else gained).append(item.id)
    if not olds:
        return None
    unit_drops = [math.fsum(values) / len(values) for values in drops.values()]
    down = [drop for drop in unit_drops if drop > 0]
    up = [-drop for drop in unit_drops if drop < 0]
    units = len(unit_drops)
    return Change(
        before=math.fsum(olds) / len(olds),
        after=math.fsum(news) / len(news),
        cases=len(olds),
        units=units,
        lost=tuple(lost),
        gained=tuple(gained),
        inconclusive=inconclusive,
        lost_units=math.fsum(down),
        gained_units=math.fsum(up),
        churn=min(len(down), len(up)),
        drop=sign * (math.fsum(olds) - math.fsum(news)) / len(olds) + 0.0,
        p_worse=mcnemar(len(down), len(up)),
        p_better=mcnemar(len(up), len(down)),
        worst_drop=drop_bound(math.fsum(down), math.fsum(up), units),
        room=math.fsum(abs(old - worst) for old in olds) / len(olds),
    )


def mcnemar(lost: int, gained: int) -> float:
    """The exact one-sided p-value of losing this many units or more, were the models equal."""
    from scipy.special import bdtrc

    return float(bdtrc(lost - 1, lost + gained, 0.5)) if lost else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def drop_bound(lost: float, gained: float, units: int, alpha: float = ALPHA) -> float:
    """Tango's score bound for paired proportions, one-sided at 95%.

    Half a unit of continuity correction keeps it at its level when few units change, which is
    the usual case between two checkpoints.
    """
    from scipy.optimize import brentq

    def excess(drop: float) -> float:
        linear = (2 * units - lost + gained) * drop - lost - gained
        root = math.sqrt(max(0.0, linear**2 + 8 * units * gained * drop * (1 - drop)))
        gain_rate = (root - linear) / (4 * units)
        variance = max(0.0, units * (2 * gain_rate + drop * (1 - drop)))
        return lost - gained + 0.5 - units * drop + normal_quantile(1 - alpha) * math.sqrt(variance)

    return 1.0 if excess(1.0) >= 0 else float(brentq(excess, (lost - gained) / units, 1.0))


def units_needed(margin: float) -> int:
    """The fewest units on which a run that changes nothing is within `margin`."""
    few, enough = 0, 1
    while drop_bound(0, 0, enough) > margin:
        few, enough = enough, enough * 2
    while enough - few > 1:
        middle = (few + enough) // 2
        few, enough = (middle, enough) if drop_bound(0, 0, middle) > margin else (few, middle)
    return enough
