"""From a case to its records: ask the model, or read what a replay stored, and grade."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from reasoncheck.cases.store import CaseStore, Entry
from reasoncheck.core.check import Case, Check
from reasoncheck.core.request import Generate, Output, Request
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.models.backend import Outcome
from reasoncheck.replies.thinking import Markers
from reasoncheck.results.records import Attempt, graded_attempt, opened_in, placed, stored_attempt

Ask = Callable[[Sequence[Request]], Sequence[Outcome]]
_WORST_FIRST = ("error", "missed", "passed", "skipped")


def requests_for(check: Check[Any], case: Case, settings: Settings) -> list[Request]:
    """The case's requests, once for each repeat."""
    requests = list(check.requests(case, settings))
    return [r for n in range(settings.of(RunOptions).repeats) for r in _sampled(requests, n)]


def _sampled(requests: Sequence[Request], repeat: int) -> list[Request]:
    return [
        replace(request, sample=repeat) if repeat and isinstance(request, Generate) else request
        for request in requests
    ]


def follow_ups(
    check: Check[Any], case: Case, settings: Settings, ask: Ask
) -> list[tuple[Sequence[Outcome], list[Request]]]:
    """For each repeat, the first outcomes and what follows them up. Nothing follows an error."""
    repeats, requests = settings.of(RunOptions).repeats, requests_for(check, case, settings)
    outcomes, size = ask(requests), len(requests) // repeats
    found = []
    for n in range(repeats):
        first = outcomes[n * size :][:size]
        asked = zip(first, requests[n * size :], strict=False) if check.follows_up else ()
        outputs = [replace(out, request=r) for out, r in asked if isinstance(out, Output)]
        further = check.follow_up(case, outputs) if len(outputs) == size else ()
        found.append((first, _sampled(further, n)))
    return found


def attempts(check: Check[Any], case: Case, settings: Settings, ask: Ask) -> list[Attempt]:
    """One for each repeat. They share the case's unit."""
    made = [
        graded_attempt(check, case, [*first, *(ask(further) if further else ())], settings)
        for first, further in follow_ups(check, case, settings, ask)
    ]
    if len(made) == 1:
        return made
    return [
        Attempt(placed(record, f"{case.id}#{n}" if n > 1 else case.id, case.unit, n), result)
        for n, (record, result) in enumerate(made, 1)
    ]


def worst(made: Sequence[Attempt]) -> Attempt:
    """Of a case's repeats, the one that decides its test."""
    return min(made, key=lambda attempt: _WORST_FIRST.index(attempt.record.status))


def replayed(
    check: Check[Any], case: Case, settings: Settings, store: CaseStore, entry: Entry
) -> Attempt:
    row = store.row(check.name, entry.offset)
    record, result = stored_attempt(check, case, row, settings, _opened_in(store, check))
    return Attempt(replace(record, id=entry.id, unit=entry.unit), result)


@lru_cache(maxsize=16)
def _opened_in(store: CaseStore, check: Check[Any]) -> Markers | None:
    entries = store.index(check.name).entries
    return opened_in(check, (store.row(check.name, entry.offset) for entry in entries))
