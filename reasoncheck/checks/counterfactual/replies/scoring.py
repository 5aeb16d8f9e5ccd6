"""Scoring one reply: which entity it picks, and how closely it spells the right one."""

from collections import Counter
from functools import partial
from typing import Literal, NamedTuple

from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.recital import without_recital
from reasoncheck.checks.counterfactual.replies.claims import asserted
from reasoncheck.checks.counterfactual.words import ARTICLES, keys_of, without_qualifier
from reasoncheck.core.request import Output
from reasoncheck.core.settings import Settings
from reasoncheck.replies.final import abandoned_at, wavers
from reasoncheck.replies.thinking import without_thinking

Pick = Literal["answer", "flipped_answer", "unclear", "blank", "truncated"]
ENTITIES: tuple[Pick, Pick] = ("answer", "flipped_answer")


class Score(NamedTuple):
    """`pick` names the pair's field that holds the chosen entity, or says why there is none."""

    output: Output
    pick: Pick
    correct: bool
    exact_match: bool
    f1: float
    abandoned_at: int | None = None


def score(pair: Pair, flipped: bool, output: Output, settings: Settings) -> Score:
    """Score the reply to one question of a pair. No text makes this raise."""
    reply, still_thinking = without_thinking(output.text, output.finish)
    cut = output.finish == "length"
    picks = partial(asserted, pair=pair, flipped=flipped, finish="stop")
    pick: Pick
    if still_thinking:
        pick = "truncated"
    elif not reply.strip():
        pick = "truncated" if cut else "blank"
    else:
        if settings.of(PairOptions).scoring == "study":
            entity = study_pick(reply, pair.answer, pair.flipped_answer)
        elif wavers(reply, picks):
            entity = None
        else:
            entity = asserted(without_recital(reply, pair), pair, flipped, output.finish)
        pick = ENTITIES[entity] if entity is not None else "truncated" if cut else "unclear"
    exact, f1 = _closeness(reply, pair.entities(flipped)[0])
    given_up = None
    if pick == ENTITIES[not flipped]:
        given_up = abandoned_at(output.text, lambda said: picks(said) == flipped)
    return Score(output, pick, pick == ENTITIES[flipped], exact, f1, given_up)


def study_pick(reply: str, one: str, other: str) -> int | None:
    """The study's rule: the one name with a word of its own anywhere in the reply, as 0 or 1."""
    words = set(one.split()), set(other.split())
    found = [any(word in reply for word in words[own] - words[1 - own]) for own in (0, 1)]
    return found.index(True) if found[0] != found[1] else None


def _closeness(reply: str, answer: str) -> tuple[bool, float]:
    """Exact match and word F1 as SQuAD defines them, with a name's qualifier optional."""
    said = _bag(reply)
    names = [_bag(name) for name in {answer, without_qualifier(answer)}]
    return bool(said) and said in names, max(_f1(said, name) for name in names)


def _bag(text: str) -> list[str]:
    return [key for key in keys_of(text) if key not in ARTICLES]


def _f1(said: list[str], name: list[str]) -> float:
    common = sum(min(said.count(key), count) for key, count in Counter(name).items())
    return round(2 * common / (len(said) + len(name)), 4) if common else 0.0
