"""A model on disk: what can be known of it without its weights, and loading them."""

from typing import Any

from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
    GenerationConfig,
)
from transformers.models.auto.configuration_auto import CONFIG_MAPPING

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.hf import completeness
from reasoncheck.models.hf.adapter import adapt, require_causal_adapter
from reasoncheck.models.hf.files import ADAPTER_CONFIG, first_line, locate, locate_base
from reasoncheck.models.hf.placement import Placement, is_out_of_memory

_CONTEXT_FIELDS = ("max_position_embeddings", "max_seq_len", "seq_length", "n_ctx")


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
        self.text_config = self.config.get_text_config()
        self.tokenizer = self._read_tokenizer()
        self.unused_weights: list[str] = []
        completeness.require_known_quantization(self.config, self.base.name)
        require_causal_adapter(self.source)
        adapter = self.source.read(ADAPTER_CONFIG)
        self.virtual_tokens = int(adapter.get("num_virtual_tokens") or 0)
        # Such an adapter works through PEFT's wrapper, not through layers put into the model.
        self.is_wrapped = bool(self.virtual_tokens or adapter.get("alora_invocation_tokens"))

    @property
    def context(self) -> int | None:
        """The most tokens of prompt and reply together, or None for a model with no limit."""
        sizes = (getattr(self.text_config, name, None) for name in _CONTEXT_FIELDS)
        size = next((size for size in sizes if isinstance(size, int) and size > 0), None)
        if size is None:
            return None
        rope = getattr(self.text_config, "rope_parameters", None) or {}
        if rope.get("rope_type") == "yarn":
            trained = rope.get("original_max_position_embeddings") or size
            size = max(size, int(trained * (rope.get("factor") or 1)))
        return size - self.virtual_tokens

    @property
    def end_tokens(self) -> set[int]:
        named = [self.tokenizer.eos_token_id, getattr(self.text_config, "eos_token_id", None)]
        named += [item.read("generation_config.json").get("eos_token_id") for item in self.sources]
        groups = (group if isinstance(group, list | tuple) else [group] for group in named)
        return {token for group in groups for token in group if token is not None}

    @property
    def runs_remote_code(self) -> bool:
        return self._trusted and "AutoModelForCausalLM" in getattr(self.config, "auto_map", {})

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
                wrapped = adapt(model, self.adapter, len(self.tokenizer))
                model = wrapped if self.is_wrapped else wrapped.get_base_model()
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
        # torch's fused attention leaves out soft-capping.
        capped = getattr(self.text_config, "attn_logit_softcapping", None)
        text_only = self.runs_remote_code or type(self.config) in MODEL_FOR_CAUSAL_LM_MAPPING
        loader = AutoModelForCausalLM if text_only else AutoModelForImageTextToText
        loaded: Any = loader.from_pretrained(
            self.base.folder,
            dtype=placement.dtype,
            device_map=placement.device_map or (None if on_cpu else {"": placement.device}),
            trust_remote_code=self._trusted,
            output_loading_info=True,
            **({"attn_implementation": "eager"} if capped else {}),
        )
        model, report = loaded
        self.unused_weights = sorted(report["unexpected_keys"])
        completeness.require_filled(report["missing_keys"], self.base.name)
        completeness.require_used(model, self.config, self.unused_weights, self.base.name)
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
            config = AutoConfig.from_pretrained(self.base.folder, trust_remote_code=self._trusted)
        except Exception as error:
            raise ModelError(
                f"cannot read the config of {self.base.name}: {first_line(error)}. "
                "Check its config.json."
            ) from error
        if fault := self._why_not_causal(config):
            raise ModelError(
                f"{self.base.name} is {fault}. Give --rc-model a causal language model, "
                "or serve this one and give openai:URL."
            )
        return config

    def _why_not_causal(self, config: Any) -> str | None:
        if getattr(config, "is_encoder_decoder", False):
            return "an encoder-decoder model"
        if self._trusted and "AutoModelForCausalLM" in getattr(config, "auto_map", {}):
            return None
        if type(config) in MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False):
            return "an encoder"
        mappings = (MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING)
        if not any(type(config) in mapping for mapping in mappings):
            return f"a {config.model_type} model, which does not continue text"
        return None

    def _read_tokenizer(self) -> Any:
        source = self.source if self.source.has_tokenizer else self.base
        remedy = "Save the tokenizer beside the model, with tokenizer.save_pretrained."
        if not source.has_tokenizer:
            raise ModelError(f"{source.name} has no tokenizer. {remedy}")
        try:
            tokenizer = AutoTokenizer.from_pretrained(
                source.folder, config=self.config, trust_remote_code=self._trusted
            )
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
