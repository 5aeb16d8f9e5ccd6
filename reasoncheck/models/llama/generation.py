"""Writing replies: a batch at a time, and the plain way that it is tested against."""

from collections.abc import Sequence

from reasoncheck.models.llama.drafts import draft
from reasoncheck.models.llama.prefill import Trunk, cells_needed, prefill
from reasoncheck.models.llama.reply import Reply
from reasoncheck.models.llama.runtime import STEP_TOKENS, Runtime, Span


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
    prefill(runtime, trunk, prompts)
    running = dict(enumerate(ordered, 1))
    while running:
        longest = STEP_TOKENS // len(running) - 1 if runtime.rewinds else 0
        spans = [_next_span(sequence, reply, longest) for sequence, reply in running.items()]
        logits = runtime.step(spans)
        at = 0
        for span in spans:
            reply = running[span.sequence]
            for row, guess in enumerate([*span.tokens[1:], None], at):
                if reply.advance(logits[row]) != guess or reply.finish:
                    break
            at += len(span.tokens)
            if reply.finish:
                runtime.drop(span.sequence)
                del running[span.sequence]
            elif len(span.tokens) > 1:
                runtime.drop(span.sequence, len(reply.tokens) - 1)


def _next_span(sequence: int, reply: Reply, longest: int) -> Span:
    guesses = draft(reply.tokens, min(longest, reply.room - 1))
    return Span(sequence, len(reply.tokens) - 1, [reply.tokens[-1], *guesses])
