"""The time of the matrix products that a workload needs, and of nothing else."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice, pairwise
from typing import Any, NamedTuple

from benchmarks.ratio import timed
from benchmarks.workloads import run_plan
from reasoncheck.core.request import Generate, Output
from reasoncheck.models.batching import shared_length
from reasoncheck.models.hf.backend import TransformersBackend

_ROWS = 512  # enough that no product waits for its weights
_LAYERS_A_PASS = 14


class Limited(NamedTuple):
    """A run, and the seconds that the products of its linear layers and attention take alone."""

    outputs: list[Output]
    seconds: float
    linear: float
    attention: float


def run_with_limit(backend: TransformersBackend, requests: Sequence[Generate]) -> Limited:
    """The products' rate is sampled after each pass, since a machine's speed drifts."""
    rate = _Rate(backend.model)
    with backend.model.register_forward_hook(rate.sample):
        outputs, seconds = timed(partial(run_plan, backend, requests))
    prompts = [list(backend.prepare(request).tokens) for request in requests]
    counts = multiplications(backend.model, prompts, [o.reply_tokens or 1 for o in outputs])
    linear, attention = (count * rate.seconds / rate.multiplications for count in counts)
    return Limited(outputs, seconds - rate.seconds, linear, attention)


def multiplications(
    model: Any, prompts: Sequence[list[int]], written: Sequence[int]
) -> tuple[int, int]:
    """Those of the linear layers, and those of attention.

    Each token that differs from every other prompt's passes the layers once, and each token of a
    reply passes the head once.
    """
    config = model.config.get_text_config()
    spans = [
        range(shared_length(above, prompt), len(prompt) + reply - 1)
        for (above, _), (prompt, reply) in pairwise(
            [([], 0), *sorted(zip(prompts, written, strict=True))]
        )
    ]
    linear = sum(layer.weight.numel() for layer in _layers(model)) * sum(map(len, spans))
    linear += model.get_output_embeddings().weight.numel() * sum(written)
    size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    a_key = 2 * config.num_hidden_layers * config.num_attention_heads * size
    return linear, a_key * sum(position + 1 for span in spans for position in span)


class _Rate:
    """Times the model's own layers in turn, with the kernels that the run has in force."""

    def __init__(self, model: Any) -> None:
        layers = _layers(model)
        self._states = {m.in_features: m.weight.new_ones(_ROWS, m.in_features) for m in layers}
        self._layers = cycle(layers)
        self.seconds, self.multiplications = 0.0, 0

    def sample(self, _model: object, _given: object, output: Any) -> None:
        layers = list(islice(self._layers, _LAYERS_A_PASS))
        output.logits[0, 0, 0].item()  # waits for a GPU to finish the pass
        self.seconds += timed(partial(self._sweep, layers))[1]
        self.multiplications += _ROWS * sum(layer.weight.numel() for layer in layers)

    def _sweep(self, layers: Sequence[Any]) -> None:
        for layer in layers:
            product = layer(self._states[layer.in_features])
        product[0, 0].item()


def _layers(model: Any) -> list[Any]:
    from torch.nn import Linear

    head = model.get_output_embeddings()
    return [each for each in model.modules() if isinstance(each, Linear) and each is not head]
