"""From scores to a verdict, and from a record back to the same verdict."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasoncheck.checks.counterfactual.asking import question_request
from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.checks.saliency.result import Weights
from reasoncheck.core.errors import UsageError
from reasoncheck.core.request import Output, request_from_json, request_to_json
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from tests.saliency.cases import attribution, expectation, grade, record, record_of

CASE = expectation()  # Who was born earlier … or


@pytest.mark.parametrize(
    ("scores", "status"),
    [
        ([1, 1, 1, 2, 1], "passed"),
        ([1, 1, 1, -2, 1], "passed"),
        ([0, 0, 7, 2, 0], "passed"),
        ([-3, 3, -3, 2, 3], "missed"),
        ([1, 1, 1, 1, 1], "missed"),
    ],
)
def test_the_terms_absolute_score_must_exceed_the_mean_of_the_others(scores, status):
    result = grade(CASE, attribution(CASE, scores))
    assert (result.status, result.aligned) == (status, status == "passed")


def test_the_explanation_names_the_term_and_its_heaviest_rival():
    result = grade(CASE, attribution(CASE, [1, 0, -7, 0.5, 0]), correct=False)
    assert result.explanation == (
        '"earlier" weighs 0.5 nat, no more than the other words\' mean of 2 (most: "born", 7); '
        "the reply was wrong"
    )


def test_chance_is_the_share_of_other_words_that_would_pass_in_the_terms_place():
    assert Weights([2], [1, 5, 0, 3]).stand_ins == [False, True, False, True]
    assert Weights([100], [1, 5, 0, 3]).chance == 0
    assert Weights([1, 1], [4, 0, 0, 1]).stand_ins == [True, False, False, True]


@given(st.lists(st.integers(0, 9), min_size=2, max_size=8))
def test_a_term_that_is_any_word_alike_is_aligned_at_the_chance_level(scores):
    turns = [Weights([s], scores[:at] + scores[at + 1 :]) for at, s in enumerate(scores)]
    assert sum(turn.aligned for turn in turns) == pytest.approx(sum(t.chance for t in turns))


def test_the_first_request_is_the_counterfactual_checks_own():
    settings = Settings({"max_tokens": 7})
    ask, attribute = CHECK.requests(expectation(flipped=True), settings)
    assert ask == question_request(CASE.pair, True, settings)
    assert attribute.prompt == ask.prompt
    assert request_from_json(json.loads(json.dumps(request_to_json(attribute)))) == attribute


@pytest.mark.parametrize(
    "fields", [{}, {"error": 9.0}, {"method": "occlusion", "error": None}, {"finite": False}]
)
def test_a_record_replays_to_itself(fields):
    case = expectation(flipped=True, partitions={"positive": ["born", "earlier"]})
    stored = record(case, [1, 0, -7, 0.5, 0], correct=False, **fields)
    row = Row(stored.to_json(), "cases.jsonl, line 1")
    assert CHECK.recognises(row)
    rebuilt = CHECK.case_from_row(row)
    assert rebuilt == case
    assert record_of(case, CHECK.grade(rebuilt, CHECK.outputs_from_row(row), Settings())) == stored


@pytest.mark.parametrize("missing", ["pair", "flipped", "attribution", "output"])
def test_a_row_that_lacks_a_part_is_refused_with_its_place(missing):
    fields = record(CASE, [1, 1, 1, 2, 1]).to_json()
    del fields[missing]
    row = Row(fields, "cases.jsonl, line 3")
    with pytest.raises(UsageError, match=f'line 3: .*"{missing}"'):
        _ = CHECK.case_from_row(row), CHECK.outputs_from_row(row)


@pytest.mark.parametrize("bad", [math.nan, math.inf, 1e308, "2", [2], True])
def test_one_score_that_is_no_number_makes_the_question_inconclusive(bad):
    result = grade(CASE, attribution(CASE, [1, bad, 1, 2, 1]))
    assert result.aligned is None
    record_of(CASE, result)


SCALARS = st.none() | st.booleans() | st.floats() | st.integers() | st.text()
JSON = st.recursive(SCALARS, st.lists, max_leaves=12)


@given(st.text(), st.dictionaries(st.sampled_from(["scores", "error", "method", "finite"]), JSON))
def test_no_output_breaks_grading(text, fields):
    found = attribution(CASE, [1, 1, 1, 2, 1]) | fields
    result = CHECK.grade(CASE, [Output(text), Output(attribution=found)], Settings())
    assert CHECK.findings([record_of(CASE, result)]).sentences
