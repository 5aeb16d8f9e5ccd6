"""The saliency metrics. Each method has its own set, so that the two are never taken for one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from statistics import fmean
from typing import Any

from reasoncheck.checks.saliency.options import OCCLUSION
from reasoncheck.core.metric import Breakdown, Metric, Observation, Observe, each
from reasoncheck.core.record import Record, Reply

PREFIXES = ("saliency", "occlusion")
# The questions of a pair that each overlap takes, by whether they are flipped.
OVERLAPS = {"overlap": (False, True), "overlap_original": (False,), "overlap_flipped": (True,)}
_OVERLAP_MEANINGS = {
    (False, True): "pairs with both questions correct and both aligned",
    (False,): "original questions that are correct and aligned",
    (True,): "flipped questions that are correct and aligned",
}
_CHANCE_WORDS = {
    "another word": "any other word in the term's place",
    "independence": "coincidence",
}
_Level = Callable[[Sequence[Record]], float | None]


def prefix_of(record: Record) -> str:
    return "occlusion" if record["attribution"]["method"] == OCCLUSION else "saliency"


def chance_level(records: Sequence[Record]) -> float | None:
    """How often another word of the same question would pass in the term's place."""
    levels = [record["chance"] for record in records if record["converged"]]
    return fmean(levels) if levels else None


def independence(records: Sequence[Record], sides: tuple[bool, ...]) -> float | None:
    """The overlap that there would be if being right had nothing to do with being aligned."""
    groups = [group for _, group in _by_pair(records, sides) if group]
    if not groups:
        return None
    correct = fmean(all(record["correct"] for record in group) for group in groups)
    return correct * fmean(all(record["aligned"] for record in group) for group in groups)


def _by_pair(
    records: Iterable[Record], sides: tuple[bool, ...]
) -> Iterable[tuple[Record, list[Record]]]:
    """A record of each pair, with its questions on `sides`: all of them, conclusive, or none."""
    pairs: dict[str, dict[bool, Record]] = {}
    for record in records:
        if record["flipped"] in sides:
            pairs.setdefault(record["pair"]["id"], {})[record["flipped"]] = record
    for found in pairs.values():
        group = list(found.values())
        whole = len(group) == len(sides) and all(record["converged"] for record in group)
        yield group[0], group if whole else []


def _overlap(sides: tuple[bool, ...], own: Callable[[Record], bool]) -> Observe:
    def observe(records: Sequence[Record]) -> Iterable[Observation]:
        for first, group in _by_pair(filter(own, records), sides):
            both = all(record["correct"] and record["aligned"] for record in group)
            name = first.id if len(sides) == 1 else first["pair"]["id"]
            yield Observation(name, first.unit, both if group else None)

    return observe


def _metrics(prefix: str) -> Iterator[Metric]:
    def own(record: Record) -> bool:
        return prefix_of(record) == prefix

    def chance(name: str, level: _Level) -> Callable[[Sequence[Record]], Mapping[str, float]]:
        def levels(records: Sequence[Record]) -> Mapping[str, float]:
            value = level(list(filter(own, records)))
            return {} if value is None else {name: value}

        return levels

    def metric(name: str, meaning: str, observe: Observe, **details: Any) -> Metric:
        return Metric(f"{prefix}.{name}", meaning, observe, chance_words=_CHANCE_WORDS, **details)

    yield metric(
        "alignment",
        "questions whose term weighs more than the mean of their other words",
        each(itemgetter("aligned"), own),
        headline=True,
        chance=chance("another word", chance_level),
    )
    yield metric(
        "alignment_above_floor",
        "questions that are aligned with a term that weighs at least --rc-saliency-floor",
        each(lambda record: record["aligned"] and record["term_score"] >= record["floor"], own),
    )
    yield metric(
        "converged", "questions whose attribution is conclusive", each(itemgetter("converged"), own)
    )
    for name, sides in OVERLAPS.items():
        expected = chance("independence", partial(independence, sides=sides))
        yield metric(name, _OVERLAP_MEANINGS[sides], _overlap(sides, own), chance=expected)
    yield metric(
        "truncated",
        "questions whose reply the token limit cut off before its answer",
        each(itemgetter("truncated"), own),
        better="lower",
    )


def _of_replies(name: str, meaning: str, holds: Callable[[Reply], bool]) -> Metric:
    """A question passes whatever its reply is, so the causes of misses would count too few."""
    observe = each(lambda record: any(map(holds, record.replies)), lambda r: bool(r.replies))
    return Metric(f"saliency.{name}", f"questions whose reply {meaning}", observe, better="lower")


METRICS = (
    *(metric for prefix in PREFIXES for metric in _metrics(prefix)),
    _of_replies(
        "unclear",
        "finished with no answer to read",
        lambda reply: not reply.answered and not reply.loop and reply.finish != "length",
    ),
    _of_replies("abandoned", "gave up the right answer", lambda r: r.abandoned_at is not None),
)
BREAKDOWNS = (
    Breakdown(
        "term",
        lambda record: " ".join(record["term"].lower().split()) or None,
        tuple(f"{prefix}.alignment" for prefix in PREFIXES),
    ),
)
