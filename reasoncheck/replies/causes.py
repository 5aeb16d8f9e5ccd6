"""Why an answer was lost."""

from typing import NamedTuple


class Reading(NamedTuple):
    """What a check made of one reply. A result has one for each reply, as its `readings`.

    `answered` says that a final answer could be read, right or wrong. `abandoned_at` is where in
    the whole reply, thinking included, the right answer was last put forward before the reply
    ended on another.
    """

    right: bool
    answered: bool = True
    abandoned_at: int | None = None
