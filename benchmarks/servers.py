"""How busy the engine keeps a server, which is a loopback stand-in that only waits."""

import asyncio
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from benchmarks.ratio import Ratio
from benchmarks.workloads import scaled
from reasoncheck.core.errors import ModelError
from reasoncheck.core.request import Generate, Output, Prompt
from reasoncheck.core.settings import Settings
from reasoncheck.engine.session import Session
from reasoncheck.models.backend import Outcome

SLOTS = 64
_CHAT = "/v1/chat/completions"
_PASSAGE = " Oren Mill opened in 1890." * 40


def measure(scale: float = 1.0) -> list[Ratio]:
    given = [*_uneven_replies(scale), _server_that_dies(), _users_tests(scale)]
    return [*given, _many_slots(), _one_slow_slot(scale), *_rate_limit(scale)]


def _uneven_replies(scale: float) -> list[Ratio]:
    waits = _uneven(scaled(40 * SLOTS, scale), 0.5)
    with _server() as url, tempfile.TemporaryDirectory() as cache:
        start = time.process_time()
        _ask(url, cache, waits, concurrency=SLOTS)
        cpu = time.process_time() - start
        busy, span = _seconds(url)
    work = f"{len(waits):,} requests of up to 2 s, {SLOTS} slots"
    slots, each = f"{busy / span:.1f} slots busy", f"{1000 * cpu / len(waits):.1f} ms a request"
    return [
        Ratio(work, "every slot always busy", span, busy / SLOTS, 58 / SLOTS, slots),
        Ratio("the client's CPU for those", "3 ms a request", cpu, 0.003 * len(waits), 1, each),
    ]


def _server_that_dies(asked: int = 256, answered: int = 202, wait: float = 0.125) -> Ratio:
    with _server() as url, tempfile.TemporaryDirectory() as cache:
        _call(f"{url}/fail-after", answered)
        with suppress(ModelError):
            _ask(url, cache, [wait] * asked, concurrency=SLOTS)
        time.sleep(2 * wait)  # or a request that was given up would still be answered
        _call(f"{url}/fail-after")
        _ask(url, cache, [wait] * asked, concurrency=SLOTS)
        again = len(_call(f"{url}/replies")) - answered
    work = f"the server's time for a rerun, after it died at {answered} of {asked} replies"
    note = f"{asked - again} replies were kept"
    return Ratio(work, "the missing replies", again * wait, (asked - answered) * wait, 1, note)


def _users_tests(scale: float, workers: int = 4) -> Ratio:
    count = workers * scaled(24, scale)
    with _server() as url, tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_own.py").write_text(
            f"import pytest\n@pytest.mark.parametrize('n', range({count}))\n"
            "def test_own(model, n): assert model.generate(f'{n} 0.5') == 'Yes.'\n"
        )
        command = [sys.executable, "-m", "pytest", f"-n{workers}", f"--rc-model=openai:{url}/v1"]
        env = {**os.environ, "PYTHONPATH": str(Path(__file__).resolve().parents[1])}
        subprocess.run(
            [*command, "--rc-no-cache"], cwd=folder, env=env, capture_output=True, check=True
        )
        busy, span = _seconds(url)
    work, note = (
        f"{count} tests that call model.generate, -n {workers}",
        f"{busy / span:.1f} in flight",
    )
    return Ratio(work, f"{workers} always in flight", span, busy / workers, 0.9, note)


def _many_slots(slots: int = 128, mean: float = 1.0) -> Ratio:
    with _server(slots=slots) as url, tempfile.TemporaryDirectory() as cache:
        _ask(url, cache, _uneven(20 * slots, mean))
        spans = _call(f"{url}/replies")
    first = min(start for start, _ in spans)
    since, until = first + 17 * mean, first + 20 * mean
    busy = sum(max(0, min(end, until) - max(start, since)) for start, end in spans)
    work = f"rounds 18 to 20 on {slots} slots that the server does not tell, with no flag"
    note = f"{busy / (until - since):.1f} slots busy"
    return Ratio(work, "every slot always busy", until - since, busy / slots, 0.9, note)


def _one_slow_slot(scale: float, timeout: float = 1.5) -> Ratio:
    dice = random.Random(0)
    waits = [timeout * dice.uniform(0.25, 0.55) for _ in range(scaled(24, scale))]
    with _server(slots=1) as url, tempfile.TemporaryDirectory() as cache:
        outcomes = _ask(url, cache, waits, timeout=timeout)
    answered = [wait for wait, out in zip(waits, outcomes, strict=True) if isinstance(out, Output)]
    work = f"{len(waits)} replies of 40% of the time-out on one slot, with no flag"
    note = f"{len(waits) - len(answered)} errors"
    return Ratio(work, "those that were answered", sum(waits), sum(answered), 1, note)


def _rate_limit(scale: float, rate: int = 20) -> list[Ratio]:
    waits = _uneven(rate + scaled(40 * rate, scale), 0.5)
    with _server(rate=rate) as url, tempfile.TemporaryDirectory() as cache:
        _ask(url, cache, waits)
        span, refused = _seconds(url)[1], _call(f"{url}/refused")
    work, sent = f"{len(waits):,} requests at {rate} a second, with no flag", len(waits) + refused
    return [
        Ratio(work, "the allowed rate", span, len(waits) / rate - 1, 0.8),
        Ratio(
            "the allowance sent for those",
            "none refused",
            sent / rate,
            len(waits) / rate,
            0.95,
            f"{refused} refused",
        ),
    ]


def _uneven(count: int, mean: float) -> list[float]:
    dice = random.Random(0)
    return [mean * min(dice.expovariate(1), 4) for _ in range(count)]


def _ask(url: str, cache: str, waits: list[float], **options: float) -> Sequence[Outcome]:
    texts = [f"{number:05} {wait:f}{_PASSAGE}" for number, wait in enumerate(waits)]
    model = {"model": f"openai:{url}/v1", "revision": "one", "retries": 1, "cache": cache}
    with closing(Session(Settings(model | options), lambda facts: None)) as session:
        return session.ask([Generate(Prompt(text, text), 16) for text in texts])


def _seconds(url: str) -> tuple[float, float]:
    """The time that the server's slots were busy, and that from its first request to its last."""
    starts, ends = zip(*_call(f"{url}/replies"), strict=True)
    return sum(ends) - sum(starts), max(ends) - min(starts)


def _call(url: str, body: object = None) -> Any:
    with urlopen(url, json.dumps(body).encode()) as response:
        return json.load(response)


@contextmanager
def _server(slots: int = sys.maxsize, rate: float = 1e9) -> Iterator[str]:
    """In a process of its own, so that its CPU time is not the client's."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_StandIn(slots, rate).serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    try:
        yield f"http://127.0.0.1:{ours.recv()}"
    finally:
        process.kill()
        process.join()


class _StandIn:
    """A prompt's second word is the seconds that its reply takes, since prompts are sorted.

    It queues what it has no slot for. It allows `rate` requests a second, and as many at once.
    """

    def __init__(self, slots: int, rate: float) -> None:
        self._slots, self._rate = asyncio.Semaphore(slots), rate
        self._allowance, self._allowed_at = rate, 0.0
        self._replies: list[tuple[float, float]] = []
        self._refused = 0
        self._most: int | None = None

    def serve(self, port: Connection) -> None:
        async def listen() -> None:
            server = await asyncio.start_server(self._talk, "127.0.0.1", 0)
            port.send(server.sockets[0].getsockname()[1])
            await server.serve_forever()

        asyncio.run(listen())

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := (await reader.readuntil(b"\r\n\r\n")).decode().lower().split():
                size = int(head[head.index("content-length:") + 1]) if head[0] == "post" else 0
                sent = json.loads(await reader.readexactly(size) or "0")
                if head[1] == _CHAT and not self._allows():
                    status, answer = b"429 Slow down\r\nRetry-After: 1", None
                else:
                    status, answer = b"200 OK", await self._answer(head[1], sent)
                body = json.dumps(answer).encode()
                writer.write(
                    b"HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)
                )

    def _allows(self) -> bool:
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._allowed_at) * self._rate, self._rate)
        self._allowed_at, allows = now, self._allowance >= 1
        self._allowance -= allows
        self._refused += not allows
        return allows

    async def _answer(self, path: str, body: Any) -> object:
        if path == "/fail-after":
            self._most = body
        if path != _CHAT:
            return {"/replies": self._replies, "/refused": self._refused}.get(path, {})
        async with self._slots:
            start, wait = time.monotonic(), body["messages"][-1]["content"].split()[1]
            await asyncio.sleep(float(wait) if wait[0].isdigit() else 0)
        if len(self._replies) == self._most:
            raise ConnectionError
        self._replies.append((start, time.monotonic()))
        return {"choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}]}
