"""Why an answer was lost."""

from typing import Literal, NamedTuple

from reasoncheck.replies.thinking import without_thinking

Cause = Literal["looped", "truncated", "unclear", "abandoned", "wrong"]
CAUSES: tuple[Cause, ...] = ("looped", "truncated", "unclear", "abandoned", "wrong")


class Reading(NamedTuple):
    """What a check made of one reply. A result has one for each reply, as its `readings`.

    `answered` says that a final answer could be read, right or wrong. `abandoned_at` is where in
    the whole reply, thinking included, the right answer was last put forward before the reply
    ended on another.
    """

    right: bool
    answered: bool = True
    abandoned_at: int | None = None


def cause_of(text: str, finish: str | None, reading: Reading | None, *, looped: bool) -> Cause:
    """Why a reply that is not right was lost: the first cause that fits.

    With no `reading`, a reply is taken to hold an answer if it came to its end and is not blank.
    """
    answer, still_thinking = without_thinking(text, finish)
    # Where it is not known why a reply ended, thinking that is left open tells.
    cut_off = finish == "length" or (still_thinking and finish is None)
    if reading is None:
        reading = Reading(False, answered=bool(answer.strip()) and not looped and not cut_off)
    if not reading.answered:
        return "looped" if looped else "truncated" if cut_off else "unclear"
    return "wrong" if reading.abandoned_at is None else "abandoned"
