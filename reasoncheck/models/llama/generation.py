"""Writing replies: a batch at a time, and the plain way that it is tested against."""

from collections.abc import Sequence
from typing import NamedTuple

from reasoncheck.models.drafting import Drafter, Followers
from reasoncheck.models.llama.prefill import Trunk, cells_needed, prefill
from reasoncheck.models.llama.reply import Reply
from reasoncheck.models.llama.runtime import STEP_TOKENS, Logits, Runtime, Span


class _Row(NamedTuple):
    reply: Reply
    context: Followers


def generate_plainly(runtime: Runtime, reply: Reply) -> None:
    runtime.reserve(len(reply.tokens) + reply.room)
    runtime.clear()
    runtime.feed([Span(0, 0, reply.tokens[:-1])])
    while reply.finish is None:
        reply.advance(runtime.step([Span(0, len(reply.tokens) - 1, reply.tokens[-1:])])[0])


def generate_together(runtime: Runtime, trunk: Trunk, replies: Sequence[Reply]) -> None:
    """Each step computes every unfinished reply's next token, and checks a draft of those after."""
    ordered = sorted(replies, key=lambda reply: reply.tokens[:-1])
    prompts = [reply.tokens[:-1] for reply in ordered]
    runtime.reserve(cells_needed(prompts) + sum(reply.room for reply in replies))
    shared = prefill(runtime, trunk, prompts)
    drafter = Drafter(prompts[0][:shared])
    running = {
        sequence: _Row(reply, Followers(reply.tokens[shared:]))
        for sequence, reply in enumerate(ordered, 1)
    }
    while running:
        spans = _next_spans(runtime, running, drafter)
        logits = runtime.step(spans)
        for span in spans:
            row = running[span.sequence]
            _advance(row, span.tokens[1:], logits, drafter)
            logits = logits[len(span.tokens) :]
            if row.reply.finish:
                runtime.drop(span.sequence)
                del running[span.sequence]
            elif len(span.tokens) > 1:
                runtime.drop(span.sequence, len(row.reply.tokens) - 1)


def _next_spans(runtime: Runtime, running: dict[int, _Row], drafter: Drafter) -> list[Span]:
    longest = STEP_TOKENS // len(running) - 1 if runtime.rewinds else 0
    # A drafted token costs one token's work. If right it saves that, and its share of a step.
    least_chance = 1 / (1 + runtime.tuning.step_cost / len(running))
    spans = []
    for sequence, (reply, context) in running.items():
        draft = drafter.draft(context, min(longest, reply.room - 1), least_chance)
        spans.append(Span(sequence, len(reply.tokens) - 1, [reply.tokens[-1], *draft]))
    return spans


def _advance(row: _Row, draft: Sequence[int], logits: Logits, drafter: Drafter) -> None:
    """Add a token, and another for as long as the draft was what the model chose."""
    for at, drafted in enumerate([*draft, None]):
        token = row.reply.advance(logits[at])
        drafter.observe(row.context, token)
        if row.reply.finish or token != drafted:
            return
