"""Depth: the length at which a model's pass rate has fallen halfway from 100% to chance."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from statistics import fmean
from typing import NamedTuple

from reasoncheck.core.metric import Findings, Fit, Metric, Observation
from reasoncheck.core.phrases import listed
from reasoncheck.core.record import Record

# Each end of the interval is wrong at most this often.
_TAIL = 0.025
# Cut-off replies leave no depth to report when they could have raised it by more than this factor.
_LEEWAY = 1.25


class _Rung(NamedTuple):
    """The cases of one length. It takes a pass rate of `bar` to clear the rung.

    `cut` counts those that missed only because of the token limit.
    """

    length: int
    records: Sequence[Record]
    passed: int
    cut: int
    bar: float

    @property
    def share(self) -> float:
        return self.passed / len(self.records)

    @property
    def is_cleared(self) -> bool:
        return self.share >= self.bar

    @property
    def is_certain(self) -> bool:
        """By Hoeffding's bound, which holds on few units and for units that are half right."""
        sides = (self.share, self.bar), (1 - self.share, 1 - self.bar)
        divergence = sum(seen * math.log(seen / due) for seen, due in sides if seen)
        return len({record.unit for record in self.records}) * divergence >= -math.log(_TAIL)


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
        if not (worst := self._rungs(records)):
            return None
        best = [rung._replace(passed=rung.passed + rung.cut) for rung in worst]
        value = _crossing(worst)
        if _crossing(best) > value * _LEEWAY:
            return None
        failed = takewhile(lambda rung: rung.is_certain and not rung.is_cleared, best[::-1])
        high = min((rung.length for rung in failed), default=math.inf)
        return Fit(value, _surely_cleared(worst), high, all(rung.is_cleared for rung in worst))

    def with_findings(self, found: Findings, records: Sequence[Record]) -> Findings:
        """The check's findings, and what the reader must know of the depth or of its absence."""
        if rungs := self._rungs(records):
            fit = self.fit(records)
            sentences = (self._in_words(fit), *found.sentences) if fit else found.sentences
            warnings = (*found.warnings, *self._cut_offs(rungs, fit))
            return replace(found, sentences=sentences, warnings=warnings)
        seen = {length for length in map(self.length_of, records) if length}
        if not seen <= set(self.lengths) or max(seen, default=0) < self.lengths[2]:
            return found
        why = (
            f"There is no {self.check}.depth, which needs cases of {listed(self.lengths)} "
            f"{self.quantity}. This run has only {listed(sorted(seen))}."
        )
        return replace(found, sentences=(*found.sentences, why))

    def _observe(self, records: Sequence[Record]) -> Iterator[Observation]:
        for rung in self._rungs(records):
            yield from (Observation(r.id, r.unit, r.passed) for r in rung.records)

    def _rungs(self, records: Sequence[Record]) -> list[_Rung]:
        """One for each length, or none at all if any is missing."""
        rungs = []
        for length in self.lengths:
            own = [record for record in records if self.length_of(record) == length]
            chances = list(map(self.chance, own))
            # Where chance passes everything, there is no way to fall halfway to it.
            if min(chances, default=1) >= 1:
                return []
            missed = [record for record in own if not record.passed]
            # A loop would have missed under any limit.
            cut = sum(not record.looped and self.is_cut_off(record) for record in missed)
            rungs.append(_Rung(length, own, len(own) - len(missed), cut, (1 + fmean(chances)) / 2))
        return rungs

    def _in_words(self, fit: Fit) -> str:
        if fit.beyond:
            return f"It cleared the top rung: its depth is beyond {fit.value:g} {self.quantity}."
        if not fit.value:
            return "Its pass rate is nearer chance than 100% on the first rung, so its depth is 0."
        return f"Its pass rate falls halfway to chance at about {fit.value:.1f} {self.quantity}."

    def _cut_offs(self, rungs: Sequence[_Rung], fit: Fit | None) -> Iterator[str]:
        if not (cut := sum(rung.cut for rung in rungs)):
            return
        total = sum(len(rung.records) for rung in rungs)
        where = f"{listed(rung.length for rung in rungs if rung.cut)} {self.quantity}"
        said = f"The token limit cut off {cut:,} of {total:,} cases, at {where}."
        if fit:
            yield f"{said} {self.check}.depth counts them as misses, which changes it little."
        else:
            floor = f" It is at least {least}." if (least := _surely_cleared(rungs)) else ""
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
