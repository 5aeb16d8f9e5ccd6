"""One reply as it grows: choosing each token, and knowing when it is finished."""

from collections.abc import Collection, Sequence

import numpy as np

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.backend import Prepared
from reasoncheck.models.llama.header import GgufHeader
from reasoncheck.models.llama.runtime import ComputeError, Logits, Segment
from reasoncheck.models.local import GrowingReply


class GgufReply(GrowingReply):
    def __init__(
        self,
        prepared: Prepared,
        header: GgufHeader,
        turn_end: Collection[int],
        options: ModelOptions,
    ) -> None:
        super().__init__(prepared, options)
        self._written = bytearray()
        self._header = header
        self._turn_end = turn_end
        self._random = np.random.default_rng(self._seed)

    def segment(self, sequence: int, draft: Sequence[int] = ()) -> Segment:
        """The last token, which the model has yet to see, and any guesses at the next."""
        seen = len(self.prompt) + len(self.tokens) - 1
        return Segment(sequence, seen, [(self.tokens or self.prompt)[-1], *draft])

    def advance(self, logits: Logits) -> int:
        """Add the token that follows from these logits, and return it."""
        token = int(logits.argmax())
        if not np.isfinite(logits[token]):
            raise ComputeError("the logits are NaN or infinite")
        if self._options.temperature:
            token = self._sample(logits)
        ends = token in self._turn_end or self._header.ends_reply(token)
        return self._add(token, ends=ends or self._completes_stop(token))

    def _text(self) -> str:
        return self._written.decode(errors="replace")

    def _completes_stop(self, token: int) -> bool:
        piece = self._header.shown(token)
        self._written += piece
        stops = [stop.encode() for stop in self._stops]
        is_written = any(stop in self._written[-len(stop) - len(piece) :] for stop in stops)
        return is_written and self._has_stopped()

    def _sample(self, logits: Logits) -> int:
        """An exponential race, whose winner rarely changes when a batch rounds differently."""
        options = self._options
        scores = (logits.astype(np.float64) - logits.max()) / options.temperature
        if 0 < options.top_k < len(scores):
            scores[scores < np.partition(scores, -options.top_k)[-options.top_k]] = -np.inf
        chances = np.exp(scores)
        chances /= chances.sum()
        if options.top_p < 1:
            order = np.argsort(-chances, kind="stable")
            chances[order[1:][chances[order].cumsum()[:-1] >= options.top_p]] = 0
        waits = self._random.exponential(size=len(chances))
        return int((chances / np.maximum(waits, 1e-300)).argmax())
