"""The hooks of the process that the user started. Plain and xdist runs share one life cycle."""

import sys
from collections.abc import Generator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from reasoncheck.core.errors import ReasoncheckError, UsageError
from reasoncheck.core.printable import printable
from reasoncheck.core.settings import Settings
from reasoncheck.plugin import options
from reasoncheck.plugin.context import Context

if TYPE_CHECKING:
    from reasoncheck.plugin.driver import Driver
    from reasoncheck.results.run import Run

_INSPECTING = ("collectonly", "showfixtures", "show_fixtures_per_test", "setuponly", "setupplan")


class Controller:
    """Does nothing until the run turns out to be a reasoning run, when it starts a `Driver`."""

    def __init__(self, context: Context) -> None:
        self.run: Run | None = None
        self._context, self._config = context, context.config
        self._driver: Driver | None = None
        self._early_reports: list[pytest.CollectReport] = []
        self._session: pytest.Session
        self._collected = self._skipped_an_eval = False
        self._error: ReasoncheckError | None = None
        self._inspecting = any(self._config.getoption(name, False) for name in _INSPECTING)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        try:
            options.require_intended_ini(self._config)
            self._context.settings = options.resolve(self._config)
            # Gates are due even if no reasoning test is found, as when -k leaves none.
            due = any(self._is_gated(self._context.cwd, arg) for arg in self._config.args)
            if not self._inspecting and (due or options.typed_flags(self._config)):
                self._begin()
        except UsageError as error:
            if not self._inspecting:
                self._abandon(error)
            raise pytest.UsageError(printable(str(error))) from None

    def _is_gated(self, start: Path, test: str) -> bool:
        suite = self._context.cwd / self._context.options.evals
        return bool(self._context.options.gate) and options.lies_in(suite, start, test)

    def _begin(self) -> "Driver":
        if self._driver is None:
            from reasoncheck.plugin.driver import Driver

            self._driver = Driver(self._context)
            for report in self._early_reports:
                self._driver.ledger.note(report)
            self._config.pluginmanager.register(self._driver, "reasoncheck-driver")
            self._driver.begin()
        return self._driver

    def _abandon(self, error: ReasoncheckError) -> None:
        if self._driver:
            self._driver.cycle.abandon(error)
        else:
            abandon(self._config, error)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._context.hand_over(node.workerinput)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._after_collection()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> None:
        if not self._config.pluginmanager.has_plugin("dsession"):
            self._after_collection()

    def _after_collection(self) -> None:
        if self._collected or self._inspecting:
            return
        self._collected = True
        if not (self._skipped_an_eval or self._context.private.exists()):
            return
        from reasoncheck.engine.plan import Plan

        plan = Plan.read(self._context.private) or (Plan() if self._skipped_an_eval else None)
        try:
            if plan:
                self._begin().start(plan, self._session)
        except ReasoncheckError as error:
            self._error = error
            raise self._session.Failed from None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and self._is_gated(self._config.rootpath, report.nodeid):
            self._skipped_an_eval = True
        if report.failed and not self._driver:
            self._early_reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        raised = sys.exception()
        if isinstance(raised, pytest.UsageError):
            if not self._inspecting and (self._driver or self._context.private.exists()):
                self._abandon(UsageError(str(raised)))
            return
        if self._driver and self._error is None:
            # Whatever goes wrong from here on, the run has not passed.
            status, session.exitstatus = int(session.exitstatus), pytest.ExitCode.INTERNAL_ERROR
            try:
                self.run = self._driver.finish(session, status)
                session.exitstatus = self.run.exit_code
            except ReasoncheckError as error:
                self._error = error
        if self._driver and self._error:
            self._driver.stop_host()
            self._abandon(self._error)
            session.exitstatus = self._error.exit_code

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter
    ) -> Generator[None, None, None]:
        yield
        if self.run and self._driver:
            self._driver.summarize(self.run, terminalreporter)

    def pytest_unconfigure(self) -> None:
        if self._driver:
            self._driver.stop_host()
        if self._error:
            sys.stderr.write(f"ERROR: {printable(str(self._error))}\n")


def abandon(config: pytest.Config, error: ReasoncheckError) -> None:
    """Say why in the run folder, when the options themselves may be what is wrong."""
    from reasoncheck.engine.life_cycle import LifeCycle
    from reasoncheck.results.catalog import Catalog

    with suppress(UsageError):
        baseline = options.path_of(config, "baseline")
        dry_run = "--rc-dry-run" in options.typed_flags(config)
        settings = Settings(
            {"model": "none", "baseline": baseline and str(baseline), "dry_run": dry_run}
        )
        with closing(LifeCycle(Catalog(), settings, options.path_of(config, "out"), {})) as cycle:
            cycle.abandon(error)
