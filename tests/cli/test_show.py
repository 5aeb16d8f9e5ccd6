"""`reasoncheck show`."""

import json
import shlex
import shutil
import subprocess

import pytest

from reasoncheck import registry
from reasoncheck.cli import main
from reasoncheck.core.request import Output
from reasoncheck.report.case_text import case_text
from reasoncheck.report.provenance import quoted
from reasoncheck.results.run import Manifest
from tests.report import runs
from tests.report.runs import OLDER, YOUNGER
from tests.support import needs

MANIFEST = Manifest({"name": "m"}, {})


def show(capsys, *arguments):
    code = main(["show", *map(str, arguments)])
    captured = capsys.readouterr()
    return code, captured.out + captured.err


@pytest.fixture
def folder(tmp_path):
    records = [
        *(runs.pair(name, OLDER, OLDER) for name in ("p1", "p10", "abc123", "both")),
        runs.ungraded_pair("broken", "error", "timed out"),
        runs.proof("both", runs.BRANCHES),
        runs.saliency("abc123"),
        runs.users_test("test_sum", "5", "assert '5' == '4'\n  - 4"),
    ]
    old = runs.saved(tmp_path / "old", [runs.pair("p1"), runs.proof("both")])
    return runs.saved(tmp_path / "new", records, settings={"baseline": str(old)})


def test_a_case_has_its_prompts_replies_and_grades_beside_the_baselines(folder, capsys):
    code, out = show(capsys, folder, "p1")
    assert code == 0
    assert out.startswith("counterfactual case p1\n  this run: MISSED. Picked")
    assert "\n  baseline: PASSED. Right both times" in out
    assert "The baseline's reply is the same.\n\nPrompt 2 of 2:\n  | prompt 1 of p1\n" in out
    assert f"This run's reply:\n  | {OLDER}\n  > wrong: it picks {OLDER}\n" in out
    assert f"The baseline's reply:\n  | {YOUNGER}\n  > right: it picks {YOUNGER}\n" in out
    assert "4. Kit is not brave. [unsubstantiated]" in show(capsys, folder, "proofs/both")[1]
    assert "ERROR. timed out\n\nQuestion:\n  | Who is older" in show(capsys, folder, "broken")[1]
    assert "Failure:\n  | assert '5' == '4'\n  |   - 4" in show(capsys, folder, "test_sum")[1]


@pytest.mark.parametrize(
    ("name", "cases"),
    [
        ("p1", ["counterfactual case p1"]),
        ("both", ["counterfactual case both", "proofs case both"]),
        ("ab", ["counterfactual case abc123"]),
        ("abc123-o", ["saliency case abc123-original"]),
        ("p10-older-ada_quill-bram_tolley", ["counterfactual case p10"]),
        ("evals/t.py::test_it[p10-older-ada_quill-bram_tolley]", ["counterfactual case p10"]),
        ("evals/test_sums.py::test_sum", ["sums case evals/test_sums.py::test_sum"]),
    ],
)
def test_a_case_goes_by_its_id_its_start_or_its_test(folder, capsys, name, cases):
    lines = show(capsys, folder, name)[1].splitlines()
    assert [line for line in lines if line.split()[1:2] == ["case"]] == cases


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("p", "2 cases begin with p: p1, p10. Give more"),
        ("abc132", "has no case abc132. Did you mean abc123?"),
        ("zzz", "Among its misses: p1, p10"),
    ],
)
def test_a_wrong_id_leads_to_a_right_one(folder, capsys, name, message):
    code, out = show(capsys, folder, name)
    assert (code, message in out) == (4, True), out


def test_a_baseline_that_moved_or_lacks_the_case_is_said_to(folder, capsys):
    assert "does not have this counterfactual case" in show(capsys, folder, "p10")[1]
    moved = (folder.parent / "old").rename(folder.parent / "moved")
    code, out = show(capsys, folder, "p1")
    assert (code, out.startswith("The baseline is left out")) == (0, True)
    assert "baseline: PASSED" in show(capsys, folder, "p1", f"--baseline={moved}")[1]


def test_shots_and_thinking_are_shortened_unless_asked_for():
    row = runs.pair_row("a", context="A long passage. " * 60)
    shots = "".join(f"Q: example {n}?\nA: yes.\n" for n in range(200))
    outputs = [
        Output(f"<think>{'hm ' * 3000}</think>{OLDER}", "stop", f"{shots}{row['context']}\n{asked}")
        for asked in (row["question"], row["flipped_question"])
    ]
    record = runs._graded("counterfactual", runs._case("counterfactual", row), outputs)
    short, whole = (
        case_text(registry.catalog(), record, None, MANIFEST, whole=whole)
        for whole in (False, True)
    )
    assert (short.count("example 100?"), whole.count("example 100?")) == (0, 2)
    assert (short.count("hm ") < 300, whole.count("hm ")) == (True, 6000)
    assert short.count(row["context"].strip()) == 1
    for kept in (row["question"], row["flipped_question"], f"</think>{OLDER}", "--whole"):
        assert kept in short


def test_nothing_can_steer_a_terminal_or_a_ci_log():
    text = "\x1b[2J\r::error::no\n::stop-commands::x\n##[error]no \u202e\x9b"
    record = runs.pair(text, text, text)
    shown = case_text(
        registry.catalog(), record, runs.pair(text), Manifest({"name": "m"}, {"system": text})
    )
    assert all(line.isprintable() for line in shown.split("\n"))
    assert "::error" not in shown
    assert "##[" not in shown
    echoed = subprocess.run(
        [needs.program("bash"), "-c", f"printf %s {quoted(text)}"], capture_output=True
    )
    assert echoed.stdout.decode() == text


def test_the_command_reruns_that_case_alone_and_leaves_the_run_as_it_was(pytester, capsys):
    (pytester.path / "evals").mkdir()
    shutil.copy(needs.ROOT / "evals" / "test_counterfactual.py", pytester.path / "evals")
    names = ["p 1", "P 1", "p 10", *(f"q{n}" for n in range(30))]
    rows = [runs.pair_row(name, output=OLDER, flipped_output=OLDER) for name in names]
    pytester.makefile(".jsonl", replies="\n".join(map(json.dumps, rows)))
    runs.saved(pytester.path / "old", [runs.pair(name) for name in names])
    gates = ["within(counterfactual.consistency, 20%)", "proofs.accuracy >= 1%"]
    settings = {"replay": "replies.jsonl", "baseline": "old", "gate": gates, "out": "new"}
    records = [runs.pair(name, OLDER, OLDER) for name in names]
    new = runs.saved(pytester.path / "new", records, settings=settings)
    stored = {path: path.read_bytes() for path in new.iterdir()}

    printed = show(capsys, "new", "p 1")[1].partition("To run this case alone:")[2]
    program, *arguments = shlex.split(printed.replace("\\\n", ""))
    assert program == "pytest"
    result = pytester.runpytest_subprocess(*arguments)
    lines = (pytester.path / "new-rerun" / "cases.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["p 1"]
    result.stdout.fnmatch_lines(["*baseline: PASSED*"])
    assert {path: path.read_bytes() for path in new.iterdir()} == stored
