"""How much of their start two prompts share."""

from collections.abc import Sequence


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    """The length of the common prefix of two sequences of one type."""
    low, high = 0, min(len(first), len(second))
    while low < high:  # comparing slices keeps the loop over items out of Python
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
