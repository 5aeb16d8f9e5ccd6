"""One reply as it grows: choosing each token, and knowing when it is finished."""

from collections.abc import Collection
from typing import Literal

import numpy as np

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Output
from reasoncheck.models.backend import Prepared
from reasoncheck.models.llama.header import Header
from reasoncheck.models.llama.runtime import ComputeError, Logits
from reasoncheck.models.prompting import reply_opening, sampling_seed
from reasoncheck.models.stops import find_stop


class Reply:
    """`tokens` is the prompt and the reply so far. The model has yet to see the last of them."""

    def __init__(
        self, prepared: Prepared, header: Header, turn_end: Collection[int], options: ModelOptions
    ) -> None:
        assert isinstance(prepared.request, Generate)
        self.tokens = list(prepared.tokens)
        self.room = prepared.request.max_tokens
        self.finish: Literal["stop", "length"] | None = None
        self._rendered = prepared.text
        self._written = bytearray(reply_opening(prepared).encode())
        self._stops = [stop for stop in prepared.request.stop if stop]
        self._header = header
        self._turn_end = turn_end
        self._options = options
        self._random = np.random.default_rng(sampling_seed(prepared.text, options))

    def advance(self, logits: Logits) -> int:
        """Add the token that follows from these logits, and return it."""
        token = int(logits.argmax())
        if not np.isfinite(logits[token]):
            raise ComputeError("the logits are NaN or infinite")
        if self._options.temperature:
            token = self._sample(logits)
        self.tokens.append(token)
        self.room -= 1
        if token in self._turn_end or self._header.ends_reply(token) or self._completes_stop(token):
            self.finish = "stop"
        elif self.room <= 0:
            self.finish = "length"
        return token

    def outcome(self) -> Output:
        text = self._text()
        return Output(text[: find_stop(text, self._stops)], self.finish, self._rendered)

    def _text(self) -> str:
        return self._written.decode(errors="replace")

    def _completes_stop(self, token: int) -> bool:
        self._written += self._header.shown(token)
        return bool(self._stops) and find_stop(self._text(), self._stops) is not None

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
