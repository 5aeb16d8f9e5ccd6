"""Writing replies: a batch at a time, and the plain way that it is tested against."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from heapq import nlargest

import numpy as np

from reasoncheck.models.batching import WORTH_SHARING, Budget, ContinuousBatcher, shared_length
from reasoncheck.models.decoding import GrowingReply
from reasoncheck.models.drafting import Drafter
from reasoncheck.models.llama.runtime import STEP_TOKENS, ComputeError, Logits, Runtime, Segment

Tokens = Sequence[int]

PREFIX = 0  # the sequence that holds what a whole batch shares
BLOCK = 64


class GgufReply(GrowingReply):
    def segment(self, sequence: int, draft: Sequence[int] = ()) -> Segment:
        """The last token, which the model has yet to see, and any guesses at the next."""
        seen = len(self.prompt) + len(self.tokens) - 1
        return Segment(sequence, seen, [(self.tokens or self.prompt)[-1], *draft])

    def advance(self, logits: Logits) -> int:
        """Add the token that follows from these logits, and return it."""
        token = int(logits.argmax())
        if not np.isfinite(logits[token]):
            raise ComputeError("the logits are NaN or infinite")
        if self.options.temperature:
            token = self._sample(logits)
        return self.take(token)

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(self._seed)

    def _sample(self, logits: Logits) -> int:
        """An exponential race, whose winner rarely changes when a batch rounds differently."""
        options = self.options
        scores = (logits.astype(np.float64) - logits.max()) / options.temperature
        if 0 < options.top_k < len(scores):
            scores[scores < np.partition(scores, -options.top_k)[-options.top_k]] = -np.inf
        chances = np.exp(scores)
        chances /= chances.sum()
        if options.top_p < 1:
            order = np.argsort(-chances, kind="stable")
            chances[order[1:][chances[order].cumsum()[:-1] >= options.top_p]] = 0
        waits = self._random.exponential(size=len(chances))
        return int((chances / np.maximum(waits, 1e-300)).argmax())


class PrefixCache:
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
        if runtime.rewinds and not runtime.slides and runtime.holds_start_of(PREFIX):
            kept = shared_length(self._tokens, tokens) // BLOCK * BLOCK
        if kept:
            runtime.drop(PREFIX, kept)
        else:
            runtime.clear()
        for start in range(kept, len(tokens), BLOCK):
            runtime.feed([Segment(PREFIX, start, tokens[start : start + BLOCK])])
        self._tokens = tokens


def prefill(runtime: Runtime, shared: int, prompts: list[list[int]], sequences: list[int]) -> None:
    """Leave sorted `prompts` in `sequences`. The prefix holds their first `shared` tokens."""
    forks = [(PREFIX, shared, range(len(prompts)))]
    while forks:
        parents, forks, spans = forks, [], []
        for parent, start, rows in parents:
            for group in _prefix_groups(prompts, rows, start):
                first, sequence = prompts[group[0]], sequences[group[0]]
                end = shared_length(first, prompts[group[-1]])
                if sequence != parent:
                    runtime.copy(parent, sequence)
                spans.append(Segment(sequence, start, first[start:end]))
                if len(group) > 1:
                    forks.append((sequence, end, group))
        runtime.feed(spans)


def cells_needed(lengths: Sequence[int], shared: int, budget: Budget) -> int:
    """For rows that may reach `lengths`, however many of them run at once."""
    together = shared + sum(length - shared for length in nlargest(budget.rows, lengths))
    return max(min(together, budget.tokens), *lengths)


def _prefix_groups(prompts: Sequence[Tokens], rows: range, start: int) -> Iterator[range]:
    """Runs of rows that go on alike for a good while after `start`."""
    first = rows.start
    for row in rows[1:]:
        if shared_length(prompts[row - 1], prompts[row]) < start + WORTH_SHARING:
            yield range(first, row)
            first = row
    yield range(first, rows.stop)


def generate_plainly(runtime: Runtime, reply: GgufReply) -> None:
    runtime.reserve(len(reply.prompt) + reply.room)
    runtime.clear()
    runtime.feed([Segment(0, 0, reply.prompt[:-1])])
    while reply.finish is None:
        reply.advance(runtime.step([reply.segment(0)])[0])


def generate_together(
    runtime: Runtime, prefix: PrefixCache, replies: Sequence[GgufReply], budget: Budget
) -> None:
    """Each step computes every running reply's next token, and checks a draft of those after."""
    ordered = sorted(replies, key=_seen)
    first = _seen(ordered[0])
    shared = shared_length(first, _seen(ordered[-1]))
    cells = cells_needed([len(reply.prompt) + reply.room for reply in ordered], shared, budget)
    budget.tried = cells if ordered[1:] else 0
    runtime.reserve(cells)
    prefix.become(first[:shared])
    drafter, batcher = Drafter(first[:shared]), ContinuousBatcher(ordered, shared, budget, sum)
    sequences: dict[GgufReply, int] = {}
    while True:
        leaving, arriving = batcher.schedule()
        for reply in leaving:
            runtime.drop(sequences.pop(reply))
        if not batcher.running:
            return
        arriving.sort(key=_seen)
        drafter.follow(leaving, arriving)
        free = sorted(set(range(1, 1 + budget.rows)) - set(sequences.values()))
        sequences.update(zip(arriving, free, strict=False))
        if arriving:
            prefill(runtime, shared, list(map(_seen, arriving)), free)
        _step(runtime, sorted(sequences.items(), key=lambda item: item[1]), drafter)


def _seen(reply: GgufReply) -> list[int]:
    return [*reply.prompt, *reply.tokens][:-1]


def _step(runtime: Runtime, rows: list[tuple[GgufReply, int]], drafter: Drafter) -> None:
    """Give each row a token, and another for as long as its draft was what the model chose."""
    longest = STEP_TOKENS // len(rows) - 1 if runtime.rewinds else 0
    # A drafted token costs one token's work. If right it saves that, and its share of a step.
    least_chance = 1 / (1 + runtime.tuning.step_cost / len(rows))
    segments = [
        reply.segment(sequence, drafter.draft(reply, min(longest, reply.room - 1), least_chance))
        for reply, sequence in rows
    ]
    logits = runtime.step(segments)
    for (reply, sequence), (_, _, tokens) in zip(rows, segments, strict=True):
        for at, drafted in enumerate([*tokens[1:], None]):
            token = reply.advance(logits[at])
            drafter.observe(reply, token)
            if reply.finish or token != drafted:
                break
        logits = logits[len(tokens) :]
        if len(tokens) > 1 and not reply.finish:
            runtime.drop(sequence, reply.segment(sequence).start)
