"""The keys and values of a batch: one copy of the shared prefix, and each row's own.

Running rows lie in buckets of like length, each of which is one call to an attention kernel.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from reasoncheck.models.hf.reply import TorchReply

Layer = tuple[Tensor, Tensor]  # keys and values, each (1, heads, tokens, size)
Needs = Callable[[TorchReply], int]

_ROOM_STEP = 64


@dataclass(frozen=True)
class PrefixCache:
    """A prefix that every row of a batch attends to."""

    tokens: list[int] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)

    def cut(self, length: int) -> "PrefixCache":
        if not length:
            return PrefixCache()
        layers = [(k[:, :, :length].clone(), v[:, :, :length].clone()) for k, v in self.layers]
        return PrefixCache(self.tokens[:length], layers)

    def grown(self, tokens: list[int], cache: "KVCache") -> "PrefixCache":
        """With the one row of `cache`, which holds `tokens`."""
        layers = []
        for index in range(len(cache.layers)):
            new = cache.view(index, 0, 1, 0, len(tokens))
            pieces = zip(*self.layers[index : index + 1], new, strict=True)
            keys, values = (torch.cat(each, dim=2).contiguous() for each in pieces)
            layers.append((keys, values))
        return PrefixCache(self.tokens + tokens, layers)


@dataclass(eq=False)
class KVCache:
    """Room for `rows` continuations of a prefix, of `capacity` tokens each.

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

    def copy_of(self, row: int) -> "KVCache":
        slots = slice(row * self.capacity, (row + 1) * self.capacity)
        layers = [states[:, slots].clone() for states in self.layers]
        return KVCache(1, self.capacity, layers, [*self._key_sizes])

    def move(self, sources: Sequence[int], targets: Sequence[int]) -> None:
        devices = {states.device for states in self.layers}
        indexes = {device: torch.tensor([sources, targets]).to(device) for device in devices}
        for states in self.layers:
            source, target = indexes[states.device]
            by_row = states.view(len(states), self.rows, -1)
            by_row.index_copy_(1, target, by_row.index_select(1, source))


@dataclass(eq=False)
class LengthBucket:
    """Rows that share one rectangle of memory, so that each takes the room of the longest.

    All of a row's tokens past the prefix have their keys stored, except the last.
    """

    rows: list[TorchReply] = field(default_factory=list)
    cache: KVCache = field(default_factory=KVCache)

    def remove(self, leaving: Sequence[TorchReply]) -> None:
        """The last rows fill the gaps, so that those left stay side by side."""
        stays = [row not in leaving for row in self.rows]
        count = sum(stays)
        gaps = [at for at in range(count) if not stays[at]]
        movers = [at for at in range(count, len(stays)) if stays[at]]
        for gap, mover in zip(gaps, movers, strict=True):
            self.rows[gap] = self.rows[mover]
        del self.rows[count:]
        if gaps:
            self.cache.move(movers, gaps)

    def fit(self, needs: Needs) -> None:
        rows, held = len(self.rows), self.cache
        capacity = _room(max(map(needs, self.rows)))
        wasteful = 4 * rows * capacity < 3 * held.rows * held.capacity
        if wasteful or rows > held.rows or capacity > held.capacity:
            held.resize(rows, capacity)


class LengthBuckets:
    """Each holds up to `most` rows of like length. If `most` is None, one holds all rows."""

    def __init__(self, most: int | None) -> None:
        self._most = most
        self._buckets: list[LengthBucket] = []

    def __iter__(self) -> Iterator[LengthBucket]:
        return iter(self._buckets)

    def memory(self, lengths: list[int]) -> int:
        """In tokens. Rows of like length may take up to one more step of room each."""
        rooms = list(map(_room, lengths))
        return sum(rooms) if self._most else len(rooms) * max(rooms)

    def rearrange(
        self, leaving: Sequence[TorchReply], arriving: Sequence[TorchReply], needs: Needs
    ) -> list[tuple[KVCache, int]]:
        """Make room for one more pass, and give the place of each row that arrives."""
        for bucket in self._buckets if leaving else ():
            bucket.remove(leaving)
        self._buckets = [bucket for bucket in self._buckets if bucket.rows]
        for bucket in [*self._buckets]:
            while not self._may_share(bucket.rows, needs):
                self._set_apart(bucket, max(bucket.rows, key=needs))
        places = []
        for row in arriving:
            if not self._buckets or not self._may_share([*self._buckets[-1].rows, row], needs):
                self._buckets.append(LengthBucket())
            places.append((self._buckets[-1].cache, len(self._buckets[-1].rows)))
            self._buckets[-1].rows.append(row)
        for bucket in self._buckets:
            bucket.fit(needs)
        return places

    def _may_share(self, rows: Sequence[TorchReply], needs: Needs) -> bool:
        if not self._most:
            return True
        lengths = list(map(needs, rows))
        return len(rows) <= self._most and max(lengths) - min(lengths) <= _ROOM_STEP

    def _set_apart(self, bucket: LengthBucket, row: TorchReply) -> None:
        self._buckets.append(LengthBucket([row], bucket.cache.copy_of(bucket.rows.index(row))))
        bucket.remove([row])


def _room(length: int) -> int:
    return length + -length % _ROOM_STEP
