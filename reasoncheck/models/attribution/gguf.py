"""Occlusion on a GGUF model, which gives only log-probabilities."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.request import Attribute, Output, Span
from reasoncheck.models.attribution.layout import (
    Layout,
    Spelling,
    TokenReader,
    baseline_token,
    lay_out,
    spell_pieces,
)
from reasoncheck.models.attribution.methods import occlude
from reasoncheck.models.backend import Prepared
from reasoncheck.models.batching import shared_length
from reasoncheck.models.llama.checkpoint import GgufHeader
from reasoncheck.models.llama.runtime import ComputeError, Runtime, Segment

_HEADROOM = 64


def attribute(reader: TokenReader, prepared: Prepared) -> Output:
    """Answer an `Attribute` request for occlusion, if its baseline is a token."""
    request = prepared.request
    assert isinstance(request, Attribute)
    absent = baseline_token(request.baseline, reader)
    if absent is None:
        raise UnsupportedError(
            f"a GGUF model takes tokens, and the {request.baseline} baseline is not one. "
            "Use --rc-saliency-baseline=placeholder."
        )
    layout = lay_out(request, prepared, reader)

    def target(gates: Tensor) -> Tensor:
        tokens = list(layout.tokens)
        for feature, gate in zip(layout.features, gates[0].tolist(), strict=True):
            for position in [] if gate else feature:
                tokens[position] = absent
        return _read(reader, tokens, layout)

    scores = occlude(target, len(layout.features), rows=1)
    return Output(prompt=prepared.text, attribution=scores.to_json(request, layout))


def _read(reader: TokenReader, tokens: list[int], layout: Layout) -> Tensor:
    total = torch.zeros(1, dtype=torch.float64)
    for position, group in groupby(layout.readings, key=lambda reading: reading.position):
        readings = list(group)
        found = reader.logprobs(tokens[: position + 1], [reading.token for reading in readings])
        for reading, logprob in zip(readings, torch.tensor(found, dtype=total.dtype), strict=True):
            total += reading.sign * ((-logprob.expm1()).log() if reading.absent else logprob)
    return total


class GgufReader:
    """Serves one request. It starts with nothing computed, so that no earlier one affects it."""

    def __init__(self, runtime: Runtime, header: GgufHeader, *, reuse: bool) -> None:
        self._runtime, self._header = runtime, header
        self._reuse = reuse and runtime.rewinds
        self._tokens: list[int] = []
        self._longest = 0

    def tokenize(self, text: str) -> list[int]:
        return self._header.tokenize(text)

    def spell(self, text: str, part: Span) -> Spelling:
        return spell_pieces(list(map(self._header.piece, self.tokenize(text))))

    def logprobs(self, tokens: Sequence[int], candidates: Sequence[int]) -> list[float]:
        tokens = list(tokens)
        if not tokens or len(tokens) > (self._header.context or len(tokens)):
            raise RequestError(
                f"occlusion needs {len(tokens):,} tokens, which the model's context cannot take. "
                "Shorten the prompt."
            )
        kept = self._rewind(tokens)
        self._runtime.feed([Segment(0, kept, tokens[kept:-1])])
        last = Segment(0, len(tokens) - 1, tokens[-1:])
        logits = self._runtime.step([last])[0].astype(np.float64)
        self._tokens = tokens
        if not np.isfinite(logits.max()):
            raise ComputeError("the logits are NaN or infinite")
        logits -= logits.max()
        logits -= np.log(np.exp(logits).sum())
        return [float(logits[candidate]) for candidate in candidates]

    def _rewind(self, tokens: list[int]) -> int:
        """Keep what `tokens` shares with the last call's, and say how much that is."""
        runtime = self._runtime
        if len(tokens) > self._longest:
            # Starting afresh by our own count, whether or not an earlier request left the room.
            self._longest, self._tokens = len(tokens) + _HEADROOM, []
            runtime.reserve(self._longest)
        kept = min(shared_length(self._tokens, tokens), len(tokens) - 1)
        if kept and self._reuse and runtime.holds_start_of(0):
            runtime.drop(0, kept)
            return kept
        runtime.clear()
        return 0
