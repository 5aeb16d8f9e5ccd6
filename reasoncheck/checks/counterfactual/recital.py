"""Telling a reply that recites its passage from one that answers."""

import re
from itertools import groupby

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.words import keys_of, without_qualifier

_SENTENCE = re.compile(r"[^\W\d][^.!?;:\n]*")


def without_recital(reply: str, pair: Pair) -> str:
    """The reply less any comparison of the two entities that it only copies out with the passage.

    A recital is two or more of the passage's sentences in a row, in any order. One that is quoted
    alone, or said again after the recital, has been picked out as the answer, and stays.
    """
    said = list(_SENTENCE.finditer(reply))
    if len(said) < 2:
        return reply
    told = {keys_of(sentence) for sentence in _SENTENCE.findall(pair.context)}
    sizes = sorted({len(keys) for keys in told if len(keys) > 2}, reverse=True)
    words = [keys_of(sentence[0]) for sentence in said]
    copied = [keys if keys in told and len(keys) > 2 else () for keys in words]
    for at in range(len(said) - 1):
        # Words such as "The passage says that" may lead into a recital.
        if copied[at + 1] and not copied[at]:
            copied[at] = next((words[at][-n:] for n in sizes if words[at][-n:] in told), ())
    names = {key for name in pair.entities(False) for key in keys_of(without_qualifier(name))}
    kept, start = [], 0
    for is_copied, group in groupby(range(len(said)), key=lambda at: bool(copied[at])):
        places = list(group)
        if not is_copied or len(places) < 2:
            continue
        run = [copied[at] for at in places]
        concludes = run.count(run[-1]) > 1 and run.count(run[-2]) == 1 + (run[-2] == run[-1])
        for at in places[: -1 if concludes else None]:
            if names.issubset(copied[at]):
                kept.append(reply[start : said[at].start()])
                start = said[at].end()
    return "".join([*kept, reply[start:]])
