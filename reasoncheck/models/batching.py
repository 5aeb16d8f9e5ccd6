"""Prefixes that prompts share, and continuous batching: which replies run, and which wait.

A row counts for what it has written so far, not for its token limit, and one that finishes gives
its place to the next in the queue. All of this follows from the batch alone, never from timing.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from reasoncheck.models.decoding import GrowingReply
from reasoncheck.models.drafting import LONGEST_DRAFT

R = TypeVar("R", bound=GrowingReply)

WORTH_SHARING = 16  # tokens
_LARGEST_GROUP = 4
_FIRST_GUESS = 256  # at a reply's length, until some have finished
_LEAST_GROWTH = 64


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    """The length of the common prefix of two sequences of one type."""
    low, high = 0, min(len(first), len(second))
    while low < high:  # comparing slices keeps the loop over items out of Python
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def shared_by_all(sequences: Sequence[Sequence[object]]) -> int:
    """The length of the prefix that one or more sequences all have."""
    return min(shared_length(sequences[0], each) for each in sequences)


@dataclass
class Budget:
    """The most rows that run at once, and the most tokens whose keys are stored.

    `tried` is the tokens of the latest attempt, or 0 if that was one row, which cannot shrink.
    """

    rows: int
    tokens: int
    tried: int = 0

    def shrink(self) -> None:
        """Memory ran out, and would again in every later batch of that size."""
        if self.tried:
            self.tokens = min(self.tokens, self.tried // 2)


class ContinuousBatcher(Generic[R]):
    """`replies` are sorted by prompt, and their first `shared` tokens are stored once.

    `cost` gives the tokens of memory that rows of some lengths take. One row may always run.
    """

    def __init__(
        self, replies: Sequence[R], shared: int, budget: Budget, cost: Callable[[list[int]], int]
    ) -> None:
        self.running: list[R] = []
        self._shared, self._budget, self._cost = shared, budget, cost
        self._queue = deque(self._prefix_groups(replies))
        self._finished = self._written = 0

    def schedule(self) -> tuple[list[R], list[R]]:
        """The rows that leave and then those that come in, so that one more pass has room.

        A row that leaves unfinished will come in again, with its tokens but without their keys.
        """
        leaving = [reply for reply in self.running if reply.finish]
        self._finished += len(leaving)
        self._written += sum(len(reply.tokens) for reply in leaving)
        self.running = [reply for reply in self.running if not reply.finish]
        while self.running[1:] and self._tokens(self.running, self.needs) > self._budget.tokens:
            leaving.append(min(self.running, key=self.needs))
            self.running.remove(leaving[-1])
            self._queue.appendleft(leaving[-1:])
        arriving = self._admit()
        self.running += arriving
        self._budget.tried = self._tokens(self.running, self.needs) if self.running[1:] else 0
        return leaving, arriving

    def needs(self, reply: R, more: int = LONGEST_DRAFT) -> int:
        """Its tokens past the shared ones, once it has written `more`."""
        return len(reply.prompt) - self._shared + len(reply.tokens) + min(more, reply.room)

    def _admit(self) -> list[R]:
        """Not until an eighth of the room is free, since newcomers take a pass of their own."""
        budget, running = self._budget, list(self.running)
        if not self._queue or 8 * len(running) > 7 * budget.rows:
            return []
        if running and 8 * self._tokens(running, self._plan) > 7 * budget.tokens:
            return []
        while self._queue:
            more = running + self._queue[0]
            if len(more) > budget.rows or self._tokens(more, self._plan) > budget.tokens:
                if running:
                    break
                if len(more) > 1:
                    self._queue.extendleft([reply] for reply in reversed(self._queue.popleft()))
                    continue
            running += self._queue.popleft()
        return running[len(self.running) :]

    def _plan(self, reply: R) -> int:
        """How long a row is likely to grow. A wrong guess only pauses a row, or leaves one out."""
        usual = self._written // self._finished if self._finished else _FIRST_GUESS
        written = len(reply.tokens)
        return self.needs(reply, max(usual - written, written // 4, _LEAST_GROWTH))

    def _tokens(self, replies: list[R], length: Callable[[R], int]) -> int:
        return self._shared + self._cost(list(map(length, replies)))

    def _prefix_groups(self, replies: Sequence[R]) -> list[list[R]]:
        """Rows share more than the batch's prefix only if they come in together."""
        groups: list[list[R]] = []
        for reply in replies:
            last = groups[-1] if groups else []
            alike = shared_length(last[-1].prompt, reply.prompt) - self._shared if last else 0
            if alike >= WORTH_SHARING and len(last) < _LARGEST_GROUP:
                last.append(reply)
            else:
                groups.append([reply])
        return groups
