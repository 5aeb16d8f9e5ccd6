"""The top of the report, for every way in which a run can end."""

from reasoncheck.core.errors import Fault
from reasoncheck.report.adapter import MOST_FAILED_TESTS
from reasoncheck.report.page import report_page
from reasoncheck.results.run import FailedTest
from tests.report import runs

GATES = ["counterfactual.unclear <= 10%", "counterfactual.consistency >= 90%"]


def test_the_verdict_comes_first_then_the_failed_gate(reader):
    page = reader.open(runs.run_of(runs.pairs({0, 1, 2}, 4), settings={"gate": GATES}))
    assert page.locator("main").inner_text().split()[:3] == ["✕", "Failed", "new"]
    assert [" ".join(text.split()) for text in page.locator(".gates li").all_inner_texts()] == [
        "✕ Failed counterfactual.consistency >= 90% 75.0% (3/4) is 15.0 points short of 90.0%. "
        "This metric measures pairs with both questions answered correctly.",
        "✓ Passed counterfactual.unclear <= 10% 0.0% (0/4)",
    ]
    consistency = page.locator("#metrics [data-metric='counterfactual.consistency']").inner_text()
    for figure in ("75.0%", "3/4, interval 30.1% to 95.4%", "a coin scores 25.0%"):
        assert figure in consistency
    assert "1 of 1 failed pair" in page.inner_text(".findings")
    assert not page.is_visible("#results-table")


def test_a_pass_at_chance_level_says_so():
    def page(right):
        # Half of the answers are named first, so the rule of position gets half of the pairs.
        questions = {
            key: f"Who is {term}, {runs.YOUNGER} or {runs.OLDER}?"
            for key, term in (("question", "older"), ("flipped_question", "younger"))
        }
        records = [*runs.pairs(right, 2), runs.pair("a", **questions), runs.pair("b", **questions)]
        return report_page(runs.run_of(records, settings={"gate": GATES[:1]}))

    assert "(50.0% against 50.0%)" in page(right=())
    assert "no better than chance" not in page(right={0})


def test_a_run_that_never_started_says_why(reader):
    run = runs.run_of([], complete=False, faults=[Fault(3, "there is no model called x")])
    page = reader.open(run)
    assert "there is no model called x" in page.inner_text("#verdict")
    assert "The run is not complete" in page.inner_text("#verdict")
    assert page.locator("#cases").count() == 0


def test_a_shard_is_neither_passed_nor_failed(reader):
    page = reader.open(runs.run_of(runs.pairs({0}, 2), settings={"gate": GATES, "shard": [1, 3]}))
    assert page.inner_text("main h1 strong") == "Deferred"
    assert "shard 1 of 3" in page.inner_text("#verdict")


def test_errors_and_skips_are_not_shown_as_wrong_answers(reader):
    records = [
        runs.ungraded_pair("a", "skipped", "the back end cannot do this"),
        runs.ungraded_pair("b", "error", "the prompt does not fit"),
    ]
    page = reader.open(runs.run_of(records))
    assert "1 case could not be run: the prompt does not fit" in page.inner_text("#metrics")
    assert "%" not in page.inner_text("#metrics article")
    assert reader.listed() == ["b", "a"]
    assert "the prompt does not fit" in reader.evidence("b").inner_text()


def test_pytest_htmls_table_lists_only_the_tests_that_failed_other_than_by_a_miss(reader):
    failed = [FailedTest("evals/test_own.py::test_x", "\x1b[31mE  KeyError: 'y'\x1b[0m")]
    run = runs.run_of(runs.pairs({0}, 3), failed_tests=failed, versions={"torch": "2.13.0"})
    page = reader.open(run)
    assert page.locator("#results-table .col-testId").all_inner_texts() == [failed[0].nodeid]
    assert page.inner_text("#results-table .log") == "E  KeyError: 'y'"
    assert page.inner_text("#environment").split() == ["torch", "2.13.0"]
    page.click("#results-table th[data-column-type=testId]")
    assert "sort=testId" in page.url


def test_a_flood_of_failed_tests_is_cut_short_and_counted():
    failed = [FailedTest(f"test_{n}_x", "boom") for n in range(MOST_FAILED_TESTS + 1)]
    html = report_page(runs.run_of([], failed_tests=failed))
    assert f"{MOST_FAILED_TESTS + 1} tests failed other than by a miss, which" in html
    assert f"test_{MOST_FAILED_TESTS - 1}_x" in html
    assert f"test_{MOST_FAILED_TESTS}_x" not in html
