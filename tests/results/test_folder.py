"""The files of a run folder, which keep text as text."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from reasoncheck import registry
from reasoncheck.core.errors import Fault, ReasoncheckError, UsageError
from reasoncheck.results import folder
from reasoncheck.results.stored import read_run
from reasoncheck.results.terminal import summary_lines
from reasoncheck.results.verdict import judge
from tests.results.made_up import records, run_of

NASTY = "\x1b[2J<img src=x> | [a](https://example.com) @all\n# \x00 \ud800 \u2028"


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)


def written(path, run, page=lambda run: "page"):
    folder.begin(path, replace(run.manifest, complete=False))
    folder.write(path, run, page)
    return path


def test_a_run_reads_back_whole(tmp_path):
    run = run_of([replace(r, data={"output": NASTY}) for r in records([1, 0, 1])], name=NASTY)
    stored = read_run(written(tmp_path, run))
    assert (stored.records, stored.manifest) == (run.records, run.manifest)


def test_the_tables_hold_the_figures(tmp_path):
    written(tmp_path, run_of(records([1, 0, 1, 1]), "mine.pass_rate >= 1%", "mine.pass_rate >= 1"))
    (row,) = csv.DictReader((tmp_path / "metrics.csv").read_text().splitlines())
    metric = json.loads((tmp_path / "summary.json").read_text())["metrics"][row.pop("metric")]
    assert {key: float(value) for key, value in row.items()} == {key: metric[key] for key in row}
    assert (metric["value"], metric["count"], metric["total"]) == (0.75, 3, 4)
    cases = ElementTree.parse(tmp_path / "gates.xml").findall(".//testcase")
    assert [case.find("failure") is not None for case in cases] == [False, True]


def test_a_failure_outside_the_gates_shows_in_each_file_as_text(tmp_path):
    run = run_of(records([1]), "mine.pass_rate >= 1%", name=NASTY)
    run.manifest.faults.append(Fault(3, NASTY))
    run = judge(registry.catalog(), run.manifest, run.records, None)
    written(tmp_path, run)
    assert "<img src=x>" in ElementTree.parse(tmp_path / "gates.xml").find(".//failure").get(
        "message"
    )
    markdown = (tmp_path / "summary.md").read_text()
    assert markdown.startswith("## reasoncheck failed")
    for live in ("\x1b", "<img", " [a]", "@all", "https://", "\n# "):
        assert live not in markdown
    assert all(line.text.isprintable() for line in summary_lines(run, tmp_path))


def test_the_markdown_fits_a_comment_however_much_regressed(tmp_path):
    gate = "no_regression(mine.pass_rate)"
    written(tmp_path, run_of(records([0] * 1500), gate, before=records([1] * 1500)))
    markdown = (tmp_path / "summary.md").read_text()
    assert "and 1,490 more" in markdown
    assert len(markdown) < 4000


def test_a_folder_that_could_not_be_finished_claims_no_pass(tmp_path):
    def full_disk(run):
        raise OSError(28, "No space left on device")

    written(tmp_path, run_of(records([1])))
    with pytest.raises(ReasoncheckError, match="No space left"):
        written(tmp_path, run_of(records([1])), full_disk)
    assert not read_run(tmp_path).manifest.complete
    assert not (tmp_path / "gates.xml").exists()


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("summary.json", lambda text: text[:50], "not JSON"),
        ("summary.json", lambda text: "[]", "not reasoncheck's"),
        ("summary.json", lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
        ("summary.json", lambda text: text.replace('"settings"', '"other"'), "settings"),
        ("cases.jsonl", lambda text: text.partition("\n")[2], "2 distinct cases"),
        ("cases.jsonl", lambda text: text.replace('"c1"', '"c0"'), "2 distinct cases"),
        ("cases.jsonl", lambda text: text.replace("missed", "wrong"), "line 2"),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, name, change, words):
    path = written(tmp_path, run_of(records([1, 0, 1]))) / name
    path.write_text(change(path.read_text()))
    with pytest.raises(UsageError, match=words):
        read_run(tmp_path)


NAMES = ("summary.json", "cases.jsonl", "report.html", "summary.md", "gates.xml", "metrics.csv")


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("place", "earlier_runs"), [("", 0), ("", 1), ("previous", 1)])
def test_a_file_that_no_run_wrote_is_never_touched(tmp_path, name, place, earlier_runs):
    run = run_of(records([1]))
    for _ in range(earlier_runs):
        written(tmp_path, run)
    (tmp_path / place).mkdir(exist_ok=True)
    (tmp_path / place / name).write_text('{"format": 1, "check": "mine"}\n')
    before = contents(tmp_path)
    with pytest.raises(UsageError, match=f"{name} was not written by a run"):
        written(tmp_path, run)
    assert contents(tmp_path) == before


def test_nor_is_one_that_appears_during_the_run(tmp_path):
    run = run_of(records([1]))
    folder.begin(tmp_path, replace(run.manifest, complete=False))
    (tmp_path / "metrics.csv").write_text("epoch,loss\n")
    with pytest.raises(UsageError, match="not written by a run"):
        folder.write(tmp_path, run, lambda run: "page")
    assert (tmp_path / "metrics.csv").read_text() == "epoch,loss\n"


@pytest.mark.parametrize("missing", [(), ("summary.json",), NAMES[2:]])
def test_a_first_release_or_half_written_folder_is_taken_over(tmp_path, missing):
    written(tmp_path, run_of([]))
    shutil.copytree(
        Path(__file__).parents[1] / "formats/format-1/run", tmp_path, dirs_exist_ok=True
    )
    (tmp_path / "report.html").write_text('<main><section id="verdict" class="card">')
    for name in missing:
        (tmp_path / name).unlink()
    for passes in ([1], [1, 0], [1, 0, 1]):
        written(tmp_path, run_of(records(passes)))
    assert len(read_run(tmp_path / "previous").records) == 2
