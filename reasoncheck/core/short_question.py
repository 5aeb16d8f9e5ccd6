"""What a check tells the thinking check about a case."""

from collections.abc import Callable
from typing import NamedTuple

from reasoncheck.core.request import Generate, Output


class ShortQuestion(NamedTuple):
    """A question whose answer takes a few words, so that it can be asked for at once.

    `request` is the check's own. `read` gives the answer in a reply, or None if it has none, and
    whether that is right. `guess` is the chance of guessing it, and `length` the characters of the
    longest answer that is to be expected.
    """

    text: str
    answer: str
    request: Generate
    read: Callable[[Output], tuple[str | None, bool]]
    guess: float = 0
    length: int = 0
