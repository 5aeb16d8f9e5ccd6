"""Thinking that was opened by a chat template which we cannot see: a server's, or a log's.

A whole reply then has only the closing marker, and one that was cut off has no marker at all. It
would be graded as an answer, so it is given its opening marker back.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from reasoncheck.cases.store import CaseStore
from reasoncheck.core.check import Check
from reasoncheck.core.request import Output
from reasoncheck.engine import limit
from reasoncheck.models.backend import Outcome
from reasoncheck.replies.thinking import Markers, split_reply
from reasoncheck.results.records import stored_outputs

_ROWS_TO_JUDGE_BY = 200


def may_be_cut_thinking(outcome: Outcome | None) -> bool:
    """Whether a reply has no thinking that we can see, and is not known to have finished."""
    if not isinstance(outcome, Output) or outcome.finish == "stop" or not outcome.text:
        return False
    return not split_reply(outcome.text, outcome.finish).thoughts


def reopened(outcome: Outcome, markers: Markers | None) -> Outcome:
    if markers and isinstance(outcome, Output) and may_be_cut_thinking(outcome):
        return replace(outcome, text=markers.opening.strip() + outcome.text)
    return outcome


def on_server(reply: limit.Lookup) -> Markers | None:
    """The markers that a server's template opens, as the whole reply to a fixed question shows."""
    probed = reply(limit.SHORT_PROBE)
    if may_be_cut_thinking(probed):
        probed, _ = limit.probe(reply) or (None, None)
    return _only_closed(probed) if isinstance(probed, Output) else None


@lru_cache(maxsize=16)
def in_replay(store: CaseStore, check: Check[Any]) -> Markers | None:
    """The markers that most of a check's whole replies close without having opened them."""
    entries = store.index(check.name).entries[:_ROWS_TO_JUDGE_BY]
    rows = (store.row(check.name, entry.offset) for entry in entries)
    graded = (row for row in rows if row.fields.get("graded") is not False)
    outputs = [output for row in graded for output in stored_outputs(check, row) if output.text]
    whole = [_only_closed(output) for output in outputs if output.finish != "length"]
    closed = list(filter(None, whole))
    return closed[0] if 2 * len(closed) > len(whole) else None


def _only_closed(output: Output) -> Markers | None:
    thoughts = split_reply(output.text, output.finish).thoughts
    return thoughts[0].markers if thoughts and thoughts[0].start == 0 else None
