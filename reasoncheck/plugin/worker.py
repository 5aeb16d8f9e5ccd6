"""The hooks of an xdist worker."""

from collections.abc import Generator

import pytest

from reasoncheck.plugin.roles import ROLE


class Worker:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Let go of a reasoning test's reports, and their records, once they have been sent.

        A worker's terminal reporter would keep them for a summary that nobody sees.
        """
        result = yield
        terminal = item.config.pluginmanager.get_plugin("terminalreporter")
        if terminal and ROLE in item.stash:
            for kept in terminal.stats.values():
                while kept and _is_report_of(kept[-1], item):
                    kept.pop()
        return result


def _is_report_of(kept: object, item: pytest.Item) -> bool:
    return isinstance(kept, pytest.TestReport) and kept.nodeid == item.nodeid
