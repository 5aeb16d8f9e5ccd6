"""Making records from cases, and grading stored records again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from reasoncheck import registry
from reasoncheck.core.check import Case, Check, Result, case_digest
from reasoncheck.core.record import Record, Status
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings


def graded_record(check: str, case: Case, outputs: Sequence[Output], result: Result) -> Record:
    data = {**case.to_row(), **result.to_row()}
    if any(output.prompt for output in outputs):
        data["prompts"] = [output.prompt for output in outputs]
    return Record(
        check, case.id, result.status, result.explanation, case.unit, case_digest(case), True, data
    )


def ungraded_record(check: str, case: Case, status: Status, explanation: str) -> Record:
    return Record(
        check, case.id, status, explanation, case.unit, case_digest(case), False, case.to_row()
    )


def stored_outputs(check: Check[Any], row: Row) -> Sequence[Output]:
    """A row's outputs, with the prompts that a record keeps beside them."""
    outputs = check.outputs_from_row(row)
    prompts = row.fields.get("prompts")
    if not isinstance(prompts, list) or len(prompts) != len(outputs):
        return outputs
    return [replace(o, prompt=str(prompt)) for o, prompt in zip(outputs, prompts, strict=True)]


def regraded(record: Record, settings: Settings, where: str) -> Record:
    """The record that today's grader makes of the same case and outputs."""
    check = registry.checks().get(record.check)
    if check is None:
        return record
    row = Row(record.to_json(), f"{where}, {record.check} case {record.id}")
    case = check.case_from_row(row)
    if record.graded:
        outputs = stored_outputs(check, row)
        fresh = graded_record(check.name, case, outputs, check.grade(case, outputs, settings))
    else:
        fresh = ungraded_record(check.name, case, record.status, record.explanation)
    return replace(fresh, unit=record.unit)


def graded_by_check(records: Iterable[Record]) -> dict[str, list[Record]]:
    """What metrics read: a case that was not graded is never a wrong answer."""
    graded = defaultdict(list)
    for record in records:
        if record.graded:
            graded[record.check].append(record)
    return dict(graded)
