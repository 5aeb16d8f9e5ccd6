"""Shards, and `reasoncheck merge`."""

import json
import shutil

import pytest

from reasoncheck.cli import main
from tests.support.project import HOLDS, Project

MINE = """
    import pytest

    @pytest.mark.reasoning("echo")
    @pytest.mark.parametrize("word", "abc")
    def test_echo(model, word):
        assert model.generate(word) != "echo: a"
"""
FLAGS = ("evals", HOLDS, "--rc-proof-count=6", "--rc-proof-shots=0")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.of_pairs(tmp_path_factory.mktemp("sharded"))
    project.copy_evals("proofs")
    project.write("evals/test_mine.py", MINE)
    project.whole = project.pytest(*FLAGS, out="whole")
    project.shards = [project.pytest(*FLAGS, f"--rc-shard={i}/3", out=f"s{i}") for i in (1, 2, 3)]
    return project


@pytest.fixture
def merge(project, tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)

    def run(*names, flags=()):
        folders = [str(project.folder / name) for name in names]
        code = main(["merge", *folders, "-o", str(tmp_path / "merged"), *flags])
        summary = json.loads((tmp_path / "merged/summary.json").read_text())
        return code, "".join(capsys.readouterr()), summary

    return run


def test_shards_wait_for_merge_and_keep_twins_together(project):
    assert [(ran.code, ran.summary["verdict"]) for ran in project.shards] == [(0, "deferred")] * 3
    units = [{(r["check"], r["unit"]) for r in ran.records} for ran in project.shards]
    assert sum(map(len, units)) == len(set().union(*units)) == 8 + 3 + 3


def test_the_merged_run_equals_the_unsharded_one(project, merge, tmp_path):
    code, _, summary = merge("s3", "s1", "s2")
    assert code == project.whole.code == 0
    for key in ("metrics", "breakdowns", "gates", "checks", "complete", "verdict"):
        assert summary[key] == project.whole.summary[key]
    assert (tmp_path / "merged/cases.jsonl").read_text() == (
        project.folder / "whole/cases.jsonl"
    ).read_text()


def test_gates_are_decided_on_the_whole(project, merge):
    assert merge("s1", "s2", "s3", flags=["--gate", "counterfactual.consistency >= 76%"])[0] == 1
    for metric, code in (("counterfactual.consistency", 0), ("echo.pass_rate", 4)):
        flags = [f"--gate=no_regression({metric})", f"--baseline={project.folder / 'whole'}"]
        assert merge("s1", "s2", "s3", flags=flags)[0] == code


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (("s1", "s2"), "3/3 is missing"),
        (("s1", "s2", "s2", "s3"), "2/3 is repeated"),
        (("s1", "s2", "whole"), "not a shard"),
    ],
)
def test_other_than_each_shard_once_is_refused(merge, names, words):
    assert merge("s1", "s2", "s3")[0] == 0
    code, text, summary = merge(*names)
    assert (code, summary["complete"]) == (4, False)
    assert words in text


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (("model", "identity"), "other", "weights"),
        (("settings", "temperature"), 0.7, "temperature"),
        (("settings", "gate"), [], "gate"),
        (("settings", "shard"), [3, 4], "number of shards"),
        (("case_sets", "proofs", "digest"), "other", "their cases"),
        (("complete",), False, "not complete"),
        (("checks", "counterfactual", "statuses", "passed"), 99, "damaged"),
    ],
)
def test_a_mismatched_shard_is_refused(project, merge, tmp_path, path, value, words):
    odd = shutil.copytree(project.folder / "s3", tmp_path / "odd")
    holder = summary = json.loads((odd / "summary.json").read_text())
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    (odd / "summary.json").write_text(json.dumps(summary))
    code, text, _ = merge("s1", "s2", odd)
    assert code == 4
    assert words in text


def test_a_shard_that_draws_no_case_passes_and_merges(tmp_path):
    project = Project.of_pairs(tmp_path, count=1, wrong=[])
    shards = [
        project.pytest("evals", HOLDS, f"--rc-shard={i}/2", "-n2", out=f"s{i}") for i in (1, 2)
    ]
    assert sorted((ran.code, len(ran.records)) for ran in shards) == [(0, 0), (0, 1)]
    merged = project.reasoncheck("merge", "s1", "s2", "-o", "all", out="all")
    assert (merged.code, merged.counts("counterfactual.consistency")) == (0, (1, 1)), merged
