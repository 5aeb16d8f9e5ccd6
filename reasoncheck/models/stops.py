"""Stop strings, which never fire inside a model's thinking."""

from collections.abc import Sequence

from reasoncheck.core.thinking import CLOSE, OPEN


def find_stop(text: str, stops: Sequence[str]) -> int | None:
    """Where the first stop string outside `<think>` blocks begins, if there is one."""
    start = 0
    first_close = text.find(CLOSE)
    if first_close >= 0 and OPEN not in text[:first_close]:
        start = first_close + len(CLOSE)
    while True:
        opens = text.find(OPEN, start)
        end = len(text) if opens < 0 else opens
        found = [at for stop in stops if (at := text.find(stop, start, end)) >= 0]
        if found:
            return min(found)
        closes = -1 if opens < 0 else text.find(CLOSE, opens)
        if closes < 0:
            return None
        start = closes + len(CLOSE)
