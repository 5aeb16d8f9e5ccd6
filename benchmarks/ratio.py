"""One row of the benchmark's table."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Ratio:
    """`target` is the least speed-up wanted: 8 for eight times as fast, 1 / 3 for "within 3×".

    `theirs_seconds` is NaN for a side that could not be run, and then the target does not hold.
    Work with no target is only reported. Work whose outputs are not right never holds.
    """

    work: str
    against: str
    ours_seconds: float
    theirs_seconds: float
    target: float | None
    note: str = ""
    is_right: bool = True

    @property
    def speedup(self) -> float:
        return self.theirs_seconds / self.ours_seconds

    @property
    def holds(self) -> bool:
        return self.is_right and (self.target is None or self.speedup >= self.target)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """What `work` returns, and the wall-clock seconds that it took."""
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start
