"""Whole runs on questions."""

import json
import pickle

import numpy as np
import pytest

import reasoncheck
from reasoncheck.cases.files import RowsInMemory
from reasoncheck.cli import main
from reasoncheck.core.errors import UsageError
from tests.questions.helpers import adder, sums, write
from tests.support.project import Project


def evaluate(model, rows, **options):
    return reasoncheck.evaluate(model, checks="questions", questions=rows, **options)


def test_rows_in_memory_are_a_files_cases_and_stay_out_of_the_settings(tmp_path, capsys):
    rows = [{**row, "answer": np.int64(row["answer"]), "Subject": "sums"} for row in sums(3)]
    run = evaluate(adder, rows, out=tmp_path / "run")
    assert run.cases == evaluate(adder, write(tmp_path / "a.jsonl", sums(3, subject="sums"))).cases
    assert "What is" not in json.dumps(run.summary["settings"])
    assert b"What is" not in pickle.dumps(RowsInMemory.of(rows))
    assert "Accuracy by subject" in (tmp_path / "run/report.html").read_text()
    assert main(["show", str(tmp_path / "run"), run.cases[0]["id"]]) == 0
    assert "What is 0 + 7?" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "holds no rows"),
        ({"train": sums(1)}, "one split"),
        ([*sums(1), {"question": "Why?", "answer": float("nan")}], "record 2: the row has no ans"),
    ],
)
def test_bad_rows_are_refused(rows, message):
    with pytest.raises(UsageError, match=message):
        evaluate(adder, rows)


def sent(row, **options):
    asked = []
    evaluate(lambda messages: asked.append(messages) or "", [row], max_tokens=9, **options)
    return [(turn["role"], turn["content"]) for turn in asked[-1]]


def test_a_chat_is_sent_as_its_turns_without_the_last_reply():
    said = [("system", "Be brief."), ("user", "1+1?"), ("assistant", "2"), ("user", "2+2?")]
    turns = [{"role": role, "content": text} for role, text in (*said, ("assistant", "4"))]
    assert sent({"messages": turns}, question_template="{question}") == said


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (
            r"{question}\nUse \boxed{}, x \neq y",
            "C\n\n{context}?\n\nA. a\nB. b\nUse \\boxed{}, x \\neq y",
        ),
        ("{choices}|{question}|{context}", "A. a\nB. b|{context}?|C"),
    ],
)
def test_a_template_loses_no_part_of_a_question(template, expected):
    row = {"context": "C", "question": "{context}?", "choices": ["a", "b"], "answer": "A"}
    assert sent(row, question_template=template) == [("user", expected)]


def test_a_model_that_always_gives_the_commonest_answer_is_at_chance():
    """It scores far above a guess, on each of two kinds of question."""
    rows = [
        *(
            {"question": f"Pick {n}", "choices": [*"wxyz"], "answer": "BBBC"[n % 4]}
            for n in range(40)
        ),
        *({"question": f"Count {n}", "answer": (5, 5.0, n + 9)[n % 3]} for n in range(60)),
    ]

    def lazy(messages):
        return "Answer: B" if "Pick" in messages[-1]["content"] else "Answer: 5"

    run = evaluate(lazy, rows, gate="above_chance(questions.accuracy)")
    measured = run.summary["metrics"]["questions.accuracy"]
    assert (measured["value"], measured["chance"]) == (0.7, {"guess": 0.1, "commonest": 0.7})
    assert not run.passed


def gates_of(run):
    return {gate["gate"]: gate["status"] for gate in run.summary["gates"]}


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    evaluate(adder, sums(12, subject="sums"), out=folder)
    return folder


def test_a_baseline_implies_a_gate_unless_the_user_has_a_paired_one(baseline):
    run = evaluate(lambda messages: "Answer: 7", sums(14), baseline=baseline)
    assert gates_of(run) == {"no_regression(questions.accuracy)": "failed"}
    own = "within(questions.accuracy, 50%)"
    assert gates_of(evaluate(adder, sums(12), baseline=baseline, gate=own)) == {own: "passed"}


def test_the_implied_gate_gives_way_only_where_there_is_little_to_compare(baseline, tmp_path):
    evaluate(adder, sums(3), out=tmp_path)
    run = evaluate(adder, sums(3), baseline=tmp_path)
    assert gates_of(run) == {"no_regression(questions.accuracy)": "not_run"}
    assert "could not fail" in run.summary["warnings"][0]
    with pytest.raises(UsageError, match="cannot be decided"):
        evaluate(adder, sums(6), baseline=baseline)


@pytest.mark.parametrize(
    ("group", "message"),
    [("subject=sum", "values of subject are sums"), ("topic=sums", "grouped by .*subject")],
)
def test_a_gate_on_no_group_is_refused_before_the_model_is_asked(group, message):
    rows = sums(2, subject="sums")
    with pytest.raises(UsageError, match=message):
        evaluate(pytest.fail, rows, gate=f"questions.accuracy[{group}] >= 50%")
    assert evaluate(adder, rows, gate="questions.accuracy[subject=sums] >= 50%").passed


def test_questions_alone_run_with_their_variants_and_nothing_else():
    run = reasoncheck.evaluate(adder, questions=sums(2))
    assert {case["of"] for case in run.cases if "of" in case} == {"question"}
    assert {case["check"] for case in run.cases} == {"questions", "robustness"}
    assert "Only your questions were used" in run.reasons[-1]
    with pytest.raises(UsageError, match="on cases that this run leaves out"):
        reasoncheck.evaluate(adder, questions=sums(2), gate="robustness.pairs >= 50%")
    wider = reasoncheck.evaluate(adder, questions=sums(2), checks=["proofs", "questions"], limit=2)
    assert {case["check"] for case in wider.cases} == {"proofs", "questions"}


def test_typed_questions_leave_the_rest_out_and_the_ini_files_add_to_it(tmp_path):
    project = Project.of_pairs(tmp_path, count=2, wrong=[])
    project.copy_evals("questions")
    write(tmp_path / "ours.jsonl", sums(2))
    project.write("evals/test_own.py", "def test_own(model): assert False")
    gates = "-orc_gate=counterfactual.consistency >= 50%\nquestions.accuracy >= 0%"
    ran = project.pytest("evals", gates, "--rc-questions=ours.jsonl")
    assert (ran.code, {record["check"] for record in ran.records}) == (0, {"questions"}), ran
    assert list(gates_of(ran)) == ["questions.accuracy >= 0%"]
    assert "Only your questions were used" in ran.text
    ran = project.pytest("evals", gates, "-orc_questions=ours.jsonl", "--ignore=evals/test_own.py")
    assert {record["check"] for record in ran.records} == {"counterfactual", "questions"}, ran
    assert "-orc_questions=" in (ran.folder / "report.html").read_text()
