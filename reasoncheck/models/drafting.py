"""Speculative decoding by prompt lookup, since proofs and answers mostly quote their context.

The model checks every guess in the pass that it makes anyway, so a guess changes the time that a
reply takes and never its tokens.
"""

from collections import Counter
from collections.abc import Sequence

from reasoncheck.models.decoding import GrowingReply

_ORDERS = (20, 10, 6, 4, 3, 2, 1)
LONGEST_DRAFT = 12
_SEEN_ONCE, _STEADY, _VARIED = range(3)

Kind = tuple[int, bool, int]  # of a match: its length, whether it is the row's own, its history


class NgramIndex:
    """For each short run of tokens in a text, the token that last came after it."""

    def __init__(self, tokens: Sequence[int]) -> None:
        self.tokens: list[int] = []
        self.after: dict[tuple[int, ...], tuple[int, int]] = {}
        for token in tokens:
            self.add(token)

    def add(self, token: int) -> None:
        for order in _ORDERS:
            if order <= len(self.tokens):
                run = tuple(self.tokens[-order:])
                last = self.after.get(run)
                history = _SEEN_ONCE if not last else _STEADY if last[0] == token else _VARIED
                self.after[run] = (token, history)
        self.tokens.append(token)


class Drafter:
    """Learns over one batch how often each kind of match is right, and drafts while it pays."""

    def __init__(self, shared: Sequence[int]) -> None:
        self._shared = NgramIndex(shared)
        self._own: dict[GrowingReply, NgramIndex] = {}
        self._tries: Counter[Kind] = Counter()
        self._hits: Counter[Kind] = Counter()

    def follow(self, leaving: Sequence[GrowingReply], arriving: Sequence[GrowingReply]) -> None:
        """Keep an index for each reply that is running."""
        for reply in leaving:
            del self._own[reply]
        for reply in arriving:
            self._own[reply] = NgramIndex(
                [*reply.prompt, *reply.tokens][len(self._shared.tokens) :]
            )

    def draft(self, reply: GrowingReply, room: int, least_chance: float) -> list[int]:
        """At most `room` tokens, the last of which is still reached with `least_chance`."""
        own = self._own[reply]
        recent = own.tokens[-_ORDERS[0] :]
        known, chance = len(recent), 1.0
        while len(recent) - known < min(room, LONGEST_DRAFT):
            if not (guess := self._guess(own, recent)):
                break
            token, kind = guess
            prior = kind[0] / (kind[0] + 2)
            chance *= (self._hits[kind] + 2 * prior) / (self._tries[kind] + 2)
            if chance < least_chance:
                break
            recent.append(token)
        return recent[known:]

    def observe(self, reply: GrowingReply, token: int) -> None:
        own = self._own[reply]
        if guess := self._guess(own, own.tokens):
            self._tries[guess[1]] += 1
            self._hits[guess[1]] += guess[0] == token
        own.add(token)

    def _guess(self, own: NgramIndex, recent: list[int]) -> tuple[int, Kind] | None:
        for order in _ORDERS:
            if order <= len(recent):
                run = tuple(recent[-order:])
                for source in (own, self._shared):
                    if found := source.after.get(run):
                        return found[0], (order, source is own, found[1])
        return None
