"""One forward pass over tokens of many rows, laid end to end with no padding.

Outside attention a transformer treats each token alone, so the model's own code runs unchanged
on the packed tokens. Its attention is replaced by `Pass.attend`, which knows each token's row.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AttentionInterface

from reasoncheck.models.hf.kv_cache import KVCache, PrefixCache
from reasoncheck.models.hf.placement import input_device

_FUSED_ON_CPU = getattr(torch.ops.aten, "_scaled_dot_product_flash_attention_for_cpu", None)
_FUSED_ON_CUDA = getattr(torch.ops.aten, "_scaled_dot_product_efficient_attention", None)
# CUDA's kernel reads heads, and the rows of a mask, in aligned pieces.
_HEAD_MULTIPLE, _MASK_MULTIPLE = 8, 16
_NAME = "reasoncheck_packed"
_HARMLESS = {"position_ids", "cache_position", "use_cache", "return_dict", "logits_to_keep"}
_current: ContextVar["Pass"] = ContextVar("pass")


class Part(NamedTuple):
    """Attention over part of the keys, in a form that can be joined with the other parts.

    That is its output, and for each query the log of its softmax's denominator.
    """

    output: Tensor
    log_total: Tensor


def attend(query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scale: float) -> Part:
    """Tensors are (rows, heads, tokens, size), and `mask` is from `mask_of`."""
    device, sizes = _device_of(query), {keys.shape[-1], values.shape[-1]}
    if _FUSED_ON_CPU and device == "cpu" and len(sizes) == 1:
        return Part(*_FUSED_ON_CPU(query, keys, values, attn_mask=mask, scale=scale))
    if _FUSED_ON_CUDA and device == "cuda" and not any(size % _HEAD_MULTIPLE for size in sizes):
        bias = None if mask is None else mask.expand(*query.shape[:3], -1)
        output, log_total, *_ = _FUSED_ON_CUDA(query, keys, values, bias, True, scale=scale)
        return Part(output, log_total[..., : query.shape[2]])  # it comes padded
    # Fused kernels never round the scores, which large key biases make too large for 16 bits.
    scores = (query.float() * scale) @ keys.float().transpose(-1, -2)
    if mask is not None:
        scores += mask
    return Part(scores.softmax(dim=-1).to(values.dtype) @ values, scores.logsumexp(dim=-1))


def mask_of(unseen: Tensor, dtype: torch.dtype) -> Tensor:
    """What is added to the scores to hide the keys that are `unseen`."""
    keys = unseen.shape[-1]
    room = unseen.new_zeros(*unseen.shape[:-1], keys + -keys % _MASK_MULTIPLE, dtype=dtype)
    return room[..., :keys].masked_fill_(unseen, -torch.inf)


def join(first: Part, second: Part) -> Tensor:
    """What attention over both parts' keys together would have given."""
    share = (second.log_total - first.log_total).sigmoid().unsqueeze(-1)
    return first.output.float().lerp(second.output.float(), share).to(first.output.dtype)


def _device_of(query: Tensor) -> str:
    """Whose kernels can take it. The meta device, on which work is counted, stands for CUDA."""
    if query.is_cuda and query.dtype == torch.bfloat16:
        return "cuda" if torch.cuda.get_device_capability(query.device)[0] >= 8 else "older cuda"
    return "cpu" if query.is_cpu else "cuda" if query.is_meta else query.device.type


class NotCoveredError(Exception):
    """The model's attention does something that the packed path does not."""


@dataclass
class Block:
    """New tokens for neighbouring rows from `row` on, each from its own start past the prefix.

    Once they are stored, the slots `copy_from` of `source` are copied to the slots `copy_to`.
    """

    cache: KVCache
    row: int
    starts: list[int]
    tokens: list[list[int]]
    source: KVCache | None = None
    copy_from: list[int] = field(default_factory=list)
    copy_to: list[int] = field(default_factory=list)


class _Layout(NamedTuple):
    """What a layer's masks and indexes depend on. `group` query heads share each key head."""

    group: int
    window: int | None
    dtype: torch.dtype
    device: torch.device


class Pass:
    """`windows` gets each layer's sliding window, or None, as the layer attends."""

    def __init__(self, prefix: PrefixCache, blocks: Sequence[Block]) -> None:
        self.windows: list[int | None] = []
        self._prefix, self._blocks = prefix, blocks
        self._sizes = [sum(map(len, block.tokens)) for block in blocks]
        self._positions = [
            len(prefix.tokens) + position
            for block in blocks
            for start, new in zip(block.starts, block.tokens, strict=True)
            for position in range(start, start + len(new))
        ]
        self._views: dict[_Layout, tuple[list[_Grid], _PrefixView]] = {}

    def run(self, model: Any, keep: Sequence[int]) -> Tensor:
        """Store the keys and values, and return the logits of the packed tokens in `keep`."""
        tokens = [token for block in self._blocks for new in block.tokens for token in new]
        ids, positions, kept = _upload(input_device(model), tokens, self._positions, keep or [0])
        # The head may be on another device, and takes indexes from the CPU on any.
        last = kept if len(getattr(model, "hf_device_map", ())) < 2 else torch.tensor(keep or [0])
        config = model.config.get_text_config()
        stock = config._attn_implementation
        entry = _current.set(self)
        config._attn_implementation = _NAME
        try:
            logits: Tensor = model(
                input_ids=ids[None],
                position_ids=positions[None],
                logits_to_keep=last,
                use_cache=False,
            ).logits[0]
        finally:
            config._attn_implementation = stock
            _current.reset(entry)
        if len(self.windows) < config.num_hidden_layers or len(logits) != len(kept):
            raise NotCoveredError("its layers do not all use transformers' attention interface")
        return logits[: len(keep)]

    def attend(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float,
        window: int | None,
        sinks: Tensor | None,
    ) -> Tensor:
        """From (1, heads, tokens, size) to (1, tokens, heads, size), as transformers expects."""
        index = len(self.windows)
        self.windows.append(window)
        _, heads, count, key_size = key.shape
        group = query.shape[1] // heads
        layout = _Layout(group, window, query.dtype, query.device)
        if layout not in self._views:
            view = _PrefixView(self._prefix, self._positions, layout)
            self._views[layout] = [_Grid(block, layout) for block in self._blocks], view
        grids, prefix = self._views[layout]

        # The query heads that share a key head become further queries of it, so no key is repeated.
        queries = query.reshape(heads, group, count, -1).transpose(1, 2)
        queries = queries.reshape(1, heads, count * group, -1).contiguous()
        fresh = torch.cat([key[0], value[0]], dim=2)
        pieces = zip(
            grids,
            queries.split_with_sizes([size * group for size in self._sizes], dim=2),
            fresh.split_with_sizes(self._sizes, dim=1),
            strict=True,
        )
        parts = [grid.attend(index, asked, new, key_size, scale) for grid, asked, new in pieces]
        own = parts[0]
        if len(parts) > 1:
            own = Part(*(torch.cat(each, dim=2) for each in zip(*parts, strict=True)))
        shared = prefix.attend(index, queries, scale)
        output = (join(own, shared) if shared else own.output).reshape(heads, count, group, -1)
        if sinks is not None:  # one more key for each head, whose value is zero
            total = own.log_total.logaddexp(shared.log_total) if shared else own.log_total
            share = (total.reshape(heads, count, group) - sinks.view(heads, 1, group)).sigmoid()
            output = (output * share.unsqueeze(-1)).to(output.dtype)
        return output.transpose(0, 1).reshape(1, count, heads * group, -1)


class _PrefixView:
    """The end of the prefix that some token of a pass still has within its window."""

    def __init__(self, prefix: PrefixCache, positions: Sequence[int], layout: _Layout) -> None:
        self._prefix, length = prefix, len(prefix.tokens)
        firsts = [_first_seen(position, layout.window) for position in positions]
        self._start = min(*firsts, length)
        self._mask: Tensor | None = None
        if self._start < min(max(firsts), length):
            first = _upload(layout.device, firsts)[0].repeat_interleave(layout.group)
            self._blind = first >= length
            # A softmax over nothing is NaN, so a blind query sees one key, which gets no weight.
            slots = torch.arange(self._start, length, device=layout.device)
            unseen = slots < first.clamp_max(length - 1)[None, None, :, None]
            self._mask = mask_of(unseen, layout.dtype)

    def attend(self, index: int, queries: Tensor, scale: float) -> Part | None:
        if self._start == len(self._prefix.tokens):
            return None
        keys, values = (states[:, :, self._start :] for states in self._prefix.layers[index])
        part = attend(queries, keys, values, self._mask, scale)
        if self._mask is None:
            return part
        return Part(part.output, part.log_total.masked_fill(self._blind, -torch.inf))


class _Grid:
    """A block as a rectangle of rows by new tokens, for attention to each row's own keys."""

    def __init__(self, block: Block, layout: _Layout) -> None:
        self._block, self._group = block, layout.group
        counts = [len(tokens) for tokens in block.tokens]
        width, capacity = max(counts), block.cache.capacity
        self._ragged = min(counts) < width
        self._start = _first_seen(min(block.starts), layout.window)
        self._end = max(map(sum, zip(block.starts, counts, strict=True)))
        # Padding repeats a row's last token.
        columns = [[min(column, count - 1) for column in range(width)] for count in counts]

        def grid(firsts: Sequence[int]) -> list[int]:
            return [first + at for first, row in zip(firsts, columns, strict=False) for at in row]

        real = [(row, column) for row, count in enumerate(counts) for column in range(count)]
        self._slots, self._copy_from, self._copy_to, self._spread, self._real, places = _upload(
            layout.device,
            [(block.row + row) * capacity + block.starts[row] + column for row, column in real],
            block.copy_from,
            block.copy_to,
            grid(list(accumulate(counts, initial=0))),
            [row * width + column for row, column in real],
            grid(block.starts),
        )
        self._mask = None
        if len(real) > 1:
            places = places.repeat_interleave(layout.group).view(len(counts), 1, -1, 1)
            slots = torch.arange(self._start, self._end, device=layout.device)
            unseen = slots > places
            if layout.window:
                unseen |= slots <= places - layout.window
            self._mask = mask_of(unseen, layout.dtype)

    def attend(self, index: int, queries: Tensor, new: Tensor, key_size: int, scale: float) -> Part:
        """`queries` are (1, heads, tokens * group, size), and so is the output."""
        block, rows = self._block, len(self._block.starts)
        stored = block.cache.layer(index, new, key_size).index_copy_(1, self._slots, new)
        if block.source:
            inherited = block.source.layers[index].index_select(1, self._copy_from)
            stored.index_copy_(1, self._copy_to, inherited)
        keys, values = block.cache.view(index, block.row, rows, self._start, self._end)
        if rows == 1:
            return attend(queries, keys, values, self._mask, scale)
        padded = self._pick(queries, self._spread)[0].unflatten(1, (rows, -1)).transpose(0, 1)
        part = attend(padded, keys, values, self._mask, scale)
        packed = (each.transpose(0, 1).flatten(1, 2)[None] for each in part)
        return Part(*(self._pick(each, self._real) for each in packed))

    def _pick(self, states: Tensor, tokens: Tensor) -> Any:
        if not self._ragged:
            return states
        return torch.unflatten(states, 2, (-1, self._group)).index_select(2, tokens).flatten(2, 3)


def _first_seen(position: int, window: int | None) -> int:
    return max(0, position - window + 1) if window else 0


def _upload(device: torch.device, *lists: Sequence[int]) -> Sequence[Tensor]:
    """In one copy, since each waits for the device."""
    return torch.tensor(list(chain(*lists))).to(device).split_with_sizes(list(map(len, lists)))


def _packed_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None = None,
    *,
    scaling: float | None = None,
    sliding_window: int | None = None,
    s_aux: Tensor | None = None,
    is_causal: bool | None = None,
    **extras: Any,
) -> tuple[Tensor, None]:
    for name, extra in extras.items():
        if name not in _HARMLESS and (isinstance(extra, Tensor) or extra):
            raise NotCoveredError(f"its attention uses {name}")
    if attention_mask is not None or is_causal is False or not getattr(module, "is_causal", True):
        raise NotCoveredError("its attention has a mask of its own")
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    return _current.get().attend(query, key, value, scale, sliding_window or None, s_aux), None


AttentionInterface.register(_NAME, _packed_attention)
