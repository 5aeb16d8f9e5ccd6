"""Comparison terms, and flipping one in a question."""

import re
from collections.abc import Iterable, Mapping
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

_REGULAR = {
    "bigger": "smaller",
    "greater": "smaller",
    "larger": "smaller",
    "taller": "shorter",
    "longer": "shorter",
    "higher": "lower",
    "heavier": "lighter",
    "wider": "narrower",
    "deeper": "shallower",
    "thicker": "thinner",
    "hotter": "colder",
    "quicker": "slower",
    "faster": "slower",
}
_OPPOSITES = {
    **_REGULAR,
    **{f"{term[:-2]}est": f"{opposite[:-2]}est" for term, opposite in _REGULAR.items()},
    "warmer": "cooler",
    "richer": "poorer",
    "fewer": "more",
    "fewest": "most",
    "costlier": "cheaper",
    "pricier": "cheaper",
    "more expensive": "cheaper",
    "most expensive": "cheapest",
    "eldest": "youngest",
    "newest": "oldest",
    "youngest": "oldest",
    "latest": "earliest",
}
# Tried only in a question that has no other term. Each flips back, unless its opposite has a
# flip of its own further on.
COMMON_FLIPS = (
    {opposite: term for term, opposite in _OPPOSITES.items()}
    | _OPPOSITES
    | {"more": "less", "less": "more", "most": "least", "least": "most", "oldest": "youngest"}
    | {"less expensive": "more expensive", "least expensive": "most expensive"}
    | {"last": "first", "sooner": "later", "newer": "older", "elder": "younger"}
    | {"more recent": "earlier", "most recent": "earliest", "most recently": "earliest"}
    | {"less recently": "more recently", "longer ago": "more recently"}
)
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

_COUNTED = re.compile(
    r"(?:\s+(?!(?:of|in|on|at|to|for|per|by|than|or|between|out)\b)[\w'’.-]+){0,4}?"
    r"\s+(?:[\w-]+(?<![siu'’])s|people|children|men|women|staff)\b(?!['’])"
)
_DESCRIBES = re.compile(r"\b(?:is|was|are|were|an?)\s+(?:the\s+)?$", re.IGNORECASE)
_STANDS_TALL = re.compile(
    r"\bwho(?:\s+is|\s+was|['’]s)\b|\b(?:building|tower|skyscraper|mountain|peak|tree|statue"
    r"|person|man|woman|player|actor|actress|height)\b",
    re.IGNORECASE,
)
_ARTICLE_BEFORE = re.compile(r"(?<![\w'’-])(an?)(\s+)$", re.IGNORECASE)
_VOWEL_SOUND = re.compile(r"(?!eu|uni|us[eu]|one)[aeiou]|hour|honest|heir", re.IGNORECASE)


def flips_with(extra: Iterable[str]) -> dict[str, str]:
    """The study's flips and the user's "term=opposite", which also flips back if it is new."""
    given = dict(item.split("=") for item in extra)
    return {opposite: term for term, opposite in given.items()} | STUDY_FLIPS | given


def common_flips(question: str, span: Span) -> dict[str, str]:
    """The common flips, with the opposite that suits this place where a term has two."""
    flips = dict(COMMON_FLIPS)
    if _COUNTED.match(question, span[1]) and not _DESCRIBES.search(question, 0, span[0]):
        flips |= {"more": "fewer", "most": "fewest"}
    if _STANDS_TALL.search(question):
        flips |= {"shorter": "taller", "shortest": "tallest"}
    return flips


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


def find_terms(question: str, terms: Iterable[str]) -> list[Span]:
    """Where any of the terms stands as a whole word, in any case."""
    return [found.span() for found in _pattern(tuple(terms)).finditer(question)]


@lru_cache(maxsize=16)
def _pattern(terms: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(terms, key=len, reverse=True)
    phrases = "|".join(r"\s+".join(map(re.escape, term.split())) for term in longest_first)
    # One hyphen makes a compound ("first-born"), but two make a dash.
    return re.compile(rf"(?<!\w)(?<!\w-)(?ai:{phrases})(?![\w\u0300-\u036f]|-\w)")


def term_at(question: str, span: Span) -> str:
    return " ".join(question[slice(*span)].lower().split())


def flip(question: str, span: Span, flips: Mapping[str, str]) -> str:
    """The question with the opposite of the term at `span`, in its case and with a/an mended."""
    before, term, after = question[: span[0]], question[slice(*span)], question[span[1] :]
    opposite = flips[term_at(question, span)]
    if term.isupper():
        opposite = opposite.upper()
    elif term[0].isupper():
        opposite = opposite.capitalize()
    article = _ARTICLE_BEFORE.search(before)
    # The "A" of "Is Plan B or Plan A older?" is no article.
    if article and (article[1].islower() or question.isupper()) and re.match(r"\s+\w", after):
        n = ("N" if term.isupper() else "n") if _VOWEL_SOUND.match(opposite) else ""
        before = before[: article.start()] + article[1][0] + n + article[2]
    return before + opposite + after
