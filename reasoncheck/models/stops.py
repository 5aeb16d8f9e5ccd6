"""Stop strings, which never fire inside a model's thinking."""

from collections.abc import Sequence

from reasoncheck.replies.thinking import split_reply


def find_stop(text: str, stops: Sequence[str]) -> int | None:
    """Where the first stop string outside thinking blocks begins, if there is one."""
    # A stop string cuts a reply off as the limit does, so a thought that has begun is still open.
    for start, end in split_reply(text, "length").answer if stops else ():
        if found := [at for stop in stops if (at := text.find(stop, start, end)) >= 0]:
            return min(found)
    return None
