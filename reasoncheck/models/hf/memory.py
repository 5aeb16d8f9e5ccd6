"""The keys and values of a batch: one copy of the shared prefix, and each row's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

Layer = tuple[Tensor, Tensor]  # keys and values, each (1, heads, tokens, size)


@dataclass(frozen=True)
class Trunk:
    """A prefix that every row of a batch attends to."""

    tokens: list[int] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)

    def cut(self, length: int) -> "Trunk":
        if not length:
            return Trunk()
        layers = [(k[:, :, :length].clone(), v[:, :, :length].clone()) for k, v in self.layers]
        return Trunk(self.tokens[:length], layers)

    def grown(self, tokens: list[int], branches: "Branches") -> "Trunk":
        """With the one row of `branches`, which holds `tokens`."""
        layers = []
        for index in range(len(branches.layers)):
            new = branches.view(index, 0, 1, 0, len(tokens))
            pieces = zip(*self.layers[index : index + 1], new, strict=True)
            keys, values = (torch.cat(each, dim=2).contiguous() for each in pieces)
            layers.append((keys, values))
        return Trunk(self.tokens + tokens, layers)


@dataclass(eq=False)
class Branches:
    """Room for `rows` continuations of a trunk, of `capacity` tokens each.

    A layer is (heads, rows * capacity, size), with each key followed by its value.
    """

    rows: int = 0
    capacity: int = 0
    layers: list[Tensor] = field(default_factory=list)
    _key_sizes: list[int] = field(default_factory=list)

    def layer(self, index: int, like: Tensor, key_size: int) -> Tensor:
        """Made on first use, so that it has the shape, dtype and device of that layer's states."""
        if index == len(self.layers):
            # Zeros, since a masked slot that held a NaN would still spoil the sum.
            self.layers.append(like.new_zeros(len(like), self.rows * self.capacity, like.shape[2]))
            self._key_sizes.append(key_size)
        return self.layers[index]

    def view(self, index: int, row: int, rows: int, start: int, end: int) -> Layer:
        """Keys and values as (rows, heads, tokens, size), in two calls for speed."""
        states, size = self.layers[index], self._key_sizes[index]
        heads, slots, both = states.shape
        strides = (self.capacity * both, slots * both, both, 1)
        offset = row * strides[0] + start * strides[2]
        return (
            states.as_strided((rows, heads, end - start, size), strides, offset),
            states.as_strided((rows, heads, end - start, both - size), strides, offset + size),
        )

    def resize(self, rows: int, capacity: int) -> None:
        """A layer at a time, so that the old and the new never both take their whole room."""
        kept = (slice(None), slice(min(rows, self.rows)), slice(min(capacity, self.capacity)))
        for index, old in enumerate(self.layers):
            new = old.new_zeros(len(old), rows, capacity, old.shape[2])
            new[kept] = old.view(len(old), self.rows, self.capacity, -1)[kept]
            self.layers[index] = new.flatten(1, 2)
        self.rows, self.capacity = rows, capacity

    def copy_of(self, row: int) -> "Branches":
        slots = slice(row * self.capacity, (row + 1) * self.capacity)
        layers = [states[:, slots].clone() for states in self.layers]
        return Branches(1, self.capacity, layers, [*self._key_sizes])

    def move(self, sources: Sequence[int], targets: Sequence[int]) -> None:
        devices = {states.device for states in self.layers}
        indexes = {device: torch.tensor([sources, targets]).to(device) for device in devices}
        for states in self.layers:
            source, target = indexes[states.device]
            by_row = states.view(len(states), self.rows, -1)
            by_row.index_copy_(1, target, by_row.index_select(1, source))
