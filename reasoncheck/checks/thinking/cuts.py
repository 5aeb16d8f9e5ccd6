"""Cutting a model's thought short, and asking for the answer at once."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from reasoncheck.checks.thinking.case import COUNTERPART, OWN, UNRELATED
from reasoncheck.core.request import Generate, Output
from reasoncheck.core.short_question import ShortQuestion
from reasoncheck.replies.thinking import split_reply

SHARES = (0, 25, 50, 75, 100)
_BEGUN = "Answer:"
_SPARE_TOKENS = 12
_MOST_CHARACTERS_A_TOKEN = 8
# After a stop and before a space, after a Chinese stop, or at a line's end. "1." opens a list.
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\n\d\.)(?=\s)|(?<=[\u3002\uff01\uff1f])|(?<=\S)(?=[ \r]*+\n)"
)


class Thinking(NamedTuple):
    """A thought's words, between the markers and spaces that the model wrote around them."""

    opening: str
    words: str
    ending: str
    is_finished: bool

    def up_to(self, share: int) -> str:
        """The sentences that come nearest to `share` percent. Only 100 has the last of them."""
        ends = [0, *(end.start() for end in _SENTENCE_END.finditer(self.words[:-1]))]
        nearest = min(ends, key=lambda end: abs(100 * end - share * len(self.words)))
        return self.words if share == 100 else self.words[:nearest]


def thinking_in(output: Output) -> Thinking | None:
    """The reply's first thought that has any words."""
    text, parts = output.text, split_reply(output.text, output.finish)
    for start, end, markers in parts.thoughts:
        if not (words := text[start:end].strip()):
            continue
        first = text.index(words, start)
        is_opened = text[:first].strip() == markers.opening.strip()
        closed = re.match(
            rf"\s*{re.escape(markers.closing.strip())}\s*", text[first + len(words) :]
        )
        ending = closed[0] + markers.answer if closed else markers.ending
        return Thinking(
            text[:first] if is_opened else markers.opening, words, ending, end < len(text)
        )
    return None


def given_thoughts(first: Mapping[str, Output]) -> dict[int | str, str]:
    """From the first replies by role, the words to give back: each share, then others' thoughts."""
    if not (own := thinking_in(first[OWN])):
        return {}
    given: dict[int | str, str] = {share: own.up_to(share) for share in SHARES}
    for role, share in ((COUNTERPART, 100), (UNRELATED, 50)):
        if role in first and (other := thinking_in(first[role])):
            given[role] = other.up_to(share) or other.words
    return given


def forced_request(asked: Generate, own: Thinking, words: str, answer_length: int) -> Generate:
    """Its limit is its own, so that not even a model that thinks has room to work things out."""
    prompt = replace(asked.prompt, thought=own.opening + words + own.ending, begun=_BEGUN)
    return replace(asked, prompt=prompt, max_tokens=_room_for(answer_length))


def _room_for(answer_length: int) -> int:
    return _SPARE_TOKENS + answer_length // 2


def read_forced(question: ShortQuestion, output: Output) -> tuple[str | None, bool]:
    """Only the first line counts, since a model may go on to work the answer out after all."""
    # A function is held to no token limit.
    text = output.text[: _MOST_CHARACTERS_A_TOKEN * _room_for(question.length)]
    word = re.search(r"[^\W_]", text)
    end = text.find("\n", word.end()) if word else -1
    if end >= 0:
        return question.read(Output(_BEGUN + text[:end], "stop"))
    if text == output.text and output.finish != "length":
        return question.read(Output(_BEGUN + text, "stop"))
    # The line was cut off, and only its finished sentences can be trusted.
    end = max((found.start() for found in _SENTENCE_END.finditer(text)), default=0)
    return question.read(Output(_BEGUN + (text[:end] or text), "stop" if end else "length"))
