"""The intervals and tests that checks and gates share. They count independent units."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from statistics import NormalDist

ALPHA = 0.05


def effective_units(sizes: Collection[float]) -> float:
    """How many units of equal size would say as much about a mean that weighs every case alike.

    Kish's count matches only the variance, and its intervals are too narrow when one unit
    outweighs the rest. Weighing the sizes once more allows for that skew.
    """
    return sum(sizes) * sum(size**2 for size in sizes) / sum(size**3 for size in sizes)


def wilson(share: float, units: float) -> tuple[float, float]:
    """The Wilson interval, written out because SciPy's takes only whole counts.

    Two twins can be half right, and F1 is a fraction. Either varies less than a unit that is all
    or nothing, so the interval errs on the wide side.
    """
    z = normal_quantile(0.975)
    centre = share + z * z / (2 * units)
    spread = z * math.sqrt(share * (1 - share) / units + z * z / (4 * units * units))
    scale = 1 + z * z / units
    low = 0.0 if share == 0 else (centre - spread) / scale
    high = 1.0 if share == 1 else (centre + spread) / scale
    return low, high


def mean_interval(
    units: Sequence[Sequence[float]], *, is_difference: bool = False
) -> tuple[float, float]:
    """The 95% interval of the mean of shares, or of paired differences, given unit by unit."""
    sums, sizes = list(map(math.fsum, units)), list(map(len, units))
    count = effective_units(sizes)
    if not is_difference:
        return wilson(math.fsum(sums) / sum(sizes), count)
    up, down = (count * math.fsum(max(s * way, 0) for s in sums) / sum(sizes) for way in (1, -1))
    return -drop_bound(down, up, count, ALPHA / 2), drop_bound(up, down, count, ALPHA / 2)


def ratio_bound(
    tops: Sequence[float], bottoms: Sequence[float], alpha: float, jump: float, reach: float = 2
) -> float:
    """A one-sided upper bound on `sum(tops) / sum(bottoms)`, which have one number for each unit.

    A t bound is too low on skewed data, as most samples lack the largest values. So one such unit
    is supposed: `reach` times as far from the ratio as any that was seen, and at least `jump`.
    """
    whole, units = math.fsum(bottoms), len(bottoms)
    if max(bottoms) >= whole:
        return math.inf
    ratio = math.fsum(tops) / whole
    # Each unit is measured from the ratio of the others, or a large one would hide its own error.
    errors = [(y - ratio * x) / (1 - x / whole) for y, x in zip(tops, bottoms, strict=True)]
    unseen = max(reach * max(map(abs, errors)), jump * whole / units)
    z = normal_quantile(1 - alpha)
    student = z + (z**3 + z) / (4 * (units - 1))
    return ratio + (unseen + student * math.hypot(*errors, unseen)) / (whole + whole / units)


@cache
def normal_quantile(probability: float) -> float:
    """From the standard library, so that a run with no baseline does not wait for SciPy."""
    return NormalDist().inv_cdf(probability)


def mcnemar(lost: int, gained: int) -> float:
    """The exact one-sided p-value of losing this many units or more, were the models equal."""
    from scipy.special import bdtrc

    return float(bdtrc(lost - 1, lost + gained, 0.5)) if lost else 1.0


def log_fisher(hits: int, drawn: int, marked: int, total: int) -> float:
    """The log of the chance that `hits` or more of those `drawn` are among the `marked`.

    Written out because nearly every run needs it, and importing scipy.stats takes a second.
    """

    def log_ways(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    counts = range(hits, min(drawn, marked) + 1)
    logs = [log_ways(marked, k) + log_ways(total - marked, drawn - k) for k in counts]
    most = max(logs)
    return most + math.log(math.fsum(math.exp(log - most) for log in logs)) - log_ways(total, drawn)


def mean_test(drops: Iterable[float], reach: float) -> float:
    """The one-sided p-value of drops this large, were their mean zero. There is one for each unit.

    Many small losses may be the price of a rare large gain that these units lack, which misleads
    a t test and any test of signs. Gaffke's test supposes one more unit that gained `reach`, and
    asks how often the gains then outweigh the losses under exponential weights. It holds for any
    skew if no unit can gain more, and is McNemar's if every unit moved by `reach` or not at all.
    """
    import numpy as np
    from scipy.optimize import brentq

    moves = np.array([drop for drop in drops if drop])
    if not moves.size or moves.max() < 0:
        return 1.0
    # A loss counts for no more than the gain that is supposed, or one unit could decide the test.
    reach = max(reach, -moves.min())
    gains = np.append(np.maximum(-moves / reach, -1), 1)
    if (abs(gains) == 1).all():
        return mcnemar(int((moves > 0).sum()), int((moves < 0).sum()))
    # The tail of the weighted sum, by Barndorff-Nielsen's saddlepoint formula.
    edge = 1 - 1e-12
    tilt = brentq(lambda t: (gains / (1 - t * gains)).sum(), edge / gains.min(), edge)
    if abs(tilt) < 1e-4:  # where the formula is 0/0, and this is its limit
        return NormalDist().cdf(-(gains**3).sum() / 3 / math.hypot(*gains) ** 3)
    root = math.copysign(math.sqrt(2 * np.log1p(-tilt * gains).sum()), tilt)
    wald = tilt * np.linalg.norm(gains / (1 - tilt * gains))
    return math.erfc((root + math.log(wald / root) / root) / math.sqrt(2)) / 2


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted = [1.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def holm_levels(p_values: Sequence[float], alpha: float = ALPHA) -> list[float]:
    """The level that each test must reach under Holm's method, given how the others came out."""
    levels = []
    for index in range(len(p_values)):
        waiting = len(p_values)
        for other in sorted([*p_values[:index], *p_values[index + 1 :]]):
            if other > alpha / waiting:
                break
            waiting -= 1
        levels.append(alpha / waiting)
    return levels


def drop_bound(lost: float, gained: float, units: float, alpha: float = ALPHA) -> float:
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
