"""What the `check` fixture does with a case."""

from dataclasses import replace
from typing import Any

import pytest

from reasoncheck import registry
from reasoncheck.core.check import Case, Check, case_digest
from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.engine.grading import Attempt, attempts, replayed
from reasoncheck.plugin.context import Context
from reasoncheck.plugin.roles import TestRole
from reasoncheck.results.records import ungraded_record

_WORST_FIRST = ("error", "missed", "passed", "skipped")


class Checker:
    """A case goes to the check that it was collected for, or to the one named beside it."""

    def __init__(self, context: Context, role: TestRole) -> None:
        self._context, self._role = context, role

    def __repr__(self) -> str:
        return "<check>"

    def __call__(self, case: Case, name: str | None = None) -> Any:
        """The graded result, or of several repeats the worst. It counts towards the metrics.

        A case that is inconclusive, or beyond the back end, is skipped.
        """
        __tracebackhide__ = True
        check = self._check_of(case, name)
        made = self._attempts(check, case)
        records = [attempt.record for attempt in made]
        own = [slot.entry for slot in self._role.slots if slot.check == check.name and slot.entry]
        if own and all(entry.id != records[0].id for entry in own):
            # A case that a test derives from its own case is not independent of it.
            records = [replace(record, unit=own[0].unit) for record in records]
        self._role.records += records
        return _result(made)

    def probe(self, case: Case, name: str | None = None) -> Any:
        """The graded result, which counts towards no metric. For cases that a test searches for."""
        __tracebackhide__ = True
        return _result(self._attempts(self._check_of(case, name), case))

    def _attempts(self, check: Check[Any], case: Case) -> list[Attempt]:
        context = self._context
        if not context.options.replay:
            return attempts(check, case, context.settings, context.model.outcomes)
        for slot in self._role.slots:
            if slot.check == check.name and slot.entry and slot.entry.digest == case_digest(case):
                return [replayed(check, case, context.settings, context.store, slot.entry)]
        error = UnsupportedError(f"--rc-replay has no stored outputs for {case.id} in this test")
        return [Attempt(ungraded_record(check.name, case, "skipped", str(error)), error)]

    def _check_of(self, case: Case, name: str | None) -> Check[Any]:
        checks = registry.catalog().checks
        if name is not None and name not in checks:
            raise ValueError(f"there is no check {name}. Use one of {', '.join(checks)}.")
        collected = [check for given, check in self._role.given if given is case]
        # A case that the test made itself goes with the test's own, or else to its type's first.
        for one in [name] if name else [*collected, *(s.check for s in self._role.slots), *checks]:
            if one in collected or isinstance(case, checks[one].case_type):
                return checks[one]
        kinds = ", ".join(checks[one].case_type.__name__ for one in ([name] if name else checks))
        raise TypeError(f"check() takes one of {kinds}, not {type(case).__name__}")


def _result(made: list[Attempt]) -> Any:
    __tracebackhide__ = True
    record, result = min(made, key=lambda attempt: _WORST_FIRST.index(attempt.record.status))
    if record.status == "skipped":
        pytest.skip(record.explanation)
    if isinstance(result, RequestError):
        raise result
    return result
