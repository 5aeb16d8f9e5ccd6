"""A baseline is compared on the cases that both runs have."""

import pytest

from reasoncheck import UsageError, evaluate, load, registry
from reasoncheck.cli import main
from reasoncheck.results.comparison import compare_runs
from tests.report import runs
from tests.results.test_no_wrong_pass import NO_REGRESSION, never_asked
from tests.support.project import pair_row, write_rows


def knows(messages, wrong=()):
    text = messages[-1]["content"]
    number = int(text.partition("Ash")[2].split()[0].rstrip(",?"))
    return f"Bob Birch{number}" if "later" in text or number in wrong else f"Ann Ash{number}"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(numbers, model=knows, ids=None, checks="counterfactual", **options):
        rows = [pair_row(n, id=f"p{name}") for n, name in zip(numbers, ids or numbers, strict=True)]
        file = write_rows(tmp_path / "pairs.jsonl", rows)
        return evaluate(model, checks=checks, pairs=file, **options)

    return run


def overlap(ran, check="counterfactual"):
    return list(ran.summary["baseline"]["cases"][check].values())


def test_new_cases_are_counted_and_never_a_reason_to_refuse(run, tmp_path):
    run(range(10), out="base")
    options = {"baseline": "base", "gate": NO_REGRESSION}
    ran = run(range(2, 60), lambda m: knows(m, range(10, 60)), out="now", **options)
    assert (ran.passed, overlap(ran)) == (True, [8, 50, 2, 2])
    said = "on the 8 counterfactual cases that both runs have. It leaves out 50 that only this run"
    assert said in (tmp_path / "now/summary.md").read_text()
    worse = run(range(2, 60), lambda m: knows(m, range(10)), **options)
    assert worse.summary["gates"][0]["change"]["lost"] == [f"p{n}" for n in range(2, 10)]


@pytest.mark.parametrize("numbers", [range(3, 10), [70, 71, 72, *range(3, 10)]])
def test_with_over_a_fifth_missing_or_changed_only_the_paired_gates_are_refused(run, numbers):
    run(range(10), out="base")
    options = {"ids": range(10 - len(numbers), 10), "baseline": "base"}
    with pytest.raises(UsageError, match=r"3 of the baseline's 10 cases are.*make it again"):
        run(numbers, never_asked, gate=NO_REGRESSION, **options)
    assert run(numbers, gate="counterfactual.consistency >= 90%", **options).passed


def test_cases_that_turn_out_to_be_missing_at_the_end_fail_the_gate():
    settings = {"gate": [NO_REGRESSION]}
    (gate,) = runs.run_of(runs.pairs(range(7), 7), runs.pairs(range(9), 9), settings=settings).gates
    assert (gate.status, "2 of the baseline's 9" in gate.detail) == ("failed", True)


@pytest.mark.parametrize("check", ["counterfactual", "robustness", "saliency"])
def test_a_sample_takes_the_baselines_cases_first(run, check):
    def ids(numbers, **options):
        return {case["id"] for case in run(numbers, checks=check, limit=6, **options).cases}

    before = ids(range(12), out="base")
    assert ids(range(60)) != before
    assert ids(range(60), baseline="base", sample_seed=1) == before


def test_a_sample_is_filled_up_and_a_smaller_one_lacks_nothing(run):
    run(range(20), out="base", repeats=2, temperature=1)
    options = {"baseline": "base", "gate": NO_REGRESSION}
    assert overlap(run(range(1, 60), limit=30, **options)) == [19, 11, 1, 1]
    smaller = run(range(60), limit=6, **options)
    assert (smaller.passed, overlap(smaller)) == (True, [6, 0, 14, 0])
    with pytest.raises(UsageError, match="are missing"):
        run(range(17, 60), limit=6, **options)


@pytest.mark.parametrize("stop_early", [False, True])
def test_cases_whose_ids_shifted_are_matched_by_content(run, stop_early, capsys):
    run(range(40), lambda m: knows(m, range(0, 40, 2)), out="base")
    options = {"baseline": "base", "gate": NO_REGRESSION, "stop_early": stop_early}
    numbers = [99, *range(40)]
    same = run(numbers, lambda m: knows(m, range(0, 40, 2)), range(41), out="now", **options)
    assert (overlap(same), same.summary["gates"][0]["change"]["lost"]) == ([40, 1, 0, 0], [])
    assert main(["show", "now", "p1"]) == 0
    assert "baseline: MISSED" in capsys.readouterr().out
    worse = run(numbers, lambda m: knows(m, range(40)), range(41), **options)
    assert (worse.passed, worse.summary["complete"]) == (False, not stop_early)


def test_renamed_twins_are_still_twins():
    def twins(names, second):
        return [
            runs.proof(f"{one}{n}", reply, twin=f"{other}{n}", unit=f"{names}{n}")
            for n in range(6)
            for (one, other), reply in ((names, runs.RIGHT), (names[::-1], second))
        ]

    settings = {"gate": ["no_regression(proofs.consistency)"]}
    (gate,) = runs.run_of(twins("yx", runs.SKIPS), twins("ab", runs.RIGHT), settings=settings).gates
    assert (gate.status, gate.change.cases, gate.change.drop) == ("failed", 6, 1)


def test_compare_takes_the_cases_that_both_runs_have(run, capsys, tmp_path):
    run(range(10), out="a")
    run(range(1, 30), lambda m: knows(m, range(9)), range(29), out="b")
    run(range(5, 30), out="c", label="few")
    folders = [tmp_path / name for name in "abc"]
    b, c = compare_runs(registry.catalog(), folders, margin=0.02).tables[0].against_first
    assert (b.verdict, b.change.cases, len(b.change.lost)) == ("worse", 9, 8)
    assert (c.verdict, c.change) == ("undecided", None)
    assert main(["compare", "a", "b", "c", "-o", "page.html"]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "on the 9 counterfactual cases that both runs have" in said
    assert "counterfactual is not compared, since 5 of the baseline's 10" in said
    assert main(["compare", "a", "c"]) == 4
    assert "few cannot be compared on counterfactual" in capsys.readouterr().err


def test_merge_compares_with_a_baseline_that_the_shards_never_saw(run):
    run(range(10), out="base")
    for part in (1, 2):
        run(range(20), lambda m: knows(m, range(5)), shard=(part, 2), out=f"s{part}")
    flags = ["--baseline=base", f"--gate={NO_REGRESSION}", "-o", "merged"]
    assert main(["merge", "s1", "s2", *flags]) == 1
    assert overlap(load("merged")) == [10, 10, 0, 0]
