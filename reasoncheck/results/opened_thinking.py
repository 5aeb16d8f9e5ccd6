"""Thinking that was opened by a chat template which we cannot see: a server's, or a log's.

A whole reply then has only the closing marker, and one that was cut off has no marker at all. It
would be graded as an answer, so it is given its opening marker back.
"""

from collections.abc import Iterable
from dataclasses import replace

from reasoncheck.core.request import Output
from reasoncheck.models.backend import Outcome
from reasoncheck.replies.thinking import Markers, split_reply


def may_be_cut_thinking(outcome: Outcome | None) -> bool:
    """Whether a reply has no thinking that we can see, and is not known to have finished."""
    if not isinstance(outcome, Output) or outcome.finish == "stop" or not outcome.text:
        return False
    return not split_reply(outcome.text, outcome.finish).thoughts


def reopened(outcome: Outcome, markers: Markers | None) -> Outcome:
    if markers and isinstance(outcome, Output) and may_be_cut_thinking(outcome):
        return replace(outcome, text=markers.opening.strip() + outcome.text)
    return outcome


def markers_of(outputs: Iterable[Output]) -> Markers | None:
    """The markers that most of these whole replies close without having opened them."""
    whole = [only_closed(out) for out in outputs if out.text and out.finish != "length"]
    closed = list(filter(None, whole))
    return closed[0] if 2 * len(closed) > len(whole) else None


def only_closed(output: Output) -> Markers | None:
    thoughts = split_reply(output.text, output.finish).thoughts
    return thoughts[0].markers if thoughts and thoughts[0].start == 0 else None
