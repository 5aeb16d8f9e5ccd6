"""Forward passes of any causal transformers model: in float32, and with a shared prefix."""

import copy
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from reasoncheck.models.attribution.layout import Addend, Layout
from reasoncheck.models.hf.architecture import quantization_of
from reasoncheck.models.hf.placement import input_device

_PREFILL_TOKENS = 1024
_CACHE_NAMES = ("cache", "past_key_values")  # transformers renamed it within version 5
HALF = (torch.bfloat16, torch.float16)

# Elementwise operations promote mixed types by themselves. These refuse them.
_STRICT = frozenset(
    {
        functional.conv1d,
        functional.layer_norm,
        functional.linear,
        functional.rms_norm,
        functional.scaled_dot_product_attention,
        torch.addmm,
        torch.baddbmm,
        torch.bmm,
        torch.matmul,
        Tensor.baddbmm,
        Tensor.matmul,
    }
)
_PRODUCT = re.compile("mm|matmul|linear|einsum|conv")


class Prefix(NamedTuple):
    """Keys and values of the first tokens, and the argument by which the model takes them."""

    argument: str
    cache: Any

    def for_rows(self, rows: int) -> "Prefix":
        """A view that a forward pass may extend, leaving this one as it is."""
        view = copy.copy(self.cache)
        view.layers = [copy.copy(layer) for layer in self.cache.layers]
        for layer in view.layers:
            if layer.is_initialized:
                layer.keys = layer.keys.expand(rows, *layer.keys.shape[1:])
                layer.values = layer.values.expand(rows, *layer.values.shape[1:])
        return Prefix(self.argument, view)


class Passes:
    """With `widen`, a half-precision model is computed in float32."""

    def __init__(self, model: Any, *, widen: bool) -> None:
        self._model = model
        self._widen = widen
        self._arithmetic = Float32Arithmetic()
        self.device = input_device(model)

    @property
    def narrowest(self) -> torch.dtype:
        """The narrowest type in which the passes so far multiplied matrices."""
        return self._arithmetic.narrowest if self._widen else self._model.dtype

    def embed(self, tokens: Tensor) -> Tensor:
        embedded: Tensor = self._model.get_input_embeddings()(tokens.to(self.device))
        return embedded.float()

    def last_logits(
        self,
        tokens: Tensor,
        count: int,
        prefix: Prefix | None = None,
        edit: Callable[[Tensor], Tensor] | None = None,
    ) -> Tensor:
        """The float32 logits of the last `count` positions. `edit` changes the embeddings."""
        view = prefix and prefix.for_rows(len(tokens))
        output = self._run(tokens, count, view, edit, use_cache=prefix is not None)
        logits: Tensor = output.logits[:, -count:]
        return logits.float()

    def prefill(self, tokens: Sequence[int]) -> Prefix | None:
        """None where keys and values cannot stand for running the tokens again."""
        rope = str(getattr(self._model.config.get_text_config(), "rope_parameters", ""))
        if "longrope" in rope or "dynamic" in rope:  # positions then depend on the whole length
            return None
        prefix = None
        for start in range(0, len(tokens), _PREFILL_TOKENS):
            piece = torch.tensor([tokens[start : start + _PREFILL_TOKENS]])
            with torch.no_grad():
                output = dict(self._run(piece, 1, prefix, None, use_cache=True).items())
            prefix = next((Prefix(n, output[n]) for n in _CACHE_NAMES if n in output), None)
            if prefix is None or not _is_keys_and_values(prefix.cache):
                return None
        return prefix

    def _run(
        self,
        tokens: Tensor,
        count: int,
        prefix: Prefix | None,
        edit: Callable[[Tensor], Tensor] | None,
        *,
        use_cache: bool,
    ) -> Any:
        def embeddings(module: Any, inputs: Any, embedded: Tensor) -> Tensor:
            wide = edit(embedded.float()) if edit else embedded.float()
            return wide if self._widen else wide.to(embedded.dtype)

        def last_states(module: Any, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            whole = not inputs or inputs[0].ndim != 3
            return inputs if whole else (inputs[0][:, -count:], *inputs[1:])

        # Hooks, because some models skip their scaling of embeddings when given `inputs_embeds`,
        # and some have no `logits_to_keep`.
        model = self._model
        with ExitStack() as stack:
            stack.enter_context(model.get_input_embeddings().register_forward_hook(embeddings))
            if (head := model.get_output_embeddings()) is not None:
                stack.enter_context(head.register_forward_pre_hook(last_states))
            if self._widen:
                stack.enter_context(self._arithmetic)
                config = model.config.get_text_config()
                experts = getattr(config, "_experts_implementation", None)
                if experts and not quantization_of(model.config):
                    # Grouped products narrow their inputs to the weights' type.
                    stack.callback(setattr, config, "_experts_implementation", experts)
                    config._experts_implementation = "eager"
            past = {prefix.argument: prefix.cache} if prefix else {}
            return model(input_ids=tokens.to(self.device), use_cache=use_cache, **past)


def _is_keys_and_values(cache: Any) -> bool:
    """Recurrent states are updated in place, so rows cannot share them."""
    return type(cache) is DynamicCache and all(
        type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in cache.layers
    )


class GatedModel:
    """Maps gates, one row of numbers from 0 to 1 for each input, to the target in nats.

    A gate of 1 leaves a feature's embeddings as they are, and 0 puts `baseline` in their place,
    which is the embedding of `token` if that is given. The embeddings are linear in the gates, so
    Integrated Gradients of a gate is exactly that of its tokens' embeddings, summed. With `reuse`,
    the tokens before the first feature are run once.
    """

    def __init__(
        self, passes: Passes, layout: Layout, baseline: Tensor, token: int | None, *, reuse: bool
    ) -> None:
        self._passes = passes
        self._baseline = baseline
        self._baseline_token = token
        self._readings = layout.readings
        self._length = len(layout.tokens)
        first = min(position for feature in layout.features for position in feature)
        self._prefix = passes.prefill(layout.tokens[:first]) if reuse else None
        self.reused = first if self._prefix else 0

        self._tokens = torch.tensor(layout.tokens[self.reused :])
        # One more column than there are features: the gate, always 1, of the tokens that stay.
        self._columns = torch.full_like(self._tokens, len(layout.features))
        for column, feature in enumerate(layout.features):
            self._columns[[position - self.reused for position in feature]] = column

    def __call__(self, gates: Tensor) -> Tensor:
        present = torch.nn.functional.pad(gates, (0, 1), value=1.0)[:, self._columns]
        tokens = self._tokens.expand(len(gates), -1)
        if self._baseline_token is not None:
            # Some models look tokens up again inside their layers. An absent word must be absent
            # there too, so that what gradients cannot follow shows as a completeness error.
            tokens = tokens.masked_fill(present == 0, self._baseline_token)

        def blend(embedded: Tensor) -> Tensor:
            absent = self._baseline.to(embedded.device)
            return absent + present.to(embedded.device).unsqueeze(-1) * (embedded - absent)

        count = self._length - self._readings[0].position
        logits = self._passes.last_logits(tokens.contiguous(), count, self._prefix, blend)
        addends = [_read(logits[:, item.position - self._length], item) for item in self._readings]
        return torch.stack(addends).sum(dim=0).cpu()


def _read(logits: Tensor, reading: Addend) -> Tensor:
    if reading.absent:
        rest = torch.cat([logits[:, : reading.token], logits[:, reading.token + 1 :]], dim=1)
        chosen = rest.logsumexp(dim=1)
    else:
        chosen = logits[:, reading.token]
    return reading.sign * (chosen - logits.logsumexp(dim=1))


class Float32Arithmetic(TorchFunctionMode):
    """Within this context, activations that begin in float32 stay in it.

    In bfloat16 a logit is rounded by about 0.1 nat, which is more than the completeness check
    allows on most questions. Each weight is widened as it is used, so memory does not double.
    A model's own code can still narrow them. `narrowest` is the type of any product that it did.
    """

    narrowest = torch.float32

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if func not in _STRICT:
            result = func(*args, **kwargs)
            narrow = isinstance(result, Tensor) and result.dtype in HALF
            if narrow and _PRODUCT.search(getattr(func, "__name__", "")):
                self.narrowest = result.dtype
            return result
        if func is functional.linear and not kwargs and args[1].dtype in HALF:
            product = _WideProduct.apply(args[0].float(), args[1])  # type: ignore[no-untyped-call]
            return product if len(args) < 3 or args[2] is None else product + args[2]
        return func(*map(_wide, args), **{name: _wide(item) for name, item in kwargs.items()})


class _WideProduct(torch.autograd.Function):
    """A linear layer that keeps the narrow weight, not its wide copy, for the backward pass."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(weight)
        return functional.linear(inputs, weight.float())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return gradients[0] @ ctx.saved_tensors[0].float(), None


def _wide(item: Any) -> Any:
    return item.float() if isinstance(item, Tensor) and item.dtype in HALF else item
