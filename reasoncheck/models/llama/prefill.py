"""Computing a batch's prompts, with each shared prefix computed and stored once."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from reasoncheck.models.llama.runtime import Runtime, Span
from reasoncheck.models.prefix import shared_length

Tokens = Sequence[int]

TRUNK = 0  # the sequence that holds what a whole batch shares
BLOCK = 64
WORTH_SHARING = 16


class Trunk:
    """The prefix that a batch shares, kept for the next one.

    It is computed in fixed blocks and only whole blocks are kept, so that a kept block is, bit
    for bit, what computing it again would give.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._tokens: list[int] = []

    def become(self, tokens: list[int]) -> None:
        runtime = self._runtime
        kept = 0
        if runtime.rewinds and not runtime.slides and runtime.holds_start_of(TRUNK):
            kept = shared_length(self._tokens, tokens) // BLOCK * BLOCK
        if kept:
            runtime.drop(TRUNK, kept)
        else:
            runtime.clear()
        for start in range(kept, len(tokens), BLOCK):
            runtime.feed([Span(TRUNK, start, tokens[start : start + BLOCK])])
        self._tokens = tokens


def prefill(runtime: Runtime, trunk: Trunk, prompts: Sequence[list[int]]) -> int:
    """Leave sorted `prompts` in sequences 1, 2 and so on. Returns the length that all share."""
    shared = shared_length(prompts[0], prompts[-1])
    trunk.become(prompts[0][:shared])
    forks = [(TRUNK, shared, range(len(prompts)))]
    while forks:
        parents, forks, spans = forks, [], []
        for parent, start, rows in parents:
            for family in _families(prompts, rows, start):
                first, sequence = prompts[family[0]], family[0] + 1
                end = shared_length(first, prompts[family[-1]])
                if sequence != parent:
                    runtime.copy(parent, sequence)
                spans.append(Span(sequence, start, first[start:end]))
                if len(family) > 1:
                    forks.append((sequence, end, family))
        runtime.feed(spans)
    return shared


def cells_needed(prompts: Sequence[Tokens]) -> int:
    """No fewer than the cells that `prefill` uses for these sorted prompts."""
    saved = (max(0, shared_length(*pair) - WORTH_SHARING) for pair in pairwise(prompts))
    return sum(map(len, prompts)) - sum(saved)


def _families(prompts: Sequence[Tokens], rows: range, start: int) -> Iterator[range]:
    """Runs of rows that go on alike for a good while after `start`."""
    first = rows.start
    for row in rows[1:]:
        if shared_length(prompts[row - 1], prompts[row]) < start + WORTH_SHARING:
            yield range(first, row)
            first = row
    yield range(first, rows.stop)
