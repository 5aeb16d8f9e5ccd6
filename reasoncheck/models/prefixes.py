"""The tokens that prompts begin with alike, which need computing only once."""

from collections.abc import Sequence

WORTH_SHARING = 16  # tokens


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


def shared_by_all(sequences: Sequence[Sequence[object]]) -> int:
    """The length of the prefix that one or more sequences all have."""
    return min(shared_length(sequences[0], each) for each in sequences)
