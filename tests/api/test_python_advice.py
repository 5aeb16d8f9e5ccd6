"""A run from Python is told of keywords, and its report repeats it from Python."""

import html
import json
import re

import pytest

import reasoncheck
from reasoncheck import registry
from reasoncheck.core.errors import UsageError
from reasoncheck.results.keywords import as_keywords
from tests.questions.helpers import sums


def in_python(text):
    return as_keywords(text, registry.catalog())


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("Add one with --rc-gate.", "Add one with gate=."),
        ("use --rc-suite=release, or", 'use suite="release", or'),
        ("Pass --rc-repeats=K.", "Pass repeats=K."),
        ("(--rc-thinking-cases=100)", "(thinking_cases=100)"),
        (
            "--rc-partial or --rc-proof-leave-out-unsound",
            "partial=True or proof_leave_out_unsound=True",
        ),
        ("""--rc-template-kwargs='{"a": false}'.""", """template_kwargs='{"a": false}'."""),
    ],
)
def test_a_flag_becomes_its_keyword(said, meant):
    assert in_python(said) == meant


def unsure(messages):
    return "I would use --rc-raw."


def test_nothing_that_it_says_or_writes_names_a_flag_but_the_models_reply(tmp_path):
    run = reasoncheck.evaluate(unsure, checks="questions", questions=sums(4), out=tmp_path)
    assert run.reasons[0].endswith("add one with gate=.")
    assert "Of 4 missed, 4 gave no answer that could be read." in run.findings["questions"]
    assert reasoncheck.load(tmp_path).findings == run.findings
    assert "--rc-" not in json.dumps(run.summary) + (tmp_path / "summary.md").read_text()
    assert run.cases[0]["output"] == unsure(None)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"limit": 0}, "limit=0 is not valid"),
        ({"gate": "no_regression(proofs.accuracy)"}, "baseline=RUN"),
    ],
)
def test_an_error_names_the_keyword_and_so_does_the_folder(tmp_path, options, words):
    with pytest.raises(UsageError, match=f"(?<!-){words}"):
        reasoncheck.evaluate(unsure, out=tmp_path, **options)
    assert "--rc-" not in (tmp_path / "summary.json").read_text()


def test_the_call_in_the_report_repeats_the_run_with_its_checks(tmp_path):
    gate = "questions.accuracy >= 5%"
    run = reasoncheck.evaluate(
        unsure, checks="questions", questions=sums(6), limit=3, gate=gate, out=tmp_path
    )
    page = (tmp_path / "report.html").read_text()
    call = html.unescape(re.search(r"reasoncheck\.evaluate\([^<]*", page)[0])
    again = eval(call, {"reasoncheck": reasoncheck, "MODEL": unsure, "ROWS": sums(6)})
    assert (again.cases, again.reasons) == (run.cases, run.reasons)
