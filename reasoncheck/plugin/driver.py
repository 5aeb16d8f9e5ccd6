"""A reasoning run under pytest: the engine's life cycle, the host process, and the terminal."""

import os
import sys
from collections.abc import Generator, Sequence
from contextlib import chdir, suppress

import pytest

from reasoncheck import registry
from reasoncheck.core.printable import printable
from reasoncheck.core.record import Record
from reasoncheck.core.request import Request
from reasoncheck.engine.life_cycle import LifeCycle
from reasoncheck.engine.plan import Plan
from reasoncheck.engine.progress import Meter
from reasoncheck.host.process import HostProcess
from reasoncheck.models.backend import Outcome
from reasoncheck.plugin import options
from reasoncheck.plugin.context import Context
from reasoncheck.plugin.ledger import RunLedger
from reasoncheck.results import wording
from reasoncheck.results.run import Run
from reasoncheck.results.terminal import summary_lines

_MISSES_SHOWN = 10


class Driver:
    def __init__(self, context: Context) -> None:
        self._context, self._config = context, context.config
        config = self._config
        selection = {
            "paths": list(config.args),
            "keyword": config.getoption("keyword"),
            "markers": config.getoption("markexpr"),
        }
        self.cycle = LifeCycle(
            registry.catalog(), context.settings, options.path_of(config, "out"), selection
        )
        self.ledger = RunLedger()
        config.add_cleanup(self.cycle.close)
        # pytest leaves tests out because of how an earlier run went.
        cache = getattr(config, "cache", None)
        failed = config.getoption("lf", False) and cache and cache.get("cache/lastfailed", None)
        self._narrowed = bool(failed or config.getoption("stepwise", False))
        self._host: HostProcess | None = None
        self._meter = Meter(self._say)
        self._stderr = sys.stderr
        self._among_tests = False
        self._so_far: list[Record] | None = None

    def begin(self) -> None:
        with chdir(self._context.cwd):
            self.cycle.begin(self._context.private)
        self._context.settings = self.cycle.settings
        options.refuse_unknown_ini_keys(self._config)

    def start(self, plan: Plan, session: pytest.Session) -> None:
        """Refuse what the cases rule out, then start the host if any test needs the model."""
        if self.ledger.failures and not self._config.getoption("continue_on_collection_errors"):
            # xdist would go on without the file, and spend the model's time on a failed run.
            errors = wording.counted(len(self.ledger.failures), "error")
            raise session.Interrupted(f"{errors} during collection")
        self.cycle.admit(plan, narrowed=self._narrowed)
        if plan.needs_model and not self.cycle.options.replay:
            # A copy, since pytest captures the original while a test runs.
            self._stderr = os.fdopen(os.dup(2), "w", errors="backslashreplace")
            self._config.add_cleanup(self._stderr.close)
            self._meter = Meter(self._say, self._stderr if self._stderr.isatty() else None)
            self._host = HostProcess(self._context.cwd, self._meter)
            self._host.start(self._context.address, self._context.settings)
            self.cycle.note(self._meter.facts)
            if "max_tokens" in self._meter.facts:
                self._context.share_limit(self._meter.facts["max_tokens"])
            if not self.cycle.options.dry_run:
                self._so_far = self.cycle.watch(self._context.store, self._outcomes)
        if self._so_far or self.cycle.options.dry_run:
            raise session.Failed
        self._among_tests = True

    def _outcomes(self, requests: Sequence[Request]) -> Sequence[Outcome]:
        self._context.model.exchanges.clear()
        return self._context.model.outcomes(requests)

    def _say(self, text: str) -> None:
        # Once tests run, pytest leaves its line of dots open.
        with suppress(OSError):
            self._stderr.write("\n" * self._among_tests + f"reasoncheck: {text}\n")
            self._stderr.flush()

    def stop_host(self, *, in_good_order: bool = False) -> None:
        if self._host:
            host, self._host = self._host, None
            self._meter.close()
            host.stop(in_good_order=in_good_order)
            self.cycle.note(self._meter.facts)

    def finish(self, session: pytest.Session, status: int) -> Run:
        """`status` is the exit code that pytest would give."""
        if self.cycle.options.dry_run and not self.ledger.failures and self.cycle.plan.cases:
            self.stop_host(in_good_order=True)
            return self.cycle.costed(self._meter.facts)
        if self._so_far:
            self.stop_host(in_good_order=True)
            return self.cycle.finish(self._so_far, complete=False)
        finished = self.ledger.settle(self.cycle.manifest, self.cycle.plan, session, status)
        self.stop_host(in_good_order=finished)
        complete = finished and not self._narrowed
        return self.cycle.finish(self.ledger.records.values(), complete=complete)

    def summarize(self, run: Run, terminal: pytest.TerminalReporter) -> None:
        verbose = self._config.get_verbosity() > 0
        if self.cycle.out is None:
            terminal.write_sep("=", "reasoncheck")
            terminal.write_line("\n".join(map(printable, run.reasons)))
            return
        if self._config.get_verbosity() > 1:
            self._show_in_full(run, terminal)
        if misses := sorted(self.ledger.misses.items()):
            terminal.write_sep("=", "misses")
            for nodeid, explanation in misses if verbose else misses[:_MISSES_SHOWN]:
                file, separator, name = nodeid.partition("::")
                path = os.path.relpath(self._config.rootpath / file, self._context.cwd)
                terminal.write_line(f"MISSED {printable(path + separator + name)} - {explanation}")
            if not verbose and (more := len(misses[_MISSES_SHOWN:])):
                terminal.write_line(f"and {more:,} more: see the report, or use -v")
        terminal.write_sep("=", "reasoncheck")
        for text, style in summary_lines(run, self.cycle.out, verbose=verbose):
            terminal.write_line(text, **({style: True} if style else {}))

    def _show_in_full(self, run: Run, terminal: pytest.TerminalReporter) -> None:
        from reasoncheck.report.case_text import case_text

        earlier = {(r.check, r.id): r for r in run.baseline.records} if run.baseline else {}
        for record in run.records:
            if record.status == "missed":
                terminal.write_sep("_", printable(record.id))
                before = earlier.get((record.check, record.id))
                terminal.write_line(case_text(run.catalog, record, before, run.manifest))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        self.ledger.lost_a_worker |= error is not None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.ledger.note(report)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.ledger.note(report)

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_logreport")
    def pytest_make_way_for_an_outcome(self) -> Generator[None, None, None]:
        with self._meter.aside():
            return (yield)

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_logstart")
    def pytest_make_way_for_a_name(self) -> Generator[None, None, None]:
        with self._meter.aside():
            return (yield)

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_logfinish")
    def pytest_make_way_for_a_count(self) -> Generator[None, None, None]:
        with self._meter.aside():
            return (yield)
