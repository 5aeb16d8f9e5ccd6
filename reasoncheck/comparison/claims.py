"""Which entity a reply asserts."""

from reasoncheck.comparison.pair import Pair
from reasoncheck.comparison.words import keys_of


def asserted(reply: str, pair: Pair, flipped: bool, finish: str | None) -> int | None:
    """0 for the pair's `answer`, 1 for its `flipped_answer`, and None when it cannot be told."""
    said = set(keys_of(reply))
    names = [set(keys_of(name)) for name in pair.entities(False)]
    found = [bool(said & (names[own] - names[1 - own])) for own in (0, 1)]
    return found.index(True) if found[0] != found[1] else None
