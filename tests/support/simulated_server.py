"""A server back end against a simulated server, on a clock that jumps, so hours take no time.

Only the HTTP exchange is replaced. A script is a coroutine function that takes as long as the
server would, and gives None for a reply or, for a 429, its headers.
"""

import asyncio
import json
import selectors
from collections import deque
from types import SimpleNamespace
from unittest.mock import patch

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.awaiter import Awaiter
from reasoncheck.models.servers import connection, throttle
from reasoncheck.models.spec import open_backend
from tests.backends.asking import request

_REPLY = json.dumps({"choices": [{"text": "Yes."}]})


class _JumpingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.now = 1.0
        selector = selectors.SelectSelector()
        selector.select = self._jump
        super().__init__(selector)

    def _jump(self, seconds):
        self.now += seconds + 1e-9
        return []

    def time(self):
        return self.now


def now():
    return asyncio.get_running_loop().time()


def simulate(script, requests, pages=None, **options):
    """Gives the `outcomes`, the `seconds` they took, and the `levels` at each reply."""
    opened = open_backend(ModelOptions("openai:http://127.0.0.1:1/v1", **options))
    run = SimpleNamespace(levels=[], refused=0)

    async def exchange(self, path, body):
        if body is None:
            page = (pages or {}).get(path)
            return connection._HttpAnswer(200 if page else 404, {}, page() if page else "")
        try:
            async with asyncio.timeout(self._options.timeout):
                headers = await script()
        except TimeoutError:
            raise connection.TimedOutError("no reply came.") from None
        if headers is not None:
            run.refused += 1
            return connection._HttpAnswer(429, headers, "Slow down.")
        run.levels.append(opened.in_flight)
        return connection._HttpAnswer(200, {}, _REPLY)

    async def all_at_once(prepared):
        return await asyncio.gather(*(opened._adapted_outcome(prepared) for _ in range(requests)))

    with (
        asyncio.Runner(loop_factory=_JumpingLoop) as runner,
        patch.object(connection.Connection, "_exchange", exchange),
        patch.object(connection, "FIRST_WAIT_S", 0.5),
        patch.object(Awaiter, "result_of", lambda self, work: runner.run(work)),
        patch.object(throttle, "time", SimpleNamespace(monotonic=now)),
    ):
        opened.load([])
        run.outcomes = runner.run(all_at_once(opened.prepare(request("Q"))))
        run.seconds = runner.get_loop().time() - 1
    return run


class Slots:
    """A script that queues what it has no slot for. It finishes work that nobody waits for."""

    def __init__(self, slots, seconds):
        self.seconds, self.spans, self.in_flight = seconds, [], 0
        self._free = asyncio.Semaphore(slots)

    async def __call__(self):
        await asyncio.shield(self._work())

    async def _work(self):
        self.in_flight += 1
        async with self._free:
            self.spans.append((now() - 1, now() - 1 + (seconds := self.seconds())))
            await asyncio.sleep(seconds)
        self.in_flight -= 1

    def busy(self, start, end):
        """The slots that were in use between these times, on average."""
        return sum(max(0, min(b, end) - max(a, start)) for a, b in self.spans) / (end - start)


class Limited:
    """A script that allows `rate` requests a second: from a bucket, or in each `window`."""

    def __init__(self, rate, seconds, *, burst=None, window=None, headers=None):
        self.rate, self.seconds, self.headers = rate, seconds, headers or {}
        self._burst, self._window = burst, window
        self._level, self._filled, self._accepted = burst, 0, deque()

    async def __call__(self):
        is_allowed = self._from_window() if self._window else self._from_bucket()
        await asyncio.sleep(self.seconds() if is_allowed else 0.02)
        return None if is_allowed else self.headers

    def _from_bucket(self):
        self._level = min(self._burst, self._level + (now() - self._filled) * self.rate)
        self._filled, is_allowed = now(), self._level >= 1
        self._level -= is_allowed
        return is_allowed

    def _from_window(self):
        while self._accepted and self._accepted[0] <= now() - self._window:
            self._accepted.popleft()
        if is_allowed := len(self._accepted) < self.rate * self._window:
            self._accepted.append(now())
        return is_allowed
