"""A model on disk, with any PEFT adapter: what is known of it without its weights, and loading it.

One that transformers or PEFT would load only in part, with no more than a warning, is refused.
"""

import re
import warnings
from collections.abc import Collection
from typing import Any

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
    GenerationConfig,
)
from transformers.models.auto.configuration_auto import CONFIG_MAPPING
from transformers.pytorch_utils import Conv1D
from transformers.utils.logging import (
    disable_progress_bar,
    enable_progress_bar,
    is_progress_bar_enabled,
)

from reasoncheck.core.errors import ModelError, first_line
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.screen import no_bars_in_logs
from reasoncheck.models.hf.architecture import Architecture, quantization_of
from reasoncheck.models.hf.files import ADAPTER_CONFIG, TEKKEN, ModelFolder, locate, locate_base
from reasoncheck.models.hf.placement import Placement, is_out_of_memory
from reasoncheck.models.hf.rendering import from_tekken, standard_tokenizer

_WEIGHTED = (torch.nn.Linear, torch.nn.Embedding, Conv1D)
# Layers that only draft tokens are stored after the last real one.
_DRAFT_LAYER_FIELDS = ("num_nextn_predict_layers", "num_mtp_layers", "mtp_num_hidden_layers")
_MISFIT = "(missing|unexpected) adapter keys"  # of which PEFT only warns


class Checkpoint:
    """A causal model, and perhaps a PEFT adapter over it. Every fault is a `ModelError`."""

    def __init__(self, options: ModelOptions) -> None:
        self._name = options.model
        self._trusted = options.trust_remote_code
        self.source = locate(options.model, options.revision, with_code=self._trusted)
        self.adapter = self.source if self.source.is_adapter else None
        self.base = (
            locate_base(self.source, with_code=self._trusted) if self.adapter else self.source
        )
        self.sources = [self.base, self.adapter] if self.adapter else [self.base]
        self.config = self._read_config()
        remote = self._trusted and "AutoModelForCausalLM" in getattr(self.config, "auto_map", {})
        self.architecture = Architecture(
            self.config, self.source.read(ADAPTER_CONFIG), remote=remote
        )
        if fault := self.architecture.why_not_causal:
            raise ModelError(
                f"{self.base.name} is {fault}. Give --rc-model a causal language model, "
                "or serve this one and give openai:URL."
            )
        self.tokenizer = self._read_tokenizer()
        self.unused_weights: list[str] = []
        _require_known_quantization(self.config, self.base.name)
        _require_causal_adapter(self.source)

    @property
    def borrows_code(self) -> bool:
        """Whether its code comes from another repository, which can change unseen."""
        return self._trusted and "--" in str(getattr(self.config, "auto_map", ""))

    def load(self, placement: Placement) -> Any:
        """The model in eval mode, with no gradients and none of its own decoding defaults."""
        try:
            model = self._load_base(placement)
            model.generation_config = GenerationConfig()  # type: ignore[no-untyped-call]
            if self.adapter:
                wrapped = _adapt(model, self.adapter, len(self.tokenizer))
                model = wrapped if self.architecture.is_wrapped else wrapped.get_base_model()
        except ModelError:
            raise
        except Exception as error:
            remedy = "Check its files, and that the packages it needs are installed."
            if is_out_of_memory(error):
                remedy = "Try --rc-dtype=bfloat16, --rc-device-map=auto or a quantized model."
            raise ModelError(f"cannot load {self._name}: {first_line(error)}. {remedy}") from error
        return model.eval().requires_grad_(False)

    def _load_base(self, placement: Placement) -> Any:
        on_cpu = placement.device.type == "cpu"
        text_only = self.architecture.remote or type(self.config) in MODEL_FOR_CAUSAL_LM_MAPPING
        if self.adapter and type(self.config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            text_only = text_only and not _was_trained_with_images(self.adapter)
        loader = AutoModelForCausalLM if text_only else AutoModelForImageTextToText
        with no_bars_in_logs(is_progress_bar_enabled(), disable_progress_bar, enable_progress_bar):
            loaded: Any = loader.from_pretrained(
                self.base.folder,
                dtype=placement.dtype,
                device_map=placement.device_map or (None if on_cpu else {"": placement.device}),
                trust_remote_code=self._trusted,
                output_loading_info=True,
                **({"attn_implementation": "eager"} if self.architecture.needs_eager else {}),
            )
        model, report = loaded
        self.unused_weights = sorted(report["unexpected_keys"])
        _require_filled(report["missing_keys"], self.base.name)
        _require_used(model, self.config, self.unused_weights, self.base.name)
        return model

    def _read_config(self) -> Any:
        saved = self.base.read("config.json")
        kind = str(saved.get("model_type"))
        if kind not in CONFIG_MAPPING and not (self._trusted and "auto_map" in saved):
            if "auto_map" in saved:
                raise ModelError(
                    f"{self.base.name} needs the code in its repository. "
                    "If you trust that code, add --rc-trust-remote-code."
                )
            raise ModelError(
                f"transformers does not know {self.base.name}'s model type, {kind}. "
                "Check its config.json, or upgrade transformers."
            )
        try:
            return AutoConfig.from_pretrained(self.base.folder, trust_remote_code=self._trusted)
        except Exception as error:
            raise ModelError(
                f"cannot read the config of {self.base.name}: {first_line(error)}. "
                "Check its config.json."
            ) from error

    def _read_tokenizer(self) -> Any:
        source = self.source if self.source.has_tokenizer else self.base
        remedy = "Save the tokenizer beside the model, with tokenizer.save_pretrained."
        if not source.has_tokenizer:
            raise ModelError(f"{source.name} has no tokenizer. {remedy}")
        try:
            if (source.folder / TEKKEN).is_file() and not any(source.folder.glob("tokenizer*")):
                tokenizer = from_tekken(source.folder / TEKKEN)
            else:
                tokenizer = AutoTokenizer.from_pretrained(
                    source.folder, config=self.config, trust_remote_code=self._trusted
                )
            tokenizer = standard_tokenizer(tokenizer)
            own_template = self.source.folder / "chat_template.jinja"
            if source is not self.source and own_template.is_file():
                tokenizer.chat_template = own_template.read_text(encoding="utf-8")
        except Exception as error:
            if "trust_remote_code" in str(error):
                remedy = "If you trust its code, add --rc-trust-remote-code."
            raise ModelError(
                f"cannot load the tokenizer of {source.name}: {first_line(error)}. {remedy}"
            ) from error
        return tokenizer


def _require_known_quantization(config: Any, name: str) -> None:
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


def _require_filled(missing: Collection[str], name: str) -> None:
    if missing:
        raise ModelError(
            f"{name} lacks {len(missing)} of its model's weights, such as {min(missing)}, "
            "which would be left random. Save the whole causal model again."
        )


def _require_used(model: Any, config: Any, unused: Collection[str], name: str) -> None:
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


def _require_causal_adapter(adapter: ModelFolder) -> None:
    task = adapter.read(ADAPTER_CONFIG).get("task_type")
    if task not in (None, "CAUSAL_LM"):
        raise ModelError(
            f"the adapter {adapter.name} was trained for {task}, which does not continue text. "
            "Give --rc-model an adapter for CAUSAL_LM."
        )


def _was_trained_with_images(adapter: ModelFolder) -> bool:
    """Whether its weights are named for a whole multimodal model, not for the text part alone."""
    from peft import load_peft_weights

    names = load_peft_weights(str(adapter.folder), device="cpu")
    return any(re.search(r"\.(language_model|visual|vision_\w+)\.", name) for name in names)


def _adapt(model: Any, adapter: ModelFolder, vocabulary_size: int) -> Any:
    """PEFT's wrapper, left unmerged, since merging in half precision rounds small updates away."""
    from peft import PeftModel

    rows = _embedding_rows(model, adapter, vocabulary_size)
    if rows != model.get_input_embeddings().num_embeddings:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # for any new rows that the adapter does not bring
            model.resize_token_embeddings(rows, mean_resizing=False)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", message=f".*{_MISFIT}")
            return PeftModel.from_pretrained(model, str(adapter.folder))
    except KeyError as error:
        raise ModelError(
            f"the adapter {adapter.name} lacks the weights {error}. Save it again."
        ) from error
    except UserWarning as warning:
        if not (misfit := re.search(f"{_MISFIT}: .'([^']*)", str(warning))):
            raise
        fate = "left untrained" if misfit[1] == "missing" else "dropped"
        raise ModelError(
            f"the adapter {adapter.name} does not fit its base: it has {misfit[1]} adapter keys, "
            f"such as {misfit[2]}, which would be {fate}. Check base_model_name_or_path and "
            f"target_modules in its {ADAPTER_CONFIG}."
        ) from warning


def _embedding_rows(model: Any, adapter: ModelFolder, vocabulary_size: int) -> int:
    """As many as it was trained with, which may be more or fewer than the base has."""
    from peft import load_peft_weights

    tables = (model.get_input_embeddings(), model.get_output_embeddings())
    names = [name for name, module in model.named_modules() if module in tables]
    endings = tuple(f".{name}{part}.weight" for name in names for part in ("", ".base_layer"))
    for key, weights in load_peft_weights(str(adapter.folder), device="cpu").items():
        if key.endswith(endings):
            return len(weights)
    rows: int = tables[0].num_embeddings
    trains_tokens = adapter.read(ADAPTER_CONFIG).get("trainable_token_indices")
    return max(rows, vocabulary_size) if trains_tokens else rows
