"""One forward pass over tokens of many rows, laid end to end with no padding.

Outside attention a transformer treats each token alone, so the model's own code runs unchanged
on the packed tokens. Its attention is replaced by `Pass.attend`, which knows each token's row.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from reasoncheck.models.hf.kernels import Part, attend, join
from reasoncheck.models.hf.memory import Branches, Layer
from reasoncheck.models.hf.placement import input_device

_NAME = "reasoncheck_packed"
_HARMLESS = {"position_ids", "cache_position", "use_cache", "return_dict", "logits_to_keep"}
_current: ContextVar["Pass"] = ContextVar("pass")


class NotCoveredError(Exception):
    """The model's attention does something that the packed path does not."""


@dataclass(frozen=True)
class Block:
    """New tokens for neighbouring rows from `row` on, each from its own start past the trunk.

    If `inherits`, the one row first takes all before its start from the row above it.
    """

    row: int
    starts: Sequence[int]
    tokens: Sequence[Sequence[int]]
    inherits: bool = False


def forward(model: Any, branches: Branches, blocks: Sequence[Block], keep: Sequence[int]) -> Tensor:
    """Store the blocks' keys and values, and return the logits of the packed tokens in `keep`."""
    tokens: list[int] = []
    positions: list[int] = []
    for block in blocks:
        for start, new in zip(block.starts, block.tokens, strict=True):
            first = len(branches.trunk.tokens) + start
            tokens += new
            positions += range(first, first + len(new))
    device = input_device(model)
    config = model.config.get_text_config()
    stock = config._attn_implementation
    entry = _current.set(Pass(branches, blocks, max(positions) + 1))
    config._attn_implementation = _NAME
    try:
        logits: Tensor = model(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor(keep or [0]),
            use_cache=False,
        ).logits[0]
    finally:
        config._attn_implementation = stock
        _current.reset(entry)
    if len(branches.layers) < config.num_hidden_layers or len(logits) != max(len(keep), 1):
        raise NotCoveredError("its layers do not all use transformers' attention interface")
    return logits[: len(keep)]


class Pass:
    def __init__(self, branches: Branches, blocks: Sequence[Block], span: int) -> None:
        self.span = span
        self._branches = branches
        self._blocks = blocks
        self._sizes = [sum(map(len, block.tokens)) for block in blocks]
        self._grids: dict[object, list[_Grid]] = {}
        self._layer = 0

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """From (1, heads, tokens, size) to (1, tokens, heads, size), as transformers expects."""
        index, self._layer = self._layer, self._layer + 1
        stored = self._branches.layer(index, key, value)
        heads, count = key.shape[1], query.shape[2]
        group = query.shape[1] // heads
        # The query heads that share a key head become further queries of it, so no key is repeated.
        queries = query.reshape(heads, group, count, -1).transpose(1, 2).contiguous()
        kind = (group, query.dtype, query.device)
        if kind not in self._grids:
            self._grids[kind] = [_Grid(block, *kind) for block in self._blocks]

        pieces = (torch.split(states, self._sizes, dim=1) for states in (queries, key[0], value[0]))
        parts = [
            grid.attend(new_queries, (new_keys, new_values), stored, scale)
            for grid, new_queries, new_keys, new_values in zip(
                self._grids[kind], *pieces, strict=True
            )
        ]
        own: Part = parts[0]
        if len(parts) > 1:
            own = Part(*(torch.cat(each, dim=1) for each in zip(*parts, strict=True)))
        output: Tensor = own.output
        if self._branches.trunk.layers:
            keys, values = self._branches.trunk.layers[index]
            shared = attend(queries.flatten(1, 2)[None], keys, values, None, scale)
            output = join(
                own, Part(*(torch.unflatten(each[0], 1, (count, group)) for each in shared))
            )
        return output.transpose(0, 1).reshape(1, count, heads * group, -1)


class _Grid:
    """A block as a rectangle of rows by new tokens, for attention to each row's own keys."""

    def __init__(self, block: Block, group: int, dtype: torch.dtype, device: torch.device) -> None:
        counts = torch.tensor([len(tokens) for tokens in block.tokens])
        self._block = block
        self._shape = (len(counts), int(counts.max()))
        columns = torch.arange(self._shape[1]).expand(self._shape)
        rows, real = (columns < counts[:, None]).nonzero(as_tuple=True)
        columns = columns.minimum(counts[:, None] - 1)  # padding repeats a row's last token
        slots = torch.tensor(block.starts)[:, None] + columns
        self._length = int(slots.max()) + 1
        self._rows, self._columns = rows.to(device), real.to(device)
        self._slots = slots[rows, real].to(device)
        self._spread = ((counts.cumsum(0) - counts)[:, None] + columns).flatten().to(device)
        last_seen = slots.to(device).repeat_interleave(group, dim=1)[:, None, :, None]
        unseen = torch.arange(self._length, device=device) > last_seen
        self._mask = torch.zeros_like(unseen, dtype=dtype).masked_fill_(unseen, -torch.inf)

    def attend(self, queries: Tensor, new: Layer, stored: Layer, scale: float) -> Part:
        """`queries` are (heads, tokens, group, size), and so is the output."""
        row, (count, width) = self._block.row, self._shape
        seen = []
        for fresh, states in zip(new, stored, strict=True):
            if self._block.inherits:
                start = self._block.starts[0]
                states[row, :, :start] = states[row - 1, :, :start]
            own = states[row : row + count, :, : self._length]
            own[self._rows, :, self._slots] = fresh.transpose(0, 1)
            seen.append(own)
        if count > 1:
            queries = queries.index_select(1, self._spread)
        padded = torch.unflatten(queries, 1, (count, width)).transpose(0, 1).flatten(2, 3)
        part = attend(padded, seen[0], seen[1], self._mask, scale)
        grids = (torch.unflatten(each, 2, (width, -1)).transpose(0, 1) for each in part)
        if count == 1:
            return Part(*(grid[:, 0] for grid in grids))
        return Part(*(grid[:, self._rows, self._columns] for grid in grids))


def _packed_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None = None,
    *,
    scaling: float | None = None,
    sliding_window: int | None = None,
    is_causal: bool | None = None,
    **extras: Any,
) -> tuple[Tensor, None]:
    current = _current.get()
    for name, extra in extras.items():
        if name not in _HARMLESS and (isinstance(extra, Tensor) or extra):
            raise NotCoveredError(f"its attention uses {name}")
    if attention_mask is not None or is_causal is False or not getattr(module, "is_causal", True):
        raise NotCoveredError("its attention has a mask of its own")
    if sliding_window and current.span > sliding_window:
        raise NotCoveredError("the prompt is longer than its sliding window")
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return current.attend(query, key, value, scale), None


AttentionInterface.register(_NAME, _packed_attention)
