"""A Llama of the 8B shape with random weights on CUDA, or a small one on a CPU.

The small one only shows that this row works, so none of its times has a target.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    ContinuousBatchingConfig,
    GenerationConfig,
    LlamaConfig,
)

import reasoncheck
from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import model_name, pair_requests, run_plan, scaled
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate
from reasoncheck.models.hf.borrowed import BorrowedBackend
from reasoncheck.models.hf.routing import padded_inputs

_ON_CUDA = torch.cuda.is_available()
_8B = {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32}
_8B |= {"num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 128_256}
_SMALL = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
_SMALL |= {"num_attention_heads": 4, "num_key_value_heads": 2}
_REPLY_TOKENS = 256 if _ON_CUDA else 16
_SAMPLING = {"temperature": 0.7, "top_p": 0.9}
_CHECKS = ("counterfactual", "proofs", "faithfulness", "robustness", "saliency")


def measure(scale: float = 1.0) -> list[Ratio]:
    tokenizer = AutoTokenizer.from_pretrained(model_name())
    requests = pair_requests(scale * (0.5 if _ON_CUDA else 0.06))
    requests = [replace(request, max_tokens=_REPLY_TOKENS, stop=()) for request in requests]
    ratios = [_against_the_reference(tokenizer, requests[:8])]
    model = _random_llama(tokenizer, torch.bfloat16 if _ON_CUDA else torch.float32)
    for sampling in ({}, _SAMPLING):
        ratios += _decoding(model, tokenizer, requests, sampling)
    return [*ratios, *_checks(model, tokenizer, scale)]


def _random_llama(tokenizer: Any, dtype: torch.dtype, **changes: int) -> Any:
    shape = {"vocab_size": len(tokenizer), **(_8B if _ON_CUDA else _SMALL), **changes}
    ends = {"bos_token_id": None, "eos_token_id": tokenizer.eos_token_id}
    torch.manual_seed(0)
    with torch.device("cuda" if _ON_CUDA else "cpu"):
        config = LlamaConfig(**shape, **ends, max_position_embeddings=16_384)
        return AutoModelForCausalLM.from_config(config, dtype=dtype).eval()


def _against_the_reference(tokenizer: Any, requests: list[Generate]) -> Ratio:
    """Two layers of the same width, since all 32 take 32 GB in fp32."""
    model = _random_llama(tokenizer, torch.float32, num_hidden_layers=2, vocab_size=len(tokenizer))
    fast, reference = (_opened(model, tokenizer, reference=mode) for mode in (False, True))
    ours, seconds = _timed(partial(run_plan, fast, requests))
    theirs, slow = _timed(partial(run_plan, reference, requests))
    equal = sum(one == other for one, other in zip(ours, theirs, strict=True))
    note = f"{equal} of {len(ours)} outputs equal, on the {fast.info.details['path']} path"
    is_right = equal == len(ours) and fast.info.details["path"] == "packed"
    return Ratio("two layers in fp32", "the reference mode", seconds, slow, None, note, is_right)


def _decoding(
    model: Any, tokenizer: Any, requests: list[Generate], sampling: dict[str, float]
) -> list[Ratio]:
    backend, passes = _opened(model, tokenizer, **sampling), []
    with model.register_forward_hook(lambda *_: passes.append(None)):
        _, reading = _timed(
            partial(run_plan, backend, [replace(r, max_tokens=1) for r in requests])
        )
        prompt_passes = len(passes)
        ours, seconds = _timed(partial(run_plan, backend, requests))
    # Random weights repeat themselves, which guesses exploit, so the floor is that of our passes.
    steps = len(passes) - 2 * prompt_passes
    cached = sum((each.prompt_tokens or 0) + (each.reply_tokens or 0) // 2 for each in ours)
    cache_bytes = cached * backend._architecture.cache_width * model.dtype.itemsize
    weights = [w for w in model.parameters() if w is not model.get_input_embeddings().weight]
    floor = steps * (sum(w.nbytes for w in weights) + cache_bytes) / _bytes_a_second(model)

    prompts = [list(backend.prepare(request).tokens) for request in requests]
    settings = GenerationConfig(
        max_new_tokens=_REPLY_TOKENS,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.eos_token_id,
        **({"do_sample": True, "top_k": 0, **sampling} if sampling else {}),
    )
    inputs = padded_inputs(prompts, model.device)
    peers = {
        "`generate`, in one batch": partial(model.generate, **inputs, generation_config=settings),
        "`generate_batch`": partial(_generate_batch, model, prompts, settings),
    }
    for peer in peers.values() if _ON_CUDA else ():
        peer()  # so that no time of theirs includes warming up
    kind = "sampled" if sampling else "greedy"
    work = f"{len(requests)} {kind} replies of {_REPLY_TOKENS} tokens"
    near_floor, ahead = (1 / 2.5, 1.0) if _ON_CUDA else (None, None)
    note = f"{steps} passes, without the prompts'"
    return [
        Ratio(
            work, "reading the weights and the cache", seconds - reading, floor, near_floor, note
        ),
        *(Ratio(work, name, seconds, _timed(peer)[1], ahead) for name, peer in peers.items()),
    ]


def _generate_batch(model: Any, prompts: list[list[int]], settings: GenerationConfig) -> None:
    # On a GPU it sizes its cache by the free memory.
    sizes = {} if _ON_CUDA else {"page_size": 16, "num_blocks": 512, "max_batch_tokens": 128}
    results = model.generate_batch(
        prompts,
        generation_config=settings,
        continuous_batching_config=ContinuousBatchingConfig(**sizes),
        progress_bar=False,
    )
    if sum(bool(result.generated_tokens) for result in results.values()) < len(prompts):
        raise SystemExit("generate_batch failed: see its log above.")


def _checks(model: Any, tokenizer: Any, scale: float) -> Iterator[Ratio]:
    limit = scaled(200 if _ON_CUDA else 2, scale) if scale < 1 or not _ON_CUDA else None
    given = {"suite": "release", "limit": limit, "max_tokens": None if _ON_CUDA else 4}
    given |= {"saliency_max_steps": None if _ON_CUDA else 20, "progress": False}
    for name in _CHECKS:
        if _ON_CUDA:
            torch.cuda.reset_peak_memory_stats()
        run, seconds = _timed(
            partial(reasoncheck.evaluate, model, tokenizer=tokenizer, checks=[name], **given)
        )
        errors = sum(case["status"] == "error" for case in run.cases)
        notes = [f"{errors} errors"]
        notes += [f"peak {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB"] if _ON_CUDA else []
        work = f"{name}, {len(run.cases)} cases of the release suite"
        yield Ratio(work, "", seconds, math.nan, None, "; ".join(notes), is_right=not errors)


def _opened(model: Any, tokenizer: Any, **options: Any) -> BorrowedBackend:
    backend = BorrowedBackend(model, tokenizer, ModelOptions("random", **options))
    backend.load([])
    return backend


def _bytes_a_second(model: Any) -> float:
    """At which the device reads its largest matrix, which on a GPU no cache of its own holds."""
    weight = model.get_output_embeddings().weight.detach()
    return weight.nbytes / min(_timed(weight.sum)[1] for _ in range(5))


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """A GPU works ahead of Python, so it is waited for on both sides."""
    wait = torch.cuda.synchronize if _ON_CUDA else lambda: None
    wait()
    return timed(lambda: (work(), wait())[0])
