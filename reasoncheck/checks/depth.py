"""Depth: the length at which a model's pass rate has fallen halfway from 100% to chance."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from statistics import fmean
from typing import NamedTuple

from reasoncheck.core.metric import Findings, Fit, Metric, Observation
from reasoncheck.core.record import Record

# Each end of the interval is wrong at most this often.
_TAIL = 0.025
# Cut-off replies leave no depth to report when they could have raised it by more than this factor.
_LEEWAY = 1.25


class _Rung(NamedTuple):
    """`share` of the cases of one length passed, and it takes `bar` to clear the rung."""

    length: int
    share: float
    bar: float
    units: int

    @property
    def is_cleared(self) -> bool:
        return self.share >= self.bar

    @property
    def is_certain(self) -> bool:
        """By Hoeffding's bound, which holds on few units and for units that are half right."""
        sides = (self.share, self.bar), (1 - self.share, 1 - self.bar)
        divergence = sum(seen * math.log(seen / due) for seen, due in sides if seen)
        return self.units * divergence >= -math.log(_TAIL)


@dataclass(frozen=True)
class Ladder:
    """A check's cases at each of `lengths`, which are counted in `quantity`, such as "hops".

    `length_of` is None for a case that is on no ladder. `chance` is what a case scores with no
    reasoning. `is_cut_off` tells a miss that is due to the token limit alone.
    """

    check: str
    quantity: str
    lengths: tuple[int, ...]
    length_of: Callable[[Record], int | None]
    chance: Callable[[Record], float]
    is_cut_off: Callable[[Record], bool]

    @property
    def metric(self) -> Metric:
        return Metric(
            f"{self.check}.depth",
            "the length at which the pass rate has fallen halfway to chance",
            self._observe,
            headline=True,
            paired=False,
            quantity=self.quantity,
            fit=self.fit,
        )

    def fit(self, records: Sequence[Record]) -> Fit | None:
        """None unless every rung has cases, and the token limit did not decide the figure.

        Nothing is known between two rungs, so the interval's ends are rungs: the last up to which
        all are surely cleared, and the first from which all are surely failed. A cut-off reply is
        a miss for the value and the low end, and a pass for the high end.
        """
        groups = self._groups(records)
        if not self._is_whole(groups):
            return None
        worst, best = self._rungs(groups, excuse=False), self._rungs(groups, excuse=True)
        value = _crossing(worst)
        if _crossing(best) > value * _LEEWAY:
            return None
        failed = takewhile(lambda rung: rung.is_certain and not rung.is_cleared, best[::-1])
        high = min((rung.length for rung in failed), default=math.inf)
        return Fit(value, _surely_cleared(worst), high, all(rung.is_cleared for rung in worst))

    def with_findings(self, found: Findings, records: Sequence[Record]) -> Findings:
        """The check's findings, and what the reader must know of the depth or of its absence."""
        groups = self._groups(records)
        if self._is_whole(groups):
            return replace(
                found,
                sentences=(*self._depth_in_words(records), *found.sentences),
                warnings=(*found.warnings, *self._cut_offs(groups, records)),
            )
        if not groups or not groups.keys() <= set(self.lengths) or max(groups) < self.lengths[2]:
            return found
        why = (
            f"There is no {self.check}.depth, which needs cases of {_listed(self.lengths)} "
            f"{self.quantity}. This run has only {_listed(sorted(groups))}."
        )
        return replace(found, sentences=(*found.sentences, why))

    def _observe(self, records: Sequence[Record]) -> Iterator[Observation]:
        groups = self._groups(records)
        for length in self.lengths if self._is_whole(groups) else ():
            yield from (Observation(r.id, r.unit, r.status == "passed") for r in groups[length])

    def _groups(self, records: Sequence[Record]) -> dict[int, list[Record]]:
        groups = defaultdict(list)
        for record in records:
            if length := self.length_of(record):
                groups[length].append(record)
        return groups

    def _is_whole(self, groups: dict[int, list[Record]]) -> bool:
        # Where chance passes everything, there is no way to fall halfway to it.
        return all(any(self.chance(r) < 1 for r in groups.get(n, ())) for n in self.lengths)

    def _rungs(self, groups: dict[int, list[Record]], *, excuse: bool) -> list[_Rung]:
        return [
            _Rung(
                length,
                fmean(
                    r.status == "passed" or (excuse and self._was_cut(r)) for r in groups[length]
                ),
                (1 + fmean(map(self.chance, groups[length]))) / 2,
                len({record.unit for record in groups[length]}),
            )
            for length in self.lengths
        ]

    def _was_cut(self, record: Record) -> bool:
        # A loop would have missed under any limit.
        return record.status != "passed" and not record.looped and self.is_cut_off(record)

    def _depth_in_words(self, records: Sequence[Record]) -> Iterator[str]:
        if (fit := self.fit(records)) is None:
            return
        if fit.beyond:
            yield f"It cleared the top rung: its depth is beyond {fit.value:g} {self.quantity}."
        elif fit.value:
            yield f"Its pass rate falls halfway to chance at about {fit.value:.1f} {self.quantity}."
        else:
            yield "Its pass rate is nearer chance than 100% on the first rung, so its depth is 0."

    def _cut_offs(
        self, groups: dict[int, list[Record]], records: Sequence[Record]
    ) -> Iterator[str]:
        cut = {length: sum(map(self._was_cut, groups[length])) for length in self.lengths}
        if not any(cut.values()):
            return
        total = sum(len(groups[length]) for length in self.lengths)
        where = f"{_listed([length for length, count in cut.items() if count])} {self.quantity}"
        said = f"The token limit cut off {sum(cut.values()):,} of {total:,} cases, at {where}."
        if self.fit(records):
            yield f"{said} {self.check}.depth counts them as misses, which changes it little."
        else:
            least = _surely_cleared(self._rungs(groups, excuse=False))
            floor = f" It is at least {least}." if least else ""
            yield f"{said} So {self.check}.depth cannot be told.{floor} Raise --rc-max-tokens."


def _crossing(rungs: Sequence[_Rung]) -> float:
    """Where a line through the rungs, on a doubling scale, first falls below their bars."""
    if not rungs[0].is_cleared:
        return 0.0
    for last, rung in pairwise(rungs):
        if not rung.is_cleared:
            above, below = last.share - last.bar, rung.bar - rung.share
            return last.length * math.pow(rung.length / last.length, above / (above + below))
    return float(rungs[-1].length)


def _surely_cleared(rungs: Sequence[_Rung]) -> int:
    cleared = takewhile(lambda rung: rung.is_certain and rung.is_cleared, rungs)
    return max((rung.length for rung in cleared), default=0)


def _listed(numbers: Sequence[int]) -> str:
    *first, last = map(str, numbers)
    return f"{', '.join(first)} and {last}" if first else last
