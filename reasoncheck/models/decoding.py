"""What decoding has in common on every back end: where a reply stops, and its seed."""

from collections.abc import Sequence

from reasoncheck.core.digest import digest
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.replies.thinking import split_reply


def find_stop(text: str, stops: Sequence[str]) -> int | None:
    """Where the first stop string outside thinking blocks begins, if there is one."""
    # A stop string cuts a reply off as the limit does, so a thought that has begun is still open.
    for start, end in split_reply(text, "length").answer if stops else ():
        if found := [at for stop in stops if (at := text.find(stop, start, end)) >= 0]:
            return min(found)
    return None


def sampling_seed(rendered: str, options: ModelOptions, sample: int = 0) -> int:
    """A seed for one sample of one prompt, so that it does not depend on what shares its batch."""
    return int(digest(options.seed, rendered, *([sample] if sample else []))[:8], 16) % 2**31
