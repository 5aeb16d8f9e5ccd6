"""The cases and requests that the benchmark times, as the checks themselves make them."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from reasoncheck.checks.counterfactual.check import CHECK as COUNTERFACTUAL
from reasoncheck.checks.proofs.check import CHECK as PROOFS
from reasoncheck.checks.proofs.options import PRESETS
from reasoncheck.core.check import Check
from reasoncheck.core.model_options import DEFAULT_MODEL, ModelOptions
from reasoncheck.core.request import Generate, Output, Prompt, Request
from reasoncheck.core.settings import Settings
from reasoncheck.engine.batches import form_batches
from reasoncheck.models.backend import Backend
from reasoncheck.models.spec import open_backend

T = TypeVar("T")

# `python -m benchmarks` passes its options to every row in these.
MODEL_VARIABLE = "REASONCHECK_BENCHMARK_MODEL"
PAIRS_VARIABLE = "REASONCHECK_BENCHMARK_PAIRS"
BATCH_SIZES_VARIABLE = "REASONCHECK_BENCHMARK_BATCH_SIZES"
SHARE_VARIABLE = "REASONCHECK_BENCHMARK_SHARE"


def model_name() -> str:
    return os.environ.get(MODEL_VARIABLE) or DEFAULT_MODEL


def whole() -> bool:
    """Whether the slow sides were asked to do all of their work, in place of a sample."""
    return float(os.environ.get(SHARE_VARIABLE) or 0) == 1


def scaled(count: int, scale: float) -> int:
    return max(1, round(count * scale))


def spread(ordered: Sequence[T], count: int) -> list[T]:
    """The middle one of each of `count` equal parts."""
    return [ordered[(2 * at + 1) * len(ordered) // (2 * count)] for at in range(count)]


def proof_options(**changes: Any) -> ModelOptions:
    """The LLaMa study's: raw prompts and greedy decoding."""
    values = {**PRESETS["llama-study"], "model": model_name(), **changes}
    return Settings(values).of(ModelOptions)


def proof_requests(scale: float = 1.0) -> list[Generate]:
    """40 three-hop problems after the same 8 shots."""
    count = scaled(40, scale)
    settings = Settings({**PRESETS["llama-study"], "proof_count": count})
    return _requests(PROOFS, _cases(PROOFS, settings, count), settings)


def pairs(count: int) -> list[Any]:
    """Pairs from the files that --pairs names, or else from the release suite."""
    files = [name for name in os.environ.get(PAIRS_VARIABLE, "").split(os.pathsep) if name]
    return _cases(COUNTERFACTUAL, Settings({"pairs": files, "suite": "release"}), count)


def pair_requests(scale: float = 1.0) -> list[Generate]:
    """Both questions of 64 pairs, with their supporting passages."""
    return _requests(COUNTERFACTUAL, pairs(scaled(64, scale)), Settings())


def loaded(options: ModelOptions) -> Any:
    """A back end that has answered once, so that no time includes loading."""
    backend = open_backend(options)
    run_plan(backend, [Generate(Prompt("Hello.", "Hello."), 4)])
    return backend


@cache
def quantized_model() -> Path:
    """The model as a Q4_K_M GGUF, in a folder that lasts as long as this process."""
    from reasoncheck.models.hf.files import locate
    from reasoncheck.models.llama.library import llama
    from tests.support.gguf_export import export_gguf, quantize

    source, folder = locate(model_name(), None, with_code=False), Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    source.weight_files()  # downloads them
    llama()  # silences the quantizer's log
    wide = export_gguf(source.folder, folder / "f16.gguf", dtype="float16")
    return Path(quantize(wide, folder / "q4_k_m.gguf"))


def run_plan(backend: Backend, requests: Sequence[Request]) -> list[Output]:
    """What the host does with a plan, less the cache: render, batch and run."""
    prepared = [backend.prepare(request) for request in requests]
    outputs: dict[int, Output] = {}
    for batch in form_batches(prepared, backend.limits):
        for index, outcome in zip(batch, backend.run([prepared[i] for i in batch]), strict=True):
            if not isinstance(outcome, Output):
                raise outcome
            outputs[index] = outcome
    return [outputs[index] for index in range(len(prepared))]


def _cases(check: Check[Any], settings: Settings, count: int) -> list[Any]:
    with tempfile.TemporaryDirectory() as work:
        cases = list(check.load(settings, Path(work)).cases)
    if len(cases) < count:
        raise SystemExit(
            f"{count} cases are needed, not {len(cases)}. Add a file or lower --scale."
        )
    return [cases[at * len(cases) // count] for at in range(count)]


def _requests(check: Check[Any], cases: Sequence[Any], settings: Settings) -> list[Generate]:
    requests = (request for case in cases for request in check.requests(case, settings))
    return [request for request in requests if isinstance(request, Generate)]
