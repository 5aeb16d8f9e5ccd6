"""Telling a model's thinking from its answer."""

import re
from typing import NamedTuple

OPEN = "<think>"
CLOSE = "</think>"
_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)


class Reply(NamedTuple):
    answer: str
    still_thinking: bool


def without_thinking(text: str) -> Reply:
    """The text outside `<think>` blocks, and whether the last block was left open.

    A closing tag with no opening one ends thinking that the chat template began.
    """
    kept: list[str] = []
    inside = False
    position = 0
    for tag in _TAG.finditer(text):
        closes = bool(tag[1])
        if closes and not inside:
            kept.clear()
        elif not inside:
            kept.append(text[position : tag.start()])
        inside = not closes
        position = tag.end()
    if not inside:
        kept.append(text[position:])
    return Reply("".join(kept), inside)
