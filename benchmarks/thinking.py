"""The thinking check's forced answers, against the first replies that they follow up."""

from dataclasses import replace
from functools import partial

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import loaded, model_name, run_plan, scaled
from reasoncheck.checks.thinking.case import OTHERS, OWN
from reasoncheck.checks.thinking.cuts import SHARES, forced_request, given_thoughts, thinking_in
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.replies.thinking import THINK

LIMIT = 384
_TOPICS = ("gravity", "inflation", "evolution", "a compiler", "democracy", "a volcano", "chess")
_TOPICS += ("a vaccine", "the calendar", "a glacier", "radio", "a bridge")


def measure(scale: float = 1.0) -> list[Ratio]:
    """Any model's long reply stands in for a thought, and its neighbours' for the other two."""
    count = max(3, scaled(len(_TOPICS), scale))
    texts = [f"Explain {_TOPICS[n % len(_TOPICS)]} in detail. ({n})" for n in range(count)]
    requests = [Generate(Prompt(text, text), LIMIT) for text in texts]
    backend = loaded(ModelOptions(model=model_name(), temperature=0.7))
    replies, first = timed(partial(run_plan, backend, requests))
    thoughts = [replace(reply, text=THINK.around(reply.text)) for reply in replies]
    forced = []
    for at, request in enumerate(requests):
        own = thinking_in(thoughts[at])
        assert own, "the model wrote nothing"
        given = given_thoughts({role: thoughts[at - n] for n, role in enumerate((OWN, *OTHERS))})
        forced.append([forced_request(request, own, words, 2) for words in given.values()])
    tokens = sum(reply.reply_tokens or 0 for reply in replies) // count
    ratios = []
    for name, each in (("5 cuts", len(SHARES)), ("5 cuts and 2 other thoughts", None)):
        _, ours = timed(partial(run_plan, backend, [r for case in forced for r in case[:each]]))
        work = f"forced answers of {count} cases: {name}"
        ratios.append(Ratio(work, "their first replies", ours, first, 1, f"{tokens} tokens each"))
    return ratios
