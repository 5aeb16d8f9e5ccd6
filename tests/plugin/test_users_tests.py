"""Tests that users write against `model`."""

import re

from tests.support.thinker import THINKER

MINE = """
    import pytest

    @pytest.mark.reasoning("echo")
    @pytest.mark.parametrize("word", ["a", "b", "c", "d"])
    def test_echo(model, word):
        assert model.generate(word) == f"echo: {word}"
        assert word != "d", "not d"
"""


def test_failed_assertions_of_a_marked_test_are_misses(project, mode):
    project.write("evals/test_mine.py", MINE)
    ran = project.pytest("evals/test_mine.py", "--rc-gate=echo.pass_rate >= 75%", *mode)
    assert (ran.code, ran.counts("echo.pass_rate")) == (0, (3, 4)), ran
    assert ran.summary["model_loads"] == 1
    missed = ran.records[-1]
    assert (missed["status"], missed["explanation"]) == ("missed", "not d")
    assert missed["exchanges"] == [{"prompt": "d", "reply": "<think>hm</think>echo: d"}]


def test_any_other_exception_in_a_marked_test_is_an_error(project):
    project.write(
        "evals/test_mine.py", MINE.replace('assert word != "d", "not d"', "{'a': 1}[word]")
    )
    ran = project.pytest(
        "evals/test_mine.py", "--rc-gate=echo.pass_rate >= 0%", "--rc-max-errors=9"
    )
    assert (ran.code, ran.counts("echo.pass_rate")) == (1, (1, 1)), ran


def test_a_failed_assertion_of_an_unmarked_test_is_not_excused(project):
    project.write("evals/test_mine.py", MINE.replace('@pytest.mark.reasoning("echo")', ""))
    assert project.pytest("evals", "--rc-gate=counterfactual.consistency >= 0%").code == 1


def test_a_test_can_check_cases_of_its_own(project):
    project.write(
        "evals/test_mine.py",
        """
        import pytest
        from reasoncheck.checks.counterfactual.pair import Pair
        from tests.support.project import pair_row

        @pytest.mark.parametrize("pair", [Pair(**pair_row(1)), Pair(**pair_row(40))])
        def test_mine(pair, check):
            assert check(pair).consistent
        """,
    )
    ran = project.pytest("evals/test_mine.py", "--rc-gate=counterfactual.consistency >= 50%")
    assert (ran.code, ran.counts("counterfactual.consistency")) == (0, (1, 2)), ran


def test_unittest_cases_and_xfails_count_as_they_end(project):
    project.write(
        "evals/test_mine.py",
        """
        import unittest
        import pytest

        @pytest.mark.reasoning("mine")
        class TestMine(unittest.TestCase):
            def test_a(self):
                self.assertIn("a", "abc")

            def test_b(self):
                self.assertIn("z", "abc")

            @unittest.expectedFailure
            def test_c(self):
                self.assertIn("z", "abc")

            def test_d(self):
                pytest.xfail("known")

            @unittest.skip("later")
            def test_e(self):
                self.assertIn("a", "abc")
        """,
    )
    ran = project.pytest("evals/test_mine.py", "--rc-gate=mine.pass_rate >= 25%")
    assert [r["status"] for r in ran.records] == ["passed", "missed", "missed", "missed", "skipped"]
    assert ran.code == 0, ran


def test_a_case_derived_from_the_tests_own_shares_its_unit_and_can_have_a_baseline(project):
    project.write(
        "evals/test_counterfactual.py",
        """
        from dataclasses import replace

        def test_both(pair, check):
            results = [check(pair), check(replace(pair, id=f"{pair.id}-bare", context=""))]
            assert all(result.consistent for result in results)
        """,
    )
    measured = project.pytest("evals", out="base").summary["metrics"]["counterfactual.consistency"]
    assert (measured["total"], measured["units"]) == (16, 8)
    gate = "--rc-gate=no_regression(counterfactual.consistency)"
    assert project.pytest("evals", gate, "--rc-baseline=base").code == 0


def test_no_traceback_is_built_for_a_miss(project):
    project.write(
        "evals/test_own.py",
        """
        import pathlib, pytest

        class Shown:
            def __init__(self, name): self.name = name
            def __repr__(self):
                pathlib.Path(f"shown-{self.name}").touch()
                return self.name

        @pytest.mark.reasoning("own")
        @pytest.mark.parametrize("argument", [Shown("miss")])
        def test_miss(argument):
            raise AssertionError("wrong")

        @pytest.mark.parametrize("argument", [Shown("failure")])
        def test_failure(argument):
            raise AssertionError("wrong")
        """,
    )
    ran = project.pytest("evals/test_own.py")
    assert "1 failed, 1 missed" in ran.text
    assert [path.name for path in project.folder.glob("shown-*")] == ["shown-failure"]


CAPITALS = """
    import pytest

    @pytest.mark.reasoning("capitals")
    @pytest.mark.parametrize("city", ["Paris", "Lima", "Oslo", "Rome", "Bern"])
    def test_named(model, city):
        assert city in model.generate(city)

    @pytest.mark.reasoning("brief")
    def test_brief(model):
        assert "Paris" in model.generate("Paris", max_tokens=8)
"""


def test_a_model_that_thinks_gets_room_and_its_replies_get_causes_and_lengths(project):
    project.write("evals/test_mine.py", CAPITALS)
    project.script(thinks=200)
    flags = f"--rc-model={THINKER}", "--rc-gate=capitals.pass_rate >= 100%", "--rc-limit=3"
    ran = project.pytest("evals/test_mine.py", *flags, "-v")
    assert (ran.code, ran.counts("capitals.pass_rate")) == (0, (3, 3)), ran
    assert ran.summary["metrics"]["capitals.reply_tokens"]["value"] == 204
    assert ran.summary["case_sets"]["capitals"]["available"] == 3
    assert (ran.records[0]["cause"], ran.counts("brief.truncated")) == ("truncated", (1, 1))
    assert re.search("MISSED .*test_brief - .*cut off", ran.text), ran
