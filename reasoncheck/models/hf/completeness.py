"""Refusing a checkpoint that transformers would load in part, with no more than a warning."""

from collections.abc import Collection
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

from reasoncheck.core.errors import ModelError

_WEIGHTED = (torch.nn.Linear, torch.nn.Embedding, Conv1D)
# Layers that only draft tokens are stored after the last real one.
_DRAFT_LAYER_FIELDS = ("num_nextn_predict_layers", "num_mtp_layers", "mtp_num_hidden_layers")


def quantization_of(config: Any) -> Any:
    found = (
        getattr(each, "quantization_config", None) for each in (config, config.get_text_config())
    )
    return next(filter(None, found), None)


def require_known_quantization(config: Any, name: str) -> None:
    quantization = quantization_of(config)
    if not isinstance(quantization, dict):
        return
    from transformers.quantizers.auto import AutoHfQuantizer

    try:
        known = AutoHfQuantizer.supports_quant_method(quantization)  # type: ignore[no-untyped-call]
    except ValueError:
        known = False
    if not known:
        raise ModelError(
            f"transformers cannot run the quantization of {name} (quant_method: "
            f"{quantization.get('quant_method')}). Upgrade transformers, or serve the model and "
            "give openai:URL."
        )


def require_filled(missing: Collection[str], name: str) -> None:
    if missing:
        raise ModelError(
            f"{name} lacks {len(missing)} of its model's weights, such as {min(missing)}, "
            "which would be left random. Save the whole causal model again."
        )


def require_used(model: Any, config: Any, unused: Collection[str], name: str) -> None:
    """A part that text never passes through, such as a value head, may go unused."""
    modules = dict(model.named_modules())
    modules |= dict(model.base_model.named_modules())
    drafts = any(getattr(config.get_text_config(), field, 0) for field in _DRAFT_LAYER_FIELDS)
    quantized = quantization_of(config) is not None  # its quantizer knows which scales it needs

    def is_needed(key: str) -> bool:
        owner, _, part = key.rpartition(".")
        if owner in modules:
            return isinstance(modules[owner], _WEIGHTED) and not quantized
        while owner and owner not in modules:
            owner, _, part = owner.rpartition(".")
        return isinstance(modules[owner], torch.nn.ModuleList) and part.isdigit() and not drafts

    if needed := [key for key in unused if is_needed(key)]:
        raise ModelError(
            f"{len(needed)} of the weights of {name}, such as {min(needed)}, have no place in the "
            "model that its config.json describes, and would be dropped. Check its number of "
            "layers, its biases and its quantization_config."
        )
