"""Bad input ends the run early, with one message."""

import json

import pytest

from tests.support.project import HOLDS, Project, pair_row, write_rows


def assert_refused(ran, code, *words):
    assert ran.code == code, ran
    (message,) = [line for line in ran.text.splitlines() if line.startswith("ERROR")]
    assert all(word in message for word in words), message
    assert "Traceback" not in ran.text
    assert "INTERNALERROR" not in ran.text
    assert (ran.summary["complete"], ran.summary["exit_code"]) == (False, code)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--rc-gate=counterfactual.consistancy >= 5%", ["Did you mean counterfactual.consistency"]),
        ("--rc-gate=no_regression(counterfactual.consistency)", ["--rc-baseline"]),
        ("--rc-gate=mine.pass_rate >= 5%", ["no metric mine.pass_rate"]),
        ("--rc-baseline=nowhere", ["nowhere", "does not exist"]),
        ("--override-ini=rc_gates=x", ["Did you mean rc_gate?"]),
        ("--rc-limit=few", ["--rc-limit=few", "whole number"]),
        ("--rc-preset=study", ["comparison-study or llama-study"]),
        ("--rc-replay=pairs.jsonl", ["pairs.jsonl", "output"]),
    ],
)
def test_a_bad_option(project, flag, words):
    assert_refused(project.pytest("evals", flag), 4, *words)
    assert not project.events("load")


def test_a_missing_or_malformed_file(project, mode):
    assert_refused(project.pytest("evals", "--rc-pairs=gone.json", *mode), 4, "gone.json")
    project.write("cut.jsonl", json.dumps(pair_row(0)) + '\n{"id": ')
    assert_refused(project.pytest("evals", "--rc-pairs=cut.jsonl", *mode), 4, "cut.jsonl", "line 2")


def test_a_duplicate_id(project):
    write_rows(project.folder / "pairs.jsonl", [pair_row(0), pair_row(1), pair_row(2, id="p0")])
    assert_refused(project.pytest("evals"), 4, "pairs.jsonl", '"p0"', "duplicate")


def test_an_unknown_model(project, mode):
    assert_refused(project.pytest("evals", "--rc-model=python:nowhere:Model", *mode), 3, "nowhere")


@pytest.mark.usefixtures("after_a_pass")
def test_a_refused_run_does_not_leave_an_earlier_pass_as_its_own(project):
    for _ in range(2):
        ran = project.pytest("evals", "--rc-gate=nonsense")
        assert_refused(ran, 4, "nonsense")
        assert {path.name for path in ran.folder.iterdir()} == {"summary.json", "previous"}
        assert json.loads((ran.folder / "previous/summary.json").read_text())["verdict"] == "passed"


@pytest.mark.parametrize("conftest", ["", "import no_such_module"])
@pytest.mark.usefixtures("after_a_pass")
def test_nor_does_a_run_that_pytest_itself_gives_up(project, conftest):
    project.write("conftest.py", conftest)
    ran = project.pytest("evals", *([] if conftest else ["--rc-modle=x"]))
    assert (ran.code, ran.summary["complete"]) == (4, False)


def test_a_spaced_flag_that_would_lose_the_ini_file(tmp_path):
    project = Project.of_pairs(tmp_path / "project")
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    write_rows(tmp_path / "other.jsonl", [pair_row(3)])
    ran = project.pytest("evals", "--rc-pairs", "../other.jsonl")
    assert ran.code == 4
    assert "--rc-pairs=../other.jsonl" in ran.text
    assert project.pytest("evals", "--rc-pairs", "pairs.jsonl", HOLDS).code == 0
