"""Stop strings, which never fire inside a model's thinking."""

from collections.abc import Sequence

from reasoncheck.replies.thinking import answer_spans


def find_stop(text: str, stops: Sequence[str]) -> int | None:
    """Where the first stop string outside thinking blocks begins, if there is one."""
    for start, end in answer_spans(text)[0] if stops else ():
        if found := [at for stop in stops if (at := text.find(stop, start, end)) >= 0]:
            return min(found)
    return None
