"""One reply as it grows: choosing each token, and knowing when it is finished."""

from collections.abc import Collection, Sequence
from typing import Any

import torch

from reasoncheck.models.decoding import GrowingReply
from reasoncheck.replies.thinking import MARKER_TOKENS

_INVALID = -1
# Rows, each a few copies of its logits in float64. A CPU is fastest on what stays in its caches.
_SAMPLED_AT_ONCE, _SAMPLED_AT_ONCE_ON_CPU = 32, 2


class TorchDetokenizer:
    def __init__(self, tokenizer: Any, ends: Collection[int]) -> None:
        self.ends = frozenset(ends)
        self._tokenizer = tokenizer
        self._size = len(tokenizer)
        added = tokenizer.added_tokens_decoder.items()
        self._hidden = {
            token for token, item in added if item.special and item.content not in MARKER_TOKENS
        }
        # SentencePiece drops a space at the start of a text, so a reply is decoded after a word.
        self._lead = tokenizer.encode("a", add_special_tokens=False)
        self._lead_length = len(self._decode(self._lead))

    def ends_reply(self, token: int) -> bool:
        return token in self.ends

    def shows(self, token: int) -> bool:
        return token < self._size and token not in self._hidden

    def text(self, shown: Sequence[int]) -> str:
        return self._decode([*self._lead, *shown])[self._lead_length :]

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))


def best_tokens(logits: torch.Tensor) -> list[int]:
    """Each row's greedy choice, to give to `advance`, which refuses a row with a NaN."""
    if logits.is_cpu:  # where numpy finds them several times as fast
        tokens = torch.from_numpy(logits.float().numpy().argmax(axis=-1))
    else:
        tokens = logits.argmax(dim=-1)
    return tokens.masked_fill(~logits.amax(dim=-1).isfinite(), _INVALID).tolist()


class TorchReply(GrowingReply):
    _generator: torch.Generator | None = None

    def advance(self, logits: torch.Tensor, best: int) -> int:
        """Add the token that follows from these logits, and return it."""
        sampled = self.options.temperature and best != _INVALID
        return self.take(_sample([self], logits[None])[0] if sampled else best)

    def take(self, token: int) -> int:
        if token == _INVALID:
            self.finish = "invalid"
            return 0
        return super().take(token)

    def generator(self, device: torch.device) -> torch.Generator:
        if self._generator is None:
            self._generator = torch.Generator(device).manual_seed(self._seed)
        return self._generator


def advance_all(
    replies: Sequence[TorchReply], logits: torch.Tensor, rows: Sequence[int], best: Sequence[int]
) -> list[int]:
    """`advance` for each reply and its row of `logits`, waiting for the device at most once."""
    pairs = list(zip(replies, rows, strict=True))
    if len(replies) < 2 or not replies[0].options.temperature:
        return [reply.advance(logits[row], best[row]) for reply, row in pairs]
    drawn = _sample(replies, logits[list(rows)])
    return [
        reply.take(_INVALID if best[row] == _INVALID else token)
        for (reply, row), token in zip(pairs, drawn, strict=True)
    ]


def _sample(replies: Sequence[TorchReply], logits: torch.Tensor) -> list[int]:
    """An exponential race, whose winner rarely changes when a batch rounds differently."""
    options = replies[0].options
    logits = logits.cpu() if logits.is_mps else logits  # which has no float64
    winners, at_once = [], _SAMPLED_AT_ONCE_ON_CPU if logits.is_cpu else _SAMPLED_AT_ONCE
    for at in range(0, len(replies), at_once):
        scores = logits[at : at + at_once].double()
        scores = (scores - scores.amax(dim=1, keepdim=True)).div_(options.temperature)
        if 0 < options.top_k < scores.shape[1]:
            scores.masked_fill_(scores < scores.topk(options.top_k).values[:, -1:], -torch.inf)
        chances = scores.softmax(dim=1)
        if options.top_p < 1:
            ranked, order = chances.sort(descending=True, stable=True)
            ranked[:, 1:].masked_fill_(ranked.cumsum(dim=1)[:, :-1] >= options.top_p, 0)
            chances.scatter_(1, order, ranked)
        waits = torch.empty_like(chances)
        for reply, row in zip(replies[at:], waits, strict=False):
            row.uniform_(generator=reply.generator(row.device))
        waits.neg_().log1p_().neg_()  # on a CPU, what `exponential_` draws, in half of its time
        winners.append(chances.div_(waits.clamp_min_(1e-300)).argmax(dim=1))
    return torch.cat(winners).tolist()
