"""Seeded samples and shards. Both go by unit, so twins are never parted."""

from collections import Counter
from collections.abc import Iterable, Sequence

from reasoncheck.core.digest import digest


def sample_units(units: Iterable[str], limit: int, seed: int) -> set[str]:
    """The units whose cases, one for each item of `units`, number at most `limit`.

    A unit's rank depends only on its name and the seed. A smaller sample is therefore part of a
    larger one, and the order of a file does not matter.
    """
    sizes = Counter(units)
    chosen: set[str] = set()
    for unit in sorted(sizes, key=lambda unit: digest("sample", seed, unit)):
        if sizes[unit] > limit:
            break
        chosen.add(unit)
        limit -= sizes[unit]
    return chosen


def some_units(units: Sequence[str], limit: int, seed: int) -> set[str]:
    """As `sample_units`, but a limit smaller than the first unit, such as 1 with twins, gets it."""
    return sample_units(units, limit, seed) or sample_units(set(units), 1, seed)


def shard_of(unit: str, shards: int) -> int:
    """The shard, from 1, that runs this unit in every check."""
    return int(digest("shard", unit)[:12], 16) % shards + 1
