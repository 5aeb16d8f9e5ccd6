"""A few pairs on a machine where other processes keep half of the cores busy.

OpenMP reads its settings once, so each side is a process of its own: this module, run with a model.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import loaded, model_name, pair_requests, quantized_model, run_plan
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.llama.placement import thread_count

_SHARE_OF_PAIRS = 1 / 32
_TURNS = 5
_SECONDS_TO_SETTLE = 0.5
_OPENMP_DEFAULT = {"GOMP_SPINCOUNT": "300000"}


def measure(scale: float = 1.0) -> list[Ratio]:
    """The sides take turns, since the margins are small, and the turn of median ratio counts."""
    ratios = []
    for kind, model in (("transformers", model_name()), ("GGUF", str(quantized_model()))):
        with _side(model, scale, {}) as ours, _side(model, scale, _OPENMP_DEFAULT) as spinning:
            turns = [(_time(spinning), _time(ours), _time_beside(ours)) for _ in range(_TURNS)]
        crowded = _median([(beside, alone) for _, alone, beside in turns])
        idle = _median([(alone, spun) for spun, alone, _ in turns])
        ratios += [
            Ratio(f"{kind}, beside a busy process", "the same alone", *crowded, 1 / 2),
            Ratio(f"{kind}, alone", "threads that spin", *idle, 1 / 1.35),
        ]
    return ratios


def _median(turns: list[tuple[float, float]]) -> tuple[float, float]:
    return sorted(turns, key=lambda times: times[0] / times[1])[len(turns) // 2]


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


def _time_beside(side: subprocess.Popen[str]) -> float:
    with ExitStack() as stack:
        for _ in range(max(1, thread_count() // 2)):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: pass"]))
            stack.callback(process.kill)
        time.sleep(_SECONDS_TO_SETTLE)
        seconds = _time(side)
    time.sleep(_SECONDS_TO_SETTLE)
    return seconds


def _serve(model: str, scale: float) -> None:
    backend = loaded(ModelOptions(model=model))
    work = partial(run_plan, backend, pair_requests(_SHARE_OF_PAIRS * scale))
    print("ready", flush=True)
    for _ in sys.stdin:
        print(timed(work)[1], flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1], float(sys.argv[2]))
