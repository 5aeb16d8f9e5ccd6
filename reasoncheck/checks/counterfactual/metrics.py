"""The metrics of the counterfactual check, as functions of its records."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from reasoncheck.checks.counterfactual.generating.generator import ONE_YEAR_GUESS, is_generated
from reasoncheck.checks.counterfactual.groups import direction, template
from reasoncheck.checks.counterfactual.options import NO_CONTEXT, ORDER
from reasoncheck.checks.counterfactual.replies.scoring import ENTITIES
from reasoncheck.core.metric import Breakdown, Metric, each
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json

COIN = "a coin"
BY_POSITION = "the term and the order of the names"
BY_ONE_YEAR = "guessing from one of the two years"
# The names above are stored in run folders, and these are what a reader sees.
CHANCE_WORDS = {BY_POSITION: "guessing from word order"}


def picks(replies: Record | Json) -> tuple[str, str]:
    return replies["pick"], replies["flipped_pick"]


def _outcome_is(outcome: str) -> Callable[[Record], bool]:
    return lambda record: bool(record["outcome"] == outcome)


def _either_is(pick: str) -> Callable[[Record], bool]:
    return lambda record: pick in picks(record)


def _has(control: str) -> Callable[[Record], bool]:
    return lambda record: control in record.data.get("control_results", ())


def _consistent_in(control: str) -> Callable[[Record], bool]:
    return lambda record: bool(record["control_results"][control]["outcome"] == "both_correct")


def _chance(coin: float) -> Callable[[Sequence[Record]], Mapping[str, float]]:
    """A coin, the rule that takes the first name for the earlier or greater, and one year."""

    def levels(records: Sequence[Record]) -> Mapping[str, float]:
        right = [
            (record["position"] == "first") == (direction(record) in ("earlier", "greater"))
            for record in records
            if record["position"]
        ]
        by_position = {BY_POSITION: fmean(right)} if right else {}
        return {COIN: coin, **by_position, **_by_one_year(records)}

    return levels


def _by_one_year(records: Sequence[Record]) -> Mapping[str, float]:
    """On pairs that were not generated, it is taken to be a guess that is held to both times.

    The smoke suite is too small to show that a sound model beats it.
    """
    applies = [
        is_generated(r.id) and r["context"] and r.data.get("dataset") != "smoke" for r in records
    ]
    if not any(applies):
        return {}
    return {BY_ONE_YEAR: fmean(ONE_YEAR_GUESS if one else 0.5 for one in applies)}


def _in_both_orders(record: Record) -> list[tuple[str, str]]:
    """For each question that picked an entity in both orders, those two picks."""
    both = zip(picks(record), picks(record["control_results"][ORDER]), strict=True)
    return [(one, other) for one, other in both if one in ENTITIES and other in ENTITIES]


def _has_both_orders(record: Record) -> bool:
    return _has(ORDER)(record) and bool(_in_both_orders(record))


def _first_named_share(record: Record) -> float:
    first = ENTITIES[record["position"] != "first"]
    return fmean(((one == first) + (other != first)) / 2 for one, other in _in_both_orders(record))


METRICS = (
    Metric(
        "counterfactual.consistency",
        "pairs with both questions answered correctly",
        each(_outcome_is("both_correct")),
        headline=True,
        chance=_chance(0.25),
        chance_words=CHANCE_WORDS,
    ),
    Metric(
        "counterfactual.accuracy_original",
        "original questions answered correctly",
        each(lambda record: record["correct"]),
        headline=True,
        chance=_chance(0.5),
        chance_words=CHANCE_WORDS,
    ),
    Metric(
        "counterfactual.accuracy_flipped",
        "flipped questions answered correctly",
        each(lambda record: record["flipped_correct"]),
        headline=True,
        chance=_chance(0.5),
        chance_words=CHANCE_WORDS,
    ),
    Metric(
        "counterfactual.same_answer",
        "failed pairs that picked one entity both times",
        each(_outcome_is("same_answer"), of=lambda record: record["outcome"] != "both_correct"),
        better="lower",
        paired=False,
    ),
    Metric(
        "counterfactual.favours_original",
        "same-answer pairs whose answer was the original question's",
        each(lambda record: record["correct"], of=_outcome_is("same_answer")),
        better=None,
    ),
    Metric(
        "counterfactual.reversed",
        "pairs with both questions answered wrongly",
        each(_outcome_is("reversed")),
        better="lower",
    ),
    Metric(
        "counterfactual.unclear",
        "pairs with a reply that picks no entity, blank and truncated replies included",
        each(_outcome_is("unclear")),
        better="lower",
        headline=True,
    ),
    Metric(
        "counterfactual.blank",
        "pairs with an empty reply",
        each(_either_is("blank")),
        better="lower",
    ),
    Metric(
        "counterfactual.truncated",
        "pairs with a reply that the token limit cut off before its answer",
        each(_either_is("truncated")),
        better="lower",
    ),
    Metric(
        "counterfactual.exact_match",
        "replies that are the right name and nothing else",
        each(lambda record: sum(record["exact_match"]) / 2),
    ),
    Metric(
        "counterfactual.f1",
        "mean F1 of a reply's words against the right name's",
        each(lambda record: sum(record["f1"]) / 2),
    ),
    Metric(
        "counterfactual.consistency_reordered",
        "pairs with both questions right when the entities are named in the other order",
        each(_consistent_in(ORDER), of=_has(ORDER)),
    ),
    Metric(
        "counterfactual.consistency_both_orders",
        "pairs with both questions right in both orders, which no rule of position achieves",
        each(
            lambda record: record["outcome"] == "both_correct" and _consistent_in(ORDER)(record),
            of=_has(ORDER),
        ),
        chance=lambda records: {COIN: 1 / 16, BY_POSITION: 0.0, **_by_one_year(records)},
        chance_words=CHANCE_WORDS,
    ),
    Metric(
        "counterfactual.order_sensitive",
        "questions whose answer changes with the order of the entities",
        each(
            lambda record: fmean(one != other for one, other in _in_both_orders(record)),
            of=_has_both_orders,
        ),
        better="lower",
        paired=False,
    ),
    Metric(
        "counterfactual.picks_first_named",
        "picks, over both orders, of the entity that is named first; 50% is no bias",
        each(_first_named_share, of=_has_both_orders),
        better=None,
    ),
    Metric(
        "counterfactual.consistency_no_context",
        "pairs with both questions right when no passage is given",
        each(_consistent_in(NO_CONTEXT), of=_has(NO_CONTEXT)),
        better=None,
    ),
)

_BROKEN_DOWN = tuple(
    f"counterfactual.{name}" for name in ("consistency", "accuracy_original", "accuracy_flipped")
)
BREAKDOWNS = (
    Breakdown("term", lambda record: record["term"], _BROKEN_DOWN),
    Breakdown("dataset", lambda record: record.data.get("dataset"), _BROKEN_DOWN),
    Breakdown("position", lambda record: record["position"], _BROKEN_DOWN),
    Breakdown("direction", direction, _BROKEN_DOWN),
    Breakdown("template", template, _BROKEN_DOWN),
)
