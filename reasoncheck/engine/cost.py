"""`--rc-dry-run`: what a run would ask of the model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reasoncheck.core.request import Generate, Output, Request
from reasoncheck.engine.plan import Plan
from reasoncheck.models.backend import Prepared
from reasoncheck.replies.thinking import THINK

FOLLOW_UPS = "Follow-ups are counted as if each reply were a thought that fills its token limit."
_CHARACTERS_A_TOKEN = 4
_EIGHT_TOKENS = "then that must have been this one. "


def longest_reply(request: Request, number: int) -> Output:
    """Stands in for a reply that is not known. Its `number` keeps it apart from the others."""
    tokens = request.max_tokens if isinstance(request, Generate) else 0
    return Output(THINK.around(f"{number} {_EIGHT_TOKENS * (tokens // 8)}"), "stop")


def cost_lines(
    plan: Plan, missing: Sequence[Prepared], cached: int, refused: Sequence[str], note: str
) -> Iterator[str]:
    """`missing` is what the cache lacks, and `refused` says why each other request cannot run."""
    cases = Counter(case.check for case in plan.due() if case.offset is not None)
    by_check = ", ".join(f"{count:,} {check}" for check, count in cases.items())
    yield f"cases: {cases.total():,}" + (f" ({by_check})" if cases else "")
    yield (
        f"requests: {len(missing) + cached:,}, of which the cache has {cached:,} "
        f"and {len(missing):,} are to compute"
    )
    read = sum(len(item.tokens) or len(item.text) // _CHARACTERS_A_TOKEN for item in missing)
    guessed = any(not item.tokens for item in missing)
    about = f"about {read:,}, at {_CHARACTERS_A_TOKEN} characters a token"
    yield f"prompt tokens to compute: {about if guessed else f'{read:,}'}"
    replies = [item.request for item in missing if isinstance(item.request, Generate)]
    yield f"reply tokens to compute: at most {sum(reply.max_tokens for reply in replies):,}"
    if note and replies:
        yield note
    if weighed := len(missing) - len(replies):
        yield f"{weighed:,} of the requests weigh words, which takes many passes over the prompt."
    for reason, count in Counter(refused).most_common(3):
        yield f"{count:,} more cannot be run: {reason}"
    if plan.open_ended or plan.users_checks:
        yield "What your own tests ask is not known until they run."
    yield "This was a dry run. No weights were loaded, and no gate was decided."
