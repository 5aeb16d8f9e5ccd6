"""Variants, and a function's records on them, with no pytest run or host between."""

import tempfile
from functools import cache
from pathlib import Path

from reasoncheck import registry
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.robustness.variant import variants_of
from reasoncheck.core.request import Output
from reasoncheck.core.settings import Settings
from reasoncheck.results.estimate import estimate
from reasoncheck.results.records import graded_record

CATALOG = registry.catalog()
CHECK = CATALOG.checks["robustness"]
SETTINGS = Settings()
_WORK = tempfile.TemporaryDirectory()


@cache
def loaded(**values):
    found = CHECK.load(Settings({"pair_entities": "rules", **values}), Path(_WORK.name))
    return list(found.cases), found.origins


def variants(of):
    """Those of the smoke suite's 32 pairs, and of 32 generated problems of up to three hops."""
    cases, _ = loaded(limit=32, proof_count=32, proof_hops=(1, 2, 3))
    return [case for case in cases if case.of == of]


@cache
def _messages(case):
    return [request.prompt.message for request in CHECK.requests(case, SETTINGS)]


@cache
def _record(case, replies, finish):
    outputs = [Output(reply, finish, m) for reply, m in zip(replies, _messages(case), strict=True)]
    return graded_record(CHECK.name, case, outputs, CHECK.grade(case, outputs, SETTINGS))


def records_of(model, cases, finish="stop"):
    return [
        _record(case, tuple(model([{"content": text}]) for text in _messages(case)), finish)
        for case in cases
    ]


def value(name, records):
    return estimate(CATALOG.find(f"robustness.{name}").metric.observe(records)).value


def shortcuts(records):
    return [
        row["variant"] for row in CHECK.findings(records).figures["variants"] if row["shortcut"]
    ]


def pair_variants(pair):
    return variants_of(CHECK.variations["pair"], pair)


def problem_variants(problem):
    return variants_of(CHECK.variations["problem"], problem)


def made(context, question, answer, other, flip=("first", "last")):
    """A pair's variants by kind, as from a file."""
    pair = Pair("p", context, question, question.replace(*flip), flip[0], answer, other)
    return {variant.kind: variant for variant in pair_variants(pair)}
