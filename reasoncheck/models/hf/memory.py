"""The keys and values of a batch: one copy of the shared prefix, and each row's own."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

Layer = tuple[Tensor, Tensor]  # keys and values, each (rows, heads, tokens, size)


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

    def grown(self, tokens: list[int], layers: list[Layer]) -> "Trunk":
        if self.layers:
            layers = [
                (torch.cat([old[0], new[0]], dim=2), torch.cat([old[1], new[1]], dim=2))
                for old, new in zip(self.layers, layers, strict=True)
            ]
        return Trunk(self.tokens + tokens, layers)


@dataclass
class Branches:
    """Room for `rows` continuations of a trunk, of `capacity` tokens each."""

    trunk: Trunk
    rows: int
    capacity: int
    layers: list[Layer] = field(default_factory=list)

    def layer(self, index: int, key: Tensor, value: Tensor) -> Layer:
        """Made on first use, so that it has the shape, dtype and device of that layer's states."""
        if index == len(self.layers):
            # Zeros, since a masked slot that held a NaN would still spoil the sum.
            keys, values = (
                like.new_zeros(self.rows, like.shape[1], self.capacity, like.shape[3])
                for like in (key, value)
            )
            self.layers.append((keys, values))
        return self.layers[index]

    def move(self, source: int, target: int) -> None:
        for layer in self.layers:
            for states in layer:
                states[target] = states[source]
