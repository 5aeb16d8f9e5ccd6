"""Grading an expectation: the rule that aligns it, and whether its attribution can be believed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, NamedTuple

from reasoncheck.checks.counterfactual.grading import Score
from reasoncheck.checks.saliency.expectation import Expectation, QuestionWord
from reasoncheck.checks.saliency.options import OCCLUSION, SaliencyOptions
from reasoncheck.core.row import Json
from reasoncheck.replies.causes import Reading


class Weights(NamedTuple):
    """The absolute scores of the two partitions' words, in the question's order."""

    positive: Sequence[float]
    negative: Sequence[float]

    @property
    def aligned(self) -> bool:
        return fmean(self.positive) > fmean(self.negative)

    @property
    def stand_ins(self) -> list[bool]:
        """Whether each negative word would be aligned, were it and the term to change places.

        A term of two words changes places with two neighbours, because a mean of two passes at
        another rate than one word does.
        """
        rest, size = list(self.negative), min(len(self.positive), len(self.negative))
        turns = (rest[first:] + rest[:first] for first in range(len(rest)))
        return [Weights(turn[:size], [*turn[size:], *self.positive]).aligned for turn in turns]

    @property
    def chance(self) -> float:
        return fmean(self.stand_ins)


def weigh(words: Iterable[tuple[str, float | None]]) -> Weights | None:
    """From each word's partition and score. None unless both partitions have a scored word."""
    scored = [(partition, abs(score)) for partition, score in words if score is not None]
    positive = [score for partition, score in scored if partition == "positive"]
    negative = [score for partition, score in scored if partition == "negative"]
    return Weights(positive, negative) if positive and negative else None


@dataclass(frozen=True)
class SaliencyResult:
    """`weights` is None when the question is inconclusive, and `doubt` then says why."""

    words: tuple[QuestionWord, ...]
    weights: Weights | None
    doubt: str
    reply: Score
    attribution: Json
    floor: float

    @property
    def converged(self) -> bool:
        return self.weights is not None

    @property
    def aligned(self) -> bool | None:
        """None for an inconclusive question, which is neither aligned nor misaligned."""
        return None if self.weights is None else self.weights.aligned

    @property
    def correct(self) -> bool:
        """Whether the model's own reply to the question was right."""
        return self.reply.correct

    @property
    def readings(self) -> list[Reading]:
        return [self.reply.reading]

    @property
    def status(self) -> Literal["passed", "missed", "skipped"]:
        if self.aligned is None:
            return "skipped"
        return "passed" if self.aligned else "missed"

    @property
    def explanation(self) -> str:
        if self.weights is None:
            return f"inconclusive: {self.doubt}"
        term = " ".join(word.text for word in self.words if word.partition == "positive")
        others = (word for word in self.words if word.partition == "negative")
        heaviest = max(others, key=lambda word: abs(word.score or 0))
        return (
            f'"{term}" weighs {fmean(self.weights.positive):.3g} nat, '
            f"{'more' if self.aligned else 'no more'} than the other words' mean of "
            f'{fmean(self.weights.negative):.3g} (most: "{heaviest.text}", '
            f"{abs(heaviest.score or 0):.3g}); the reply was {'right' if self.correct else 'wrong'}"
        )

    def to_row(self) -> Json:
        weights = self.weights
        return {
            "output": self.reply.output.text,
            "finish": self.reply.output.finish,
            "correct": self.correct,
            "truncated": self.reply.pick == "truncated",
            "aligned": self.aligned,
            "converged": self.converged,
            "term_score": fmean(weights.positive) if weights else None,
            "rest_score": fmean(weights.negative) if weights else None,
            "chance": weights.chance if weights else None,
            "floor": self.floor,
            "words": [word._asdict() for word in self.words],
            "attribution": self.attribution,
        }


def grade_attribution(
    case: Expectation, reply: Score, attribution: Json | None, options: SaliencyOptions
) -> SaliencyResult:
    """An attribution that lacks a part, or holds a score that is no number, is inconclusive."""
    found = {"method": options.saliency_method, "baseline": options.saliency_baseline}
    stored: Json = {**found, **_plain(attribution or {})}
    scores = (attribution or {}).get("scores")
    if not isinstance(scores, list) or len(scores) != len(case.words):
        scores = [None] * len(case.words)
    if any(score is not None and _number(score) is None for score in scores):
        stored["finite"] = False
    scored = zip(case.words, map(_number, scores), strict=True)
    words = tuple(word._replace(score=score) for word, score in scored)
    weights = weigh((word.partition, word.score) for word in words)
    doubt = _doubt(stored, weights, options.saliency_tolerance)
    trusted = None if doubt else weights
    return SaliencyResult(words, trusted, doubt, reply, stored, options.saliency_floor)


def _doubt(attribution: Json, weights: Weights | None, tolerance: float) -> str:
    if attribution.get("finite") is False:
        return "the attribution holds a NaN or an infinity; try --rc-dtype=float32"
    if weights is None:
        return "one of the partitions has no word with a score"
    if attribution["method"] == OCCLUSION:
        return ""
    error = _number(attribution.get("error"))
    total = math.fsum([*weights.positive, *weights.negative])
    if error is None:
        return "the attribution has no completeness error"
    if abs(error) <= tolerance * total:
        return ""
    return (
        f"after {attribution.get('steps')} steps the scores miss the target's change by "
        f"{error:.3g} nat, over {tolerance * 100:g}% of their total of {total:.3g}; "
        "raise --rc-saliency-max-steps, or try --rc-saliency-method=occlusion"
    )


def _number(value: object) -> float | None:
    """None for all but a finite number, and for one so large that a sum of them could overflow."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if abs(value) < 1e100 else None


def _plain(value: Any) -> Any:
    """With null for each number that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
