"""One model serves all workers, and their number changes nothing."""

from tests.results.test_screen import summary_of
from tests.support.project import HOLDS, Project


def test_results_and_batches_are_the_same_for_every_number_of_workers(tmp_path):
    seen = []
    for number, mode in enumerate([("-p", "no:xdist"), ("-n0",), ("-n3",)]):
        project = Project.of_pairs(tmp_path / str(number), count=11)
        ran = project.pytest("evals", HOLDS, *mode)
        assert ran.code == 0, ran
        assert ran.summary["model_loads"] == len(project.events("load")) == 1
        batches = sorted(batch["prompts"] for batch in project.events("batch"))
        seen.append((ran.records, ran.summary["metrics"], batches))
    assert all(other == seen[0] for other in seen)
    assert ran.counts("counterfactual.consistency") == (9, 11)
    assert [record["id"] for record in ran.records] == [f"p{number}" for number in range(11)]


def test_a_repeated_run_loads_no_model_until_the_weights_change(project):
    first = project.pytest("evals", HOLDS).records
    again = project.pytest("evals", HOLDS)
    assert (again.summary["model_loads"], again.records) == (0, first)
    assert again.summary["requests"] == {"computed": 0, "cached": 16}

    project.script(weights="v2", wrong=[])
    assert project.evaluate().metrics["counterfactual.consistency"].count == 8


def test_a_run_leaves_every_file_and_tells_the_user_about_it(project):
    project.env["GITHUB_STEP_SUMMARY"] = str(project.folder / "step.md")
    ran = project.pytest("evals", HOLDS)
    assert {path.name for path in ran.folder.iterdir()} == {
        *("report.html", "summary.json", "cases.jsonl", "metrics.csv", "summary.md", "gates.xml")
    }
    assert (project.folder / "step.md").read_text().strip() == (
        ran.folder / "summary.md"
    ).read_text().strip()
    assert "reasoncheck: loading" in ran.text
    for words in ("6 passed, 2 missed", "consistency 75.0%", "report: reasoncheck-run/report.html"):
        assert words in summary_of(ran.text)
    assert str(project.folder) not in summary_of(ran.text)
    assert "assert result" not in ran.text


def test_a_worker_keeps_no_report_of_a_reasoning_test(project):
    project.write("evals/test_other.py", "def test_other(): pass\n")
    project.write(
        "conftest.py",
        """
        import gc, pathlib, pytest

        def pytest_sessionfinish(session):
            if hasattr(session.config, "workerinput"):
                gc.collect()
                kept = {o.nodeid for o in gc.get_objects() if type(o) is pytest.TestReport}
                pathlib.Path("kept").write_text(" ".join(kept))
        """,
    )
    ran = project.pytest("evals", HOLDS, "-n1")
    assert "7 passed, 2 missed" in ran.text
    assert (project.folder / "kept").read_text() == "evals/test_other.py::test_other"
