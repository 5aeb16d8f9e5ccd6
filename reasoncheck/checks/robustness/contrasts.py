"""Two ways of asking the same cases, compared unit by unit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from reasoncheck.core.check import Check
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.core.statistics import ALPHA, drop_bound, mcnemar
from reasoncheck.core.variation import FORWARD, ORIGINAL, REVERSED, Variation


def by_variation(
    records: Sequence[Record], known: Mapping[str, Variation]
) -> dict[Variation, list[Record]]:
    """The records of each check that was varied."""
    groups: dict[str, list[Record]] = {of: [] for of in known}
    for record in records:
        groups.setdefault(record["of"], []).append(record)
    return {variation_of(of, known): own for of, own in groups.items() if own}


def variation_of(of: str, known: Mapping[str, Variation]) -> Variation:
    """A stored run may have varied a check that is not at hand, which gets the defaults."""
    if of in known:
        return known[of]
    absent: Check[Any] = Check()
    absent.name = of
    return Variation(absent)


def own_record(record: Record, asking: Json) -> Record:
    """One asking of a variant, as a record of its own check."""
    return replace(record, id=asking.get("id", record.id), status=asking["status"], data=asking)


def asking_in(record: Record, role: str) -> Json:
    parts: list[Json] = [record["original"], *record["changed"]]
    return next(part for part in parts if part["role"] == role)


def is_right(record: Record, role: str) -> bool:
    return bool(asking_in(record, role)["status"] == "passed")


@dataclass(frozen=True)
class Contrast:
    """The `records` of one variant of one check's cases, as asked in two roles."""

    variation: Variation
    kind: str
    before: str
    after: str
    records: Sequence[Record]

    def share(self, role: str) -> float:
        return fmean(is_right(record, role) for record in self.records)

    def when(self, role: str) -> str:
        return "as written" if role == ORIGINAL else self.variation.meaning(self.kind, role).when

    @property
    def whole(self) -> list[Record]:
        """Those that the token limit did not cut off, since a cut reply shows no shortcut."""
        roles = self.before, self.after
        return [r for r in self.records if not any(asking_in(r, x)["cut_off"] for x in roles)]

    @property
    def drop(self) -> float:
        return self.share(self.before) - self.share(self.after)

    @property
    def interval(self) -> tuple[float, float]:
        """The drop's 95% interval."""
        drops = self._unit_drops(self.records)
        lost, gained = sum(d for d in drops if d > 0), -sum(d for d in drops if d < 0)
        low = -drop_bound(gained, lost, len(drops), ALPHA / 2)
        return min(low, self.drop), max(drop_bound(lost, gained, len(drops), ALPHA / 2), self.drop)

    @property
    def p_value(self) -> float:
        """Of so large a drop by chance."""
        drops = self._unit_drops(self.whole)
        return mcnemar(sum(drop > 0 for drop in drops), sum(drop < 0 for drop in drops))

    def _unit_drops(self, records: Iterable[Record]) -> list[float]:
        drops = defaultdict(list)
        for record in records:
            drops[record.unit].append(is_right(record, self.before) - is_right(record, self.after))
        return [fmean(some) for some in drops.values()]


def contrasts_of(variation: Variation, records: Sequence[Record]) -> Iterator[list[Contrast]]:
    """For each variant of one check, its drop, then that of its second role if it has one.

    Each side is one asking, so that a model which slips at random loses as many cases as it gains.
    """
    for kind in dict.fromkeys([*variation.kinds, *(record["variant"] for record in records)]):
        if some := [record for record in records if record["variant"] == kind]:
            falls = [(ORIGINAL, asking["role"]) for asking in some[0]["changed"]]
            if falls[0][1] == FORWARD:
                falls = [(FORWARD, REVERSED), (REVERSED, FORWARD)]
            yield [Contrast(variation, kind, before, after, some) for before, after in falls]
