"""Flipping a term, where that turns a question into its opposite and into nothing else."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from reasoncheck.checks.counterfactual.terms import EARLY, LATE, STUDY_FLIPS, term_at
from reasoncheck.checks.counterfactual.words import KINDS, within, word_set
from reasoncheck.core.request import Span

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


def find_terms(question: str, terms: Iterable[str]) -> list[Span]:
    """Where any of the terms stands as a whole word, in any case."""
    return [found.span() for found in _pattern(tuple(terms)).finditer(question)]


@lru_cache(maxsize=16)
def _pattern(terms: tuple[str, ...]) -> re.Pattern[str]:
    longest_first = sorted(terms, key=len, reverse=True)
    phrases = "|".join(r"\s+".join(map(re.escape, term.split())) for term in longest_first)
    # One hyphen makes a compound ("first-born"), but two make a dash.
    return re.compile(rf"(?<!\w)(?<!\w-)(?ai:{phrases})(?![\w\u0300-\u036f]|-\w)")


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


# Whether a flip is sound.

_ORDINALS = word_set("first last")
_TIME_WORDS = sorted(EARLY | LATE)

_OWNED = re.compile(r"(?:\b(?:a|an|his|her|its|their|our|whose|very|at)|['’]s|s['’])\s+$", re.I)
_DEFINITE = re.compile(r"\bthe\s+$", re.I)
_PREDICATE = re.compile(
    r"(?:\b(?i:is|was|are|were|be|been)|^(?:Is|Was|Are|Were)\b.* or .*[A-Z]\S*)\s+(?i:the)\s+$"
)
_SUBJECT = re.compile(r"(?:^|\b(?:who|which|that|and|but)\s+|[,.;]\s+)$", re.I)
# Who did not come first in a contest need not have come last.
_RANK = re.compile(r"\b(?:(?:finish\w*|placed) in|rank(?:s|ed)?|placed|seeded)\s+$", re.I)
_MEASURE = re.compile(r"\b(?:year|month|week|day|decade|centur(?:y|ie))s?\s+$", re.I)

# What may follow a term that ends its clause: a stop, or the entities themselves.
_CLAUSE_ENDS = re.compile(
    r"\s*(?:$|[^\w\s])|\s+(?:[^\Wa-z]|[a-z]+[A-Z]|(?:out\s+of|of|between|among|amongst)\b)"
)
_ENDS_THE_ASKING = re.compile(r"\s*(?:[,:;?]|$)|\s+(?:out\s+of|between)\b", re.IGNORECASE)
_ENTITIES_FOLLOW = re.compile(r"\s+the\s[^,:]*\sor\s|\s+[^\s,:]+\s+or\s")
_OTHER_FOLLOWS = re.compile(r"\s+or\s+(?:(?:was|were|is|did)\s+)?(?:it\s+)?(?:the\s+)?[A-Z]")
_STOP_FOLLOWS = re.compile(r"\s*[,:;?]|\s+(?:out|of|between)\b")
_IS_A = re.compile(r"\b(?:is|was)\s+an?\s+$")
_KIND_FOLLOWS = re.compile(rf"\s+(?:{'|'.join(sorted(KINDS))})\b(?!\s+(?:of|than|by|in)\b)")
# "Released first in Japan" compares, but "came first in Boston" and "opened first in 1990" do not.
_DATED_EVENT = re.compile(
    r"\b(?:released|published|founded|formed|opened|established|built|aired|premiered|active)\s+$"
)
_PLACE_FOLLOWS = re.compile(r"\s+(?:in|on|as)\s+[^\d,:]+[,:]")
_IN_ORDER = re.compile(
    r"\s+(?:(?:alphabetically|chronologically|historically)\b"
    r"|in\s+(?:the\s+)?(?:alphabet|chronolog|histor|time\b))"
)
_STILL_COMPARES = re.compile(
    r"\s+(?:than\s+the\s+other|in|on|at|when|by|today|now|one|(?:birth|release|founding)\w*"
    r"|date|year|time|age|stage|point|period|era|century|decade|start)\b"
)

_SUPERLATIVE = re.compile(r"(?:most|least)\b|\w+est$")
_IN_A_PHRASE = re.compile(
    r"\b(?:no|any|once|one|two|second|third|next|of the|among the|\d\w*|times|twice)[\s-]+$", re.I
)
_AFTER_PREPOSITION = re.compile(r"\b(?:in|of|on|from|to|into|through|about)\s+$", re.I)
_NAMES_A_THING = re.compile(
    r"\s+(?:or less|education|learning|house|chamber|court|class|case|part|of an?"
    r"|brother|sister|sibling|son|daughter|child|wife|husband|father|mother)\b"
)
_SUPERLATIVE_ENDS = re.compile(
    r"(?:\s+(?!(?:in|on|of|at|to|for|from|by|with|ever|that|who|which)\b)[\w'’-]+)*?"
    r"(?:\s+of\s+the\s+two|(?<=number)\s+of(?:\s+[a-z-]+)+)?\s*(?:[,:;?–—]|$|\s(?:out|between)\b)"
)
_OWNS_NOTHING = re.compile(r"\b(?:an?|(?:who|what|which(?: one)?)['’]s)\s+$", re.I)
_HOLDS = re.compile(r"\b(?:is|was|are|were|has|have|had|with)\s+(?:the|an?)\s+$", re.I)


def outside_names(question: str, terms: list[Span], titles: list[Span]) -> list[Span]:
    """The terms that are no part of a name. One in capitals counts only if there is no other."""
    # A term in lower case starts no title, though "born first, Love" has the words of one.
    inner = [(start + 1, end) for start, end in titles]
    lower = [
        span for span in terms if question[slice(*span)].islower() and not within(span, *inner)
    ]
    return lower or [
        span
        for span in terms
        if not within(span, *titles)
        and (question[slice(*span)].isupper() or _ENDS_THE_ASKING.match(question, span[1]))
    ]


def compares_the_two(question: str, span: Span) -> bool:
    """Whether a common comparative sets the two entities against each other.

    It does not in "higher education", "no longer", "his bigger hit" or "the tallest tower in Ohio".
    """
    term, before, at = term_at(question, span), question[: span[0]], span[1]
    if any(pattern.search(before) for pattern in (_IN_A_PHRASE, _AFTER_PREPOSITION)):
        return False
    if _NAMES_A_THING.match(question, at):
        return False
    if _OWNED.search(before) and not _OWNS_NOTHING.search(before):
        return False
    if not _SUPERLATIVE.match(term):
        describes = term != "last" and _HOLDS.search(before) and " than " not in question[at:]
        return bool(describes) or is_replaceable(question, span)
    counts = term in ("most", "least", "fewest") or _CLAUSE_ENDS.match(question, at)
    return bool(_SUPERLATIVE_ENDS.match(question, at) and (counts or _HOLDS.search(before)))


def is_replaceable(question: str, span: Span) -> bool:
    """Whether the opposite term can stand here.

    It cannot in "whose first album", "the first composer to", "first entered", "later became",
    "an older brother" or "older than fifty".
    """
    term, before, at = term_at(question, span), question[: span[0]], span[1]
    if term.split()[-1] not in EARLY | LATE:
        return re.compile(r"\s+than\s+(?!the\s+other)").match(question, at) is None
    if _MEASURE.search(before) or (_DEFINITE.search(before) and not _PREDICATE.search(before)):
        return False
    ends = (_CLAUSE_ENDS, _ENTITIES_FOLLOW, _OTHER_FOLLOWS)
    ends_clause = any(pattern.match(question, at) for pattern in ends)
    if _DEFINITE.search(before) or _OWNED.search(before):
        # A capital here starts an adjective, as in "the first Russian composer".
        ends_clause = _STOP_FOLLOWS.match(question, at) is not None
    if term in _ORDINALS:
        if _OWNED.search(before) or _SUBJECT.search(before) or _RANK.search(before):
            return False
        placed = _DATED_EVENT.search(before) and _PLACE_FOLLOWS.match(question, at)
        return ends_clause or bool(placed or _IN_ORDER.match(question, at))
    if _PREDICATE.search(before) or (_IS_A.search(before) and _KIND_FOLLOWS.match(question, at)):
        return True
    if _SUBJECT.search(before):
        return False
    return ends_clause or _STILL_COMPARES.match(question, at) is not None


def has_conflict(question: str, term: Span, names: Sequence[Span], terms: Sequence[str]) -> bool:
    """Whether another word of comparison, which the flip would leave behind, is outside the names.

    An ordinal that only picks a thing out, as in "released their first album earlier", is none.
    """
    for span in find_terms(question, [*terms, *_TIME_WORDS]):
        if within(span, term, *names):
            continue
        picks_out = term_at(question, span) in _ORDINALS and _OWNED.search(question, 0, span[0])
        if not picks_out:
            return True
    return False
