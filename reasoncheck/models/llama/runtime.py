"""Loaded weights, and the memory of the sequences that are being computed."""

import ctypes
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoncheck.core.errors import ModelError
from reasoncheck.models.llama.checkpoint import GgufHeader
from reasoncheck.models.llama.library import last_error, llama
from reasoncheck.models.llama.placement import (
    FreeCores,
    Offload,
    Tuning,
    sums_ignore_threads,
    thread_count,
)

Logits = NDArray[np.float32]

STEP_TOKENS = 512
# llama.cpp attends over whole blocks of cells, so at this multiple a context's size changes no sum.
_CELL_BLOCK = 256


class ComputeError(Exception):
    """llama.cpp could not allocate or compute. A smaller batch may still run."""


class NoRoomError(ComputeError):
    """A context of that size could not be made."""


class Segment(NamedTuple):
    """Tokens that continue a sequence from position `start`."""

    sequence: int
    start: int
    tokens: Sequence[int]


class Runtime:
    """Sequences are numbered from 0, and share the cells of any prefix that was `copy`-ed."""

    def __init__(self, header: GgufHeader, placement: Offload, tuning: Tuning) -> None:
        self.tuning = tuning
        self._llama = lib = llama()
        params = lib.llama_model_default_params()
        params.n_gpu_layers = placement.gpu_layers if placement.gpu_layers >= 0 else 2**31 - 1
        if placement.gpu is not None:
            params.split_mode, params.main_gpu = lib.LLAMA_SPLIT_MODE_NONE, placement.gpu
        self._model = lib.llama_model_load_from_file(os.fsencode(header.path), params)
        if not self._model:
            remedy = "lower --rc-gpu-layers" if placement.gpu_layers else "use a smaller file"
            raise ModelError(
                f"llama.cpp cannot load {header.path}: {last_error()}. If memory ran out, {remedy}."
            )
        self._width = header.vocabulary_size
        self._short_context = header.short_context
        self._batch = lib.llama_batch_init(STEP_TOKENS, 0, 1)
        self._settings = self._context_settings(placement, header.quantization == "F32")
        # A machine's load must change no logit. Flash attention splits its keys among the threads.
        may_vary = not tuning.flash_attention and sums_ignore_threads()
        self._cores = FreeCores(thread_count()) if may_vary else None
        self._context: Any = None
        self.cells = 0
        # A recurrent state cannot give tokens back, and a sliding window overwrites old cells.
        self.rewinds = not (
            lib.llama_model_is_recurrent(self._model) or lib.llama_model_is_hybrid(self._model)
        )
        self.slides = lib.llama_model_n_swa(self._model) > 0

    def reserve(self, cells: int) -> None:
        """Make room for this many tokens at once. A change of size forgets every sequence."""
        size = -(-cells // _CELL_BLOCK) * _CELL_BLOCK
        too_large = self._short_context and size <= self._short_context < self.cells
        if size <= self.cells and not too_large:
            return
        self._free_context()
        self._settings.n_ctx = size
        self._context = self._llama.llama_init_from_model(self._model, self._settings)
        if not self._context:
            raise NoRoomError(f"no room for a context of {cells:,} tokens ({last_error()})")
        self._memory = self._llama.llama_get_memory(self._context)
        self.cells = self._settings.n_ctx

    def feed(self, spans: Sequence[Segment]) -> None:
        """Compute any number of tokens, and no logits."""
        entries, chunk = _entries(spans), self.tuning.prompt_chunk
        for at in range(0, len(entries), chunk):
            self._decode(entries[at : at + chunk], logits=False)

    def step(self, spans: Sequence[Segment]) -> Logits:
        """Logits after each of at most `STEP_TOKENS` tokens, valid until the next call."""
        entries = _entries(spans)
        self._decode(entries, logits=True)
        pointer = ctypes.cast(
            self._llama.llama_get_logits(self._context), ctypes.POINTER(ctypes.c_float)
        )
        return np.ctypeslib.as_array(pointer, (len(entries), self._width))

    def copy(self, source: int, target: int) -> None:
        self._llama.llama_memory_seq_cp(self._memory, source, target, -1, -1)

    def drop(self, sequence: int, start: int = -1) -> None:
        """Forget a sequence, or its tokens from `start` on if the model `rewinds`."""
        if not self._llama.llama_memory_seq_rm(self._memory, sequence, start, -1):
            raise ComputeError("this model's memory cannot give tokens back")

    def holds_start_of(self, sequence: int) -> bool:
        return bool(self._llama.llama_memory_seq_pos_min(self._memory, sequence) == 0)

    def clear(self, *, wipe: bool = False) -> None:
        """`wipe` also zeroes the cells, since a NaN would pass through any mask."""
        if self._context:
            self._llama.llama_memory_clear(self._memory, wipe)

    def close(self) -> None:
        self._free_context()
        self._llama.llama_batch_free(self._batch)
        self._llama.llama_model_free(self._model)

    def _decode(self, entries: Sequence[tuple[int, int, int]], *, logits: bool) -> None:
        assert len(entries) <= STEP_TOKENS
        batch = self._batch
        batch.n_tokens = len(entries)
        for at, (sequence, position, token) in enumerate(entries):
            batch.token[at], batch.pos[at], batch.logits[at] = token, position, logits
            batch.n_seq_id[at], batch.seq_id[at][0] = 1, sequence
        if self._cores:
            threads = self._cores.count()
            self._llama.llama_set_n_threads(self._context, threads, threads)
        if status := self._llama.llama_decode(self._context, batch):
            raise ComputeError(f"llama_decode returned {status} ({last_error()})")

    def _context_settings(self, placement: Offload, float32: bool) -> Any:
        lib = self._llama
        settings = lib.llama_context_default_params()
        settings.n_batch = settings.n_ubatch = STEP_TOKENS
        settings.n_seq_max = 1 + self.tuning.rows
        settings.kv_unified = settings.swa_full = True
        settings.n_threads = settings.n_threads_batch = thread_count()
        settings.offload_kqv = settings.op_offload = placement.gpu_layers != 0
        if float32:
            settings.type_k = settings.type_v = lib.GGML_TYPE_F32
        if float32 or not self.tuning.flash_attention:  # flash attention computes in 16 bits
            settings.flash_attn_type = lib.LLAMA_FLASH_ATTN_TYPE_DISABLED
        return settings

    def _free_context(self) -> None:
        if self._context:
            self._llama.llama_free(self._context)
        self._context, self.cells = None, 0


def _entries(spans: Sequence[Segment]) -> list[tuple[int, int, int]]:
    return [
        (span.sequence, position, token)
        for span in spans
        for position, token in enumerate(span.tokens, span.start)
    ]
