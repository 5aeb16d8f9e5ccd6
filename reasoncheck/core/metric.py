"""How a check describes its metrics. Intervals, gates and comparisons all follow from this."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reasoncheck.core.record import Record
from reasoncheck.core.row import Json


class Observation(NamedTuple):
    """One thing that a metric counts: a case, or a whole unit such as two twins.

    `id` matches it with the same thing in another run. `value` is a boolean or a share from 0
    to 1, or for a quantity any amount from 0 up. None means inconclusive: it is left out of the
    metric's value, and a gate counts it against the model.
    """

    id: str
    unit: str
    value: float | None


Observe = Callable[[Sequence[Record]], Iterable[Observation]]


class Fit(NamedTuple):
    """A quantity that is no mean, with its 95% interval.

    `beyond` says that the model is past what the cases can measure, so `value` is only a floor.
    """

    value: float
    low: float
    high: float
    beyond: bool = False


@dataclass(frozen=True)
class Metric:
    """The mean of some observations. Its functions get one check's graded records.

    `better` is None for a figure that describes a model without ranking it. `chance` gives
    what named strategies that do no reasoning would score on the same cases. `paired` is False
    when the replies decide which cases count, so that two runs cannot be matched case by case.

    A metric is a share unless `quantity` names what it counts, such as "tokens". A quantity that
    is no mean has a `fit`, which gives None when the records cannot tell; `observe` then only says
    which cases count. `chance_words` may reword a strategy's name, to go before "scores 50%".
    One that `is_difference` observes one share less another in each case, so from -1 to 1.
    """

    name: str
    meaning: str
    observe: Observe
    better: Literal["higher", "lower"] | None = "higher"
    headline: bool = False
    chance: Callable[[Sequence[Record]], Mapping[str, float]] | None = None
    paired: bool = True
    quantity: str | None = None
    fit: Callable[[Sequence[Record]], Fit | None] | None = None
    chance_words: Mapping[str, str] = field(default_factory=dict, compare=False)
    is_difference: bool = False

    @property
    def least(self) -> float:
        return -1.0 if self.is_difference else 0.0

    @property
    def why_incomparable(self) -> str | None:
        """Why no run can be called worse than another on this metric, if that is so."""
        if self.better is None:
            return f"{self.name} is neither better high nor better low"
        if self.fit:
            return f"{self.name} is fitted to a whole run, and has no value for each case"
        if not self.paired:
            return f"{self.name} counts other cases in each run, depending on the replies"
        return None


def each(
    value: Callable[[Record], float | None], of: Callable[[Record], bool] | None = None
) -> Observe:
    """Observe `value` in every record, or in those that `of` accepts."""

    def observe(records: Sequence[Record]) -> Iterable[Observation]:
        return (Observation(r.id, r.unit, value(r)) for r in records if of is None or of(r))

    return observe


def by_unit(observations: Iterable[Observation]) -> list[list[float]]:
    """The values that are known, in one list for each unit."""
    units = defaultdict(list)
    for item in observations:
        if item.value is not None:
            units[item.unit].append(item.value)
    return list(units.values())


@dataclass(frozen=True)
class Breakdown:
    """Metrics measured again within each group, as in `proofs.accuracy[hops=3]`.

    A record whose group is None is in no group. `among` names a record's kind, as in "pairs",
    where a check has kinds so unlike that a group's misses can be compared only within one.
    """

    name: str
    group: Callable[[Record], str | None]
    metrics: tuple[str, ...]
    among: Callable[[Record], str] | None = None


@dataclass(frozen=True)
class Findings:
    """What is not a share: plain sentences on how the model fails, and figures as JSON values.

    `settings` are those that the records' outputs were made with, which a replay cannot change.
    `warnings` are sentences that the verdict must repeat, since it would mislead without them.
    """

    sentences: tuple[str, ...] = ()
    figures: Json = field(default_factory=dict)
    settings: Json = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
