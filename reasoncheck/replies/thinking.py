"""Telling a model's thinking from its answer."""

import re
from typing import NamedTuple

OPEN = "<think>"
CLOSE = "</think>"
_TAG = re.compile(r"(?i:</?think(?:ing)?>)|\[/?THINK\]")


class Reply(NamedTuple):
    answer: str
    still_thinking: bool


def is_tag(text: str) -> bool:
    return _TAG.fullmatch(text) is not None


def open_tag(text: str) -> str | None:
    """The tag of a thinking block that `text` leaves open, as it is spelled there."""
    tags: list[str] = _TAG.findall(text)
    return tags[-1] if tags and "/" not in tags[-1] else None


def closing_tag(opening: str) -> str:
    return f"{opening[0]}/{opening[1:]}"


def without_thinking(text: str) -> Reply:
    """The text outside thinking blocks, and whether the last block was left open."""
    spans, still_thinking = answer_spans(text)
    return Reply("".join(text[start:end] for start, end in spans), still_thinking)


def answer_spans(text: str) -> tuple[list[tuple[int, int]], bool]:
    """Where that text is. A closing tag with no opening one ends thinking that a template began."""
    spans: list[tuple[int, int]] = []
    inside = False
    position = 0
    for tag in _TAG.finditer(text):
        closes = "/" in tag[0]
        if closes and not inside:
            spans.clear()
        elif not inside:
            spans.append((position, tag.start()))
        inside = not closes
        position = tag.end()
    if not inside:
        spans.append((position, len(text)))
    return spans, inside
