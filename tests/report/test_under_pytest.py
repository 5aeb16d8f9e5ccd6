"""Reports that a real pytest run writes: ours, and pytest-html's own under `--html`."""

import json
import shutil

import pytest

from tests.report import runs
from tests.support import needs

MARKUP = '<u class="mine">x</u></textarea><script>document.title="ran"</script>'


@pytest.fixture
def project(pytester):
    (pytester.path / "evals").mkdir()
    shutil.copy(needs.ROOT / "evals" / "test_counterfactual.py", pytester.path / "evals")
    rows = [
        runs.pair_row("right", output=runs.OLDER, flipped_output=runs.YOUNGER),
        runs.pair_row("<u class=mine>", output=MARKUP, flipped_output=MARKUP),
    ]
    pytester.makefile(".jsonl", replies="\n".join(map(json.dumps, rows)))
    pytester.makeini(
        "[pytest]\nrc_replay = replies.jsonl\nrc_gate = counterfactual.consistency >= 50%"
    )
    return pytester


def test_html_gets_the_verdict_and_a_link_to_the_full_report(project, reader):
    options = ("--html=pages/own.html", "--self-contained-html", "--rc-out=run #1", "-n2")
    assert project.runpytest_subprocess("evals", *options).ret == 0
    page = reader.open_file(project.path / "pages" / "own.html")
    banner = " ".join(page.inner_text("#reasoncheck").split())
    assert banner.startswith("reasoncheck passed")
    assert "counterfactual.consistency >= 50% passed 50.0% (1/2)" in banner
    assert "counterfactual.accuracy_flipped 50.0% 1/2 9.5% to 90.5%" in banner
    assert "</textarea>" in page.text_content("#results-table .failed .log")
    assert page.locator(".mine").count() == 0
    link = page.eval_on_selector("#reasoncheck a", "link => link.href")
    assert link == (project.path / "run #1" / "report.html").as_uri()


def test_the_report_is_written_once_and_needs_no_html_plugin(project):
    project.makeconftest(
        """
        import sys

        def note(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith("report.html"):
                print("wrote the report", file=sys.__stdout__)

        sys.addaudithook(note)
        """
    )
    result = project.runpytest_subprocess("evals", "-s", "-p", "no:html", "-p", "no:html_fixtures")
    assert result.ret == 0
    assert result.stdout.str().count("wrote the report") == 1
    assert "pytest-html" in (project.path / "reasoncheck-run" / "report.html").read_text("utf-8")


def test_html_is_left_alone_in_a_project_with_no_reasoning_tests(pytester):
    pytester.makepyfile(test_plain="def test_it(): pass")
    assert pytester.runpytest_subprocess("--html=own.html").ret == 0
    assert 'id="reasoncheck"' not in (pytester.path / "own.html").read_text("utf-8")
