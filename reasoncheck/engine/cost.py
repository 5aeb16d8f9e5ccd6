"""`--rc-dry-run`: what a run would ask of the model."""

from collections import Counter
from collections.abc import Iterator

from reasoncheck.core.request import Generate, Output, Request
from reasoncheck.engine.limit import USUAL
from reasoncheck.engine.scheduler import Scheduler
from reasoncheck.engine.workload import Workload
from reasoncheck.replies.thinking import THINK

_CHARACTERS_A_TOKEN = 4
_EIGHT_TOKENS = "then that must have been this one. "


def cost_lines(work: Workload, scheduler: Scheduler, *, may_think: bool) -> Iterator[str]:
    """`scheduler` has planned the work's requests, and has run none."""
    plan, is_supposed = work.plan, _plan_follow_ups(work, scheduler)
    missing, cached, refused = scheduler.outstanding()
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
    if replies and may_think:
        yield f"If the model turns out to think, each reply may take {USUAL:,} or more."
    if replies and is_supposed:
        yield "Follow-ups are counted as if each reply were a thought that fills its token limit."
    if weighed := len(missing) - len(replies):
        yield f"{weighed:,} of the requests weigh words, which takes many passes over the prompt."
    for reason, count in Counter(refused).most_common(3):
        yield f"{count:,} more cannot be run: {reason}"
    if plan.open_ended or plan.users_checks:
        yield "What your own tests ask is not known until they run."
    yield "This was a dry run. No weights were loaded, and no gate was decided."


def _plan_follow_ups(work: Workload, scheduler: Scheduler) -> bool:
    """True if any reply that they follow up is not cached, and had to be supposed."""
    supposed: dict[Request, Output] = {}

    def reply(request: Request) -> Output:
        tokens = request.max_tokens if isinstance(request, Generate) else 0
        # The number keeps it apart from the others.
        longest = THINK.around(f"{len(supposed)} {_EIGHT_TOKENS * (tokens // 8)}")
        return scheduler.known(request) or supposed.setdefault(request, Output(longest, "stop"))

    scheduler.plan(work.follow_ups(work.plan.due(), lambda asked: list(map(reply, asked))))
    return bool(supposed)
