"""The metrics of the counterfactual check, and the groups that they are broken down by.

A record's groups are worked out from its text, so that any run has them.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from statistics import fmean
from typing import Any

from reasoncheck.checks.counterfactual.chains import LENGTHS
from reasoncheck.checks.counterfactual.generator import ONE_YEAR_GUESS, is_generated
from reasoncheck.checks.counterfactual.grading import ENTITIES
from reasoncheck.checks.counterfactual.options import NO_CONTEXT, ORDER
from reasoncheck.checks.counterfactual.pair import entity_spans
from reasoncheck.checks.counterfactual.terms import direction_of, plain_term
from reasoncheck.checks.depth import Ladder
from reasoncheck.core.metric import Breakdown, Metric, each
from reasoncheck.core.record import Record
from reasoncheck.core.request import Span
from reasoncheck.core.row import Json

COIN = "a coin"
BY_POSITION = "the term and the order of the names"
BY_ONE_YEAR = "guessing from one of the two years"
# The names above are stored in run folders, and these are what a reader sees.
CHANCE_WORDS = {BY_POSITION: "guessing from word order"}

# What goes with a name: its article, its quotes and its qualifier.
_AROUND_A_NAME = re.compile(r"""(?:\b[Tt]he )?["“‘']?\0(?:["”’'](?!s\b))?(?: ?\([^()]*\))?""")
_ARTICLE = re.compile(r"\ban(?= TERM\b)")
# Brackets would end the group's name in a gate.
_BRACKETS = str.maketrans("[]", "()")


def direction(record: Record) -> str | None:
    """What the original question asks for: "earlier", "later", "greater" or "lesser"."""
    return _direction(record["question"], tuple(record["term_spans"][0]))


def template(record: Record) -> str:
    """The original question without its names and term, as in "Who was born TERM, A or B?"."""
    names = record["answer"], record["flipped_answer"]
    return _template(record["question"], tuple(record["term_spans"][0]), *names)


# A breakdown asks for each record's group once for every group.
@lru_cache(maxsize=1 << 15)
def _direction(question: str, term: Span) -> str | None:
    return direction_of(plain_term(question, term))


@lru_cache(maxsize=1 << 15)
def _template(question: str, term: Span, one: str, other: str) -> str:
    blanks = dict.fromkeys(entity_spans(question, one, other, term) or (), "\0") | {term: "TERM"}
    for (start, end), blank in sorted(blanks.items(), reverse=True):
        question = question[:start] + blank + question[end:]
    letters = iter("AB")
    text = _AROUND_A_NAME.sub(lambda _: next(letters, ""), " ".join(question.split()))
    text = _ARTICLE.sub("a", text).translate(_BRACKETS).rstrip(" ?.").replace(" ,", ",")
    return f"{text[:1].upper()}{text[1:]}?"


def picks(replies: Record | Json) -> tuple[str, str]:
    return replies["pick"], replies["flipped_pick"]


def _is_consistent(replies: Record | Json) -> bool:
    return bool(replies["outcome"] == "both_correct")


def _has(control: str) -> Callable[[Record], bool]:
    return lambda record: control in record.data.get("control_results", ())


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


def _is_cut_off(record: Record) -> bool:
    """A pair with one finished, wrong answer is missed, whatever became of the other.

    A name that is read from an unfinished reply may be only a step of its reasoning.
    """
    return all(
        record[f"{side}correct"]
        or record[f"{side}pick"] == "truncated"
        or record[f"{side}finish"] == "length"
        for side in ("", "flipped_")
    )


def _share(
    name: str,
    meaning: str,
    value: Callable[[Record], float],
    of: Callable[[Record], bool] | None = None,
    **details: Any,
) -> Metric:
    observe = each(value, of)
    return Metric(f"counterfactual.{name}", meaning, observe, chance_words=CHANCE_WORDS, **details)


def _headline(name: str, meaning: str, value: Callable[[Record], float], coin: float) -> Metric:
    return _share(name, meaning, value, headline=True, chance=_chance(coin))


LADDER = Ladder(
    "counterfactual",
    "links",
    LENGTHS,
    length_of=lambda record: record.data.get("chain_length"),
    # A guess at who is older, once held to, answers both questions or neither.
    chance=lambda _: 0.5,
    is_cut_off=_is_cut_off,
)
METRICS = (
    _headline("consistency", "pairs with both questions answered correctly", _is_consistent, 0.25),
    _headline(
        "accuracy_original", "original questions answered correctly", itemgetter("correct"), 0.5
    ),
    _headline(
        "accuracy_flipped",
        "flipped questions answered correctly",
        itemgetter("flipped_correct"),
        0.5,
    ),
    _share(
        "same_answer",
        "failed pairs that picked one entity both times",
        lambda record: record["outcome"] == "same_answer",
        of=lambda record: not _is_consistent(record),
        better="lower",
        paired=False,
    ),
    _share(
        "favours_original",
        "same-answer pairs whose answer was the original question's",
        itemgetter("correct"),
        of=lambda record: record["outcome"] == "same_answer",
        better=None,
    ),
    _share(
        "reversed",
        "pairs with both questions answered wrongly",
        lambda record: record["outcome"] == "reversed",
        better="lower",
    ),
    _share(
        "unclear",
        "pairs with a reply that picks no entity, blank and truncated replies included",
        lambda record: record["outcome"] == "unclear",
        better="lower",
        headline=True,
    ),
    _share("blank", "pairs with an empty reply", lambda r: "blank" in picks(r), better="lower"),
    _share(
        "truncated",
        "pairs with a reply that the token limit cut off before its answer",
        lambda record: "truncated" in picks(record),
        better="lower",
    ),
    _share(
        "exact_match",
        "replies that are the right name and nothing else",
        lambda record: sum(record["exact_match"]) / 2,
    ),
    _share("f1", "mean F1 of a reply's words against the right name's", lambda r: sum(r["f1"]) / 2),
    _share(
        "consistency_reordered",
        "pairs with both questions right when the entities are named in the other order",
        lambda record: _is_consistent(record["control_results"][ORDER]),
        of=_has(ORDER),
    ),
    _share(
        "consistency_both_orders",
        "pairs with both questions right in both orders, which no rule of position achieves",
        lambda record: _is_consistent(record) and _is_consistent(record["control_results"][ORDER]),
        of=_has(ORDER),
        chance=lambda records: {COIN: 1 / 16, BY_POSITION: 0.0, **_by_one_year(records)},
    ),
    _share(
        "order_sensitive",
        "questions whose answer changes with the order of the entities",
        lambda record: fmean(one != other for one, other in _in_both_orders(record)),
        of=_has_both_orders,
        better="lower",
        paired=False,
    ),
    _share(
        "picks_first_named",
        "picks, over both orders, of the entity that is named first; 50% is no bias",
        _first_named_share,
        of=_has_both_orders,
        better=None,
    ),
    _share(
        "consistency_no_context",
        "pairs with both questions right when no passage is given",
        lambda record: _is_consistent(record["control_results"][NO_CONTEXT]),
        of=_has(NO_CONTEXT),
        better=None,
    ),
    LADDER.metric,
)

_BROKEN_DOWN = tuple(metric.name for metric in METRICS if metric.headline and metric.chance)
BREAKDOWNS = (
    Breakdown("term", itemgetter("term"), _BROKEN_DOWN),
    Breakdown("dataset", lambda record: record.data.get("dataset"), _BROKEN_DOWN),
    Breakdown("position", itemgetter("position"), _BROKEN_DOWN),
    Breakdown("direction", direction, _BROKEN_DOWN),
    Breakdown("template", template, _BROKEN_DOWN),
    Breakdown(
        "length",
        lambda record: str(record["chain_length"]) if "chain_length" in record.data else None,
        (*_BROKEN_DOWN, "counterfactual.truncated"),
    ),
)
