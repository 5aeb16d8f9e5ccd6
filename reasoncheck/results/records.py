"""Making records from cases, and grading stored records again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from reasoncheck.cases.identity import shared_units
from reasoncheck.core.check import (
    Case,
    CaseT,
    Check,
    Result,
    case_digest,
    lost_its_output,
    stored_case,
    stored_output,
)
from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.record import Place, Record, Reply, Status, overlaid, own_row
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from reasoncheck.models.backend import Outcome
from reasoncheck.replies.causes import Reading, cause_of
from reasoncheck.replies.loops import find_loop
from reasoncheck.replies.thinking import Markers
from reasoncheck.results import opened_thinking
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.causes import explained

REPEAT = "repeat"
# A shard's records carry their places in the whole run under this key.
POSITION = "position_in_run"
# Each record of a run that did not finish has this field, so that no copy passes for a whole run.
INCOMPLETE = "run_incomplete"
_ROWS_TO_JUDGE_BY = 200


class Attempt(NamedTuple):
    """One try at a case. `result` is an error if there was nothing to grade."""

    record: Record
    result: Result | RequestError


def graded_attempt(
    check: Check[Any], case: Case, outcomes: Sequence[Outcome], settings: Settings
) -> Attempt:
    outputs = [outcome for outcome in outcomes if isinstance(outcome, Output)]
    for error in outcomes:
        if isinstance(error, RequestError):
            status: Status = "skipped" if isinstance(error, UnsupportedError) else "error"
            return Attempt(ungraded_record(check.name, case, status, str(error)), error)
    result = check.grade(case, outputs, settings)
    return Attempt(graded_record(check.name, case, outputs, result), result)


def stored_attempt(
    check: Check[Any], case: Case, row: Row, settings: Settings, opened: Markers | None
) -> Attempt:
    """Grade a row's outputs, for a replay and a baseline alike. `opened` is from `opened_in`."""
    outcomes: Sequence[Outcome]
    if row.fields.get("graded") is False:
        kind = UnsupportedError if row.fields.get("status") == "skipped" else RequestError
        outcomes = [kind(row.text("explanation", ""))]
    else:
        outcomes = [opened_thinking.reopened(out, opened) for out in stored_outputs(check, row)]
    record, result = graded_attempt(check, case, outcomes, settings)
    # A record keeps the id and unit that its run gave it, as to a repeat or a derived case.
    if {"id", "unit", "graded"} <= row.fields.keys():
        record = placed(record, row.text("id"), row.text("unit"), row.fields.get(REPEAT))
    return Attempt(record, result)


def opened_in(check: Check[Any], rows: Iterable[Row]) -> Markers | None:
    """The markers of any thinking that a chat template had opened for a check's stored replies."""
    if check.follows_up:  # Its run marked them already, and a forced answer is never thinking.
        return None
    graded = (r for r in islice(rows, _ROWS_TO_JUDGE_BY) if r.fields.get("graded") is not False)
    return opened_thinking.markers_of(out for row in graded for out in stored_outputs(check, row))


def graded_record(check: str, case: Case, outputs: Sequence[Output], result: Result) -> Record:
    graded = result.to_row()
    if any(output.prompt for output in outputs):
        graded = {**graded, "prompts": [output.prompt for output in outputs]}
    data = overlaid(case.to_row(), graded)
    record = Record(
        check, case.id, result.status, result.explanation, case.unit, case_digest(case), True, data
    )
    # A result may say that only some outputs are the model's `own_replies`, to count and explain.
    replies = getattr(result, "own_replies", outputs)
    return with_replies(record, replies, getattr(result, "readings", ()))


def with_replies(
    record: Record, outputs: Sequence[Output], readings: Sequence[Reading | None] = ()
) -> Record:
    """A graded record with its `replies`, their token counts, and the `cause` if it is a miss.

    `readings` has one for each output that is a reply. A check or a test need not give any.
    """
    said = [output for output in outputs if output.attribution is None]
    data = dict(record.data)
    if any(output.reply_tokens is not None for output in said):
        data["reply_tokens"] = [output.reply_tokens for output in said]
    if cut_off := sum(output.finish == "length" for output in said):
        data["cut_off"] = cut_off
    places = list(_stored_texts(data))
    replies, causes = [], []
    for output, reading in zip(said, readings or [None] * len(said), strict=True):
        loop = find_loop(output.text)
        read = (reading.answered, reading.abandoned_at) if reading else ()
        replies.append(Reply(output.text, _take(places, output.text), output.finish, loop, *read))
        if record.status == "missed" and not (reading and reading.right):
            causes.append(cause_of(output.text, _known_finish(output), reading, looped=bool(loop)))
    if not any(readings):
        # Which of the replies was wrong is not known, but one that broke down surely was.
        causes.sort(key=lambda cause: cause == "wrong")
    cause = [*causes, "wrong"][0] if record.status == "missed" and said else None
    record = replace(record, data=data, replies=tuple(replies), cause=cause)
    return replace(record, explanation=explained(record))


def _known_finish(output: Output) -> str | None:
    """A function says "stop" whatever ended it. Only a back end that counts tokens can know."""
    return None if output.finish == "stop" and output.reply_tokens is None else output.finish


def _stored_texts(value: Any, at: Place = ()) -> Iterator[tuple[Place, str]]:
    """The texts under names such as `output`, `flipped_output` and `reply`, at any depth."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, str):
            if isinstance(key, str) and key.endswith(("output", "reply")):
                yield (*at, key), item
        elif isinstance(item, dict | list) and (isinstance(key, str) or isinstance(value, list)):
            yield from _stored_texts(item, (*at, key))


def _take(places: list[tuple[Place, str]], text: str) -> Place | None:
    for at, (place, stored) in enumerate(places):
        # A file's field names are read in lower case.
        if stored == text and str(place[0]).islower():
            return places.pop(at)[0]
    return None


def ungraded_record(check: str, case: Case, status: Status, explanation: str) -> Record:
    return Record(
        check, case.id, status, explanation, case.unit, case_digest(case), False, case.to_row()
    )


def stored_outputs(check: Check[Any], row: Row) -> Sequence[Output]:
    """A row's outputs, with the prompts and token counts that a record keeps beside them."""
    if check.follows_up and type(check).outputs_from_row is Check.outputs_from_row:
        outputs = _recorded_replies(row)
    else:
        outputs = list(check.outputs_from_row(own_row(row)))
    prompts, counts = row.fields.get("prompts"), row.fields.get("reply_tokens")
    if isinstance(prompts, list) and len(prompts) == len(outputs):
        outputs = [replace(o, prompt=str(text)) for o, text in zip(outputs, prompts, strict=True)]
    replies = [at for at, output in enumerate(outputs) if output.attribution is None]
    if isinstance(counts, list) and len(counts) == len(replies):
        for at, count in zip(replies, counts, strict=True):
            outputs[at] = replace(outputs[at], reply_tokens=count)
    return outputs


def _recorded_replies(row: Row) -> list[Output]:
    """Only a record has every reply of a check that follows up and has no fields for them."""
    try:
        replies = Record.from_json(row.fields).replies
    except LookupError:
        replies = ()
    if not replies:
        raise row.error("its follow-ups are missing. Replay the cases.jsonl of a run.")
    return [stored_output(Row({"output": r.text, "finish": r.finish}, row.where)) for r in replies]


def placed(record: Record, name: str, unit: str, repeat: object = None) -> Record:
    """A record under the id and in the unit that its run gave it."""
    data = overlaid(record.data, {REPEAT: repeat}) if repeat else record.data
    return replace(record, id=name, unit=unit, data=data)


def united(records: Sequence[Record]) -> list[Record]:
    """The records, with those that have the same content or were asked the same in one unit."""
    prompts = [frozenset(filter(None, map(str, r.data.get("prompts") or ()))) for r in records]
    both = zip(records, shared_units(records, prompts), strict=True)
    return [record if record.unit == unit else replace(record, unit=unit) for record, unit in both]


def case_of(check: Check[CaseT], record: Record) -> CaseT:
    return stored_case(check, Row(record.to_json(), f"{record.check} case {record.id}"))


def regraded(
    catalog: Catalog, records: Sequence[Record], settings: Settings, where: str
) -> Iterator[Record]:
    """The records that today's graders make of the same cases and outputs."""

    def row_of(record: Record) -> Row:
        return Row(record.to_json(), f"{where}, {record.check} case {record.id}")

    opened = {
        name: opened_in(check, (row_of(record) for record in records if record.check == name))
        for name, check in catalog.checks.items()
    }
    for record in records:
        if check := catalog.checks.get(record.check):
            row = row_of(record)
            case = stored_case(check, row)
            if not lost_its_output(case, row):
                record = stored_attempt(check, case, row, settings, opened[check.name]).record
        elif record.graded and not record.replies and (turns := record.data.get("exchanges")):
            # A user's own test cannot be run again, and earlier releases stored only its exchanges.
            record = with_replies(record, [Output(turn["reply"]) for turn in turns])
        yield record


def graded_by_check(records: Iterable[Record]) -> dict[str, list[Record]]:
    """What metrics read: a case that was not graded is never a wrong answer."""
    graded = defaultdict(list)
    for record in records:
        if record.graded:
            graded[record.check].append(record)
    return dict(graded)
