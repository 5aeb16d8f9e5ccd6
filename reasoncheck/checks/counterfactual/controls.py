"""Controls: other ways of asking a pair, which say why a model fails it."""

import re
from collections.abc import Collection
from dataclasses import replace

from reasoncheck.checks.counterfactual.options import NO_CONTEXT, ORDER
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.core.request import Span

# What goes with a name when it moves: its article, its quotes and its qualifier.
_BEFORE = re.compile(r"""(?:\bthe )?["“‘']?$""")
_AFTER = re.compile(r"""["”’']?(?: ?\([^()]*\))?""")
_DESCRIBED = re.compile(r"(?:[,:] |^(?:Was|Is|Did) )(?!out of|of |between)(?:\S+ )*[a-z]+ $")
_JOINT = re.compile(r"\s*,?\s*(?:or|and)\s+", re.IGNORECASE)


def with_controls(pair: Pair, wanted: Collection[str]) -> Pair:
    """The pair with those of the wanted controls that it allows, and no others.

    A pair with no context has no such control, and nor has one whose entities cannot change
    places without changing what is asked.
    """
    if not wanted and not pair.controls:
        return pair
    reordered = (pair.reordered or _reordered(pair)) if ORDER in wanted else ()
    allowed = {ORDER: bool(reordered), NO_CONTEXT: NO_CONTEXT in wanted and bool(pair.context)}
    controls = tuple(name for name, possible in allowed.items() if possible)
    return replace(pair, controls=controls, reordered=reordered)


def controlled(pair: Pair) -> dict[str, Pair]:
    """The pair as each of its controls asks it."""
    return {
        name: _asking(pair, pair.reordered) if name == ORDER else replace(pair, context="")
        for name in pair.controls
    }


def with_names_swapped(pair: Pair) -> Pair | None:
    """The pair with its entities named in the other order, unless that changes what is asked."""
    questions = pair.reordered or _reordered(pair)
    return _asking(pair, questions) if questions else None


def _asking(pair: Pair, questions: tuple[str, ...]) -> Pair:
    return replace(pair, question=questions[0], flipped_question=questions[1])


def _reordered(pair: Pair) -> tuple[str, ...]:
    questions = []
    for flipped in (False, True):
        text = pair.wording(flipped)
        spans = sorted(_widened(text, span) for span in pair.entity_spans(flipped))
        if not spans or not _JOINT.fullmatch(text, spans[0][1], spans[1][0]):
            return ()
        (a, b), (c, d) = spans
        if _runs_on(text[:a], text[d:]):
            return ()
        questions.append(text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:])
    return tuple(questions)


def _widened(text: str, span: Span) -> Span:
    before, after = _BEFORE.search(text, 0, span[0]), _AFTER.match(text, span[1])
    return before.start() if before else span[0], after.end() if after else span[1]


def _runs_on(before: str, after: str) -> bool:
    """Whether the names are only parts of what is compared, as in ", the band A or B"."""
    return bool(_DESCRIBED.search(before) or re.match(r"['’]s\b| [A-Z]", after))
