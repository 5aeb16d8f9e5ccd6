"""The packed path: each shared token is computed once, and no pass holds padding or a done row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from torch import Tensor

from reasoncheck.models.batching import Budget, ContinuousBatcher, shared_length
from reasoncheck.models.drafting import Drafter
from reasoncheck.models.hf.kv_cache import KVCache, LengthBuckets, PrefixCache
from reasoncheck.models.hf.linear import FastLinears
from reasoncheck.models.hf.packed_attention import Block, Pass
from reasoncheck.models.hf.placement import input_device
from reasoncheck.models.hf.reply import TorchReply, advance_all, best_tokens

# The prefix is computed in pieces at fixed offsets, so that a piece kept from another batch is, bit
# for bit, what this batch would have computed.
PREFIX_PIECE = 512
_SHORTEST_PREFIX = 16


@dataclass(frozen=True)
class _Costs:
    """Small blocks waste less attention on padding and masks, but take more kernel calls."""

    pass_tokens: int  # in a pass over prompts
    piece_tokens: int  # of one row, in one block of such a pass
    block_tokens: int  # in that block, padding included
    bucket_rows: int | None  # the most rows in a bucket, or None for one bucket that holds them all
    overhead: int  # the fixed cost of any pass, in tokens


_ON_CPU = _Costs(pass_tokens=512, piece_tokens=128, block_tokens=128, bucket_rows=4, overhead=20)
_ON_GPU = _Costs(
    pass_tokens=2048, piece_tokens=2048, block_tokens=8192, bucket_rows=None, overhead=200
)


class _Unread(NamedTuple):
    """A row's tokens past the prefix, and where their keys are to go."""

    cache: KVCache
    row: int
    tokens: list[int]


class PackedGenerator:
    """`windows` is the sliding window that each layer named in the latest pass."""

    def __init__(self, model: Any, budget: Budget, *, copy_weights: bool) -> None:
        self._model, self._budget = model, budget
        self._costs = _ON_CPU if input_device(model).type == "cpu" else _ON_GPU
        self._linears = FastLinears(model, copy_weights=copy_weights)
        self._prefix = PrefixCache()
        self.windows: list[int | None] = []

    def generate(self, replies: Sequence[TorchReply]) -> None:
        """Finish the replies. Raises `NotCoveredError` for a model that needs the plain path."""
        ordered = sorted(replies, key=lambda reply: list(reply.prompt))
        first, last = list(ordered[0].prompt), list(ordered[-1].prompt)
        # Each row keeps a token of its own, whose logits start its reply.
        shared = min(shared_length(first, last), len(first) - 1)
        if shared < _SHORTEST_PREFIX:
            shared = 0
        elif len(ordered) == 1:
            shared -= shared % PREFIX_PIECE  # only whole pieces can serve a later batch
        with self._linears.in_force():
            self._write(self._prefix_of(first[:shared]), ordered)

    def forget(self) -> None:
        """Free the prefix that is kept for the next batch."""
        self._prefix = PrefixCache()

    def _write(self, prefix: PrefixCache, replies: list[TorchReply]) -> None:
        shared, drafter = len(prefix.tokens), Drafter(prefix.tokens)
        buckets = LengthBuckets(self._costs.bucket_rows)
        batcher = ContinuousBatcher(replies, shared, self._budget, buckets.memory)
        while True:
            leaving, arriving = batcher.schedule()
            if not batcher.running:
                return
            drafter.follow(leaving, arriving)
            places = buckets.rearrange(leaving, arriving, batcher.needs)
            if not arriving:
                self._step(prefix, buckets, drafter)
                continue
            unread = [
                _Unread(*place, [*reply.prompt[shared:], *reply.tokens])
                for reply, place in zip(arriving, places, strict=True)
            ]
            for blocks, endings in _prompt_passes(unread, self._costs):
                logits = self._forward(prefix, blocks, keep=list(endings.values()))
                _advance([arriving[at] for at in endings], [[] for _ in endings], logits, drafter)

    def _forward(self, prefix: PrefixCache, blocks: Sequence[Block], keep: Sequence[int]) -> Tensor:
        current = Pass(prefix, blocks)
        self.windows = current.windows
        return current.run(self._model, keep)

    def _prefix_of(self, tokens: list[int]) -> PrefixCache:
        if not tokens:
            return PrefixCache()
        if tokens != self._prefix.tokens:
            kept = shared_length(tokens, self._prefix.tokens)
            kept -= kept % PREFIX_PIECE
            self._prefix = self._prefix.cut(kept)
            for start in range(kept, len(tokens), PREFIX_PIECE):
                piece = tokens[start : start + PREFIX_PIECE]
                cache = KVCache(1, len(piece))
                for blocks, _ in _prompt_passes([_Unread(cache, 0, piece)], self._costs):
                    self._forward(self._prefix, blocks, keep=[])
                self._prefix = self._prefix.grown(piece, cache)
        return self._prefix

    def _step(self, prefix: PrefixCache, buckets: LengthBuckets, drafter: Drafter) -> None:
        # A drafted token costs one token's work. If right it saves that, the row's share of a
        # pass, and a reading of the row's keys, which is about half a token's work.
        running = sum(len(bucket.rows) for bucket in buckets)
        least_chance = 1 / (1.5 + self._costs.overhead / running)
        rows, drafts, blocks = [], [], []
        for bucket in buckets:
            blocks.append(Block(bucket.cache, 0, [], []))
            for row in bucket.rows:
                rows.append(row)
                drafts.append(drafter.draft(row, row.room - 1, least_chance))
                blocks[-1].starts.append(len(row.prompt) + len(row.tokens) - 1 - len(prefix.tokens))
                blocks[-1].tokens.append([row.tokens[-1], *drafts[-1]])
        logits = self._forward(prefix, blocks, range(len(rows) + sum(map(len, drafts))))
        _advance(rows, drafts, logits, drafter)


def _prompt_passes(
    prompts: list[_Unread], costs: _Costs
) -> Iterator[tuple[list[Block], dict[int, int]]]:
    """Prompts cut into passes, less what each shares with the one before.

    With each pass come the prompts that end in it, and the place of their last token.
    """
    blocks: list[Block] = []
    endings: dict[int, int] = {}
    used = 0
    above = prompts[0]._replace(tokens=[])
    origins: list[int] = []  # the slots in which the keys of the row above are first stored
    for index, prompt in enumerate(prompts):
        cache, row, tokens = prompt
        start = shared = min(shared_length(tokens, above.tokens), len(tokens) - 1)
        slots = range(row * cache.capacity, row * cache.capacity + len(tokens))
        while start < len(tokens):
            piece = tokens[start : start + min(costs.pass_tokens - used, costs.piece_tokens)]
            if not blocks or not _has_room(blocks[-1], prompt, len(piece), costs):
                blocks.append(Block(cache, row, [], []))
            block = blocks[-1]
            block.starts.append(start)
            block.tokens.append(piece)
            if 0 < start == shared:
                block.source = above.cache
                block.copy_from += origins[:shared]
                block.copy_to += slots[:shared]
            start, used = start + len(piece), used + len(piece)
            if start == len(tokens):
                endings[index] = used - 1
            if used == costs.pass_tokens:
                yield blocks, endings
                blocks, endings, used = [], {}, 0
        # A block copies all at once, so a row cannot inherit what the one above has yet to.
        origins = [*origins[:shared], *slots[shared:]] if cache is above.cache else [*slots]
        above = prompt
    if blocks:
        yield blocks, endings


def _has_room(block: Block, prompt: _Unread, size: int, costs: _Costs) -> bool:
    rows = len(block.starts)
    if block.cache is not prompt.cache or block.row + rows != prompt.row:
        return False
    if block.source not in (None, block.cache):  # its rows all inherit from one bucket
        return False
    return (rows + 1) * max(size, *map(len, block.tokens)) <= costs.block_tokens


def _advance(
    rows: list[TorchReply], drafts: list[list[int]], logits: Tensor, drafter: Drafter
) -> None:
    """Give each row a token, and another for as long as its draft was what the model chose."""
    best = best_tokens(logits)
    places = accumulate((len(draft) + 1 for draft in drafts), initial=0)
    going = list(zip(rows, drafts, places, strict=False))
    while going:
        replies = [row for row, _, _ in going]
        chosen = advance_all(replies, logits, [place for _, _, place in going], best)
        for (row, _, _), token in zip(going, chosen, strict=True):
            drafter.observe(row, token)
        going = [
            (row, draft[1:], place + 1)
            for (row, draft, place), token in zip(going, chosen, strict=True)
            if draft[:1] == [token] and not row.finish
        ]
