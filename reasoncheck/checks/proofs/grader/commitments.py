"""Which of the facts that a reply states may support its conclusion."""

from collections.abc import Container
from typing import NamedTuple

from reasoncheck.checks.proofs.logic.statements import Fact, Statement

# A reply that needs this many corrections is trying facts out, and leaving the grader to choose.
_MOST_CORRECTIONS = 3


class Stated(NamedTuple):
    """`at` is the place, among the steps, of a sentence that states the fact."""

    at: int
    fact: Fact


class Commitments:
    """A claim that would not be held against a reply if it were false is no credit to it if true.

    Otherwise a reply could hedge every possible fact, or state each and take it back, and so hold
    a proof. What is taken back never counts. What is only hedged, as in "Max would be cold", counts
    until hedging has excused a false fact, since sound proofs are often worded in that way.
    """

    def __init__(self) -> None:
        self._held: list[Stated] = []
        self._withdrawn: set[Stated] = set()
        self._hedged: set[Stated] = set()
        self._is_excused = False
        self._corrections = 0

    @property
    def void(self) -> set[Stated]:
        """The statements that must support nothing."""
        return self._withdrawn | self._hedged if self._is_excused else self._withdrawn

    def state(self, stated: Stated, *, hedged: bool) -> None:
        self._held.append(stated)
        if hedged:
            self._hedged.add(stated)

    def excuse(self) -> None:
        """Note that the reply named a fact that it had no ground for, and got away with it."""
        self._is_excused = True

    def withdraw(self, since: int = 0, spared: Container[Statement] = ()) -> None:
        """Take back all that was stated from that place on."""
        kept = []
        while self._held and self._held[-1].at >= since:
            stated = self._held.pop()
            if stated.fact in spared:
                kept.append(stated)
            else:
                self._withdrawn.add(stated)
        self._held += reversed(kept)

    def correct(self, since: int, spared: Container[Statement] = ()) -> None:
        """Note that a false fact was taken back, with whatever was stated from that place on."""
        self._corrections += 1
        self.withdraw(since if self._corrections < _MOST_CORRECTIONS else 0, spared)
