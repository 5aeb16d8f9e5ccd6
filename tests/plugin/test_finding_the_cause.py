from tests.plugin.test_users_tests import MINE
from tests.support.project import HOLDS


def test_k_with_a_baseline_shows_the_case_in_full_and_decides_nothing(project):
    project.script(wrong=[])
    project.evaluate(out="base")
    project.script(wrong=[3], weights="v2")
    gates = "--rc-baseline=base", "--rc-gate=within(counterfactual.consistency, 3%)"
    ran = project.pytest("evals", *gates, "-k", "p3", "-vv")
    assert (ran.code, [record["id"] for record in ran.records]) == (1, ["p3"]), ran
    for words in ("Who was born later, Ann Ash3", "| Ann Ash3", "| Bob Birch3", "release"):
        assert words in ran.text, ran
    assert "PASSED" not in ran.text.rpartition("verdict:")[2]


def test_a_probe_is_graded_and_counts_towards_no_metric(project):
    project.write(
        "evals/test_search.py",
        """
        from reasoncheck import Pair
        from tests.support.project import pair_row

        def test_search(check):
            found = [n for n in (40, 2, 1, 0) if not check.probe(Pair(**pair_row(n))).consistent]
            assert found == [1, 0]
        """,
    )
    ran = project.pytest("evals", HOLDS)
    assert (ran.code, ran.counts("counterfactual.consistency")) == (0, (6, 8)), ran


def test_k_selects_among_marked_tests_too(project):
    project.write("evals/test_mine.py", MINE)
    gate = "--rc-gate=no_regression(echo.pass_rate)"
    project.pytest("evals/test_mine.py", out="base")
    ran = project.pytest("evals/test_mine.py", gate, "--rc-baseline=base", "-k", "test_echo[d]")
    assert (ran.code, len(ran.records)) == (1, 1), ran
    assert "decides nothing about the release" in ran.text
