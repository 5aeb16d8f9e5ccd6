"""Guessing a reply's next tokens from its context, which proofs and answers quote."""

from collections.abc import Sequence

# The longer the end of the text has matched an earlier place, the further that place is trusted.
_MATCH_TO_GUESSES = ((24, 16), (12, 6), (6, 2), (3, 1))


def draft(tokens: Sequence[int], longest: int) -> list[int]:
    """What followed the last earlier occurrence of the end of `tokens`. It may be nothing."""
    if longest <= 0:
        return []
    text = "".join(map(chr, tokens))  # str.rfind is the fast search
    for matched, guesses in _MATCH_TO_GUESSES:
        found = text.rfind(text[-matched:], 0, -1)
        if found >= 0:
            following = tokens[found + matched :]
            return [following[at % len(following)] for at in range(min(guesses, longest))]
    return []
