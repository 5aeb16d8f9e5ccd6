"""Causal models through transformers: a hub id, a folder or a PEFT adapter."""

import gc
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
import transformers

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import ModelError, RequestError, UnsupportedError, first_line
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Attribute, Output, Request
from reasoncheck.models.backend import BatchLimits, ModelInfo, OnReply, Outcome, Prepared
from reasoncheck.models.batching import Budget
from reasoncheck.models.hf.architecture import Architecture, quantization_of
from reasoncheck.models.hf.checkpoint import Checkpoint
from reasoncheck.models.hf.files import count_parameters
from reasoncheck.models.hf.placement import (
    Placement,
    batch_limits,
    is_out_of_memory,
    place,
    release_memory,
)
from reasoncheck.models.hf.rendering import Renderer
from reasoncheck.models.hf.reply import TorchDetokenizer, TorchReply
from reasoncheck.models.hf.routing import Router, generate_plainly
from reasoncheck.models.local import LocalBackend
from reasoncheck.models.weights import FileWatch


class TorchBackend(LocalBackend):
    """Runs a transformers model. A subclass's `load` sets `model` and `router`."""

    def __init__(
        self,
        architecture: Architecture,
        tokenizer: Any,
        ends: Iterable[Any],
        placement: Placement,
        options: ModelOptions,
    ) -> None:
        self._architecture, self._tokenizer = architecture, tokenizer
        self._placement, self._options = placement, options
        self._context = architecture.context
        self._renderer = Renderer(tokenizer, options)
        named = [tokenizer.eos_token_id, *ends, *self._renderer.turn_end]
        self._detokenizer = TorchDetokenizer(tokenizer, architecture.end_tokens(named))
        self.limits: BatchLimits = batch_limits(options, placement, architecture.cache_width)
        self._budget = Budget(self.limits.rows, self.limits.tokens)
        self.model: Any = None
        self.router: Router | None = None
        device = placement.device
        self.info = ModelInfo(
            name=options.model,
            backend="transformers",
            identity=None,
            revision=options.revision,
            dtype=placement.dtype_name,
            device=str(device),
            chat_template=self._renderer.template_hash,
        )
        self._note(
            architecture=architecture.config.model_type,
            context=self._context,
            device_map=options.device_map,
            gpu=torch.cuda.get_device_name(device) if device.type == "cuda" else None,
            transformers=transformers.__version__,
            torch=str(torch.__version__),
        )

    def prepare(self, request: Request) -> Prepared:
        if isinstance(request, Attribute) and self._architecture.is_wrapped:
            raise UnsupportedError("saliency cannot see through an adapter that alters the prompt.")
        return super().prepare(request)

    def close(self) -> None:
        self.model = self.router = None
        release_memory(self._placement.device)

    def _adopt(self, model: Any, *, copy_weights: bool) -> None:
        self.router = Router(
            model,
            self._architecture,
            self._tokenizer,
            self._budget,
            reference=self._options.reference,
            copy_weights=copy_weights,
        )
        self.model = model
        self._note(**self.router.details)

    def _note(self, **details: object) -> None:
        known = {name: value for name, value in details.items() if value is not None}
        self.info = replace(self.info, details=self.info.details | known)

    def _attribute(self, prepared: Prepared) -> Output:
        from reasoncheck.models.attribution.hf import attribute

        self._require_embedded([prepared])
        return attribute(self.model, self._tokenizer, prepared, reference=self._options.reference)

    def _generate(self, batch: Sequence[Prepared], report: OnReply) -> list[Outcome]:
        def start(at: int) -> TorchReply:
            reply = TorchReply(batch[at], self._detokenizer, self._options)
            reply.on_finish = partial(report, at)
            return reply

        assert self.router
        self._require_embedded(batch)
        replies = [start(at) for at in range(len(batch))]
        self.router.generate(replies)
        self._note(**self.router.details)
        for at in range(len(batch)):
            # A NaN can come from a rejected draft or from padding, which are not the reply's fault.
            if replies[at].finish == "invalid" and not self._options.reference:
                replies[at] = start(at)
                generate_plainly(self.model, [replies[at]])
        invalid = RequestError(
            "the model's logits are NaN or infinite. Try --rc-dtype=float32; "
            "if that does not help, the weights are damaged."
        )
        return [invalid if reply.finish == "invalid" else reply.outcome() for reply in replies]

    def _require_embedded(self, batch: Sequence[Prepared]) -> None:
        """On a GPU, looking up a token past the table's end breaks the device for the run."""
        last = max(max(item.tokens) for item in batch)
        if last >= getattr(self.model.get_input_embeddings(), "num_embeddings", last + 1):
            token = self._tokenizer.convert_ids_to_tokens(last)
            raise RequestError(
                f"the model has no embedding for the prompt's token {token!r}. Check that the "
                "tokenizer belongs to the model, and save an adapter that adds tokens with "
                "save_embedding_layers=True."
            )

    def _explain(self, error: Exception) -> RequestError:
        if isinstance(error, RequestError):
            return error
        if is_out_of_memory(error):
            self._budget.shrink()
            return RequestError(
                "memory ran out with this prompt alone. Shorten it, lower --rc-max-tokens, "
                "or try --rc-dtype=bfloat16 or --rc-device-map=auto."
            )
        if "CUDA error" in str(error):  # the device stays unusable for the rest of the process
            raise ModelError(
                f"the GPU failed: {first_line(error)}. Run again; finished outputs are cached."
            ) from error
        return RequestError(
            f"the model failed on this prompt with {type(error).__name__}: {first_line(error)}. "
            "Check that the tokenizer belongs to the model, or try --rc-reference."
        )

    def _recover(self) -> None:
        if self.router:
            self.router.forget()
        gc.collect()
        release_memory(self._placement.device)


class TransformersBackend(TorchBackend):
    def __init__(self, options: ModelOptions) -> None:
        self._checkpoint = checkpoint = Checkpoint(options)
        config, sources = checkpoint.config, checkpoint.sources
        ends = [source.read("generation_config.json").get("eos_token_id") for source in sources]
        placement = place(options, getattr(config, "dtype", None), config.model_type)
        super().__init__(checkpoint.architecture, checkpoint.tokenizer, ends, placement, options)

        # Weights come last, so that no other fault waits for a long download.
        weights = [path for source in sources for path in source.weight_files()]
        files = weights + [path for source in sources for path in source.settings_files()]
        parameters = count_parameters(weights)
        self._files = FileWatch(files)
        if placement.device.type == "cpu":
            self._mapped = self._files
        identity = digest(
            digest(list(zip((path.name for path in files), self._files.digests(), strict=True))),
            placement.dtype_name,
            placement.device.type,
            options.device_map,
            options.reference,
            options.trust_remote_code,
            self._renderer.template_hash,  # the same text is tokenized differently without one
            transformers.__version__,
            *self._renderer.own_markers,
        )
        self.info = replace(
            self.info,
            identity=None if checkpoint.borrows_code else identity,
            revision=checkpoint.source.commit or options.revision,
            parameters=None if quantization_of(config) else parameters,  # packing hides the number
            size_bytes=sum(path.stat().st_size for path in weights),
        )
        if checkpoint.adapter:
            self._note(base_model=checkpoint.base.name, base_revision=checkpoint.base.commit)

    def load(self, plan: Sequence[Prepared]) -> None:
        if self.model is None:
            self._files.require_unchanged()
            model = self._checkpoint.load(self._placement)
            self._files.require_unchanged()
            self._adopt(model, copy_weights=True)
            self._note(unused_weights=len(self._checkpoint.unused_weights) or None)

    def close(self) -> None:
        super().close()
        self._recover()
