"""Repeats, dry runs and stopping early."""

import re

import pytest

from reasoncheck import UsageError, evaluate
from tests.support.project import HOLDS, Project
from tests.support.thinker import THINKER

CONSISTENCY = "counterfactual.consistency"
NO_WORSE = f"no_regression({CONSISTENCY})"


def test_repeats_are_sampled_and_cached_apart_and_a_case_stays_one_unit(project, run):
    project.script(wrong=[], slips=0.2)
    once = run(temperature=1)
    ran = run(temperature=1, repeats=3, out="base")
    assert ran.summary["requests"] == {"computed": 32, "cached": 16}
    assert [case["output"] for case in ran.cases[:8]] == [case["output"] for case in once.cases]
    mean, always = ran.metrics[CONSISTENCY], ran.metrics["counterfactual.always_right"]
    assert (mean.total, mean.units, always.total) == (24, 8, 8)
    assert always.value < mean.value < 1

    under_pytest = project.pytest(
        "evals", f"--rc-model={THINKER}", "--rc-temperature=1", "--rc-repeats=3", "-n2"
    )
    assert under_pytest.records == ran.cases
    assert under_pytest.summary["missed_tests"] == ran.summary["missed_tests"] == 8 - always.count
    replayed = evaluate(replay="base/cases.jsonl", baseline="base", gate=NO_WORSE)
    assert (replayed.passed, replayed.cases) == (True, ran.cases)
    few = evaluate(replay="base/cases.jsonl", limit=3).metrics[CONSISTENCY]
    assert (few.units, few.total) == (3, 9)
    project.script()
    with pytest.raises(UsageError, match="could not fail on 2 cases"):
        run(temperature=1, limit=2, baseline="base", gate=NO_WORSE, no_cache=True)
    assert not project.prompts()


def test_repeats_of_a_greedy_model_are_refused(run):
    with pytest.raises(UsageError, match="Add temperature="):
        run(repeats=2)


def test_a_dry_run_gives_the_cost_and_touches_neither_weights_nor_folder(project, run):
    stored = run(limit=3, out="reasoncheck-run").summary
    project.script()
    ran = project.pytest("evals", HOLDS, f"--rc-model={THINKER}", "--rc-dry-run", "-n2")
    assert (ran.code, ran.summary, project.events("load")) == (0, stored, []), ran
    for line in (
        "cases: 8 (8 counterfactual)",
        "requests: 16, of which the cache has 6 and 10 are to compute",
        "reply tokens to compute: at most 640",
        "no gate was decided",
    ):
        assert line in ran.text
    assert re.search(r"prompt tokens to compute: about \d+", ran.text)
    assert not run(dry_run=True, gate=HOLDS.partition("=")[2]).passed


def test_a_dry_run_knows_the_limit_of_a_model_that_was_probed(project, run):
    project.script(thinks=400)
    assert "If the model turns out to think" in " ".join(run(dry_run=True).reasons)
    run(limit=2)
    assert f"reply tokens to compute: at most {12 * 4096:,}" in run(dry_run=True).reasons


def test_a_collapsed_model_fails_the_release_pairs_within_300_requests(tmp_path):
    asked = []

    def collapsed(messages):
        asked.append(messages)
        return "the the the"

    options = {"checks": "counterfactual", "suite": "release", "cache": tmp_path}
    ran = evaluate(collapsed, gate=f"above_chance({CONSISTENCY})", stop_early=True, **options)
    assert (ran.passed, ran.summary["complete"], ran.summary["exit_code"]) == (False, False, 1)
    assert "Stopped early" in ran.reasons[0]
    assert 2 * len(ran.cases) <= len(asked) <= 300


def test_stopping_early_gives_one_verdict_for_every_number_of_workers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project.of_pairs(tmp_path, count=400, wrong=[])
    options = {"checks": "counterfactual", "pairs": "pairs.jsonl", "no_cache": True}
    evaluate(THINKER, out="base", **options)
    watching = {"baseline": "base", "gate": NO_WORSE, "stop_early": True}
    same = evaluate(THINKER, **options, **watching)
    assert (same.passed, len(same.cases)) == (True, 400)

    project.script(wrong=list(range(0, 400, 5)))
    worse = evaluate(THINKER, **options, **watching)
    assert (worse.passed, len(worse.cases) < 150) == (False, True)
    for mode in ("-n0", "-n2"):
        flags = f"--rc-model={THINKER}", f"--rc-gate={NO_WORSE}", "--rc-baseline=base"
        ran = project.pytest("evals", *flags, "--rc-stop-early", "--rc-no-cache", mode)
        assert (ran.code, ran.records, ran.summary["reasons"]) == (
            1,
            worse.cases,
            worse.summary["reasons"],
        ), ran
        assert ran.summary["requests"] == worse.summary["requests"]
        assert "Stopped early" in ran.text


def test_a_dry_run_cannot_be_a_standing_option(project):
    ran = project.pytest("evals", HOLDS, "-o", "rc_dry_run=true")
    assert (ran.code, ran.summary["verdict"]) == (4, "failed"), ran
