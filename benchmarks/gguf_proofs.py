"""Proofs on a Q4_K_M GGUF, against a loop over llama-cpp-python's `create_completion`."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import (
    proof_options,
    proof_requests,
    quantized_model,
    run_plan,
    whole,
)
from reasoncheck.core.request import Generate
from reasoncheck.models.backend import Prepared
from reasoncheck.models.batching import shared_by_all
from reasoncheck.models.llama.backend import LlamaBackend
from reasoncheck.models.llama.library import llama
from reasoncheck.models.llama.placement import thread_count
from reasoncheck.models.local import reply_tokens


def measure(scale: float = 1.0) -> list[Ratio]:
    """Both sides get the same file, prompts, limits and threads. Loading is not timed.

    The loop runs every fourth proof, half before our run and half after it, against a machine's
    drift. Its time is scaled up by tokens, but for the shots, which it computes once.
    """
    requests, path = proof_requests(scale), quantized_model()
    with ExitStack() as stack:
        backend = stack.enter_context(closing(LlamaBackend(proof_options(model=str(path)))))
        prepared = [backend.prepare(request) for request in requests]
        backend.load(prepared)
        model = stack.enter_context(closing(_stock_model(path, prepared)))
        shared = shared_by_all([item.tokens for item in prepared])
        shots = timed(partial(model.eval, list(prepared[0].tokens[: shared - 1])))[1]
        step = 1 if whole() else 4
        sample = prepared[::step]
        early, before = timed(partial(_completion_loop, model, sample[: len(sample) // 2]))
        outputs, ours = timed(partial(run_plan, backend, requests))
        late, after = timed(partial(_completion_loop, model, sample[len(sample) // 2 :]))
    replies = early + late
    same = sum(
        a.text == b["choices"][0]["text"] for a, b in zip(outputs[::step], replies, strict=True)
    )
    written = sum(output.reply_tokens or 0 for output in outputs)
    sampled = sum(reply["usage"]["completion_tokens"] for reply in replies)
    theirs = shots + (before + after) * written / sampled
    note = f"{same} of {len(sample)} replies the same"
    note += f"; theirs scaled from {sampled:,} tokens to {written:,}"
    target = 1 if (backend.info.parameters or 0) > 10**9 else 1.15
    work = f"{len(requests)} proofs on a Q4_K_M GGUF"
    return [Ratio(work, "a `create_completion` loop", ours, theirs, target, note)]


def _stock_model(path: Path, prepared: Sequence[Prepared]) -> Any:
    return llama().Llama(
        str(path),
        n_ctx=max(len(item.tokens) + reply_tokens(item.request) for item in prepared),
        n_threads=thread_count(),
        n_threads_batch=thread_count(),
        verbose=False,
    )


def _completion_loop(model: Any, prepared: Sequence[Prepared]) -> list[Any]:
    """`Llama` keeps the last prompt's tokens, so the shots are computed once here too."""
    replies = []
    for item in prepared:
        assert isinstance(item.request, Generate)
        reply = model.create_completion(
            list(item.tokens),
            max_tokens=item.request.max_tokens,
            stop=list(item.request.stop),
            temperature=0,
            repeat_penalty=1.0,
        )
        replies.append(reply)
    return replies
