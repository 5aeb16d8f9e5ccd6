"""Where a GGUF model runs: its layers on a GPU, its rows at once, and its threads."""

import ctypes
import math
import os
import platform
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import psutil

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.llama.library import llama

_SMALL_PARAMETERS = 500_000_000
_SECONDS_A_READING = 0.1


@dataclass(frozen=True)
class Offload:
    """`gpu_layers` is -1 for all. `gpu` is one card's number, or None to spread over them all."""

    gpu_layers: int
    gpu: int | None = None

    @property
    def device(self) -> str:
        return "gpu" if self.gpu_layers else "cpu"


def place(options: ModelOptions) -> Offload:
    named = re.fullmatch(r"auto|cpu|mps|cuda(?::(\d+))?", options.device)
    if named is None:
        raise ModelError(f"--rc-device={options.device} is unknown. Give cpu, cuda, cuda:N or mps.")
    if options.device == "cpu" or options.gpu_layers == 0:
        return Offload(0)
    if llama().llama_supports_gpu_offload():
        return Offload(options.gpu_layers, int(named[1]) if named[1] else None)
    if options.device != "auto" or options.gpu_layers > 0:
        raise ModelError(
            "llama-cpp-python sees no GPU. Give --rc-device=cpu, or build it for one, as in: "
            'CMAKE_ARGS="-DGGML_CUDA=on" pip install --force-reinstall --no-cache-dir '
            "llama-cpp-python"
        )
    return Offload(0)


@dataclass(frozen=True)
class Tuning:
    """`step_cost` is what a call to llama.cpp costs besides its tokens, counted in tokens."""

    rows: int
    step_cost: float
    batch_tokens: int = 8192
    prompt_chunk: int = 512
    flash_attention: bool = False  # on a CPU it is the slower kind for the few tokens of a step


REFERENCE = Tuning(rows=1, step_cost=0)
GPU = Tuning(rows=32, step_cost=32, batch_tokens=16384, flash_attention=True)
CPU = Tuning(rows=8, step_cost=4)
# A small model spends half its time attending, and each token attends over every row's cells,
# masked or not. So few rows are best.
SMALL_ON_CPU = Tuning(rows=4, step_cost=2, prompt_chunk=64)


def tuning_for(placement: Offload, parameters: int, options: ModelOptions) -> Tuning:
    if options.reference:
        return REFERENCE
    if placement.gpu_layers:
        return GPU
    return SMALL_ON_CPU if parameters < _SMALL_PARAMETERS else CPU


def thread_count() -> int:
    """`OMP_NUM_THREADS`, or the cores that this process may use.

    Threads wait for each other after every operation, so one too many costs far more than one too
    few.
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


def sums_ignore_threads() -> bool:
    """Whether each sum is known to be made the same way by any number of threads.

    On ARM that number chooses between kernels, and a BLAS may split a sum. Only the package's own
    build can be asked whether it has one.
    """
    if platform.machine().lower() not in ("x86_64", "amd64") or "LLAMA_CPP_LIB_PATH" in os.environ:
        return False
    llama()
    try:
        find = import_module("llama_cpp._ggml").libggml.ggml_backend_reg_by_name
    except (ImportError, AttributeError, OSError, RuntimeError):
        return False
    find.restype = ctypes.c_void_p
    return bool(find(b"CPU")) and not find(b"BLAS")
