"""A graded pair."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.replies.scoring import ENTITIES, Score
from reasoncheck.core.phrases import quoted
from reasoncheck.core.row import Json
from reasoncheck.replies.causes import Reading
from reasoncheck.replies.loops import find_loop
from reasoncheck.replies.thinking import without_thinking

PairOutcome = Literal["both_correct", "same_answer", "reversed", "unclear"]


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
        scores = (score for result in results for score in (result.original, result.flipped))
        return [Reading(s.correct, s.pick in ENTITIES, s.abandoned_at) for s in scores]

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


def _describe(score: Score) -> str:
    reply, still_thinking = without_thinking(score.output.text, score.output.finish)
    match score.pick:
        case "blank" | "truncated" | "unclear" if find_loop(score.output.text):
            return "the reply ended in a loop"
        case "blank":
            return "the reply was blank"
        case "truncated" if still_thinking:
            return "the reply was truncated while still thinking"
        case "truncated":
            return f"the reply was truncated before an answer: {quoted(reply)}"
        case "unclear":
            return f"the reply was unclear: {quoted(reply)}"
    return "the reply was right" if score.correct else "the reply was wrong"
