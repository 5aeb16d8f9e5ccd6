"""A reply in parts, to show where it gave up the right answer and where its loop starts."""

import re
from typing import Literal, NamedTuple

from reasoncheck.core.record import Reply

_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")
_LONGEST_MARK = 200


class Part(NamedTuple):
    """`note` is what to say before the text. The `repeats` of a loop are shown only on request."""

    kind: Literal["plain", "abandoned", "loop", "repeats"]
    note: str
    text: str


def marked_parts(reply: Reply) -> list[Part]:
    """Parts that add up to the reply's text, or none if there is nothing to point out."""
    text, loop, at = reply.text, reply.loop, reply.abandoned_at
    end = loop.start if loop else len(text)
    parts = [Part("plain", "", text[:end])]
    if at is not None and at < end:
        first, last = _sentence_around(text[:end], at)
        note = "Here it had the right answer for the last time."
        parts = [
            Part("plain", "", text[:first]),
            Part("abandoned", note, text[first:last]),
            Part("plain", "", text[last:end]),
        ]
    elif not loop:
        return []
    if loop:
        how = "word for word" if loop.exact else "with small changes"
        note = f"It repeats that about {loop.rounds - 1:,} more times, {how}."
        parts.append(Part("loop", "The loop starts here.", text[loop.start : loop.end]))
        parts.append(Part("repeats", note, text[loop.end :]))
    return [part for part in parts if part.text]


def _sentence_around(text: str, at: int) -> tuple[int, int]:
    earliest, latest = max(at - _LONGEST_MARK, 0), min(at + _LONGEST_MARK, len(text))
    before = [earliest, *(end.end() for end in _SENTENCE_END.finditer(text, earliest, at))]
    after = _SENTENCE_END.search(text, at, latest)
    return before[-1], after.end() if after else latest
