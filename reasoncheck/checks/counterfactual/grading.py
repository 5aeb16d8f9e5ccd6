"""Grading a pair: which entity each reply picks, and what the two picks come to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.replies.claims import asserted, without_recital
from reasoncheck.checks.counterfactual.words import ARTICLES, keys_of, which_one, without_qualifier
from reasoncheck.core.phrases import quoted
from reasoncheck.core.request import Output
from reasoncheck.core.row import Json
from reasoncheck.core.settings import Settings
from reasoncheck.replies.causes import Reading
from reasoncheck.replies.final import abandoned_at, wavers
from reasoncheck.replies.loops import find_loop
from reasoncheck.replies.thinking import without_thinking

PairOutcome = Literal["both_correct", "same_answer", "reversed", "unclear"]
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

    @property
    def reading(self) -> Reading:
        return Reading(self.correct, self.pick in ENTITIES, self.abandoned_at)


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
    return which_one([any(word in reply for word in words[n] - words[1 - n]) for n in (0, 1)])


def _closeness(reply: str, answer: str) -> tuple[bool, float]:
    """Exact match and word F1 as SQuAD defines them, with a name's qualifier optional."""
    said = _bag(reply)
    names = [_bag(name) for name in {answer, without_qualifier(answer)}]
    return bool(said) and said in names, max(_f1(said, name) for name in names)


def _bag(text: str) -> list[str]:
    return [key for key in keys_of(text) if key not in ARTICLES]


def _f1(said: list[str], name: list[str]) -> float:
    common = sum(min(said.count(key), name.count(key)) for key in set(name))
    return round(2 * common / (len(said) + len(name)), 4) if common else 0.0


@dataclass(frozen=True)
class PairResult:
    """`original` and `flipped` score the two replies. `controls` holds each control's result."""

    pair: Pair
    original: Score
    flipped: Score
    controls: Mapping[str, "PairResult"] = field(default_factory=dict)

    def __repr__(self) -> str:
        # pytest calls this for every miss, and the whole would spell out passages and prompts.
        return f"<PairResult of {self.pair.id}: {self.outcome}>"

    @property
    def consistent(self) -> bool:
        """Whether both questions were answered correctly. The controls play no part."""
        return self.original.correct and self.flipped.correct

    @property
    def status(self) -> Literal["passed", "missed"]:
        return "passed" if self.consistent else "missed"

    @property
    def readings(self) -> list[Reading]:
        """One for each reply: the pair's own two, then those of each control."""
        results = (self, *self.controls.values())
        return [side.reading for result in results for side in (result.original, result.flipped)]

    @property
    def outcome(self) -> PairOutcome:
        if self.original.pick not in ENTITIES or self.flipped.pick not in ENTITIES:
            return "unclear"
        if self.original.pick == self.flipped.pick:
            return "same_answer"
        return "both_correct" if self.consistent else "reversed"

    @property
    def explanation(self) -> str:
        one, other = (quoted(self.pair.term_of(flipped)) for flipped in (False, True))
        answer, flipped_answer = map(quoted, self.pair.entities(False))
        match self.outcome:
            case "both_correct":
                return f"Right both times: {answer} for {one}, {flipped_answer} for {other}."
            case "reversed":
                return f"Wrong both times: {flipped_answer} for {one}, {answer} for {other}."
            case "same_answer" if self.original.correct:
                return f"Picked {answer} for both {one} and {other}; {other} is {flipped_answer}."
            case "same_answer":
                return f"Picked {flipped_answer} for both {one} and {other}; {one} is {answer}."
        cut = (side.output for side in (self.original, self.flipped) if side.pick == "truncated")
        remedy = " Raise --rc-max-tokens." * any(not find_loop(output.text) for output in cut)
        return (
            f"For {one} {_describe(self.original)}; for {other} {_describe(self.flipped)}.{remedy}"
        )

    def to_row(self) -> Json:
        row = self._replies()
        row["flipped_term"] = self.pair.term_of(True)
        row["term_spans"] = [list(self.pair.term_span(flipped)) for flipped in (False, True)]
        row["position"] = self.pair.position
        row["exact_match"] = [self.original.exact_match, self.flipped.exact_match]
        row["f1"] = [self.original.f1, self.flipped.f1]
        if self.controls:
            row["control_results"] = {name: c._replies() for name, c in self.controls.items()}
        return row

    def _replies(self) -> Json:
        return {
            "outcome": self.outcome,
            "output": self.original.output.text,
            "flipped_output": self.flipped.output.text,
            "finish": self.original.output.finish,
            "flipped_finish": self.flipped.output.finish,
            "pick": self.original.pick,
            "flipped_pick": self.flipped.pick,
            "correct": self.original.correct,
            "flipped_correct": self.flipped.correct,
        }


def _describe(scored: Score) -> str:
    reply, still_thinking = without_thinking(scored.output.text, scored.output.finish)
    match scored.pick:
        case "blank" | "truncated" | "unclear" if find_loop(scored.output.text):
            return "the reply ended in a loop"
        case "blank":
            return "the reply was blank"
        case "truncated" if still_thinking:
            return "the reply was truncated while still thinking"
        case "truncated":
            return f"the reply was truncated before an answer: {quoted(reply)}"
        case "unclear":
            return f"the reply was unclear: {quoted(reply)}"
    return "the reply was right" if scored.correct else "the reply was wrong"
