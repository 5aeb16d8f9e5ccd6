"""What the records of variants show: two ways of asking compared unit by unit, and the metrics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from reasoncheck.core.check import Check
from reasoncheck.core.metric import Metric, Observation, each
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.core.statistics import mcnemar, mean_interval, wilson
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
        units = [[drop] for drop in self._unit_drops(self.records)]
        low, high = mean_interval(units, is_difference=True)
        return min(low, self.drop), max(high, self.drop)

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


def by_kind(variation: Variation, records: Sequence[Record]) -> dict[str, list[Record]]:
    """The records of each variant of one check, in the check's own order."""
    groups: dict[str, list[Record]] = {kind: [] for kind in variation.kinds}
    for record in records:
        groups.setdefault(record["variant"], []).append(record)
    return {kind: some for kind, some in groups.items() if some}


def contrasts_of(variation: Variation, records: Sequence[Record]) -> Iterator[list[Contrast]]:
    """For each variant of one check, its drop, then that of its second role if it has one.

    Each side is one asking, so that a model which slips at random loses as many cases as it gains.
    """
    for kind, some in by_kind(variation, records).items():
        falls = [(ORIGINAL, asking["role"]) for asking in some[0]["changed"]]
        if falls[0][1] == FORWARD:
            falls = [(FORWARD, REVERSED), (REVERSED, FORWARD)]
        yield [Contrast(variation, kind, before, after, some) for before, after in falls]


def passes(record: Record) -> bool:
    return record.status == "passed"


def original_passes(record: Record) -> bool:
    return is_right(record, ORIGINAL)


def originals(records: Sequence[Record]) -> list[Record]:
    """One record for each original of one check, however many variants it has."""
    return list({record["original"]["id"]: record for record in records}.values())


def is_above_chance(variation: Variation, records: Sequence[Record], role: str = ORIGINAL) -> bool:
    share = fmean(is_right(record, role) for record in records)
    chance = variation.chance([own_record(r, asking_in(r, ORIGINAL)) for r in records])
    return wilson(share, len({record.unit for record in records}))[0] > chance


def why_no_headline(variation: Variation, records: Sequence[Record]) -> str | None:
    """The start of a sentence, if one check's variants cannot say how robust the model is.

    A guesser keeps its lucky cases, and a weak model its easiest, in every variant. Where none is
    missed there is no such selection, even if the cases are too few to rule out luck.
    """
    written, noun = originals(records), variation.noun
    right = sum(map(original_passes, written))
    if not right:
        return f"No {noun} is right as written"
    if right < len(written) and not is_above_chance(variation, written):
        return (
            f"With {right:,} of {len(written):,} {noun}s right as written, the model cannot be "
            "told from guessing"
        )
    counted = filter(original_passes, records)
    only_hints = all(r["variant"] == "hint" and r.data.get("alone") for r in counted)
    if only_hints and not variation.hint_is_enough:
        return f"The {noun}s that are right as written have no variant but the hint"
    return None


def worst_variant(records: Sequence[Record]) -> list[Record]:
    """The records, right as written, of the variant that keeps the smallest share of them right.

    Of equals it is the one with most cases. At least one original must be right.
    """
    groups = defaultdict(list)
    for record in filter(original_passes, records):
        groups[record["variant"]].append(record)
    ranks = {kind: (fmean(map(passes, some)), -len(some), kind) for kind, some in groups.items()}
    return groups[min(ranks, key=ranks.__getitem__)]


def headline(variation: Variation) -> Metric:
    def observe(records: Sequence[Record]) -> Iterable[Observation]:
        own = [record for record in records if record["of"] == variation.of]
        return () if why_no_headline(variation, own) else each(passes)(worst_variant(own))

    return Metric(
        variation.headline,
        f"of the {variation.noun}s that are right as written, those still right under the worst "
        "variant",
        observe,
        headline=True,
        paired=False,
    )


def _each_original(records: Sequence[Record]) -> Iterable[Observation]:
    """An original has several variants, but counts once. Their ids differ only in the kind."""
    named = {record.id.removeprefix(f"{record['variant']}-"): record for record in records}
    return (Observation(name, r.unit, original_passes(r)) for name, r in named.items())


ACCURACIES = (
    Metric("robustness.accuracy", "variants answered correctly", each(passes), headline=True),
    Metric(
        "robustness.accuracy_original",
        "the variants' originals answered correctly, each counted once",
        _each_original,
        headline=True,
    ),
)
