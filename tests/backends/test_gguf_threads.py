"""llama.cpp takes fewer threads on a busy machine, and that changes no logit."""

from types import SimpleNamespace

import pytest

from reasoncheck.models.llama import runtime, threads
from reasoncheck.models.llama.placement import GPU
from tests.backends.asking import ask, workload


@pytest.fixture
def machine(monkeypatch):
    """Sixteen CPUs, of which this process may use the first eight. `spend` lets a second pass."""
    clock = SimpleNamespace(now=0.0, own=0.0)
    cpus = [SimpleNamespace(user=0.0, system=0.0) for _ in range(16)]
    fake = SimpleNamespace(monotonic=lambda: clock.now, process_time=lambda: clock.own)
    monkeypatch.setattr(threads, "time", fake)
    monkeypatch.setattr(threads, "_cpus", lambda: set(range(8)))
    monkeypatch.setattr(threads.psutil, "cpu_times", lambda percpu: cpus)

    def spend(own, busy):
        clock.now, clock.own = clock.now + 1, clock.own + own
        for cpu in busy:
            cpus[cpu].user += 1

    return spend


@pytest.mark.parametrize(
    ("own", "busy", "count"),
    [
        (8, range(8), 8),
        (5, range(8), 5),
        (2, range(8), 4),
        (8, range(16), 8),
        (3, (), 8),  # a sandbox that reports no use at all
    ],
)
def test_threads_follow_the_free_cores_down_to_half_and_come_back(machine, own, busy, count):
    cores = threads.FreeCores(8)
    assert cores.count() == 8
    machine(own, busy)
    assert cores.count() == count
    machine(count, range(count))
    assert cores.count() == 8


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_the_number_of_threads_changes_no_bit(backend, export, work, monkeypatch, dtype):
    monkeypatch.setattr(runtime, "uses_blas", lambda: False)
    path, seen = export(dtype=dtype), []
    for count in (1, 3):
        monkeypatch.setattr(threads.FreeCores, "count", lambda _, count=count: count)
        opened = backend(path, raw=True)
        work.clear()
        ask(opened, *workload(0))
        assert opened._runtime._llama.llama_n_threads_batch(opened._runtime._context) == count
        seen.append([*work])
    assert seen[0] == seen[1]


@pytest.mark.parametrize("cause", ["blas", "flash attention"])
def test_threads_stay_fixed_where_sums_may_follow_them(backend, export, monkeypatch, cause):
    monkeypatch.setattr(runtime, "uses_blas", lambda: cause == "blas")
    if cause != "blas":
        monkeypatch.setattr("reasoncheck.models.llama.placement.SMALL_ON_CPU", GPU)
    monkeypatch.setattr(threads.FreeCores, "count", lambda _: 2)
    opened = backend(export(), raw=True)
    ask(opened, *workload(0))
    assert (
        opened._runtime._llama.llama_n_threads(opened._runtime._context) == threads.thread_count()
    )
