"""Stored replies: plain rows, and the logs of lm-eval and Inspect.

`sums.eval` was written by Inspect 0.3.298 with its mock model, and is compressed with Zstandard.
"""

import json
from pathlib import Path

import pytest

import reasoncheck
from reasoncheck.cli import main
from reasoncheck.core.errors import UsageError
from tests.questions.helpers import adder, hashes, lm_eval, sums, write
from tests.support.needs import shared

ARCHIVE = Path(__file__).with_name("sums.eval")


def replay(path, **options):
    return reasoncheck.evaluate(replay=path, **options)


def counts(run, metric="questions.accuracy"):
    return run.metrics[metric].count, run.metrics[metric].total


def boxed(row):
    return rf"It is \boxed{{{row['answer']}}}."


def test_an_archive_keeps_its_reasoning_epochs_and_errors():
    run = replay(ARCHIVE)
    found = [(case["repeat"], case["status"], case.get("cause")) for case in run.cases]
    assert found == [
        *[(1, "passed", None), (2, "passed", None)],
        *[(1, "passed", None), (2, "missed", "truncated")],
        *[(1, "missed", "wrong"), (2, "error", None)],
    ]
    assert run.cases[0]["output"].startswith("<think>Seven crates")
    assert "content filter" in run.cases[-1]["explanation"]
    assert run.metrics["questions.reply_tokens"].value == 12
    assert not run.passed


def test_a_cut_archive_is_refused(tmp_path):
    (tmp_path / "cut.eval").write_bytes(ARCHIVE.read_bytes()[:-400])
    with pytest.raises(UsageError, match="not whole"):
        replay(tmp_path / "cut.eval")


@pytest.mark.parametrize(("lengths", "records"), [((1, 1, 2), 3), ((2, 4, 2), 6)])
def test_the_copies_that_pad_a_run_on_several_gpus_are_no_samples(tmp_path, lengths, records):
    path = lm_eval(tmp_path, sums(3), hashes)
    lines = list(map(json.loads, path.read_text().splitlines()))
    write(path, [{**line, "resps": [line["resps"][0] * lengths[line["doc_id"]]]} for line in lines])
    assert counts(replay(tmp_path)) == (records, records)


def test_a_folder_gives_the_newest_log_of_each_task(tmp_path):
    lm_eval(tmp_path, sums(2), lambda row: "", date="2024-01-01T00-00-00")
    lm_eval(tmp_path, sums(2), hashes)
    lm_eval(tmp_path, sums(3), boxed, task="more_sums")
    run = replay(tmp_path)
    assert (counts(run), counts(run, "questions.accuracy[task=more_sums]")) == ((5, 5), (3, 3))
    assert "not samples_sums_2024" in json.dumps(run.summary)
    assert "differs from ours on 3 of 5 replies" in run.findings["questions"][0]


def test_where_there_is_nothing_to_grade_the_logs_score_stands(tmp_path):
    tasks = [{"task_id": f"code/{n}", "prompt": f"def f{n}():", "answer": "1"} for n in range(2)]
    lm_eval(tmp_path, tasks, lambda row: "return 0", metrics=["pass@1"], **{"pass@1": 1.0})
    run = replay(tmp_path)
    assert counts(run) == (2, 2)
    assert "its own score is used" in run.findings["questions"][0]


def test_the_tasks_target_is_the_key_whatever_the_document_says(tmp_path):
    """A task may shuffle the options, or ask about another field."""
    rows = [{"question": "Which?", "choices": ["x", "y"], "label": 0}, *sums(1)]
    lm_eval(tmp_path, rows[:1], lambda row: "Answer: B", task="shuffled", target="B")
    lm_eval(tmp_path, rows[1:], lambda row: "Answer: 3", target="3")
    assert [(case["answer"], case["status"]) for case in replay(tmp_path).cases] == [
        ("B", "passed"),
        ("3", "passed"),
    ]


def test_a_log_is_the_baseline_of_a_live_run_whatever_the_ids(tmp_path, capsys):
    lm_eval(tmp_path / "log", sums(12)[::-1], hashes)
    rows = [{**row, "id": f"mine-{n}"} for n, row in enumerate(sums(12))]
    options = {"checks": "questions", "questions": rows, "baseline": tmp_path / "log"}
    assert reasoncheck.evaluate(adder, **options).passed
    worse = reasoncheck.evaluate(lambda messages: "Answer: 7", out=tmp_path / "run", **options)
    (gate,) = worse.summary["gates"]
    assert (gate["gate"], gate["status"]) == ("no_regression(questions.accuracy)", "failed")
    assert main(["show", str(tmp_path / "run"), "mine-3"]) == 0
    assert "#### 13" in capsys.readouterr().out


def test_a_fall_in_the_logs_score_alone_is_called_the_format(tmp_path, capsys):
    for name, reply in {"before": hashes, "after": boxed, "wrong": lambda row: "#### 1"}.items():
        lm_eval(tmp_path / name, sums(12), reply)
    run = replay(tmp_path / "after", baseline=tmp_path / "before")
    assert run.passed
    assert "That is the format: 12 of" in run.findings["questions"][0]
    for name, is_format in {"after": True, "wrong": False}.items():
        assert main(["compare", str(tmp_path / "before"), str(tmp_path / name)]) == 0
        said = capsys.readouterr().out
        assert ("That is the format" in " ".join(said.split())) == is_format
        assert said.splitlines()[3].endswith("worse") != is_format


def test_rows_are_repeats_only_if_each_question_has_as_many(tmp_path):
    rows = [{**row, "response": boxed(row)} for row in sums(3)]
    assert counts(replay(write(tmp_path / "a.jsonl", rows * 2)), "questions.always_right") == (3, 3)
    run = replay(write(tmp_path / "b.jsonl", [*rows, rows[0]]))
    assert (counts(run), "questions.always_right" in run.metrics) == ((4, 4), False)


def test_a_stored_reply_is_never_its_own_key(tmp_path):
    with pytest.raises(UsageError, match="line 1: the row has no answer"):
        replay(write(tmp_path / "a.jsonl", [{"prompt": "1 + 1?", "completion": "3"}]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lm-eval/gsm8k-before", (2, 3)),
        ("lm-eval/mmlu-pro-plus-after", (4, 9)),
        ("lm-eval/math-perturbed", (0, 10)),
        ("lm-eval/openbookqa-loglikelihood", (1, 5)),
        ("inspect/data_arc_qwen.json", (1, 3)),
        ("inspect/mmlu-summary-choices.eval", (0, 1)),
    ],
)
def test_real_logs(name, expected):
    assert counts(replay(shared(f"questions/logs/{name}"))) == expected


def test_two_providers_that_differ_in_format_show_no_regression():
    folder = shared("questions/two-providers")
    run = replay(folder / "after.jsonl", baseline=folder / "before.jsonl")
    assert run.passed, run
    assert [gate["status"] for gate in run.summary["gates"]] == ["passed"]
