"""GGUF models, through llama-cpp-python."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from heapq import nlargest
from pathlib import Path

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import RequestError, UnsupportedError, as_request_error
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Attribute, Output, Request
from reasoncheck.models.backend import BatchLimits, ModelInfo, OnReply, Outcome, Prepared
from reasoncheck.models.batching import Budget, shared_by_all
from reasoncheck.models.llama.checkpoint import GgufHeader, locate
from reasoncheck.models.llama.generation import (
    GgufReply,
    PrefixCache,
    cells_needed,
    generate_plainly,
    generate_together,
)
from reasoncheck.models.llama.library import LOCK, llama
from reasoncheck.models.llama.placement import place, tuning_for
from reasoncheck.models.llama.rendering import GgufRenderer
from reasoncheck.models.llama.runtime import ComputeError, NoRoomError, Runtime
from reasoncheck.models.local import LocalBackend, reply_tokens
from reasoncheck.models.weights import FileWatch

_WAVES = 16


class LlamaBackend(LocalBackend):
    _renderer: GgufRenderer

    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._runtime: Runtime | None = None
        self._closed = False
        with LOCK, ExitStack() as on_failure:
            llama()  # a missing extra is found before a long download
            self._placement = place(options)
            paths, commit = locate(options.model, options.revision)
            self._mapped = FileWatch(paths)
            self._header = GgufHeader(paths[0])
            on_failure.callback(self._header.close)
            self._tuning = tuning_for(self._placement, self._header.parameters, options)
            self._renderer = GgufRenderer(self._header, options)
            self._context = self._header.context
            self.info = self._describe(paths, commit)
            self.limits = self._limits()
            self._budget = Budget(self.limits.rows, self.limits.tokens)
            on_failure.pop_all()

    def prepare(self, request: Request) -> Prepared:
        if isinstance(request, Attribute) and request.method != "occlusion":
            raise UnsupportedError(
                "llama.cpp computes no gradients. For a GGUF model, "
                "give --rc-saliency-method=occlusion."
            )
        with LOCK:
            return super().prepare(request)

    def load(self, plan: Sequence[Prepared]) -> None:
        with LOCK:
            if self._runtime is not None:
                return
            self._mapped.require_unchanged()
            self._runtime = Runtime(self._header, self._placement, self._tuning)
            self._prefix = PrefixCache(self._runtime)
            with suppress(ComputeError):  # each batch then asks for the little that it needs
                self._runtime.reserve(self._context_for(plan))

    def run(self, batch: Sequence[Prepared], on_reply: OnReply | None = None) -> Sequence[Outcome]:
        with LOCK:
            return super().run(batch, on_reply)

    def close(self) -> None:
        with LOCK:
            if self._runtime is not None:
                self._runtime.close()
            if not self._closed:
                self._header.close()
            self._runtime, self._closed = None, True

    def _generate(self, batch: Sequence[Prepared], report: OnReply) -> list[Outcome]:
        assert self._runtime
        replies = [GgufReply(item, self._renderer, self._options) for item in batch]
        for at, reply in enumerate(replies):
            reply.on_finish = partial(report, at)
        if self._options.reference:
            for reply in replies:
                generate_plainly(self._runtime, reply)
        else:
            generate_together(self._runtime, self._prefix, replies, self._budget)
        return [reply.outcome() for reply in replies]

    def _attribute(self, prepared: Prepared) -> Output:
        from reasoncheck.models.attribution.gguf import GgufReader, attribute

        assert self._runtime
        reader = GgufReader(self._runtime, self._header, reuse=not self._options.reference)
        output = attribute(reader, prepared)
        self._runtime.clear()  # the reader wrote over the prefix
        return output

    def _explain(self, error: Exception) -> RequestError:
        if not isinstance(error, ComputeError):
            return as_request_error(error)
        if isinstance(error, NoRoomError):
            self._budget.shrink()
        return RequestError(
            f"llama.cpp failed on this prompt: {error}. If memory ran out, lower "
            "--rc-max-tokens or --rc-gpu-layers; if not, the file may be damaged."
        )

    def _recover(self) -> None:
        assert self._runtime
        self._runtime.clear(wipe=True)

    def _context_for(self, plan: Sequence[Prepared]) -> int:
        """Enough for a batch of the plan's longest requests."""
        longest = nlargest(self.limits.rows, plan, key=_length)
        if not longest:
            return 0
        shared = shared_by_all([item.tokens for item in longest])
        return cells_needed(list(map(_length, longest)), shared, self._budget)

    def _limits(self) -> BatchLimits:
        options = self._options
        rows, tokens = self._tuning.rows, options.batch_tokens or self._tuning.batch_tokens
        if short := self._header.short_context:  # short prompts must not share a long one's context
            return BatchLimits(rows, min(tokens, short))
        return BatchLimits(rows, tokens, 1 if options.reference or options.replicas else _WAVES)

    def _describe(self, paths: list[Path], commit: str | None) -> ModelInfo:
        header, placement = self._header, self._placement
        version = llama().__version__
        return ModelInfo(
            name=self._options.model,
            backend="llama.cpp",
            identity=digest(
                digest(self._mapped.digests()),
                placement.gpu_layers,
                self._options.reference,
                version,
                *self._renderer.own_markers,
            ),
            revision=commit or self._options.revision,
            dtype=header.quantization,
            device=placement.device,
            chat_template=self._renderer.template_hash,
            parameters=header.parameters,
            size_bytes=sum(path.stat().st_size for path in paths),
            details={
                "architecture": header.architecture,
                "context": header.context,
                "gpu_layers": placement.gpu_layers,
                "llama-cpp-python": version,
                "path": "single" if self._options.reference else "batched",
                "path_reason": "the reference mode is on"
                if self._options.reference
                else "llama.cpp keeps each reply's tokens apart",
            },
        )


def _length(item: Prepared) -> int:
    return len(item.tokens) + reply_tokens(item.request)
