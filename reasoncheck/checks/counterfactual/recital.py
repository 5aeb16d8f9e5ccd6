"""Telling a reply that recites its passage from one that answers."""

import re
from itertools import groupby, pairwise

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.replies.bystanders import third_parties
from reasoncheck.checks.counterfactual.replies.comparatives import CONCLUDES
from reasoncheck.checks.counterfactual.words import keys_of, without_qualifier

_CLAUSE = re.compile(r"[^\W\d](?:[^.!?;:,\n]|(?<=\d),)*")


def without_recital(reply: str, pair: Pair) -> str:
    """The reply less any comparison of the two entities that it only retells with the passage.

    A recital is two of the passage's statements in a row, or three if they are reworded. One that
    is quoted alone, or said again after the recital, has been picked out as the answer, and stays.
    """
    if len(clauses := list(_CLAUSE.finditer(reply))) < 2:
        return reply
    names = {key for name in pair.entities(False) for key in keys_of(without_qualifier(name))}
    others = third_parties(pair.context, pair.entities(False))
    told = {keys_of(clause) for clause in _CLAUSE.findall(pair.context)}
    # Where the passage compares many people, a statement is known by whom it names.
    people = others | names
    told_of = {people.intersection(keys): keys for keys in told if others}
    said = [
        (clause, keys, keys if keys in told else told_of.get(people.intersection(keys)))
        for clause in clauses
        if len(keys := keys_of(clause[0])) > 2 or people.intersection(keys)
        if keys in told or people.intersection(keys)
    ]
    kept, start = [], 0
    for is_retold, group in groupby(said, key=lambda item: item[2] is not None):
        run, worded, sources = zip(*group, strict=True)
        if not is_retold or len(set(sources)) < (2 if worded == sources else 3):
            continue
        is_said_again = sources.count(sources[-1]) > min(map(sources.count, set(sources)))
        leads = [reply[one.end() : other.end()].lower() for one, other in pairwise(run)]
        concludes = is_said_again or list(filter(CONCLUDES.search, leads)) == leads[-1:]
        for clause, source in zip(run[: -1 if concludes else None], sources, strict=False):
            if names.issubset(source):
                kept.append(reply[start : clause.start()])
                start = clause.end()
    return "".join([*kept, reply[start:]])
