"""The verdict at the top of the report that pytest-html writes under its own `--html=PATH`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from reasoncheck.plugin.reports import RECORDS

if TYPE_CHECKING:
    from reasoncheck.results.run import Run


def register(config: pytest.Config, latest: "Callable[[], Run | None]") -> None:
    """Does nothing unless `--html` was given. `latest` gives the finished run, if there is one."""
    if path := config.getoption("htmlpath", None):
        page = Path(os.path.expandvars(path)).expanduser().absolute()
        config.pluginmanager.register(_HtmlHooks(page, latest), "reasoncheck-html")


class _HtmlHooks:
    def __init__(self, page: Path, latest: "Callable[[], Run | None]") -> None:
        self._page = page
        self._latest = latest

    @pytest.hookimpl(optionalhook=True)
    def pytest_html_results_summary(self, prefix: list[str]) -> None:
        if (run := self._latest()) is not None:
            from reasoncheck.report.banner import banner

            prefix.insert(0, banner(run, self._page))

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_html_results_table_row(self, report: pytest.TestReport, cells: list[str]) -> None:
        # A case's id comes from a file. Other projects' tests are left as pytest-html has them.
        if hasattr(report, RECORDS) and {"<", "&"} & set(report.nodeid):
            from reasoncheck.report.adapter import escape_test_id

            escape_test_id(cells, report.nodeid)
