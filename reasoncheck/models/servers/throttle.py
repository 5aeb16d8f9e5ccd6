"""Keeping to a server's rate limit, which is not known until it is hit."""

import asyncio
import time
from typing import NamedTuple

_STEP = 1.07
# After a refusal the pace drops by a step. It is back in this many replies, and then rises ever
# faster. The first refusals may only show that a burst was too large, so they are left sooner.
_REPLIES_TO_RECOVER = (6, 10, 16, 32, 80)
_FEWEST_FOR_A_RATE = 20
_FUTILE_STEPS = 12
_LONGEST_PAUSE_S = 16


class _Mark(NamedTuple):
    time: float
    accepted: int


class Throttle:
    """Spaces requests out, once one was refused. Use it from one event loop.

    The allowance is spent at every refusal, so what the server accepts from one to a later one is
    the rate that it allows.
    """

    def __init__(self) -> None:
        self._gap = self._next = 0.0
        self._sent = self._refused = self._sent_before_slowing = 0
        self._refusals_in_a_row = self._replies = self._caution = self._futile = 0
        self._marks: list[_Mark] = []
        self._limited_since: float | None = None
        self._queue = asyncio.Lock()

    @property
    def seconds_limited(self) -> float:
        """For how long the server has let nothing through."""
        return time.monotonic() - self._limited_since if self._limited_since else 0

    async def wait(self) -> int:
        """Returns when a request may be sent, with its number."""
        async with self._queue:
            awaited = 0.0
            while awaited < self._next > time.monotonic():  # a refusal may put it off again
                awaited = self._next
                await asyncio.sleep(awaited - time.monotonic())
            self._marks = self._marks or [_Mark(time.monotonic(), 0)]
            self._next = time.monotonic() + self._gap
            self._sent += 1
            return self._sent

    def speed_up(self, number: int) -> None:
        """That request was answered."""
        self._limited_since = None
        if number > self._sent_before_slowing:
            self._replies += 1
            recovery = _REPLIES_TO_RECOVER[min(self._caution, len(_REPLIES_TO_RECOVER)) - 1]
            self._gap /= _STEP ** min(3 * self._replies**2 / recovery**3, 1)

    def slow_down(self, number: int, retry_after: float) -> bool:
        """That request was refused. True if that is news, since others had got through again."""
        now = time.monotonic()
        self._refused += 1
        self._limited_since = self._limited_since or now
        if self.seconds_limited > _LONGEST_PAUSE_S / 4:  # which no chance refusals would last
            self._futile = 0
        if number <= self._sent_before_slowing:
            return False
        is_news = not self._sent_before_slowing or number > self._sent_before_slowing + 1
        if is_news:
            self._widen_gap(_Mark(now, number - self._refused))
        self._refusals_in_a_row = 1 if is_news else self._refusals_in_a_row + 1
        is_closed = self._refusals_in_a_row > 2
        self._caution += len(_REPLIES_TO_RECOVER) if is_closed else is_news
        pause = min(self._gap * 3 ** min(self._refusals_in_a_row - 1, 20), _LONGEST_PAUSE_S)
        # A second is the least that the header can say, and often far more than others need wait.
        self._next = now + max(pause, retry_after if is_closed or retry_after > 1 else 0)
        self._sent_before_slowing, self._replies = self._sent, 0
        return is_news

    def lift(self) -> None:
        """The limit has turned out not to be on the rate."""
        self._gap = 0

    def _widen_gap(self, now: _Mark) -> None:
        enough_ago = now.accepted - _FEWEST_FOR_A_RATE
        since = next((m for m in reversed(self._marks) if m.accepted <= enough_ago), self._marks[0])
        allowed = (now.time - since.time) / max(now.accepted - since.accepted, 1)
        # A busy service refuses some requests at any pace, and slowing for each would never end.
        if self._gap and self._replies >= _REPLIES_TO_RECOVER[-1]:
            self._futile = 0
        self._futile += now.accepted > self._marks[-1].accepted + 1
        self._marks.append(now)
        came_soon = self._refusals_in_a_row > 1 or self._replies < _FEWEST_FOR_A_RATE // 2
        if self._futile > _FUTILE_STEPS:
            self.lift()
        elif not self._gap:
            self._gap = allowed
        elif came_soon and allowed > 1.5 * self._gap:
            self._gap = min(2 * self._gap, _STEP * allowed)
        else:
            self._gap *= _STEP
