"""How many requests to keep in flight, so that a server is full and its queue stays short."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

MOST = 512  # each takes a thread and a socket, and 1,024 open files is a usual limit
_FIRST = 2
# Even if the server only queues them, the requests in flight must be done in this much of the
# time-out.
_SHARE_OF_THE_TIMEOUT = 0.75
_WORTHWHILE_GAIN = 1.25  # in throughput, for twice the requests
_NEARLY_ALL = 0.8
_SECONDS_TO_STORE_A_REPLY = 0.2  # a caller may wait for the cache that long
_LONGEST_HOLD = 50  # rounds between two searches


@dataclass
class _Round:
    """About one reply for each request in flight. `busy` sums the seconds that they were."""

    start: float
    seconds: float = 0
    busy: float = 0
    replies: int = 0
    latencies: float = 0
    had_a_queue: bool = False

    @property
    def throughput(self) -> float:
        """Replies that happen to come together do not show what the server can keep up."""
        return self.replies / max(self.seconds, self.latencies / self.replies, 1e-6)


class Turn(NamedTuple):
    """When a request was let in, with the replies so far and the requests then in flight."""

    start: float
    replies: int
    in_flight: int


class Capacity:
    """Lets `level` requests in at a time. Use it from one event loop.

    Unless the capacity is known, the level doubles each round, until only the latency rises. It
    then settles a little above the lowest level that gave the full throughput. The search is made
    again, ever more seldom, since the replies and the server's other load may change.
    """

    def __init__(self, given: int | None, timeout: float) -> None:
        self.ceiling = MOST  # for a server that shows its queue
        self._level, self._known, self._is_given = given or _FIRST, given, given is not None
        self._timeout, self._throughput = timeout, 0.0
        self._turns = self._in_flight = self._replies = self._hold_until = 0
        self._round = _Round(0)
        self._settled_on: _Round | None = None
        self._search: deque[_Round] = deque(maxlen=12)
        self._fewest_at_a_refusal, self._refusals_at_it = MOST, 0
        self._most_in_flight = 0  # that the server took, since it last refused one
        self._queue, self._has_room = asyncio.Lock(), asyncio.Event()

    @property
    def level(self) -> int:
        return self._level if self._is_given else min(self._level, self.ceiling)

    @property
    def spare(self) -> int:
        """How many more callers keep one waiting at all times, without which it cannot grow."""
        return 1 + self.level // 4 + min(int(self._throughput * _SECONDS_TO_STORE_A_REPLY), 64)

    def know(self, slots: int) -> None:
        """Take the server's own word for its capacity."""
        self._level = self._known = min(slots, MOST)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[Turn]:
        async with self._queue:
            while self._turns >= self.level:
                self._round.had_a_queue = True
                self._has_room.clear()
                await self._has_room.wait()
        self._turns += 1
        try:
            yield Turn(asyncio.get_running_loop().time(), self._replies, self._turns)
        finally:
            self._turns -= 1
            self._has_room.set()

    @contextmanager
    def in_flight(self) -> Iterator[None]:
        """The part of a turn that is spent at the server, and not in waiting to try again."""
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def replied(self, turn: Turn) -> None:
        self._most_in_flight = max(self._most_in_flight, self._in_flight + 1)
        self._replies += 1
        done = self._round
        done.replies += 1
        done.latencies += asyncio.get_running_loop().time() - turn.start
        # Once the first search is over there is no hurry, and a longer round is measured better.
        length = self.level * (2 if self._replies > 6 * self.level else 1)
        is_draining = self._turns > self.level
        if is_draining or (done.replies >= length and done.seconds):
            self._round = _Round(done.start + done.seconds)
            self._throughput = done.throughput
            was_full = done.had_a_queue and done.busy > 0.7 * self._level * done.seconds
            is_due = self._replies >= self._hold_until or self._has_changed(done)
            if was_full and is_due and not is_draining:
                self._adjust(done)

    def refused(self, *, is_news: bool) -> bool:
        """Whether a 429 is for the number in flight. Such a limit refuses at one number only."""
        self._fewest_at_a_refusal = fewest = min(self._fewest_at_a_refusal, self._in_flight)
        if is_news:
            is_at_the_limit = 0 < fewest == self._in_flight >= self._most_in_flight
            self._refusals_at_it = self._refusals_at_it + 1 if is_at_the_limit else 0
            self._most_in_flight = 0
            if self._refusals_at_it >= 3:
                self._settle(fewest, _LONGEST_HOLD)
        return fewest >= self._level

    def timed_out(self, turn: Turn) -> bool:
        """Whether the request may only have waited for others. If so, fewer are now let in."""
        fitting = max(1, int(_SHARE_OF_THE_TIMEOUT * (self._replies - turn.replies)))
        if self._is_given or max(turn.in_flight, self._turns) <= fitting:
            return False
        self._settle(fitting)
        return True

    def _adjust(self, done: _Round) -> None:
        fitting = int(_SHARE_OF_THE_TIMEOUT * self._timeout * done.throughput)
        if self._known:
            self._level = self._known if self._is_given else min(self._known, max(fitting, 1))
        elif self._hold_until:
            self._level, self._hold_until = max(self._level // 2, _FIRST), 0
        else:
            self._search.append(done)
            if self._only_latency_rose():
                most = max(each.throughput for each in self._search)
                enough = next(e for e in self._search if e.throughput >= _NEARLY_ALL * most)
                self._settle(min(math.ceil(1.5 * enough.busy / enough.seconds), fitting))
                self._settled_on = done
            elif fitting < _FIRST:
                self._settle(fitting)
            else:
                self._level = min(2 * self._level, fitting, MOST)

    def _only_latency_rose(self) -> bool:
        *earlier, last = self._search
        if not earlier or last.throughput >= _WORTHWHILE_GAIN * earlier[-1].throughput:
            return False
        replies, busy = sum(e.replies for e in earlier), sum(e.busy for e in earlier)
        rise = (last.busy / last.replies) / (busy / replies)
        return rise > _by_chance(replies, last.replies)

    def _has_changed(self, done: _Round) -> bool:
        """Whether the throughput is no longer the one on which the last search ended."""
        if not (before := self._settled_on):
            return False
        low, high = sorted((before.throughput, done.throughput))
        return high / low > 1.1 * _by_chance(before.replies, done.replies)

    def _settle(self, level: int, rounds: int = 0) -> None:
        self._level = max(min(level, self._level), 1)
        # A low level rests on few replies, so it is soon tried again.
        rounds = max(rounds, self._replies // (2 * self._level), self._level // 4)
        self._hold_until = self._replies + min(rounds, _LONGEST_HOLD) * self._level + 1
        self._search.clear()
        self._settled_on = None

    def _count(self, change: int) -> None:
        now, this = asyncio.get_running_loop().time(), self._round
        if not (self._in_flight or this.replies):
            this.start = now - this.seconds
        this.busy += self._in_flight * (now - this.start - this.seconds)
        this.seconds = now - this.start
        self._in_flight += change


def _by_chance(replies: int, others: int) -> float:
    """The ratio of two rates that is two standard errors, with replies of uneven length."""
    return math.exp(2 * math.sqrt(1 / replies + 1 / others))
