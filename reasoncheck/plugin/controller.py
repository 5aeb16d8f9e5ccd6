"""The hooks of the process that the user started, with or without xdist. They drive a `Runner`.

The engine is imported only once the run turns out to have reasoning tests.
"""

import json
import sys
from collections.abc import Generator, Iterator
from contextlib import chdir, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from reasoncheck import registry
from reasoncheck.core.errors import (
    INTERRUPTED,
    Fault,
    ModelError,
    ReasoncheckError,
    UsageError,
    fault_of,
)
from reasoncheck.core.phrases import counted
from reasoncheck.core.printable import printable
from reasoncheck.core.record import Record
from reasoncheck.plugin import options
from reasoncheck.plugin.reports import CASE_ERROR, CAUSE, MISS, MODEL_ERROR, RECORDS
from reasoncheck.plugin.state import RunState

if TYPE_CHECKING:
    from reasoncheck.engine.plan import Plan
    from reasoncheck.engine.runner import Runner
    from reasoncheck.results.run import Run

_INSPECTING = ("collectonly", "showfixtures", "show_fixtures_per_test", "setuponly", "setupplan")


def new_runner(config: pytest.Config) -> "Runner":
    """This needs no option but the folders, so it works when the others are what is wrong."""
    from reasoncheck.engine.runner import Runner

    out = None if "--rc-dry-run" in options.typed_flags(config) else options.path_of(config, "out")
    return Runner(out, options.path_of(config, "baseline"))


class ControllerPlugin:
    """Gives a `Runner` the collected plan and the tests' records, and gives pytest its verdict."""

    def __init__(self, state: RunState) -> None:
        self._state, self._config = state, state.config
        self._runner: Runner | None = None
        self._session: pytest.Session
        self._error: ReasoncheckError | None = None
        self._inspecting = any(self._config.getoption(name, False) for name in _INSPECTING)
        self._collected = self._skipped_an_eval = self._no_test_due = self._lost_a_worker = False
        # By node id. Failures are those that no gate can excuse.
        self._misses: dict[str, str] = {}
        self._failures: dict[str, str] = {}
        self._failed_reports = 0
        self._model_error: ModelError | None = None

    @property
    def run(self) -> "Run | None":
        return self._runner.run if self._runner else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        try:
            options.require_intended_ini(self._config)
            self._state.settings = options.resolve(self._config)
            # Gates are due even if no reasoning test is found, as when -k leaves none.
            due = any(self._is_gated(self._state.cwd, arg) for arg in self._config.args)
            if not self._inspecting and (due or options.typed_flags(self._config)):
                self._begin()
        except UsageError as error:
            self._refuse(error)
            raise pytest.UsageError(printable(str(error))) from None

    def _is_gated(self, start: Path, test: str) -> bool:
        suite = self._state.cwd / self._state.options.evals
        return bool(self._state.options.gate) and options.lies_in(suite, start, test)

    def _begin(self) -> "Runner":
        if self._runner is None:
            config, state = self._config, self._state
            self._runner = new_runner(config)
            selection = {
                "paths": list(config.args),
                "keyword": config.getoption("keyword"),
                "markers": config.getoption("markexpr"),
            }
            with chdir(state.cwd):
                self._runner.begin(registry.catalog(), state.settings, selection, state.private)
            state.settings = self._runner.settings
            options.refuse_unknown_ini_keys(config)
        return self._runner

    def _refuse(self, error: ReasoncheckError) -> None:
        if not self._inspecting:
            with suppress(UsageError), chdir(self._state.cwd):
                (self._runner or new_runner(self._config)).close(error)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._state.hand_over(node.workerinput)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped and self._is_gated(self._config.rootpath, report.nodeid):
            self._skipped_an_eval = True
        if report.failed:
            self._failed_reports += 1
            self._failures.setdefault(report.nodeid, report.longreprtext)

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
        if not (self._skipped_an_eval or self._state.private.exists()):
            return
        from reasoncheck.engine.plan import Plan

        plan = Plan.read(self._state.private) or (Plan() if self._skipped_an_eval else None)
        try:
            self._no_test_due = plan is not None and not self._start(plan)
        except ReasoncheckError as error:
            self._error = error
        if self._error or self._no_test_due:
            raise self._session.Failed

    def _start(self, plan: "Plan") -> bool:
        """Whether the tests are to be run."""
        from reasoncheck.host.process import HostProcess
        from reasoncheck.plugin.terminal import ProgressPlugin

        runner, config, state = self._begin(), self._config, self._state
        if self._failures and not config.getoption("continue_on_collection_errors"):
            # xdist would go on without the file, and spend the model's time on a failed run.
            errors = counted(len(self._failures), "error")
            raise self._session.Interrupted(f"{errors} during collection")
        # pytest may leave tests out because of how an earlier run went.
        cache = getattr(config, "cache", None)
        failed = config.getoption("lf", False) and cache and cache.get("cache/lastfailed", None)
        progress = ProgressPlugin(config)
        tests_are_due = runner.start(
            plan,
            state.store,
            lambda: HostProcess(state.address, runner.settings, state.cwd, progress.meter),
            progress.meter,
            narrowed=bool(failed or config.getoption("stepwise", False)),
        )
        if "max_tokens" in progress.meter.facts:
            state.share_limit(progress.meter.facts["max_tokens"])
        progress.among_tests = True
        return tests_are_due

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._runner is None:
            return
        # Taken off the report, which pytest keeps until the end.
        records = list(map(Record.from_json, json.loads(vars(report).pop(RECORDS, "[]"))))
        cause = getattr(report, CAUSE, None)
        is_rerun = str(report.outcome) == "rerun"  # by pytest-rerunfailures
        missed = cause == MISS and (report.failed or is_rerun)
        # A rerun may take the place of an error, but never of a miss.
        kept = [record for record in records if not (is_rerun and record.status == "error")]
        self._runner.add(kept, report.nodeid if missed else None)
        self._failed_reports += report.failed
        if missed:
            self._misses[report.nodeid] = str(report.longrepr)
        elif report.failed and cause == MODEL_ERROR:
            self._model_error = self._model_error or ModelError(str(report.longrepr))
        elif report.failed and not (cause == CASE_ERROR and any(r.status == "error" for r in kept)):
            self._failures.setdefault(report.nodeid, report.longreprtext)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        self._lost_a_worker |= error is not None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if isinstance(raised := sys.exception(), pytest.UsageError):
            if self._runner or self._state.private.exists():
                self._refuse(UsageError(str(raised)))
            return
        if self._runner and self._error is None:
            # Whatever goes wrong from here on, the run has not passed.
            status, session.exitstatus = int(session.exitstatus), pytest.ExitCode.INTERNAL_ERROR
            try:
                with chdir(self._state.cwd):
                    session.exitstatus = self._finish(self._runner, status).exit_code
            except ReasoncheckError as error:
                self._error = error
        if self._error:
            self._refuse(self._error)
            session.exitstatus = self._error.exit_code

    def _finish(self, runner: "Runner", status: int) -> "Run":
        """`status` is the exit code that pytest would give."""
        from reasoncheck.results.run import FailedTest

        runner.manifest.failed_tests = [
            FailedTest(*test) for test in sorted(self._failures.items())
        ]
        if self._no_test_due:
            return runner.finish()
        runner.manifest.faults += self._other_faults(status)
        return runner.finish(self._why_cut_short(runner.plan, status))

    def _why_cut_short(self, plan: "Plan", status: int) -> Fault | None:

        most = self._config.getoption("maxfail")
        if self._model_error:
            return fault_of(self._model_error)
        if most and self._failed_reports >= most:
            return Fault(1, f"The run was cut short at {counted(most, 'failure')}.")
        if status == pytest.ExitCode.INTERRUPTED:
            return INTERRUPTED
        if status == pytest.ExitCode.INTERNAL_ERROR:
            return Fault(status, "pytest had an internal error.")
        if status == pytest.ExitCode.USAGE_ERROR:
            return Fault(status, "pytest refused an option.")
        if self._lost_a_worker:
            return Fault(1, "An xdist worker died. Run again: the cache keeps what was computed.")
        if status == pytest.ExitCode.NO_TESTS_COLLECTED and not plan.in_other_shards:
            return Fault(status, "No test was selected. Check the paths, -k and -m.")
        return None

    def _other_faults(self, status: int) -> Iterator[Fault]:

        unexplained = status == pytest.ExitCode.TESTS_FAILED and not self._failed_reports
        if unexplained or self._session.testsfailed > self._failed_reports:
            yield Fault(1, "pytest or another plugin failed the run.")
        if status not in set(pytest.ExitCode):
            yield Fault(status, f"pytest was told to exit with status {status}.")

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter
    ) -> Generator[None, None, None]:
        yield
        if self._runner and self._runner.run:
            from reasoncheck.plugin.terminal import summarize

            summarize(terminalreporter, self._runner.run, self._runner.out, self._misses)

    def pytest_unconfigure(self) -> None:
        if self._runner:
            self._runner.close()
        if self._error:
            said = " ".join([str(self._error), *getattr(self._error, "__notes__", ())])
            sys.stderr.write(f"ERROR: {printable(said)}\n")
