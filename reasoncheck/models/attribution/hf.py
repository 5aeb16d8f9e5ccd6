"""Attribution on a causal transformers model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from reasoncheck.core.errors import RequestError, UnsupportedError, first_line
from reasoncheck.core.request import Attribute, Output, Span
from reasoncheck.core.row import Json
from reasoncheck.models.attribution.layout import (
    Spelling,
    baseline_token,
    lay_out,
    spell_by_cutting,
)
from reasoncheck.models.attribution.methods import integrate, occlude
from reasoncheck.models.attribution.passes import HALF, GatedModel, Passes
from reasoncheck.models.backend import Prepared
from reasoncheck.models.hf.architecture import Architecture, quantization_of
from reasoncheck.models.hf.placement import input_device, is_out_of_memory, release_memory

# The tokens that one chunk of steps may hold activations for. A token of the reused prefix costs
# each row only a copy of its keys and values, which is about an eighth of that.
CHUNK_TOKENS = 768
_PREFIX_DISCOUNT = 8
_VOCABULARY_CHUNK = 4096
_NO_BACKWARD = re.compile(
    r"derivative for .* is not implemented|no autograd formula|must implement .*backward", re.I
)


def attribute(model: Any, tokenizer: Any, prepared: Prepared, *, reference: bool) -> Output:
    """Answer an `Attribute` request. With `reference`, each step runs the whole prompt, alone."""
    widen = any(weight.dtype in HALF for weight in model.parameters())
    budget = 1 if reference else CHUNK_TOKENS
    while True:
        try:
            with torch.enable_grad():
                found = _attribute(model, tokenizer, prepared, widen, budget, reuse=not reference)
            return Output(prompt=prepared.text, attribution=found)
        except (RuntimeError, MemoryError) as error:
            if is_out_of_memory(error) and budget > CHUNK_TOKENS // 16:
                budget //= 2
            elif widen:  # a kernel that takes only half precision, or no room for wider states
                widen = False
            else:
                raise
        release_memory(input_device(model))


def _attribute(
    model: Any, tokenizer: Any, prepared: Prepared, widen: bool, budget: int, *, reuse: bool
) -> Json:
    request = prepared.request
    assert isinstance(request, Attribute)
    passes = Passes(model, widen=widen)
    reader = _Reader(tokenizer, passes)
    layout = lay_out(request, prepared, reader)
    _require_room(model.config, len(layout.tokens))
    token = baseline_token(request.baseline, reader)
    vocabulary = min(len(tokenizer), len(model.get_input_embeddings().weight))
    baseline = _baseline_vector(passes, request.baseline, token, vocabulary)
    target = GatedModel(passes, layout, baseline, token, reuse=reuse)
    row_cost = len(layout.tokens) - target.reused + target.reused // _PREFIX_DISCOUNT
    rows = max(1, budget // row_cost)
    if request.method == "occlusion":
        scores = occlude(target, len(layout.features), rows)
    else:
        with requiring_gradients(model):
            scores = integrate(target, request, layout, rows)
    arithmetic = str(passes.narrowest).removeprefix("torch.")
    return {**scores.to_json(request, layout), "arithmetic": arithmetic}


class _Reader:
    def __init__(self, tokenizer: Any, passes: Passes) -> None:
        self._tokenizer = tokenizer
        self._passes = passes

    def tokenize(self, text: str) -> list[int]:
        return list(self._encode(text)["input_ids"])

    def spell(self, text: str, part: Span) -> Spelling:
        if getattr(self._tokenizer, "is_fast", False):
            return Spelling(text, self._encode(text, return_offsets_mapping=True)["offset_mapping"])
        return spell_by_cutting(text, part, self.tokenize)

    def logprobs(self, tokens: Sequence[int], candidates: Sequence[int]) -> list[float]:
        with torch.no_grad():
            logits = self._passes.last_logits(torch.tensor([list(tokens)]), 1)
        return logits[0, 0].log_softmax(dim=0)[list(candidates)].tolist()

    def _encode(self, text: str, **more: bool) -> Any:
        return self._tokenizer(
            text, add_special_tokens=False, truncation=False, verbose=False, **more
        )


def _baseline_vector(passes: Passes, name: str, token: int | None, vocabulary: int) -> Tensor:
    with torch.no_grad():
        if name == "mean":
            chunks = torch.split(torch.arange(vocabulary), _VOCABULARY_CHUNK)
            sums = [passes.embed(chunk[None])[0].sum(dim=0) for chunk in chunks]
            return torch.stack(sums).sum(dim=0) / vocabulary
        embedded = passes.embed(torch.tensor([[token or 0]]))[0, 0]
        return torch.zeros_like(embedded) if token is None else embedded


def _require_room(config: Any, tokens: int) -> None:
    context = Architecture(config, {}, remote=False).context
    if context and tokens > context:
        raise RequestError(
            f"the prompt and the start of the answer ({tokens:,} tokens) do not fit the model's "
            f"context of {context:,} tokens. Shorten the passage, or use a model with a longer "
            "context."
        )


@contextmanager
def requiring_gradients(model: Any) -> Iterator[None]:
    """Within this, a layer with no backward pass raises `UnsupportedError`.

    Such layers, as in MXFP4's and some FP8 kernels, seldom raise by themselves. The residual stream
    carries a gradient around them, and the scores would leave out all that they do.
    """
    quantized = quantization_of(model.config) is not None
    with ExitStack() as stack:
        for name, module in model.named_modules():
            if _has_weights(module, quantized):
                watch = partial(_require_gradient, name)
                stack.enter_context(module.register_forward_hook(watch, with_kwargs=True))
        try:
            yield
        except RuntimeError as error:
            if _NO_BACKWARD.search(str(error)):
                raise _unsupported(f"one of its kernels ({first_line(error)})") from error
            raise


def _has_weights(module: nn.Module, quantized: bool) -> bool:
    """Quantized weights need not be parameters. Rotary angles take states only for their type."""
    if "Rotary" in type(module).__name__ or "Embedding" in type(module).__name__:
        return False
    own = [*module.parameters(recurse=False), *module.buffers(recurse=False)]
    return quantized or bool(own)


def _require_gradient(name: str, module: nn.Module, args: Any, kwargs: Any, output: Any) -> None:
    given = (each for each in (*args, *kwargs.values()) if isinstance(each, Tensor))
    if not torch.is_grad_enabled() or not any(each.requires_grad for each in given):
        return
    states = output[0] if isinstance(output, tuple) and output else output
    if isinstance(states, Tensor) and states.is_floating_point():
        step = states.grad_fn
        if not states.requires_grad or (step and "NotImplemented" in step.name()):
            raise _unsupported(f"its layer {name} ({type(module).__name__})")


def _unsupported(where: str) -> UnsupportedError:
    return UnsupportedError(
        f"Integrated Gradients cannot run on this model: {where} has no backward pass, as is "
        "usual for quantized kernels. Give --rc-saliency-method=occlusion, or unquantized weights."
    )
