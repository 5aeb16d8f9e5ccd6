"""Gates excuse misses and nothing else."""

import pytest

from tests.support.project import HOLDS


def test_without_gates_any_miss_fails(project):
    ran = project.pytest("evals")
    assert (ran.code, ran.summary["verdict"], ran.summary["complete"]) == (1, "failed", True)


def test_flags_add_to_the_ini_files_gates_and_an_override_clears_them(project):
    with (project.folder / "pytest.ini").open("a") as ini:
        ini.write("rc_gate = counterfactual.consistency >= 76%\n")
    ran = project.pytest("evals", HOLDS, "-n2")
    assert (ran.code, [gate["status"] for gate in ran.summary["gates"]]) == (
        1,
        ["failed", "passed"],
    )
    assert project.pytest("evals", HOLDS, "-o", "rc_gate=").code == 0


def test_an_eval_file_that_does_not_import(project, mode):
    project.write("evals/test_broken.py", "import no_such_module")
    ran = project.pytest("evals", HOLDS, *mode)
    assert (ran.code, ran.summary["complete"]) == (2, False), ran
    assert not project.events("load")


def test_a_users_own_failed_assertion(project, mode):
    project.write("evals/test_mine.py", "def test_mine(): assert 1 == 2")
    ran = project.pytest("evals", HOLDS, *mode)
    assert (ran.code, ran.summary["gates"][0]["status"]) == (1, "passed"), ran
    assert "assert 1 == 2" in ran.summary["failed_tests"][0]["text"]


def test_a_mistyped_k(project, mode):
    ran = project.pytest("evals", HOLDS, "-k", "conterfactual", *mode)
    assert (ran.code, ran.summary["verdict"]) == (5, "failed"), ran


@pytest.mark.parametrize(("fault", "mode"), [("crash", ()), ("too_long", ("-n2",))])
def test_a_case_that_errors_is_one_error_and_no_wrong_answer(project, mode, fault):
    project.script(**{fault: "later, Ann Ash5"})
    ran = project.pytest("evals", HOLDS, *mode)
    assert ran.code == 3, ran
    assert [record["id"] for record in ran.records if record["status"] == "error"] == ["p5"]
    assert ran.counts("counterfactual.consistency") == (5, 7)


def test_errors_can_be_allowed(project):
    project.script(too_long="Ash5")
    assert project.pytest("evals", HOLDS, "--rc-max-errors=1").code == 0


EVALS = {
    "an assertion that fails on a right answer": """
        def test_it(pair, check):
            check(pair)
            assert pair.id != "p7"
    """,
    "an exception after a miss": """
        def test_it(pair, check):
            if not check(pair).consistent:
                raise KeyError
    """,
    "a case that is never checked": """
        def test_it(pair, check):
            if pair.id != "p0":
                check(pair)
    """,
    "a case that is changed under its id": """
        from dataclasses import replace
        def test_it(pair, check):
            check(replace(pair, context="Ann is older."))
    """,
    "a teardown that fails": """
        import pytest
        @pytest.fixture
        def mess():
            yield
            assert False
        def test_it(pair, check, mess):
            assert check(pair).consistent
    """,
    "an early exit that claims success": """
        import pytest
        def test_it(pair, check):
            check(pair)
            if pair.id == "p6":
                pytest.exit("enough", returncode=0)
    """,
    "every case skipped": """
        import pytest
        @pytest.mark.skip
        def test_it(pair, check):
            check(pair)
    """,
}


@pytest.mark.parametrize("source", EVALS.values(), ids=EVALS)
def test_an_eval_that_goes_wrong(project, source):
    project.write("evals/test_counterfactual.py", source)
    ran = project.pytest("evals", HOLDS)
    assert (ran.code, ran.summary["verdict"]) == (1, "failed"), ran


def test_another_plugin_that_fails_the_run(project):
    project.write(
        "conftest.py",
        """
        import pytest
        @pytest.hookimpl(wrapper=True)
        def pytest_runtestloop(session):
            result = yield
            session.testsfailed += 1
            return result
        """,
    )
    assert project.pytest("evals", HOLDS).code == 1


def test_the_ini_files_gates_bind_a_suite_whose_evals_were_all_skipped(project, mode):
    project.write(
        "evals/test_counterfactual.py", "import pytest; pytest.importorskip('nothing_here')"
    )
    project.write("evals/test_plain.py", "def test_plain(): assert True")
    ran = project.pytest(".", "-o", "rc_gate=counterfactual.consistency >= 1%", *mode)
    assert (ran.code, ran.summary["gates"][0]["status"]) == (1, "failed"), ran


def test_the_ini_files_gates_bind_a_suite_of_which_only_plain_tests_are_selected(project):
    project.write("evals/test_plain.py", "def test_plain(): assert True")
    gate = "rc_gate=counterfactual.consistency >= 1%"
    assert project.pytest("evals", "-k", "test_plain", "-o", gate).code == 1


def test_a_gate_on_a_check_that_was_left_out_needs_partial(project):
    gates = (HOLDS, "--rc-gate=proofs.accuracy >= 1%")
    assert project.pytest("evals", *gates).code == 1
    ran = project.pytest("evals", *gates, "--rc-partial")
    assert (ran.code, ran.summary["gates"][1]["status"]) == (0, "not_run")
    assert project.pytest("evals", gates[1], "--rc-partial").code == 1


def test_a_check_that_the_back_end_cannot_serve_is_skipped_and_fails_its_gate(project):
    project.copy_evals("saliency")
    ran = project.pytest(
        "evals", HOLDS, "--rc-partial", "--rc-gate=saliency.alignment >= 0%", "-rs"
    )
    assert ran.code == 1
    assert ran.summary["checks"]["saliency"]["statuses"]["skipped"] == 12
    assert "this back end only generates" in ran.text
