"""What a sentence such as "A was born before B" says about the question that was asked."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from reasoncheck.comparison.pair import Pair
from reasoncheck.comparison.terms import EARLY, LATE
from reasoncheck.comparison.words import keys_of, word_set

ENTITY = re.compile(r"@([01])")
NEGATION = re.compile(r"\b(?:not|never|cannot|\w+n t)\b")
CONCLUDES = re.compile(r"\b(?:so|therefore|thus|hence|actually|wait|correction|conclu\w+|means)\b")

_AGES = word_set("older oldest elder eldest younger youngest")
_VERBS_EARLY = word_set("precedes preceded predates predated")
_RELATES = _VERBS_EARLY | word_set("before after prior")
_DEATH = re.compile(r"\b(?:die[ds]?|death|passed away)\b")
_BIRTH = re.compile(r"\b(?:born|birth)\b")
_CLAUSE = re.compile(r" [,;] | (?=(?:but|while|whereas|so|therefore|thus|because|since|and)\b)")
_SUPPOSES = re.compile(
    r"\b(?:if|whether|neither|either|unclear|unknown|impossible|not possible|cannot (?:say|tell)"
    r"|although|though|asks?|asked|asking"
    r"|(?:determine|decide|know|tell|say|see|out|sure) (?:who|which|what))\b"
)
_OBJECT = r"(?: (?!and |but |so )[^\s@]+){0,4}? @([01])"
_THAN = re.compile(
    rf"(?: [^\s@]+){{0,2}}? (?:than|then(?= @)|compared (?:to|with))\b(?:{_OBJECT})?"
)
_RELATED_TO = re.compile(r"(?: to)?(?: (?:the|that|of|film|band|birth|death|release)){0,4} @([01])")
_NAMED_AFTER = re.compile(
    r"(?: [^\s@]+| @both){0,8}? (?:is|was|be|:)(?: :)?(?: [^\s@]+){0,2}? @([01])"
)
_ENDS = re.compile(
    r"$| (?:in|on|at|out|of|as|with|by|among|between|one|to|is|was|born|than|compared|according"
    r"|based|here|:|\d+|@both)(?: |$)"
)
_SET_ASIDE = re.compile(r"\b(?:than|unlike|not|to|with|after|before) @[01]")


class Comparison(NamedTuple):
    """`entity` is the answer that follows. It is `indirect` if it rests on the opposite term
    alone, as "B is younger" does for "Who is older?"."""

    entity: int
    indirect: bool


class Scale(NamedTuple):
    """The words that point the way the question asks, those that point the other way, and
    the sign of a clause about something else."""

    pattern: re.Pattern[str]
    towards: frozenset[str]
    off_topic: re.Pattern[str] | None


def scale_of(pair: Pair, flipped: bool) -> Scale:
    wording = pair.wording(flipped)
    topic = (bool(_BIRTH.search(wording)), bool(_DEATH.search(wording)))
    return _scale(pair.term_of(flipped), pair.term_of(not flipped), topic)


@lru_cache(maxsize=256)
def _scale(term: str, opposite: str, topic: tuple[bool, bool]) -> Scale:
    asked, other = (" ".join(keys_of(text)) for text in (term, opposite))
    head = asked.rpartition(" ")[2]
    early, late = EARLY | _VERBS_EARLY, LATE
    if topic[1]:
        # Who died younger says nothing of who died later.
        early, late = ((s & _AGES if head in _AGES else s - _AGES) for s in (early, late))
    if head in early | late and not asked.startswith(("less", "least")):
        towards, away = (early, late) if head in early else (late, early)
    else:
        towards, away = frozenset({asked}), frozenset({other})
    phrases = "|".join(map(re.escape, sorted((towards | away) - {""}, key=len, reverse=True)))
    off_topic = _BIRTH if topic == (False, True) else None if topic[1] else _DEATH
    return Scale(re.compile(rf"(?<![\w@])(?:{phrases or '(?!)'})\b"), towards, off_topic)


def comparisons(sentence: str, scale: Scale) -> Iterator[Comparison]:
    """Each comparison that a sentence of an outline makes, and does not merely suppose."""
    if not scale.pattern.search(sentence):
        return
    earlier: set[str] = set()
    for clause in _CLAUSE.split(sentence):
        off_topic = scale.off_topic and scale.off_topic.search(clause)
        if not off_topic and not _SUPPOSES.search(clause):
            for word in list(scale.pattern.finditer(clause))[:8]:
                if found := _comparison(clause, word, earlier, scale):
                    yield found
        earlier |= _subjects(clause)


def _comparison(
    clause: str, word: re.Match[str], earlier: set[str], scale: Scale
) -> Comparison | None:
    before, at = clause[: word.start()], word.end()
    than = (_RELATED_TO if word[0] in _RELATES else _THAN).match(clause, at)
    subjects = _subjects(before)
    named_after = None if subjects or than else _NAMED_AFTER.match(clause, at)
    if than and than[1]:
        subject = 1 - int(than[1])
        if ENTITY.findall(before) == [than[1]]:
            return None
    elif named_after and not NEGATION.search(named_after[0]):
        subject = int(named_after[1])
    elif (than or _ends_there(clause, word)) and len(subjects or earlier) == 1 and before:
        subject = int(next(iter(subjects or earlier)))
    else:
        return None
    negated = bool(NEGATION.search(before)) != before.endswith(("less ", "least "))
    towards = word[0] in scale.towards
    return Comparison(
        entity=subject if towards != negated else 1 - subject,
        indirect=not (towards or negated or than or word[0] in _RELATES),
    )


def _ends_there(clause: str, word: re.Match[str]) -> bool:
    """Whether the word compares, as it does not in "his first film" or "later moved"."""
    before = clause[: word.start()]
    if word[0] in _RELATES:
        return word.end() == len(clause)
    if before.endswith(("his ", "her ", "its ", "their ", " s ")):
        return False
    is_predicate = before.endswith(("is the ", "was the ", "are the ", "has the "))
    return is_predicate or _ENDS.match(clause, word.end()) is not None


def _subjects(text: str) -> set[str]:
    return set(ENTITY.findall(_SET_ASIDE.sub("", text)))
