"""Timing one list of requests on the fast path, one at a time, and in lm-evaluation-harness."""

import math
import os
import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import BATCH_SIZES_VARIABLE, SHARE_VARIABLE, run_plan, scaled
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
    """No side's time includes loading. `batch_sizes` are the harness's, and its best counts.

    The harness runs once for each size, so under --harness-share it runs a seeded sample, and its
    time is scaled up to the whole.
    """
    ours, seconds, info = _run(options, requests)

    # The reference mode is transformers' `generate`, called for one prompt at a time.
    alone, theirs, _ = _run(replace(options, reference=True), requests)
    note = _agreement(ours, [output.text for output in alone])
    ratios = [Ratio(work, "`generate`, one at a time", seconds, theirs, targets[0], note)]
    if not find_spec("lm_eval"):
        note = "pip install lm_eval"
        return [*ratios, Ratio(work, "lm-evaluation-harness", seconds, math.nan, targets[1], note)]

    count = scaled(len(requests), float(os.environ.get(SHARE_VARIABLE) or 1))
    sample = sorted(random.Random(0).sample(range(len(requests)), count))
    factor = len(requests) / count
    sampled = f"; theirs scaled up from {count} prompts" if factor > 1 else ""
    requests, ours = [requests[at] for at in sample], [ours[at] for at in sample]

    if chosen := os.environ.get(BATCH_SIZES_VARIABLE):
        batch_sizes = [int(size) for size in chosen.split(",")]
    prompts = [output.prompt for output in ours]
    sizes = sorted({min(size, count) for size in batch_sizes})
    runs = {size: _harness(info, requests, prompts, size) for size in sizes}
    texts, theirs = min(runs.values(), key=lambda run: run[1])
    tried = ", ".join(f"{run[1] * factor:.0f} s at batch size {size}" for size, run in runs.items())
    note = f"{_agreement(ours, texts)}{sampled}; {tried}"
    return [
        *ratios,
        Ratio(work, "lm-evaluation-harness", seconds, theirs * factor, targets[1], note),
    ]


def _run(
    options: ModelOptions, requests: Sequence[Generate]
) -> tuple[list[Output], float, ModelInfo]:
    backend = TransformersBackend(options)
    backend.load([])
    run_plan(backend, [_WARM_UP])
    outputs, seconds = timed(partial(run_plan, backend, requests))
    _progress("one at a time" if options.reference else "ours", len(requests), seconds)
    return outputs, seconds, backend.info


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
    texts, seconds = timed(partial(model.generate_until, instances, disable_tqdm=True))
    _progress(f"the harness at batch size {batch_size}", len(requests), seconds)
    return texts, seconds


def _progress(side: str, prompts: int, seconds: float) -> None:
    print(f"  {side}: {prompts} prompts in {seconds:.1f} s", file=sys.stderr)


def _agreement(ours: Sequence[Output], theirs: Sequence[str]) -> str:
    equal = sum(one.text == other for one, other in zip(ours, theirs, strict=True))
    return f"{equal} of {len(ours)} outputs equal"
