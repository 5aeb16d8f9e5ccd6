"""Random choices that are the same on every machine and in every version of Python."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

from reasoncheck.core.digest import digest

T = TypeVar("T")


class Dice:
    """Of `random`, Python promises to keep only `random()` from a given seed, so all uses that."""

    def __init__(self, *seed: object) -> None:
        self.fraction = random.Random(int(digest(*seed), 16)).random

    @classmethod
    def unhashed(cls, seed: int) -> "Dice":
        """Seeded by the number itself, which is how the pair suites were drawn."""
        dice = cls()
        dice.fraction = random.Random(seed).random
        return dice

    def number(self, least: int, most: int) -> int:
        return least + self.below(most - least + 1)

    def word(self, words: str) -> str:
        return self.pick(words.split())

    def below(self, limit: int) -> int:
        return int(self.fraction() * limit)

    def coin(self) -> bool:
        return self.fraction() < 0.5

    def pick(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self.fraction())
