"""Other ways to get the same replies. No time includes loading."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from benchmarks.ratio import timed
from benchmarks.workloads import loaded, run_plan
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Output
from reasoncheck.models.batching import shared_by_all
from reasoncheck.models.decoding import find_stop
from reasoncheck.models.hf.backend import TransformersBackend

# The best that were found on a CPU, where every token of a pass is scored against every row's keys.
PAGE_TOKENS, PASS_TOKENS = 16, 128


class Replies(NamedTuple):
    """`once` is the time for what all prompts share, which more prompts would not add to."""

    texts: list[str]
    seconds: float
    once: float = 0.0


def one_at_a_time(options: ModelOptions, requests: Sequence[Generate], *_: object) -> Replies:
    """The reference mode is transformers' `generate`, called for each prompt."""
    outputs, seconds = timed(partial(run_plan, loaded(replace(options, reference=True)), requests))
    return Replies([output.text for output in outputs], seconds)


def continuous(
    backend: TransformersBackend, requests: Sequence[Generate], ours: Sequence[Output], size: int
) -> Replies:
    """What `generate_batch` runs. It has no stop strings, so each reply's limit is our length."""
    from transformers import ContinuousBatchingConfig, GenerationConfig

    prompts = [list(backend.prepare(request).tokens) for request in requests]
    limits = [output.reply_tokens or 1 for output in ours]
    pages = (size + 1) * ((max(map(len, prompts)) + max(limits)) // PAGE_TOKENS + 2)
    settings = ContinuousBatchingConfig(
        page_size=PAGE_TOKENS,
        num_blocks=2 * pages,
        max_batch_tokens=PASS_TOKENS,
        max_requests_per_batch=size,
    )
    words = backend._detokenizer
    decoding = GenerationConfig(do_sample=False, eos_token_id=[*words.ends])
    texts = [""] * len(requests)
    with backend.model.continuous_batching_context_manager(
        decoding, continuous_batching_config=settings
    ) as manager:

        def take() -> Any:
            result = manager.get_result(timeout=3600)
            if result is None or result.error:
                raise SystemExit(f"generate_batch failed: {result and result.error}")
            return result

        def read_what_is_shared() -> None:
            if shared := shared_by_all(prompts):
                manager.add_request(prompts[0][:shared], "shared", 1)
                take()

        def run() -> None:
            for at in sorted(range(len(prompts)), key=prompts.__getitem__):
                manager.add_request(prompts[at], str(at), limits[at])
            for _ in prompts:
                result = take()
                at = int(result.request_id)
                text = words.text(list(filter(words.shows, result.generated_tokens)))
                texts[at] = text[: find_stop(text, requests[at].stop)]

        once = timed(read_what_is_shared)[1]
        return Replies(texts, timed(run)[1], once)


def harness(
    backend: TransformersBackend, requests: Sequence[Generate], ours: Sequence[Output], size: int
) -> Replies:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    info = backend.info
    model = HFLM(info.name, device=info.device, dtype=info.dtype, batch_size=size)
    instances = [
        Instance(
            "generate_until",
            {},
            (
                output.prompt,
                {"until": list(ask.stop), "max_gen_toks": ask.max_tokens, "do_sample": False},
            ),
            index,
        )
        for index, (output, ask) in enumerate(zip(ours, requests, strict=True))
    ]
    return Replies(*timed(partial(model.generate_until, instances, disable_tqdm=True)))
