"""A transformers or PEFT model that is already in memory, and is left exactly as it was."""

import copy
import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import (
    GenerationConfig,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.backend import OnReply, Outcome, Prepared
from reasoncheck.models.hf.architecture import Architecture, quantization_of
from reasoncheck.models.hf.backend import TorchBackend
from reasoncheck.models.hf.placement import Placement, input_device
from reasoncheck.models.hf.rendering import standard_tokenizer

# Where DDP and DeepSpeed, and torch.compile, keep the model that they wrap.
_INNER = ("module", "_orig_mod")
# The marks of FSDP's flat weights, of DTensor, and of DeepSpeed's ZeRO-3.
_SHARDED = ("_is_flat_param", "_fsdp_flattened", "placements", "ds_id")
_FOR_TRAINING = ("_output_attentions", "output_hidden_states", "output_router_logits")


class BorrowedBackend(TorchBackend):
    """The model is changed only during a call to `load` or `run`. Its weights are never copied."""

    def __init__(self, model: Any, tokenizer: Any, options: ModelOptions) -> None:
        self._borrowed, architecture = unwrap(model)
        if not isinstance(tokenizer, PreTrainedTokenizerBase):
            tokenizer = getattr(tokenizer, "tokenizer", None)  # a processor holds one
        if not isinstance(tokenizer, PreTrainedTokenizerBase):
            raise ModelError("a model in memory needs its tokenizer. Give it as tokenizer=.")
        model = self._borrowed
        placement = Placement(input_device(model), model.dtype, None)
        _require_placed(placement, options)
        ends = [getattr(model.generation_config, "eos_token_id", None)]
        # Encoding resets a tokenizer's truncation and padding.
        tokenizer = copy.deepcopy(standard_tokenizer(tokenizer))
        super().__init__(architecture, tokenizer, ends, placement, options)
        weights = list(model.parameters())
        self.info = replace(
            self.info,
            parameters=None if quantization_of(model.config) else sum(map(torch.numel, weights)),
            size_bytes=sum(weight.nbytes for weight in weights),
        )

    def load(self, plan: Sequence[Prepared]) -> None:
        if self.model is None:
            with _as_if_loaded(self._borrowed, self._architecture):
                self._adopt(self._borrowed, copy_weights=False)

    def run(self, batch: Sequence[Prepared], on_reply: OnReply | None = None) -> Sequence[Outcome]:
        with _as_if_loaded(self._borrowed, self._architecture):
            return super().run(batch, on_reply)


def unwrap(model: Any) -> tuple[Any, Architecture]:
    """The model inside any wrappers. Raises `ModelError` if it is sharded or is not causal."""
    weights = list(model.parameters()) if isinstance(model, nn.Module) else []
    if any(hasattr(weight, mark) for weight in weights for mark in _SHARDED):
        raise ModelError(
            "the model's weights are sharded (FSDP, DeepSpeed ZeRO-3 or tensor parallelism), so "
            "one process cannot run it. Save a whole checkpoint, and evaluate its folder."
        )
    while isinstance(model, nn.Module) and not isinstance(model, PreTrainedModel):
        if not (inner := [child for name, child in model.named_children() if name in _INNER]):
            break
        model = inner[0]
    is_peft = hasattr(type(model), "active_peft_config")
    base = model.get_base_model() if is_peft else model
    while not isinstance(base, PreTrainedModel) and hasattr(base, "_orig_mod"):
        base = base._orig_mod
    if isinstance(base, PreTrainedModel):
        remote = not type(base.config).__module__.startswith("transformers.")
        adapter = vars(model.active_peft_config) if is_peft else {}
        architecture = Architecture(base.config, adapter, remote=remote)
        fault = architecture.why_not_causal or (not base.can_generate() and "not able to generate")
        if not fault:
            return model if architecture.is_wrapped else base, architecture
    else:
        fault = "not a transformers or PEFT model"
    raise ModelError(
        f"this {type(base).__name__} is {fault}. Give a causal language model, as from "
        "AutoModelForCausalLM, or a function from chat messages to the reply."
    )


def _require_placed(placement: Placement, options: ModelOptions) -> None:
    if placement.device.type == "meta":
        raise ModelError("the model has no weights: it is on the meta device. Load them first.")
    devices = ("auto", placement.device.type, str(placement.device))
    dtypes = ("auto", placement.dtype_name)
    if options.device_map or options.device not in devices or options.dtype not in dtypes:
        raise ModelError(
            f"a model in memory runs as it is: in {placement.dtype_name}, on {placement.device}. "
            "Leave out dtype, device and device_map, or move the model first."
        )


@contextmanager
def _as_if_loaded(model: Any, architecture: Architecture) -> Iterator[None]:
    """As `Checkpoint.load` would leave it, with every attribute and random state put back after."""
    modules = list(model.modules())
    held = (vars(module).get("config") for module in modules)
    configs = list({id(each): each for each in held if isinstance(each, PreTrainedConfig)}.values())
    # A module's buffers, hooks and children are dicts of their own.
    states = [vars(each) for each in (*modules, *configs)]
    states += [
        value for each in modules for value in vars(each).values() if isinstance(value, dict)
    ]
    trained = [w for w in model.parameters() if w.requires_grad and not w.is_inference()]
    with ExitStack() as stack:
        stack.callback(_restore, [(state, dict(state)) for state in states], trained)
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        gpus = {weight.device.index for weight in model.parameters() if weight.is_cuda}
        stack.enter_context(torch.random.fork_rng(devices=gpus))
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.autocast(input_device(model).type, enabled=False))
        stack.enter_context(torch.compiler.set_stance("force_eager"))
        for weight in trained:
            weight.requires_grad_(False)
        for module in modules:
            module.training = False  # not `eval()`, in which some adapters merge their weights
            state = vars(module)
            if "_original_forward" in state:  # accelerate's mixed precision
                state["forward"] = state["_original_forward"]
            if "generation_config" in state:
                state["generation_config"] = GenerationConfig()  # type: ignore[no-untyped-call]
        for config in configs:
            vars(config).update({name: False for name in _FOR_TRAINING if name in vars(config)})
            config.return_dict = True
        if architecture.needs_eager:
            architecture.text._attn_implementation = "eager"
        yield


def _restore(states: list[tuple[dict[Any, Any], dict[Any, Any]]], trained: list[Any]) -> None:
    for state, saved in states:
        for name in state.keys() - saved.keys():
            del state[name]
        state.update(saved)
    for weight in trained:
        weight.requires_grad_(True)
