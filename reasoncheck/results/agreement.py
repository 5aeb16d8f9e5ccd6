"""How often two runs said the same thing. Two models can score alike and still agree on little."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from reasoncheck.core.record import Record
from reasoncheck.core.view import View


@dataclass(frozen=True)
class Agreement:
    """The shares that changed, over the cases that both runs graded, or None if there are none.

    An answer is what the check's grader read. A reply is the text, white space aside.
    """

    answers_changed: float | None
    replies_changed: float | None


def agreement(view: View, before: Sequence[Record], after: Sequence[Record]) -> Agreement:
    earlier = {record.id: record for record in before}
    both = [(earlier[record.id], record) for record in after if record.id in earlier]

    def changed(read: Callable[[Record], Sequence[object]]) -> float | None:
        moved = [a != b for old, new in both for a, b in zip_longest(read(old), read(new))]
        return sum(moved) / len(moved) if moved else None

    return Agreement(
        changed(view.answers), changed(lambda r: [turn.reply.split() for turn in view.exchanges(r)])
    )
