"""A metric's value with its 95% interval."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

from reasoncheck.core.metric import Metric, Observation, by_unit
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.core.statistics import mean_interval, ratio_bound


@dataclass(frozen=True)
class Estimate:
    """`count` of `total`, from `units` independent units. With no total there is no value.

    For a `quantity`, `high` may be infinite, and a value that is `beyond` is only a floor.
    """

    value: float | None
    count: float
    total: int
    low: float | None
    high: float | None
    units: int
    inconclusive: int
    quantity: str | None = None
    beyond: bool = False

    @classmethod
    def from_json(cls, row: Json) -> "Estimate":
        """From a metric's entry in `summary.json`, where an open end is null."""
        stored = {item.name: row[item.name] for item in fields(cls) if item.name in row}
        if stored["low"] is not None and stored["high"] is None:
            stored["high"] = math.inf
        return cls(**stored)


def estimate_of(metric: Metric, records: Sequence[Record]) -> Estimate:
    measured = estimate(metric.observe(records), metric.quantity, metric.is_difference)
    if metric.fit is None or not measured.total:
        return measured
    fit = metric.fit(records)
    found = fit._asdict() if fit else dict.fromkeys(("value", "low", "high"))
    return replace(measured, count=measured.total, **found)


def estimate(
    observations: Iterable[Observation], quantity: str | None = None, is_difference: bool = False
) -> Estimate:
    seen = list(observations)
    units, inconclusive = by_unit(seen), sum(item.value is None for item in seen)
    if not units:
        return Estimate(None, 0, 0, None, None, 0, inconclusive, quantity)
    sums, sizes = list(map(math.fsum, units)), list(map(len, units))
    count, total = math.fsum(sums), sum(sizes)
    value = count / total
    if quantity:
        low = max(0.0, -ratio_bound([-part for part in sums], sizes, 0.025, value, reach=0))
        high = ratio_bound(sums, sizes, 0.025, value)
    else:
        low, high = mean_interval(units, is_difference=is_difference)
    whole = int(count) if count.is_integer() else count
    return Estimate(value, whole, total, low, high, len(units), inconclusive, quantity)
