"""The metrics of the robustness check, as functions of its records."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from reasoncheck.checks.robustness.contrasts import asking_in, is_right, own_record
from reasoncheck.core.metric import Metric, Observation, each
from reasoncheck.core.record import Record
from reasoncheck.core.statistics import wilson
from reasoncheck.core.variation import ORIGINAL, Variation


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


ACCURACIES = (
    Metric("robustness.accuracy", "variants answered correctly", each(passes), headline=True),
    Metric(
        "robustness.accuracy_original",
        "the same cases answered correctly as written",
        each(original_passes),
        headline=True,
    ),
)
