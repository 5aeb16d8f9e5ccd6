"""What a model's config says about how it can be run."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
)

_CONTEXT_FIELDS = ("max_position_embeddings", "max_seq_len", "seq_length", "n_ctx")
_ATTENTION_LAYERS = {"full_attention", "sliding_attention", "chunked_attention"}
# Past any of these a token stops seeing all that came before it, which no short probe shows.
_WINDOWS = ("sliding_window", "attention_chunk_size", "window_size", "index_topk")
_WIDTH_OF_A_7B = 2 * 32 * 4096


class Architecture:
    """`adapter` is PEFT's config, if any. `remote` says that the model's code is its own."""

    def __init__(self, config: Any, adapter: Mapping[str, Any], *, remote: bool) -> None:
        self.config, self.text, self.remote = config, config.get_text_config(), remote
        self._virtual_tokens = int(adapter.get("num_virtual_tokens") or 0)
        # Such an adapter works through PEFT's wrapper, not through layers put into the model.
        self.is_wrapped = bool(self._virtual_tokens or adapter.get("alora_invocation_tokens"))
        # Where layers differ, as in Gemma 4, asking the whole config for such a setting raises.
        differ = getattr(self.text, "is_heterogeneous", False)
        self._layers = list(self.text.per_layer_config) if differ else [self.text]
        # torch's fused attention leaves out soft-capping.
        self.needs_eager = bool(self._settings("attn_logit_softcapping"))
        self.heads = max(self._sizes("num_attention_heads"), default=0)
        self._rope: dict[str, Any] = next(iter(self._settings("rope_parameters")), {})

    @cached_property
    def cache_width(self) -> int:
        """About how many numbers are cached for one token, or a 7B model's if that is unknown."""
        try:
            heads = max(self._sizes("num_key_value_heads"), default=self.heads)
            size = max(self._sizes("head_dim"), default=0) or self.text.hidden_size // self.heads
            return int(2 * self.text.num_hidden_layers * heads * size) or _WIDTH_OF_A_7B
        except Exception:  # this only sizes batches, so no config may stop a run here
            return _WIDTH_OF_A_7B

    @property
    def context(self) -> int | None:
        """The most tokens of prompt and reply together, or None for a model with no limit."""
        size = next((size for name in _CONTEXT_FIELDS for size in self._sizes(name)), None)
        if size is None:
            return None
        if self._rope.get("rope_type") == "yarn":
            trained = self._rope.get("original_max_position_embeddings") or size
            size = max(size, int(trained * (self._rope.get("factor") or 1)))
        return size - self._virtual_tokens

    @property
    def rope_switch(self) -> float:
        """The length past which rotary frequencies follow the longest row, so no batch is safe."""
        for kind in [self._rope, *(each for each in self._rope.values() if isinstance(each, dict))]:
            if kind.get("rope_type") == "longrope":
                name = "original_max_position_embeddings"
                return int(kind.get(name) or getattr(self.text, name, 0))
        return math.inf

    @property
    def only_attends(self) -> bool:
        return set(getattr(self.text, "layer_types", None) or ()) <= _ATTENTION_LAYERS

    def reach(self, named: Sequence[int | None]) -> float:
        """The longest sequence whose attention is fully described by each layer's `named` window.

        Some models keep their window in the mask alone, and name none to the attention function.
        """
        sizes = {name: min(self._sizes(name), default=None) for name in _WINDOWS}
        kinds = getattr(self.text, "layer_types", None) or ["sliding_attention"] * len(named)
        if list(named) == [
            sizes["sliding_window"] if kind == "sliding_attention" else None for kind in kinds
        ]:
            del sizes["sliding_window"]
        return min([self.rope_switch, *filter(None, sizes.values())])

    @property
    def why_not_causal(self) -> str | None:
        config = self.config
        if getattr(config, "is_encoder_decoder", False):
            return "an encoder-decoder model"
        if self.remote:
            return None
        if type(config) in MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False):
            return "an encoder"
        mappings = (MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING)
        if not any(type(config) in mapping for mapping in mappings):
            return f"a {config.model_type} model, which does not continue text"
        return None

    def end_tokens(self, named: Iterable[Any]) -> set[int]:
        """The config's own and those `named`, each a token, a list of them or None."""
        every = [*named, getattr(self.text, "eos_token_id", None)]
        groups = (group if isinstance(group, list | tuple) else [group] for group in every)
        return {token for group in groups for token in group if token is not None}

    def _settings(self, name: str) -> list[Any]:
        """The values that the layers have for a setting, if they have any."""
        return [value for layer in self._layers if (value := getattr(layer, name, None))]

    def _sizes(self, name: str) -> list[int]:
        return [size for size in self._settings(name) if isinstance(size, int) and size > 0]


def quantization_of(config: Any) -> Any:
    found = (
        getattr(each, "quantization_config", None) for each in (config, config.get_text_config())
    )
    return next(filter(None, found), None)
