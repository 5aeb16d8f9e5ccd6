"""What the `check` fixture does with a case."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pytest

from reasoncheck import registry
from reasoncheck.core.check import Case, Check, case_digest
from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from reasoncheck.plugin.context import Context
from reasoncheck.plugin.roles import Role, Slot
from reasoncheck.results.records import graded_record, stored_outputs, ungraded_record


def stored_case(context: Context, slot: Slot) -> Any:
    return registry.checks()[slot.check].case_from_row(_row(context, slot))


def _row(context: Context, slot: Slot) -> Row:
    assert slot.entry, "a slot with no case is never run"
    return context.store.row(slot.check, slot.entry.offset)


class Checker:
    def __init__(self, context: Context, role: Role) -> None:
        self._context, self._role = context, role

    def __repr__(self) -> str:
        return "<check>"

    def __call__(self, case: Case) -> Any:
        """The graded result. A case that is inconclusive, or beyond the back end, is skipped."""
        __tracebackhide__ = True
        check = _check_of(case)
        try:
            outputs = self._outputs(check, case)
        except UnsupportedError as error:
            self._attach(ungraded_record(check.name, case, "skipped", str(error)))
            pytest.skip(str(error))
        except RequestError as error:
            self._attach(ungraded_record(check.name, case, "error", str(error)))
            raise
        result = check.grade(case, outputs, self._context.settings)
        self._attach(graded_record(check.name, case, outputs, result))
        if result.status == "skipped":
            pytest.skip(result.explanation)
        return result

    def _attach(self, record: Record) -> None:
        """A case that a test derives from its own case is not independent of it."""
        own = [slot.entry for slot in self._role.slots if slot.check == record.check and slot.entry]
        if own and all(entry.id != record.id for entry in own):
            record = replace(record, unit=own[0].unit)
        self._role.records.append(record)

    def _outputs(self, check: Check[Any], case: Case) -> Sequence[Output]:
        if not self._context.options.replay:
            return self._context.model.run(check.requests(case, self._context.settings))
        for slot in self._role.slots:
            if slot.check == check.name and slot.entry and slot.entry.digest == case_digest(case):
                row = _row(self._context, slot)
                if row.fields.get("graded") is False:
                    skipped = row.fields.get("status") == "skipped"
                    raise (UnsupportedError if skipped else RequestError)(
                        row.text("explanation", "")
                    )
                return stored_outputs(check, row)
        raise UnsupportedError(f"--rc-replay has no stored outputs for {case.id} in this test")


def _check_of(case: Case) -> Check[Any]:
    for check in registry.checks().values():
        if isinstance(case, check.case_type):
            return check
    kinds = ", ".join(check.case_type.__name__ for check in registry.checks().values())
    raise TypeError(f"check() takes one of {kinds}, not {type(case).__name__}")
