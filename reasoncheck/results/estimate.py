"""A metric's value with its 95% Wilson interval."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

from reasoncheck.core.metric import Observation


@dataclass(frozen=True)
class Estimate:
    """`count` of `total`, from `units` independent units. With no total there is no value."""

    value: float | None
    count: float
    total: int
    low: float | None
    high: float | None
    units: int
    inconclusive: int


def estimate(observations: Iterable[Observation]) -> Estimate:
    seen = list(observations)
    values = [item.value for item in seen if item.value is not None]
    inconclusive = len(seen) - len(values)
    if not values:
        return Estimate(None, 0, 0, None, None, 0, inconclusive)
    count = math.fsum(values)
    units = len({item.unit for item in seen if item.value is not None})
    value = count / len(values)
    low, high = wilson(value, units)
    whole = int(count) if count.is_integer() else count
    return Estimate(value, whole, len(values), low, high, units, inconclusive)


def wilson(share: float, units: int) -> tuple[float, float]:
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


@cache
def normal_quantile(probability: float) -> float:
    """From the standard library, so that a run with no baseline does not wait for SciPy."""
    return NormalDist().inv_cdf(probability)
