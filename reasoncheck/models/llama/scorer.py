"""Next-token probabilities, for occlusion."""

from collections.abc import Sequence

import numpy as np

from reasoncheck.core.errors import RequestError
from reasoncheck.models.llama.header import GgufHeader
from reasoncheck.models.llama.runtime import ComputeError, Runtime, Segment
from reasoncheck.models.prefixes import shared_length

_HEADROOM = 64


class RuntimeScorer:
    """Serves one request. It starts with nothing computed, so that no earlier one affects it."""

    def __init__(self, runtime: Runtime, header: GgufHeader, *, reuse: bool) -> None:
        self._runtime = runtime
        self._context = header.context
        self._reuse = reuse and runtime.rewinds
        self._tokens: list[int] = []
        self._longest = 0
        self.tokenize = header.tokenize
        self.piece = header.piece

    def logprobs(self, tokens: Sequence[int], candidates: Sequence[int]) -> list[float]:
        """The log-probability that each candidate comes next after `tokens`."""
        tokens = list(tokens)
        if not tokens or len(tokens) > (self._context or len(tokens)):
            raise RequestError(
                f"occlusion needs {len(tokens):,} tokens, which the model's context cannot take. "
                "Shorten the prompt."
            )
        kept = self._rewind(tokens)
        self._runtime.feed([Segment(0, kept, tokens[kept:-1])])
        logits = self._runtime.step([Segment(0, len(tokens) - 1, tokens[-1:])])[0].astype(
            np.float64
        )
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
