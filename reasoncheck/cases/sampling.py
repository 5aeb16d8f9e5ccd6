"""Seeded samples and shards. Both go by unit, so twins are never parted."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from reasoncheck.core.digest import digest


@dataclass(frozen=True)
class BaselineCases:
    """Among the settings that a check loads its cases with: its units in the run's baseline."""

    baseline_units: Collection[str] = ()


def sample_units(
    units: Iterable[str], limit: int, seed: int, first: Collection[str] = ()
) -> set[str]:
    """The units whose cases, one for each item of `units`, number at most `limit`.

    Those in `first`, such as a baseline's, come before any other. Apart from that, a unit's rank
    depends only on its name and the seed. A smaller sample is therefore part of a larger one, and
    the order of a file does not matter.
    """
    sizes = Counter(units)
    chosen: set[str] = set()
    for unit in sorted(sizes, key=sample_order(seed, first)):
        if sizes[unit] > limit:
            break
        chosen.add(unit)
        limit -= sizes[unit]
    return chosen


def sample_order(seed: int, first: Collection[str] = ()) -> Callable[[str], tuple[bool, str]]:
    """The key that sorts units as a sample takes them."""
    known = set(first)
    return lambda unit: (unit not in known, digest("sample", seed, unit))


def some_units(
    units: Sequence[str], limit: int, seed: int, first: Collection[str] = ()
) -> set[str]:
    """As `sample_units`, but a limit smaller than the first unit, such as 1 with twins, gets it."""
    return sample_units(units, limit, seed, first) or sample_units(set(units), 1, seed, first)


def shard_of(unit: str, shards: int) -> int:
    """The shard, from 1, that runs this unit in every check."""
    return int(digest("shard", unit)[:12], 16) % shards + 1
