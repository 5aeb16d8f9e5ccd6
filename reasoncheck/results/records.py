"""Making records from cases, and grading stored records again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from reasoncheck.core.check import Case, Check, Result, case_digest
from reasoncheck.core.record import Record, Status, own_row
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from reasoncheck.results.catalog import Catalog

REPEAT = "repeat"


def graded_record(check: str, case: Case, outputs: Sequence[Output], result: Result) -> Record:
    data = {**case.to_row(), **result.to_row()}
    if any(output.prompt for output in outputs):
        data["prompts"] = [output.prompt for output in outputs]
    replies = [output for output in outputs if output.attribution is None]
    if any(reply.reply_tokens is not None for reply in replies):
        data["reply_tokens"] = [reply.reply_tokens for reply in replies]
    if cut_off := sum(reply.finish == "length" for reply in replies):
        data["cut_off"] = cut_off
    return Record(
        check, case.id, result.status, result.explanation, case.unit, case_digest(case), True, data
    )


def ungraded_record(check: str, case: Case, status: Status, explanation: str) -> Record:
    return Record(
        check, case.id, status, explanation, case.unit, case_digest(case), False, case.to_row()
    )


def stored_outputs(check: Check[Any], row: Row) -> Sequence[Output]:
    """A row's outputs, with the prompts and token counts that a record keeps beside them."""
    outputs = list(check.outputs_from_row(own_row(row)))
    prompts, counts = row.fields.get("prompts"), row.fields.get("reply_tokens")
    if isinstance(prompts, list) and len(prompts) == len(outputs):
        outputs = [replace(o, prompt=str(text)) for o, text in zip(outputs, prompts, strict=True)]
    replies = [at for at, output in enumerate(outputs) if output.attribution is None]
    if isinstance(counts, list) and len(counts) == len(replies):
        for at, count in zip(replies, counts, strict=True):
            outputs[at] = replace(outputs[at], reply_tokens=count)
    return outputs


def placed(record: Record, name: str, unit: str, repeat: object = None) -> Record:
    """A record under the id and in the unit that its run gave it."""
    data = {**record.data, REPEAT: repeat} if repeat else record.data
    return replace(record, id=name, unit=unit, data=data)


def regraded(catalog: Catalog, record: Record, settings: Settings, where: str) -> Record:
    """The record that today's grader makes of the same case and outputs."""
    check = catalog.checks.get(record.check)
    if check is None:
        return record
    row = Row(record.to_json(), f"{where}, {record.check} case {record.id}")
    case = check.case_from_row(own_row(row))
    if record.graded:
        outputs = stored_outputs(check, row)
        fresh = graded_record(check.name, case, outputs, check.grade(case, outputs, settings))
    else:
        fresh = ungraded_record(check.name, case, record.status, record.explanation)
    return placed(fresh, record.id, record.unit, record.data.get(REPEAT))


def graded_by_check(records: Iterable[Record]) -> dict[str, list[Record]]:
    """What metrics read: a case that was not graded is never a wrong answer."""
    graded = defaultdict(list)
    for record in records:
        if record.graded:
            graded[record.check].append(record)
    return dict(graded)
