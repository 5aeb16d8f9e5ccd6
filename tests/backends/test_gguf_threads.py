"""llama.cpp takes fewer threads on a busy machine, and that changes no logit."""

import platform
from importlib import import_module
from types import SimpleNamespace

import pytest

from reasoncheck.models.llama import placement
from tests.backends.asking import ask, workload
from tests.support.gguf_export import quantize
from tests.support.tiny_models import LLAMA_SHAPE, save_model


@pytest.fixture
def machine(monkeypatch):
    """Sixteen CPUs, of which this process may use the first eight. `spend` lets a second pass."""
    clock = SimpleNamespace(now=0.0, own=0.0)
    cpus = [SimpleNamespace(user=0.0, system=0.0) for _ in range(16)]
    fake = SimpleNamespace(monotonic=lambda: clock.now, process_time=lambda: clock.own)
    monkeypatch.setattr(placement, "time", fake)
    monkeypatch.setattr(placement, "_cpus", lambda: set(range(8)))
    monkeypatch.setattr(placement.psutil, "cpu_times", lambda percpu: cpus)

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
    cores = placement.FreeCores(8)
    assert cores.count() == 8
    machine(own, busy)
    assert cores.count() == count
    machine(count, range(count))
    assert cores.count() == 8


def threads_after_a_batch(opened):
    ask(opened, *workload(0))
    return opened._runtime._llama.llama_n_threads_batch(opened._runtime._context)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="threads vary only on x86")
@pytest.mark.parametrize("kind", ["float32", "float16", "Q4_K_M"])
def test_the_number_of_threads_changes_no_bit(backend, export, work, monkeypatch, tmp_path, kind):
    wide = LLAMA_SHAPE | {"hidden_size": 256, "intermediate_size": 512}  # whole blocks of K-quants
    folder = save_model(tmp_path / "wide", "llama", **wide)
    path, seen = export(folder=folder, dtype="float16" if kind == "Q4_K_M" else kind), []
    if kind == "Q4_K_M":
        path = quantize(path, tmp_path / "q4.gguf")
    for count in (1, 3):
        monkeypatch.setattr(placement.FreeCores, "count", lambda _, count=count: count)
        work.clear()
        assert threads_after_a_batch(backend(path, raw=True)) == count
        seen.append([*work])
    assert seen[0] == seen[1]


@pytest.mark.parametrize("cause", ["BLAS", "ARM", "another build", "flash attention"])
def test_threads_stay_fixed_where_sums_may_follow_them(backend, export, monkeypatch, cause):
    path = export()
    if cause == "BLAS":
        library = import_module("llama_cpp._ggml").libggml
        monkeypatch.setattr(library, "ggml_backend_reg_by_name", lambda name: 1)
    elif cause == "ARM":
        monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    elif cause == "another build":
        monkeypatch.setenv("LLAMA_CPP_LIB_PATH", "elsewhere")
    else:
        monkeypatch.setattr(placement, "SMALL_ON_CPU", placement.GPU)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(placement.FreeCores, "count", lambda _: 2)
    assert threads_after_a_batch(backend(path, raw=True)) == 1
