"""The suite that `init` hands out, on real back ends."""

import pytest

from tests.results.test_screen import summary_of
from tests.support.project import Project
from tests.support.tiny_models import save_llama

NO_MODEL_LIBRARY = """
    import sys
    import pytest

    @pytest.fixture(autouse=True)
    def no_model_library():
        yield
        assert not {"torch", "spacy", "transformers"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("suite"))
    assert project.reasoncheck("init", ".").code == 0
    project.write("conftest.py", NO_MODEL_LIBRARY)
    return project


def test_a_model_that_emits_noise_fails_every_gate_alike_for_any_number_of_workers(suite):
    save_llama(suite.folder / "noise")
    flags = (
        "evals",
        "--rc-model=noise",
        "--rc-limit=2",
        "--rc-max-tokens=24",
        "--rc-proof-shots=1",
    )
    plain = suite.pytest(*flags, "-p", "no:cacheprovider", "--rc-cache=one", out="plain")
    spread = suite.pytest(*flags, "-n2", "--rc-cache=other", out="spread")
    for ran in (plain, spread):
        assert (ran.code, ran.summary["complete"], ran.summary["model_loads"]) == (1, True, 1), ran
        assert [gate["status"] for gate in ran.summary["gates"]] == ["failed"] * 4
        assert not ran.summary["failed_tests"], ran
        assert "verdict: FAILED" in summary_of(ran.text)
        assert "it/s" not in ran.text, "a library drew its bar in a log"
    assert plain.records == spread.records
    checks = ["counterfactual", "proofs", "saliency", "robustness", "faithfulness"]
    assert list(plain.summary["checks"]) == checks

    replayed = suite.pytest("evals", "--rc-replay=plain/cases.jsonl", "--rc-no-cache")
    assert (replayed.records, replayed.summary["metrics"]) == (
        plain.records,
        plain.summary["metrics"],
    )


def test_a_folder_that_holds_no_model_ends_the_run_with_one_message(suite):
    ran = suite.pytest("evals", "-n2", "--rc-model=./fixtures", "--rc-cache=one")
    assert (ran.code, ran.text.count("ERROR"), ran.text.count("Traceback")) == (3, 1, 0), ran


def test_auto_starts_few_workers_on_a_large_machine(suite):
    suite.env["PYTEST_XDIST_AUTO_NUM_WORKERS"] = "128"
    suite.write("evals/test_plain.py", "def test_plain(): assert True")
    assert "created: 4/4 workers" in suite.pytest("evals/test_plain.py", "-n", "auto").text
