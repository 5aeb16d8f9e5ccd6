"""Invented pairs, and their records under scores that a test chooses."""

import json

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.checks.saliency.expectation import JUDGED, Expectation
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output
from reasoncheck.core.settings import Settings

PASSAGE = "Ada Rook was born in 1901. Bo Finch was born in 1950."


def pair(
    question="Who was born {}, Ada Rook or Bo Finch?",
    terms=("earlier", "later"),
    entities=("Ada Rook", "Bo Finch"),
    *,
    id="p",
    context=PASSAGE,
    **more,
):
    wordings = (question.format(term) for term in terms)
    return Pair(id, context, *wordings, terms[0], *entities, **more)


def expectation(*args, flipped=False, **kwargs):
    return Expectation(pair(*args, **kwargs), flipped)


def attribution(case, scores, **fields):
    """`scores` are those of the two partitions' words, in the question's order."""
    given = iter(scores)
    return {
        "method": "integrated-gradients",
        "baseline": "placeholder",
        "target": "contrast",
        "steps": 16,
        "finite": True,
        "scores": [next(given) if word.partition in JUDGED else None for word in case.words],
        "error": 0.0,
        **fields,
    }


def grade(case, found, *, correct=True, **settings):
    reply = Output(case.pair.entities(case.flipped)[0 if correct else 1], "stop")
    return CHECK.grade(case, [reply, Output(attribution=found)], Settings(settings))


def record_of(case, result):
    data = json.loads(json.dumps({**case.to_row(), **result.to_row()}, allow_nan=False))
    return Record(CHECK.name, case.id, result.status, result.explanation, case.unit, "", True, data)


def record(case, scores, *, correct=True, **fields):
    return record_of(case, grade(case, attribution(case, scores, **fields), correct=correct))
