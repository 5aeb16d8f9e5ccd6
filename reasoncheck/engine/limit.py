"""The token limit of a model that thinks before it answers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from reasoncheck.core.errors import UsageError
from reasoncheck.core.request import Generate, Output, Prompt, Request
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.engine.options import OptionTable
from reasoncheck.models.backend import Outcome
from reasoncheck.replies.loops import find_loop
from reasoncheck.replies.thinking import without_thinking

USUAL = 4096
LONG = 16_384
HANDFUL = 8
_SMALLEST = 256
_FEWEST_TO_STOP = 4
_FEWEST_WORDS = 8  # less is a template's empty block, or a remark
_QUESTION = "Ann is older than Bo, and Bo is older than Cy. Who is the youngest?"
_PROBE = Prompt(f"Question: {_QUESTION}\nAnswer:", _QUESTION)
SHORT_PROBE = Generate(_PROBE, 64)

Lookup = Callable[[Request], Outcome | None]


def was_given(options: OptionTable, settings: Settings) -> bool:
    """Whether the user set a limit, for all replies or for one check's."""
    values = settings.to_json()
    limits = (option for option in options if option.name.endswith("max_tokens"))
    return any(values.get(option.name, option.default) != option.default for option in limits)


def free_to_think(requests: Iterable[Request]) -> list[Generate]:
    """A begun reply has its thinking closed already."""
    return [r for r in requests if isinstance(r, Generate) and not r.prompt.begun]


def thinks(outcome: Outcome | None) -> bool:
    if not isinstance(outcome, Output):
        return False
    answer, unfinished = without_thinking(outcome.text, outcome.finish)
    # A service that hides the thinking still counts it, and a token is at least one byte.
    hidden = (outcome.reply_tokens or 0) > len(outcome.text.encode(errors="replace")) + 16
    shown = len(outcome.text.split()) - len(answer.split()) >= _FEWEST_WORDS
    return unfinished or shown or (hidden and outcome.finish == "stop")


def probe(reply: Lookup) -> tuple[Output, int] | None:
    """The whole reply to the probe, and the largest limit under which the model took it."""
    limit = USUAL
    while limit >= _SMALLEST:
        if isinstance(outcome := reply(Generate(_PROBE, limit)), Output):
            return outcome, limit
        limit //= 2
    return None


def allowance(
    probed: tuple[Output, int] | None,
    requests: Sequence[Generate],
    fits: Callable[[Request], bool],
    settings: Settings,
) -> int | None:
    """One of a few fixed limits, so that like models get the same. None if no larger one fits."""
    output, limit = probed or (Output(), USUAL)
    at_length = (output.reply_tokens or len(output.text) // 4) > USUAL // 4
    if limit == USUAL and (at_length or settings.of(RunOptions).suite == "hard"):
        limit = LONG
    longest = max(requests, key=lambda request: len(request.prompt.raw))
    while limit > max(request.max_tokens for request in requests):
        if fits(replace(longest, max_tokens=limit)):
            return limit
        limit //= 2
    return None


def require_finished_thinking(requests: Sequence[Generate], reply: Lookup) -> None:
    """Stop a run whose first replies all ran out of tokens before they came to an answer.

    A model that loops is let go on, since it would do no better under another limit.
    """
    first = list(dict.fromkeys(requests))[:HANDFUL]
    if len(first) >= _FEWEST_TO_STOP and all(_cut_off(reply(request)) for request in first):
        limit = max(request.max_tokens for request in first)
        raise UsageError(
            f"the model was still thinking when the limit of {limit:,} tokens cut off each of the "
            f"first {len(first)} replies. Try --rc-max-tokens={max(4 * limit, USUAL)}, or turn its "
            "thinking off, as with --rc-template-kwargs='{\"enable_thinking\": false}'."
        )


def _cut_off(outcome: Outcome | None) -> bool:
    if not isinstance(outcome, Output) or outcome.finish == "stop":
        return False
    return without_thinking(outcome.text, outcome.finish).still_thinking and not find_loop(
        outcome.text
    )
