"""How many threads llama.cpp gets. They wait for each other after every operation."""

import math
import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

_SECONDS_A_READING = 0.1


def thread_count() -> int:
    """`OMP_NUM_THREADS`, or the cores that this process may use.

    One thread too many costs far more than one too few.
    """
    with suppress(ValueError):
        return max(1, int(os.environ.get("OMP_NUM_THREADS", "")))
    cpus = len(_cpus())
    cores = max(min(cpus, 4), cpus // 2)  # the other half is hyper-threads or slow cores
    with suppress(OSError, ValueError):  # a container's quota; "max" is none
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


class FreeCores:
    """`most` threads, or as few as half of them while other processes keep the cores busy.

    Never fewer, since a full machine still gives each thread its share.
    """

    def __init__(self, most: int) -> None:
        self._most = self._count = most
        self._cpus = _cpus()
        self._when, self._used = time.monotonic(), _used_by_others(self._cpus)

    def count(self) -> int:
        if (elapsed := time.monotonic() - self._when) >= _SECONDS_A_READING:
            used = _used_by_others(self._cpus)
            free = round(len(self._cpus) - (used - self._used) / elapsed)
            self._count = min(self._most, max(free, math.ceil(self._most / 2)))
            self._when, self._used = self._when + elapsed, used
        return self._count


def _cpus() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return os.sched_getaffinity(0)
    return set(range(os.cpu_count() or 1))


def _used_by_others(cpus: set[int]) -> float:
    """In seconds. Processes of low priority do not count, since they give way."""
    times = enumerate(psutil.cpu_times(percpu=True))
    return sum(each.user + each.system for cpu, each in times if cpu in cpus) - time.process_time()
