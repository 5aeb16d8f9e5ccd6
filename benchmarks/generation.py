"""Timing one list of requests on the fast path, one at a time, and in lm-evaluation-harness."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import BATCH_SIZES_VARIABLE, run_plan
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Output, Prompt
from reasoncheck.models.backend import ModelInfo
from reasoncheck.models.hf.backend import TransformersBackend

_WARM_UP = Generate(Prompt("Hello.", "Hello."), 4)


def against_both(
    work: str,
    requests: Sequence[Generate],
    options: ModelOptions,
    targets: tuple[float, float],
    batch_sizes: Sequence[int],
) -> list[Ratio]:
    """No side's time includes loading. `batch_sizes` are the harness's, and its best counts."""
    ours, seconds, info = _run(options, requests)
    # The reference mode is transformers' `generate`, called for one prompt at a time.
    alone, alone_seconds, _ = _run(replace(options, reference=True), requests)
    note = _agreement(ours, [output.text for output in alone])
    ratios = [Ratio(work, "`generate`, one at a time", seconds, alone_seconds, targets[0], note)]
    if not find_spec("lm_eval"):
        print("Leaving out lm-evaluation-harness: pip install lm_eval", file=sys.stderr)
        return ratios

    if chosen := os.environ.get(BATCH_SIZES_VARIABLE):
        batch_sizes = [int(size) for size in chosen.split(",")]
    prompts = [output.prompt for output in ours]
    runs = {}
    for size in sorted({min(size, len(requests)) for size in batch_sizes}):
        runs[size] = _harness(info, requests, prompts, size)
    best = min(runs, key=lambda size: runs[size][1])
    tried = ", ".join(f"{size}: {run[1]:.0f} s" for size, run in runs.items())
    note = f"{_agreement(ours, runs[best][0])}; by batch size, {tried}"
    return [*ratios, Ratio(work, "lm-evaluation-harness", seconds, runs[best][1], targets[1], note)]


def _run(
    options: ModelOptions, requests: Sequence[Generate]
) -> tuple[list[Output], float, ModelInfo]:
    backend = TransformersBackend(options)
    backend.load([])
    run_plan(backend, [_WARM_UP])
    return *timed(partial(run_plan, backend, requests)), backend.info


def _harness(
    info: ModelInfo,
    requests: Sequence[Generate],
    prompts: Sequence[str],
    batch_size: int,
) -> tuple[list[str], float]:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model = HFLM(info.name, device=info.device, dtype=info.dtype, batch_size=batch_size)
    instances = [
        Instance(
            "generate_until",
            {},
            (prompt, {"until": list(ask.stop), "max_gen_toks": ask.max_tokens, "do_sample": False}),
            index,
        )
        for index, (prompt, ask) in enumerate(zip(prompts, requests, strict=True))
    ]
    return timed(partial(model.generate_until, instances, disable_tqdm=True))


def _agreement(ours: Sequence[Output], theirs: Sequence[str]) -> str:
    equal = sum(one.text == other for one, other in zip(ours, theirs, strict=True))
    return f"{equal} of {len(ours)} outputs equal"
