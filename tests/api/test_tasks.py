"""Cases as prompts with a grader, for rewards."""

import pickle
import subprocess
import sys

import pytest

import reasoncheck
from reasoncheck import UsageError, tasks
from tests.api.test_handed_in_check import Sums
from tests.support.needs import ROOT

PAIRS = ROOT / "tests/formats/second-release/pairs.jsonl"
ROWS = [{"question": f"What is {n} times 12?", "answer": 12 * n} for n in range(2, 200)]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    yield
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("check", ["proofs", "robustness", "faithfulness"])
def test_tasks_ask_and_grade_as_a_run_does(check):
    def ask(messages):
        asked.append(messages)
        return messages[-1]["content"][-60:]

    options = {"limit": 2, "system": "Be brief.", "pairs": PAIRS}
    asked, ask.supports = [], {"begun"}
    run = reasoncheck.evaluate(ask, checks=check, **options, no_cache=True)
    found = pickle.loads(pickle.dumps(tasks(check, **options)))
    assert all(messages in asked for task in found for messages in task.prompts)
    grades = {task.id: task.grade(*map(ask, task.prompts)) for task in found}
    assert {name: (grade.passed, grade.cause) for name, grade in grades.items()} == {
        case["id"]: (case["status"] == "passed", case.get("cause")) for case in run.cases
    }


def test_a_sound_proof_is_rewarded_and_its_bare_answer_is_not():
    for task in tasks("proofs", proof_count=6, proof_seed=7):
        assert task.grade(f"{task.case.gold_proof} {task.case.answer}").passed
        assert not task.grade(task.case.answer)


@pytest.mark.parametrize(
    ("reply", "cut_off", "expected"),
    [
        ("<think>2 x 12</think>Answer: 24", False, (True, None, False)),
        ("Answer: 25", False, (False, "wrong", False)),
        ("Two twelves are 24 less", True, (False, "truncated", False)),
        ("<think>" + "Wait, let me check again. " * 50, False, (False, "looped", True)),
        ("Answer: 24\n" * 200, False, (True, None, True)),
    ],
)
def test_a_grade_says_why(reply, cut_off, expected):
    task = tasks("questions", questions=ROWS)[0]
    assert task.grade(reply, cut_off=cut_off)[:3] == expected


def test_a_pickle_holds_one_case_and_a_check_of_your_own():
    assert len(pickle.dumps(tasks("questions", questions=ROWS)[0])) < 3000
    task = pickle.loads(pickle.dumps(tasks(Sums(), addend=3)[1]))
    assert (task.prompts[0][0]["content"], task.grade("4").passed) == ("1 + 3", True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tasks("saliency", pairs=PAIRS), "needs a model's weights"),
        (lambda: tasks("questions"), "has no cases"),
        (lambda: tasks("proofs", gate="proofs.accuracy >= 1%"), "Leave out gate="),
        (lambda: tasks("proofs")[0].grade("True", "False"), "one reply for each prompt"),
        (lambda: tasks("proofs")[0].grade([{"content": "True"}]), r"got 1 \(list\)"),
    ],
)
def test_what_cannot_work_is_refused(call, words):
    with pytest.raises(UsageError, match=words):
        call()


def test_no_model_library_is_imported():
    script = (
        "import sys, reasoncheck\n"
        "for check in ('proofs', 'counterfactual', 'questions'):\n"
        f"    rows = {ROWS[:2]} if check == 'questions' else None\n"
        "    task = reasoncheck.tasks(check, questions=rows)[0]\n"
        "    task.grade(*['24'] * len(task.prompts))\n"
        "sys.exit(sorted({'torch', 'transformers', 'spacy', 'sympy'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
