"""From how a test ended to its records, and to whether it failed by a miss."""

import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pytest

from reasoncheck.core.errors import ModelError, RequestError
from reasoncheck.core.printable import printable, without_ci_commands
from reasoncheck.core.record import Record, Status
from reasoncheck.plugin.collection import ITEM_STATE, ItemState, owed_by
from reasoncheck.plugin.state import RunState

if TYPE_CHECKING:
    from reasoncheck.engine.plan import Planned

# Attributes of a test's report. xdist carries them to the controller.
RECORDS = "reasoncheck_records"
CAUSE = "reasoncheck_cause"
_EARLIER_MISS = "reasoncheck_earlier_miss"
MISS, CASE_ERROR, MODEL_ERROR = "miss", "case_error", "model_error"


class ReportPlugin:
    """Attaches a reasoning test's records to its report, and tells a miss from other failures."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        # Of the test that is running, which makes one report for each of its subtests too.
        self._sent = 0
        self._miss: str | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if ITEM_STATE in item.stash:
            self._state.take_limit()
            self._state.model.exchanges.clear()
            self._state.model.tries_again = getattr(item, "execution_count", 1) > 1
            self._sent, self._miss = 0, None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        test = item.stash.get(ITEM_STATE, None)
        if test is None:
            return (yield)
        with _without_traceback(test, call):
            report = yield
        # Only now is it there for a unittest.TestCase, whose plugin fills it in during this hook.
        error = _most_telling(call.excinfo.value) if call.excinfo else None
        cause, line = _cause(test, error, call.when)
        if call.when == "teardown":
            test.records.clear()
            test.given.clear()
        elif call.when == "call" or error:
            records = [*test.records[self._sent :], *self._other_records(item, test, error, cause)]
            setattr(report, RECORDS, json.dumps([record.to_json() for record in records]))
            self._sent = len(test.records)
            if cause == MISS and records and records[-1].check == test.name:
                line = printable(records[-1].explanation)  # It says if a reply broke down.
        if cause:
            setattr(report, CAUSE, cause)
            report.longrepr = line
        if cause == MISS:
            self._miss = line
        elif call.when == "call" and report.passed and self._miss is not None:
            setattr(report, _EARLIER_MISS, self._miss)
        _defuse(report)
        if cause == MODEL_ERROR:
            item.session.shouldstop = "the model cannot be run"
        return report

    def _other_records(
        self, item: pytest.Item, test: ItemState, error: BaseException | None, cause: str | None
    ) -> Iterator[Record]:
        """The record of a user's own test, and of any case that the test failed to reach."""
        from reasoncheck.results.records import ungraded_record

        if cause == MODEL_ERROR:
            return  # That says nothing of these cases.
        status = _status(error, cause)
        text = "" if error is None else _describe(error)
        for planned in owed_by(item):
            if planned.offset is None:
                yield self._users_record(planned, status, text)
            elif (
                error
                and cause != MISS
                and not any((r.check, r.id) == planned[:2] for r in test.records)
            ):
                param = next(param for param in test.params if param.check == planned.check)
                unreached: Status = "error" if status == "error" else "skipped"
                case = self._state.case(*param)
                yield ungraded_record(planned.check, case, unreached, _first_line(text))

    def _users_record(self, planned: "Planned", status: Status, text: str) -> Record:
        from reasoncheck.results.records import with_replies

        outputs = self._state.model.exchanges
        data = {
            "nodeid": planned.id,
            "failure": text,
            "exchanges": [{"prompt": output.prompt, "reply": output.text} for output in outputs],
        }
        graded = status in ("passed", "missed")
        said = _first_line(text) or "the test passed"
        check, name, unit, digest = planned[:4]
        record = Record(check, name, status, said, unit, digest, graded, data)
        return with_replies(record, outputs) if graded else record

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        of_subtest = isinstance(report, pytest.SubtestReport)
        if not of_subtest and (miss := vars(report).pop(_EARLIER_MISS, None)) is not None:
            # pytest would fail it for its subtest, with no word of why.
            report.outcome, report.longrepr = "failed", miss
            setattr(report, CAUSE, MISS)
        cause = getattr(report, CAUSE, None) if report.failed else None
        if cause == MISS:
            return ("", "", "") if of_subtest else ("missed", "m", ("MISSED", {"yellow": True}))
        return ("error", "E", "ERROR") if cause else None


@contextmanager
def _without_traceback(test: ItemState, call: pytest.CallInfo[None]) -> Iterator[None]:
    """A miss's traceback would say nothing, and building one costs as much as running the test."""
    excinfo = call.excinfo
    if excinfo is None or not _cause(test, _most_telling(excinfo.value), call.when)[0]:
        yield
        return
    vars(excinfo)["getrepr"] = lambda **style: ""
    try:
        yield
    finally:
        del vars(excinfo)["getrepr"]


def _most_telling(error: BaseException) -> BaseException:
    """Hypothesis raises its failures as a group. It is a miss only if they all are."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    parts = list(map(_most_telling, error.exceptions))
    if not all(isinstance(part, AssertionError | RequestError | ModelError) for part in parts):
        return error
    return min(parts, key=lambda e: (isinstance(e, AssertionError), isinstance(e, RequestError)))


def _defuse(report: pytest.TestReport) -> None:
    """A traceback, a skip's reason or printed output may quote a reply."""
    report.sections = [(title, without_ci_commands(text)) for title, text in report.sections]
    if isinstance(report.longrepr, tuple):
        report.longrepr = (*report.longrepr[:2], without_ci_commands(report.longrepr[2]))
    elif isinstance(report.longrepr, str):
        report.longrepr = without_ci_commands(report.longrepr)
    elif report.longrepr and (text := report.longreprtext) != without_ci_commands(text):
        report.longrepr = without_ci_commands(text)


def _cause(test: ItemState, error: BaseException | None, when: str) -> tuple[str | None, str]:
    """Why the test failed, in one line, if it is for one of the reasons that we know."""
    if isinstance(error, ModelError | RequestError):
        return MODEL_ERROR if isinstance(error, ModelError) else CASE_ERROR, printable(str(error))
    if isinstance(error, AssertionError) and when == "call":
        if test.name:
            return MISS, printable(_first_line(_describe(error)))
        for record in test.records:
            if record.status == "missed":
                return MISS, printable(record.explanation)
    return None, ""


def _status(error: BaseException | None, cause: str | None) -> Status:
    if error is None:
        return "passed"
    if isinstance(error, pytest.skip.Exception):
        return "skipped"
    return "missed" if cause == MISS or isinstance(error, pytest.xfail.Exception) else "error"


def _describe(error: BaseException) -> str:
    plain = AssertionError | RequestError | ModelError | pytest.skip.Exception
    return (
        str(error)
        if isinstance(error, plain) and str(error)
        else f"{type(error).__name__}: {error}"
    )


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


class WorkerPlugin:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Let go of a reasoning test's reports, and their records, once they have been sent.

        A worker's terminal reporter would keep them for a summary that nobody sees.
        """
        result = yield
        terminal = item.config.pluginmanager.get_plugin("terminalreporter")
        if terminal and ITEM_STATE in item.stash:
            for kept in terminal.stats.values():
                while kept and _is_report_of(kept[-1], item):
                    kept.pop()
        return result


def _is_report_of(kept: object, item: pytest.Item) -> bool:
    return isinstance(kept, pytest.TestReport) and kept.nodeid == item.nodeid
