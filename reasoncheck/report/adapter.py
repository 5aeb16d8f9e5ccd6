"""All contact with pytest-html: its template, its style sheet and its results table.

Its own `Report` class needs a running pytest, which `reasoncheck merge` does not have, so the
template is filled in here. Its script writes cells and logs into the page as HTML, so every text
that goes to it is escaped first.
"""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from html import escape
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from reasoncheck.report.render import render, security_policy, static
from reasoncheck.results.run import FailedTest

MOST_FAILED_TESTS = 500
_MOST_LOG_CHARACTERS = 20_000
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_OUTCOMES = ("failed", "passed", "skipped", "xfailed", "xpassed", "error", "rerun")
_COLUMNS = (
    '<th class="sortable" data-column-type="result">Result</th>',
    '<th class="sortable" data-column-type="testId">Test</th>',
)


def pytest_html_page(
    *,
    title: str,
    body: Markup,
    styles: Markup,
    script: Markup,
    versions: Mapping[str, str],
    failed_tests: Sequence[FailedTest],
) -> str:
    """A pytest-html report that opens with `body`, and closes with the versions and the table."""
    theirs = _fill_in(title, styles + static("pytest_html.css"), versions, failed_tests)
    parts = re.search(r"<head>(.*?)</head>\s*<body>(.*)</body>", theirs, re.DOTALL)
    if parts is None:
        raise RuntimeError(f"pytest-html {version('pytest-html')} has a template of another shape")
    head, rest = parts.groups()
    # The policy refuses inline handlers, and this one is on a button that is never shown.
    rest = rest.replace(' onclick="location.reload()"', "", 1)
    script += static("pytest_html.js")
    their_scripts = re.findall(r"<script>(.*?)</script>", rest, re.DOTALL)
    return render(
        "pytest_html.html",
        policy=security_policy([script, *their_scripts]),
        head=Markup(head),
        body=body,
        script=script,
        rest=Markup(rest),
        has_failures=bool(failed_tests),
    )


def _fill_in(
    title: str, styles: str, versions: Mapping[str, str], failed_tests: Sequence[FailedTest]
) -> str:
    listed = failed_tests[:MOST_FAILED_TESTS]
    data = {
        "environment": {name: escape(str(value)) for name, value in versions.items()},
        "tests": {str(number): [_row(test)] for number, test in enumerate(listed)},
        "renderCollapsed": ["all"] if len(listed) > 5 else ["passed"],
        "initialSort": "original",
    }
    outcomes = {name: {"label": name.capitalize(), "value": 0} for name in _OUTCOMES}
    outcomes["failed"]["value"] = len(listed)
    heading = render("failed_tests.html", count=len(failed_tests), listed=len(listed))
    now = datetime.now()
    their_styles = (files("pytest_html") / "resources" / "style.css").read_text(encoding="utf-8")
    templates = Environment(loader=PackageLoader("pytest_html", "resources"), autoescape=True)
    return templates.get_template("index.jinja2").render(
        title=title,
        date=f"{now:%d-%b-%Y}",
        time=f"{now:%H:%M:%S}",
        version=version("pytest-html"),
        # In a layer, their rules for bare elements give way to ours whatever their specificity.
        styles=f"@layer pytest-html {{\n{their_styles}\n}}\n{styles}",
        self_contained=True,
        run_count="",
        running_state="finished",
        outcomes=outcomes,
        test_data=json.dumps(data),
        table_head=_COLUMNS,
        additional_summary={"prefix": [heading], "summary": [], "postfix": []},
    )


def _row(test: FailedTest) -> dict[str, object]:
    text = _COLOUR_CODE.sub("", test.text)
    if len(text) > _MOST_LOG_CHARACTERS:
        text = "[The start is left out.]\n" + text[-_MOST_LOG_CHARACTERS:]
    return {
        "result": "Failed",
        "testId": escape(test.nodeid),
        "resultsTableRow": [
            '<td class="col-result">Failed</td>',
            f'<td class="col-testId">{escape(test.nodeid)}</td>',
        ],
        "log": escape(text),
        "extras": [],
    }


def escape_test_id(cells: list[str], nodeid: str) -> None:
    """Mend a row of pytest-html's own report, into which it writes the test's id as HTML."""
    opening = '<td class="col-testId">'
    for index, cell in enumerate(cells):
        if isinstance(cell, str) and cell.startswith(opening + nodeid):
            cells[index] = opening + escape(nodeid) + cell[len(opening + nodeid) :]
