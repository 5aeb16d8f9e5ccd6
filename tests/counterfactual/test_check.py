from dataclasses import replace

import pytest

from reasoncheck.checks.counterfactual.asking import with_controls
from reasoncheck.checks.counterfactual.check import CHECK
from reasoncheck.checks.counterfactual.options import CONTROLS, PRESETS, PairOptions
from reasoncheck.core.errors import UsageError
from reasoncheck.core.options import options_of
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from tests.counterfactual.examples import ADA, TOM, graded, pair, record_of

CASE = pair(context="One.\nTwo.")


def requests(case=CASE, **settings):
    return CHECK.requests(case, Settings(settings))


@pytest.mark.parametrize(
    ("replies", "outcome", "explanation"),
    [
        ((ADA, TOM), "both_correct", f'Right both times: "{ADA}" for "older"'),
        ((ADA, ADA), "same_answer", f'Picked "{ADA}" for both "older" and "younger"; "younger" is'),
        ((TOM, TOM), "same_answer", f'"older" is "{ADA}"'),
        ((TOM, ADA), "reversed", "Wrong both times"),
        ((ADA, ""), "unclear", 'the reply was right; for "younger" the reply was blank'),
        (
            ("No\nidea\x1b", ADA),
            "unclear",
            r'unclear: "No idea\u001b"; for "younger" the reply was w',
        ),
        ((Output("<think>Hm", "length"), TOM), "unclear", "Raise --rc-max-tokens."),
    ],
)
def test_outcomes_explain_themselves(replies, outcome, explanation):
    result = graded(CASE, *replies)
    assert (result.outcome, result.consistent) == (outcome, outcome == "both_correct")
    assert result.status == ("passed" if result.consistent else "missed")
    assert explanation in result.explanation


def test_a_record_rebuilds_its_case_and_grades_the_same():
    case = with_controls(replace(CASE, alias="A. Q.", partitions={"positive": []}), CONTROLS)
    result = graded(case, ADA, Output("Hm", "length"), TOM, ADA, "", Output(TOM))
    row = Row(record_of(result).to_json(), "line 1")
    assert CHECK.recognises(row)
    assert CHECK.grade(CHECK.case_from_row(row), CHECK.outputs_from_row(row), Settings()) == result


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"flipped_answer": None}, '"flipped_answer" is null'),
        ({"flipped_answer": ADA}, "are the same"),
        ({"flipped_question": CASE.question}, "are the same"),
        ({"answer": " "}, "is empty"),
        ({"controls": ["order"]}, '"reordered" must hold'),
        ({"controls": ["other"]}, "may only name"),
        ({"partitions": "older"}, "not a JSON object"),
    ],
)
def test_a_malformed_pair_is_refused(fields, cause):
    with pytest.raises(UsageError, match=f"^line 1: .*{cause}"):
        CHECK.case_from_row(Row({**CASE.to_row(), **fields}, "line 1"))


def test_replay_refuses_a_missing_output_but_takes_null_as_blank():
    with pytest.raises(UsageError, match='"flipped_output" is missing'):
        CHECK.outputs_from_row(Row({"output": ADA}, "line 1"))
    outputs = CHECK.outputs_from_row(Row({"output": ADA, "flipped_output": None}, "line 1"))
    assert outputs == [Output(ADA), Output("")]


@pytest.mark.parametrize(
    ("question", "flipped", "term", "expected"),
    [
        (
            "Who died more recently, X or Y?",
            "Who died earlier, X or Y?",
            "recently",
            "more recently",
        ),
        ("Who\xa0died first, X or Y?", "Who died last,  X or Y", " FIRST.", "first"),
        ("Of X and Y, who died first?", "Who died last, X or Y?", "first", "first"),
        ("Who wed at an earlier age, X or Y?", "Who wed at a later age, X or Y?", None, "earlier"),
    ],
)
def test_a_pair_from_a_file_finds_its_term_and_entities(question, flipped, term, expected):
    fields = {"question": question, "flipped_question": flipped, "term": term}
    case = CHECK.case_from_row(Row({**fields, "answer": "Y", "flipped_answer": "X"}, ""))
    assert (case.term_of(False), case.position) == (expected, "second")
    assert case.term in expected
    assert case.term_of(True) in ("earlier", "last", "later")
    assert [flipped[slice(*span)] for span in case.entity_spans(True)] == ["Y", "X"]


def test_the_default_prompt():
    original, flipped = requests()
    assert original.prompt.raw == f"Context: One.\nTwo.\nQuestion: {CASE.question}\nAnswer:"
    assert CASE.flipped_question in flipped.prompt.message
    assert requests(pair())[0].prompt.raw == f"Question: {CASE.question}\nAnswer:"
    assert (original.max_tokens, requests(max_tokens=500)[0].max_tokens) == (64, 500)


def test_a_template_is_filled_once_and_keeps_its_other_braces():
    case = replace(CASE, context="{question}")
    prompt = requests(case, pair_template=r'{context}\n{question} {"name": ...}')[0].prompt
    assert prompt.raw == prompt.message == f'{{question}}\n{CASE.question} {{"name": ...}}'


def test_the_preset_asks_as_the_study_did():
    request = requests(**PRESETS["comparison-study"])[0]
    assert request.prompt.raw == f"Context: One. Two. Question: {CASE.question} Answer:"
    assert (request.max_tokens, request.stop) == (10, ("\n",))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("pair_term", "taller"),
        ("pair_term", "tall=tall"),
        ("pair_template", "{context}"),
        ("pair_template", "{question} {answer}"),
    ],
)
def test_a_bad_option_is_refused(name, value):
    option = next(option for option in options_of(PairOptions) if option.name == name)
    with pytest.raises(UsageError, match="is not valid"):
        option.value_of(value)
