"""Waiting for a coroutine from any thread, also one that runs an event loop, as in a notebook."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from reasoncheck.core.errors import ModelError

T = TypeVar("T")
_LOCK = threading.Lock()


class Awaiter:
    """Any number of threads may wait on it. One `ModelError` ends all its work, now and later."""

    def __init__(self) -> None:
        self._waiting: set[Future[Any]] = set()
        self._ended_by: Exception | None = None

    def result_of(self, work: Coroutine[Any, Any, T]) -> T:
        with _LOCK:
            if self._ended_by:
                work.close()
                raise self._ended_by
            future = asyncio.run_coroutine_threadsafe(work, _event_loop(os.getpid()))
            self._waiting.add(future)
        try:
            return future.result()
        except (CancelledError, ModelError) as error:
            if isinstance(error, ModelError):
                self.end(error)
            raise self._ended_by or error from None
        finally:
            with _LOCK:
                self._waiting.remove(future)
                future.cancel()

    def end(self, error: ModelError | None = None) -> None:
        """Whoever waits, now or later, gets the error, or else `CancelledError`."""
        with _LOCK:
            self._ended_by = self._ended_by or error or CancelledError()
            for future in self._waiting:
                future.cancel()


@cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for a whole process, since a user's client stays bound to the loop that first used it."""
    loop = asyncio.new_event_loop()

    def run() -> None:
        while True:
            with suppress(KeyboardInterrupt, SystemExit):  # which reach whoever waits
                loop.run_forever()

    threading.Thread(target=run, daemon=True).start()
    return loop
