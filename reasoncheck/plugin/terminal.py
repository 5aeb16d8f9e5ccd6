"""What a reasoning run writes to pytest's terminal: its progress, and its summary."""

import os
from collections.abc import Generator, Mapping
from contextlib import suppress
from pathlib import Path

import pytest

from reasoncheck.core.printable import printable
from reasoncheck.engine.progress import Meter
from reasoncheck.results.run import Run
from reasoncheck.results.terminal import summary_lines


class ProgressPlugin:
    """Shows the model's progress on stderr, and takes the bar away while pytest writes."""

    def __init__(self, config: pytest.Config) -> None:
        self.among_tests = False
        # A copy, since pytest captures the original while a test runs.
        self._stderr = os.fdopen(os.dup(2), "w", errors="backslashreplace")
        config.add_cleanup(self._stderr.close)
        self.meter = Meter(self._say, self._stderr if self._stderr.isatty() else None)
        if self._stderr.isatty():
            config.pluginmanager.register(self, "reasoncheck-progress")

    def _say(self, text: str) -> None:
        # Once tests run, pytest leaves its line of dots open.
        with suppress(OSError):
            self._stderr.write("\n" * self.among_tests + f"reasoncheck: {text}\n")
            self._stderr.flush()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self) -> Generator[None, None, None]:
        with self.meter.aside():
            return (yield)

    pytest_runtest_logstart = pytest_runtest_logfinish = pytest_runtest_logreport


def summarize(
    terminal: pytest.TerminalReporter, run: Run, out: Path | None, misses: Mapping[str, str]
) -> None:
    """`misses` maps the tests that missed to their explanations. A dry run has no `out`."""
    config = terminal.config
    verbose = config.get_verbosity() > 0
    if out is None:
        terminal.write_sep("=", "reasoncheck")
        terminal.write_line("\n".join(map(printable, run.reasons)))
        return
    if config.get_verbosity() > 1:
        _show_in_full(terminal, run)
    if verbose and misses:
        terminal.write_sep("=", "misses")
        for nodeid, explanation in sorted(misses.items()):
            file, separator, name = nodeid.partition("::")
            path = os.path.relpath(config.rootpath / file, config.invocation_params.dir)
            terminal.write_line(f"MISSED {printable(path + separator + name)} - {explanation}")
    terminal.write_sep("=", "reasoncheck")
    for text, style, _ in summary_lines(run, out, verbose=verbose):
        terminal.write_line(text, **({style: True} if style else {}))


def _show_in_full(terminal: pytest.TerminalReporter, run: Run) -> None:
    from reasoncheck.report.case_text import case_text

    earlier = {(r.check, r.id): r for r in run.baseline.records} if run.baseline else {}
    for record in run.records:
        if record.status == "missed":
            terminal.write_sep("_", printable(record.id))
            before = earlier.get((record.check, record.id))
            terminal.write_line(case_text(run.catalog, record, before, run.manifest))
