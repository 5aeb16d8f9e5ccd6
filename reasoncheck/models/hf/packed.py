"""The packed path: each shared token is computed once, and no pass holds padding or a done row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from torch import Tensor

from reasoncheck.models.drafting import Drafter, Followers
from reasoncheck.models.hf.bays import Bays, Seated
from reasoncheck.models.hf.linear import FastLinears
from reasoncheck.models.hf.memory import Branches, Trunk
from reasoncheck.models.hf.packing import Block, Pass
from reasoncheck.models.hf.placement import input_device
from reasoncheck.models.hf.reply import TorchReply, advance_all, best_tokens
from reasoncheck.models.prompting import shared_length
from reasoncheck.models.seating import Budget, Seating

# The trunk is computed in pieces at fixed offsets, so that a piece kept from another batch is, bit
# for bit, what this batch would have computed.
TRUNK_PIECE = 512
_SHORTEST_TRUNK = 16


@dataclass(frozen=True)
class _Costs:
    """Small blocks waste less attention on padding and masks, but take more kernel calls."""

    pass_tokens: int  # in a pass over prompts
    piece_tokens: int  # of one row, in one block of such a pass
    block_tokens: int  # in that block, padding included
    bay_rows: int | None  # the most rows in a bay, or None for one bay that holds them all
    overhead: int  # the fixed cost of any pass, in tokens


_ON_CPU = _Costs(pass_tokens=512, piece_tokens=128, block_tokens=128, bay_rows=4, overhead=20)
_ON_GPU = _Costs(
    pass_tokens=2048, piece_tokens=2048, block_tokens=8192, bay_rows=None, overhead=200
)


class _Unread(NamedTuple):
    """A row's tokens past the trunk, and where their keys are to go."""

    branches: Branches
    row: int
    tokens: list[int]


class PackedGenerator:
    """`windows` is the sliding window that each layer named in the latest pass."""

    def __init__(self, model: Any, budget: Budget, *, copy_weights: bool) -> None:
        self._model, self._budget = model, budget
        self._costs = _ON_CPU if input_device(model).type == "cpu" else _ON_GPU
        self._linears = FastLinears(model, copy_weights=copy_weights)
        self._trunk = Trunk()
        self.windows: list[int | None] = []

    def generate(self, replies: Sequence[TorchReply]) -> None:
        """Finish the replies. Raises `NotCoveredError` for a model that needs the plain path."""
        ordered = sorted(replies, key=lambda reply: list(reply.prompt))
        first, last = list(ordered[0].prompt), list(ordered[-1].prompt)
        # Each row keeps a token of its own, whose logits start its reply.
        shared = min(shared_length(first, last), len(first) - 1)
        if shared < _SHORTEST_TRUNK:
            shared = 0
        elif len(ordered) == 1:
            shared -= shared % TRUNK_PIECE  # only whole pieces can serve a later batch
        with self._linears.in_force():
            self._write(self._trunk_of(first[:shared]), ordered)

    def forget(self) -> None:
        """Free the prefix that is kept for the next batch."""
        self._trunk = Trunk()

    def _write(self, trunk: Trunk, replies: list[TorchReply]) -> None:
        shared, drafter = len(trunk.tokens), Drafter(trunk.tokens)
        bays = Bays(self._costs.bay_rows)
        seating = Seating(replies, shared, self._budget, bays.memory)
        while True:
            leaving, arriving = seating.turn()
            if not seating.running:
                return
            rows = [Seated(r, Followers([*r.prompt[shared:], *r.tokens])) for r in arriving]
            places = bays.rearrange(leaving, rows, seating.needs)
            if rows:
                self._read_prompts(trunk, rows, places, drafter)
            else:
                self._step(trunk, bays, drafter)

    def _forward(self, trunk: Trunk, blocks: Sequence[Block], keep: Sequence[int]) -> Tensor:
        current = Pass(trunk, blocks)
        self.windows = current.windows
        return current.run(self._model, keep)

    def _trunk_of(self, tokens: list[int]) -> Trunk:
        if not tokens:
            return Trunk()
        if tokens != self._trunk.tokens:
            kept = shared_length(tokens, self._trunk.tokens)
            kept -= kept % TRUNK_PIECE
            self._trunk = self._trunk.cut(kept)
            for start in range(kept, len(tokens), TRUNK_PIECE):
                piece = tokens[start : start + TRUNK_PIECE]
                branches = Branches(1, len(piece))
                for blocks, _ in _prompt_passes([_Unread(branches, 0, piece)], self._costs):
                    self._forward(self._trunk, blocks, keep=[])
                self._trunk = self._trunk.grown(piece, branches)
        return self._trunk

    def _read_prompts(
        self, trunk: Trunk, rows: list[Seated], places: list[tuple[Branches, int]], drafter: Drafter
    ) -> None:
        unread = [_Unread(*at, [*row.context.tokens]) for row, at in zip(rows, places, strict=True)]
        for blocks, endings in _prompt_passes(unread, self._costs):
            logits = self._forward(trunk, blocks, keep=list(endings.values()))
            _advance([rows[at] for at in endings], [[] for _ in endings], logits, drafter)

    def _step(self, trunk: Trunk, bays: Bays, drafter: Drafter) -> None:
        # A drafted token costs one token's work. If right it saves that, the row's share of a
        # pass, and a reading of the row's keys, which is about half a token's work.
        least_chance = 1 / (1.5 + self._costs.overhead / sum(len(bay.rows) for bay in bays))
        rows, drafts, blocks = [], [], []
        for bay in bays:
            blocks.append(Block(bay.branches, 0, [], []))
            for row in bay.rows:
                rows.append(row)
                drafts.append(drafter.draft(row.context, row.reply.room - 1, least_chance))
                blocks[-1].starts.append(len(row.context.tokens) - 1)
                blocks[-1].tokens.append([row.context.tokens[-1], *drafts[-1]])
        logits = self._forward(trunk, blocks, range(len(rows) + sum(map(len, drafts))))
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
        branches, row, tokens = prompt
        start = shared = min(shared_length(tokens, above.tokens), len(tokens) - 1)
        slots = range(row * branches.capacity, row * branches.capacity + len(tokens))
        while start < len(tokens):
            piece = tokens[start : start + min(costs.pass_tokens - used, costs.piece_tokens)]
            if not blocks or not _has_room(blocks[-1], prompt, len(piece), costs):
                blocks.append(Block(branches, row, [], []))
            block = blocks[-1]
            block.starts.append(start)
            block.tokens.append(piece)
            if 0 < start == shared:
                block.source = above.branches
                block.inherited += origins[:shared]
                block.heirs += slots[:shared]
            start, used = start + len(piece), used + len(piece)
            if start == len(tokens):
                endings[index] = used - 1
            if used == costs.pass_tokens:
                yield blocks, endings
                blocks, endings, used = [], {}, 0
        # A block copies all at once, so a row cannot inherit what the one above has yet to.
        origins = [*origins[:shared], *slots[shared:]] if branches is above.branches else [*slots]
        above = prompt
    if blocks:
        yield blocks, endings


def _has_room(block: Block, prompt: _Unread, size: int, costs: _Costs) -> bool:
    rows = len(block.starts)
    if block.branches is not prompt.branches or block.row + rows != prompt.row:
        return False
    if block.source not in (None, block.branches):  # its rows all inherit from one bay
        return False
    return (rows + 1) * max(size, *map(len, block.tokens)) <= costs.block_tokens


def _advance(rows: list[Seated], drafts: list[list[int]], logits: Tensor, drafter: Drafter) -> None:
    """Give each row a token, and another for as long as its draft was what the model chose."""
    best = best_tokens(logits)
    places = accumulate((len(draft) + 1 for draft in drafts), initial=0)
    going = list(zip(rows, drafts, places, strict=False))
    while going:
        replies = [row.reply for row, _, _ in going]
        chosen = advance_all(replies, logits, [place for _, _, place in going], best)
        for (row, _, _), token in zip(going, chosen, strict=True):
            drafter.observe(row.context, token)
        going = [
            (row, draft[1:], place + 1)
            for (row, draft, place), token in zip(going, chosen, strict=True)
            if draft[:1] == [token] and not row.reply.finish
        ]
