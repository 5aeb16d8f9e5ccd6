"""A few pairs on a machine where other processes keep half of the cores busy.

OpenMP reads its settings once, so each side is a process of its own: this module, run with a model.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import loaded, model_name, pair_requests, quantized_model, run_plan
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.llama.threads import thread_count

_SHARE_OF_PAIRS = 1 / 32
_OPENMP_DEFAULT = {"GOMP_SPINCOUNT": "300000"}


def measure(scale: float = 1.0) -> list[Ratio]:
    """Each time is the better of two. The sides take turns, since the margin is small."""
    ratios = []
    for kind, model in (("transformers", model_name()), ("GGUF", str(quantized_model()))):
        with _side(model, scale, {}) as ours, _side(model, scale, _OPENMP_DEFAULT) as spinning:
            turns = [(_time(ours), _time(spinning)) for _ in range(2)]
            alone, spinning_alone = map(min, zip(*turns, strict=True))
            with _busy_processes():
                beside = min(_time(ours) for _ in range(2))
        ratios += [
            Ratio(f"{kind}, beside a busy process", "the same alone", beside, alone, 1 / 2),
            Ratio(f"{kind}, alone", "threads that spin", alone, spinning_alone, 1 / 1.1),
        ]
    return ratios


@contextmanager
def _side(model: str, scale: float, settings: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    chosen = ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")
    variables = {name: value for name, value in os.environ.items() if name not in chosen}
    command = [sys.executable, "-m", "benchmarks.shared_machine", model, str(scale)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=variables | settings, text=True, **pipes) as process:
        process.stdout.readline()
        yield process


def _time(side: subprocess.Popen[str]) -> float:
    print(file=side.stdin, flush=True)
    return float(side.stdout.readline())


@contextmanager
def _busy_processes() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(max(1, thread_count() // 2)):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(process.kill)
        yield


def _serve(model: str, scale: float) -> None:
    backend = loaded(ModelOptions(model=model))
    work = partial(run_plan, backend, pair_requests(_SHARE_OF_PAIRS * scale))
    print("ready", flush=True)
    for _ in sys.stdin:
        print(timed(work)[1], flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1], float(sys.argv[2]))
