"""Comparison terms: which way each points, and what it measures."""

import re
from functools import lru_cache
from typing import NamedTuple

from reasoncheck.checks.counterfactual.words import keys_of, overlaps, word_set
from reasoncheck.core.request import Span

STUDY_FLIPS = {
    "first": "last",
    "earlier": "later",
    "later": "earlier",
    "older": "younger",
    "younger": "older",
    "more recently": "earlier",
}
# Words that point to the earlier of two things in time, and to the later.
EARLY = word_set("first earlier earliest older oldest elder eldest sooner before prior")
LATE = word_set("last later latest younger youngest newer newest recent recently after")

# Words that point to the greater of two amounts, and to the lesser, whatever is measured.
MORE = word_set("more most greater greatest larger largest bigger biggest higher highest")
LESS = word_set("less least fewer fewest smaller smallest lower lowest lesser")


class Dimension(NamedTuple):
    """The words of one measure. Beside its `noun`, those of `MORE` and `LESS` speak of it too."""

    more: frozenset[str]
    less: frozenset[str]
    noun: str


def _dimension(more: str, less: str, noun: str) -> Dimension:
    return Dimension(frozenset(more.split(", ")), frozenset(less.split(", ")), noun)


_DIMENSIONS = (
    _dimension("taller, tallest, higher", "shorter, shortest, lower", "height"),
    _dimension("longer, longest, more time", "shorter, shortest, less time", "length|duration"),
    _dimension("heavier, heaviest", "lighter, lightest", r"weigh\w*|mass"),
    _dimension("wider, widest, broader", "narrower, narrowest", "width"),
    _dimension("deeper, deepest", "shallower, shallowest", "depth"),
    _dimension("thicker, thickest", "thinner, thinnest", "thickness"),
    _dimension("hotter, hottest, warmer", "colder, coldest, cooler", "temperature"),
    _dimension("richer, wealthier", "poorer", "worth|wealth|money"),
    _dimension(
        "more expensive, most expensive, more costly, costlier, pricier, dearer, less affordable",
        "cheaper, cheapest, less expensive, least expensive, less costly, more affordable",
        r"cost\w*|pric\w+",
    ),
    _dimension(
        "faster, fastest, quicker, quickest, more quickly, less time",
        "slower, slowest, more slowly, more time, takes longer, took longer",
        "speed",
    ),
)
_EXISTS = r"(?:alive|around|existed|living|in (?:existence|business|print|operation))(?: for)?"
_PRESENT = r"(?:today|now|the present(?: day)?)"
_ROUNDABOUT_WAYS = {
    "later": r"(?:less long|not as long|(?:a )?(?:shorter|less) (?:time|while)) ago"
    rf"|less far (?:back(?: in time)?|in(?:to)? the past)|(?:closer|nearer) to {_PRESENT}"
    r"|in (?:the|a) (?:less distant|more recent) past",
    "earlier": r"(?:less|least) recent(?:ly)?|(?:longer|(?:a )?(?:longer|more) (?:time|while)) ago"
    rf"|f[ua]rther (?:back(?: in time)?|in(?:to)? the past|from {_PRESENT})"
    r"|in (?:the|a) more distant past",
    "older": rf"{_EXISTS} (?:(?:a |the )?longe(?:r|st)(?: time)?|more (?:time|years))|less young"
    r"|lived through more years|more advanced in (?:years|age)|of (?:a |the )?greater age",
    "younger": rf"{_EXISTS} (?:(?:a |the )?shorte(?:r|st)(?: time)?|less (?:time|long)|fewer years)"
    r"|lived through fewer years|less advanced in (?:years|age)|of (?:a |the )?lesser age|less old",
}
_NAMED_WAYS = "|".join(f"(?P<{plain}>{ways})" for plain, ways in _ROUNDABOUT_WAYS.items())
# A match's `lastgroup` is the plain word for it.
ROUNDABOUT = re.compile(rf"\b(?=[a-z])(?:{_NAMED_WAYS})\b", re.IGNORECASE)


@lru_cache(maxsize=16)
def plain_term(question: str, span: Span) -> str:
    """The term at `span`, or "earlier" if it is a part of "longer ago", and so on."""
    for found in ROUNDABOUT.finditer(question):
        if overlaps(found.span(), span):
            return str(found.lastgroup)
    return " ".join(keys_of(question[slice(*span)]))


def dimension_of(term: str, opposite: str) -> Dimension | None:
    """The measure that two plain terms are the two ends of, unless they suit any amount."""
    if {term, opposite} <= MORE | LESS:
        return None
    ends = ((term, opposite), (opposite, term))
    return next((d for d in _DIMENSIONS if any(a in d.more and b in d.less for a, b in ends)), None)


def direction_of(term: str) -> str | None:
    """What a plain term asks for: the "earlier" or "later" one, or the "greater" or "lesser"."""
    words = term.split() or [""]
    lessens = words[0] in ("less", "least")
    if words[-1] in EARLY | LATE:
        return "earlier" if (words[-1] in EARLY) != lessens else "later"
    for more, less in ((MORE, LESS), *(dimension[:2] for dimension in _DIMENSIONS)):
        if term in more | less:
            return "greater" if term in more else "lesser"
    return "greater" if words[0] in MORE else "lesser" if words[0] in LESS else None


def term_at(question: str, span: Span) -> str:
    return " ".join(question[slice(*span)].lower().split())
