"""What a sentence such as "A was born before B" says about the question that was asked."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Literal

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.replies.mentions import (
    THIRD_PARTY,
    asks_by_way_of_someone,
    third_parties,
)
from reasoncheck.checks.counterfactual.terms import (
    EARLY,
    LATE,
    LESS,
    MORE,
    Dimension,
    dimension_of,
    direction_of,
    plain_term,
)
from reasoncheck.checks.counterfactual.words import KINDS, word_set
from reasoncheck.replies import stance

ENTITY = re.compile(r"@([01])")
CONCLUDES = re.compile(r"\b(?:so|therefore|thus|hence|actually|wait|correction|conclu\w+|means)\b")

_AGES = word_set("older oldest elder eldest younger youngest")
_VERBS_EARLY = word_set("precedes preceded predates predated")
_RELATES = _VERBS_EARLY | word_set("before after prior")
_DEATH = re.compile(r"\b(?:die[ds]?|death|passed away)\b")
_BIRTH = re.compile(r"\b(?:born|birth)\b")
_ASKS_OF_LIVES = re.compile(r"\b(?:born|died|director (?:who )?is)\b")
_ASKS_OF_AGE = re.compile(r"\b(?:is|was|s) (?:old|young)er\b")
# What a reply may put in order without saying who is older, or who was born or died first.
_CAREER = "debuted|married|retired|graduated|won"
_WORKS = "released|came out|come out|premiered|published|founded|formed|started|began"
_OTHER_EVENTS = [
    (asks, re.compile(rf"\b(?:{events})(?: (?!born |died |director |is |was )\w+){{0,3}} $"))
    for asks, events in ((_ASKS_OF_AGE, _CAREER), (_ASKS_OF_LIVES, f"{_CAREER}|{_WORKS}"))
]
_ORDER_OF_TELLING = re.compile(
    r"\b(?:(?:mentioned|listed|discussed)|(?:look at|start with|begin with|check|consider) @[01]) $"
)
# "The eldest son of a judge" and "the first of five" rank an entity among other things.
_AMONG_OTHERS = re.compile(
    r" of (?:\d+|three|four|five|six|seven|eight|nine|ten|his|her|two \w+)\b"
    r"|(?: (?!than )\w+)? (?:sons?|daughters?|child|children|brother|sister|sibling|wife|husband)\b"
    r"(?! of the two|$)(?: of @(?P<of>[01]))?"
)
_FIRST_OF_THE_TWO = re.compile(
    r"(?: \w+){0,2}?(?:$| (?:of|between|among|out of) (?:the(?:se)? two|them|@both)"
    r"| to (?:be|have|come|die|pass|open|form|start|begin|premiere|appear|debut)\b)"
)
# A sentence that rests on a guess about one entity, or offers each in turn, settles nothing.
_LEAVES_OPEN = re.compile(
    rf"^if [^,@]*@[01][^,@]* , (?!.*\b(?:but|however|so)\b(?!.*\b{stance.doubts.pattern}))"
    r"|\b(?:might|may|could) (?:.* or @[01]|or \w+ not\b)"
)
_A_WORK = re.compile(r" (?:film|movie|picture|release|book|novel|album|song)\b(?! director| maker)")
_OBJECT = r"(?: (?!and |but |so )[^\s@]+){0,4}? @([01])"
_THAN = re.compile(
    rf"(?: [^\s@]+){{0,2}}? (?:than|then(?= @)|compared (?:to|with))\b(?:{_OBJECT})?"
)
_RELATED_TO = re.compile(
    r"(?: (?!(?:and|but|so|he|she|it|they|in|on|at|with|\w{3,}ing) )[^\s@]+){0,5}? @([01])"
)
_NAMED_AFTER = re.compile(
    r"(?: [^\s@]+| @both){0,8}? (?:is|was|be|:)(?: :)?"
    r"(?:(?: [^\s@]+){0,2}?| the(?: (?!of |than |by |to )\w+){2,4}) @([01])"
)
_ENDS = re.compile(
    r"$| (?:in|on|at|out|of|as|with|by|among|between|one|to|is|was|born|than|compared|according"
    r"|based|here|(?:\w+ )?:|\d+|@both)(?: |$)"
)
# A clause such as "and Jo Kim died earlier" is not about the entity of the clause before it.
_OWN_SUBJECT = re.compile(
    r"(?:and|but|while|whereas) (?!(?:he|she|it|they|his|her|its|their|who|whose|which|the|that"
    r"|this|so|thus|therefore|hence|also|then|is|was|has|had|\w+ly) )"
    r"(?:[a-z]+ ){1,3}(?:is|was|died) "
)
# What a comparative may describe and still be said of an entity, as in "the earlier film".
_THINGS = KINDS | word_set(
    """amount birth birthdate birthday choice date death figure individual number option picture
    production release title value year"""
)
_DESCRIBES = re.compile(
    r"(?<!\bof )(?<!\bon )(?<!\bto )(?<!\bin )(?<!\bfrom )\b(?:the|an?) (?:(?:much|far|slightly) )?"
    r"(?:more |most |less )?$"
)
_HAPPENS = re.compile(
    r"\b(?:born|died|out|came|released|premiered|founded|formed|opened|published|established) "
    r"(?:more |most )?$"
)
_IS = re.compile(r"\b(?:is|was|are|were) (?:\w+ly |indeed )?$")
_MAKER_OF = re.compile(
    r"(?: born)?(?: \w+){1,2}? (?:directed|made|wrote|composed|founded|produced|is behind) @([01])"
)
_THAN_THE_OTHER = re.compile(r" than the other\b()")
_THAN_A_NUMBER = re.compile(r" than \d")
_SET_ASIDE = re.compile(r"\b(?:than|unlike|not|to|with|after|before) @[01]")


# An answer is "indirect" if it rests on the opposite term alone, as "B is younger" does for "Who is
# older?". The number is the entity that follows as the answer.
Ordering = tuple[int, Literal["compared", "indirect"]]


class Scale:
    """What one question of a pair puts in order, and so which words of a reply can answer it.

    `pattern` finds the words that compare, and those `towards` point the way the question asks.
    Where the passage is `crowded` with third parties, "older than" must name the other entity.
    """

    def __init__(self, pair: Pair, flipped: bool) -> None:
        self._question = pair.wording(flipped)
        asked = plain_term(self._question, pair.term_span(flipped))
        other = plain_term(pair.wording(not flipped), pair.term_span(not flipped))
        self._of_death = _DEATH.search(self._question) is not None
        self.pattern, self.towards, self._measure = _comparing_words(asked, other, self._of_death)
        self.crowded = bool(third_parties(pair.context, pair.entities(False)))

    @cached_property
    def things(self) -> frozenset[str]:
        """What may follow a comparative that is said of an entity."""
        return _THINGS.union(re.findall(r"\b[a-z]{3,}\b", self._question))

    def is_off_topic(self, clause: str) -> bool:
        """Whether it tells of a death where none is asked about, or of a birth where one is."""
        if not self._of_death:
            return _DEATH.search(clause) is not None
        return bool(_BIRTH.search(clause)) and not _BIRTH.search(self._question)

    def orders_something_else(self, clause: str, word: re.Match[str]) -> bool:
        """Whether a word puts another event in order, or goes by another measure."""
        before = clause[: word.start()]
        for asks, other_event in _OTHER_EVENTS:
            if other_event.search(before) and asks.search(self._question):
                return True
        # Where the question is about directors, "the earlier film" is no answer.
        if _A_WORK.match(clause, word.end()) and asks_by_way_of_someone(self._question):
            return True
        # "Greater" may be said of anything, so it counts only beside the measure's own noun.
        measure = self._measure
        if not measure or word[0] not in (MORE | LESS) - measure.more - measure.less:
            return False
        return not re.search(rf"\b(?:{measure.noun})\b", clause)


@lru_cache(maxsize=256)
def _comparing_words(
    asked: str, other: str, of_death: bool
) -> tuple[re.Pattern[str], frozenset[str], Dimension | None]:
    head = asked.rpartition(" ")[2]
    early, late = EARLY | _VERBS_EARLY, LATE
    if of_death:
        # Who died younger says nothing of who died later.
        early, late = ((s & _AGES if head in _AGES else s - _AGES) for s in (early, late))
    direction, measure = direction_of(asked), dimension_of(asked, other)
    if direction in ("earlier", "later"):
        towards, away = (early, late) if direction == "earlier" else (late, early)
    elif measure:
        more, less = measure.more | MORE, measure.less | LESS
        towards, away = (more, less) if asked in measure.more else (less, more)
    elif {asked, other} <= MORE | LESS:
        towards, away = (MORE, LESS) if asked in MORE else (LESS, MORE)
    else:
        towards, away = frozenset({asked}), frozenset({other})
    phrases = "|".join(map(re.escape, sorted((towards | away) - {""}, key=len, reverse=True)))
    return re.compile(rf"(?<![\w@])(?:{phrases or '(?!)'})\b"), towards, measure


def comparisons(sentence: str, scale: Scale) -> Iterator[Ordering]:
    """Each comparison that a sentence of an outline makes, and does not merely suppose."""
    if not scale.pattern.search(sentence) or _LEAVES_OPEN.search(sentence):
        return
    earlier: set[str] = set()
    for clause in stance.CLAUSE.split(sentence):
        if not scale.is_off_topic(clause) and not stance.supposes(clause):
            for word in list(scale.pattern.finditer(clause))[:8]:
                if found := _comparison(clause, word, earlier, scale):
                    yield found
        earlier = set() if _is_about_another(clause) else earlier | _subjects(clause)


def _comparison(
    clause: str, word: re.Match[str], earlier: set[str], scale: Scale
) -> Ordering | None:
    before, at = clause[: word.start()], word.end()
    if _is_beside_the_point(clause, word, scale):
        return None
    than = (_RELATED_TO if word[0] in _RELATES else _THAN).match(clause, at)
    if scale.crowded and than and (THIRD_PARTY in than[0] or not than[1]):
        than = _THAN_THE_OTHER.match(clause, at)
        if not than:
            return None
    subjects = _subjects(before)
    if not subjects and _OWN_SUBJECT.match(before):
        earlier = set()
    named_after = None
    if not subjects and not than:
        named_after = _NAMED_AFTER.match(clause, at) or _MAKER_OF.match(clause, at)
    if than and than[1]:
        subject = 1 - int(than[1])
        if ENTITY.findall(before) == [than[1]]:
            return None
    elif named_after and not stance.negates(named_after[0]):
        subject = int(named_after[1])
    elif (than or _ends_there(clause, word, scale)) and len(subjects or earlier) == 1 and before:
        subject = int(next(iter(subjects or earlier)))
    else:
        return None
    negated = stance.negates(before) != before.endswith(("less ", "least "))
    towards = word[0] in scale.towards
    is_direct = towards or negated or than or word[0] in _RELATES
    return subject if towards != negated else 1 - subject, "compared" if is_direct else "indirect"


def _is_beside_the_point(clause: str, word: re.Match[str], scale: Scale) -> bool:
    """Whether the word compares something else than the two, or by another measure."""
    before, at = clause[: word.start()], word.end()
    others = _AMONG_OTHERS.match(clause, at)
    return bool(
        _ORDER_OF_TELLING.search(before)
        or _is_about_another(before)
        or scale.orders_something_else(clause, word)
        or (word[0] in ("more", "less", "fewer") and _THAN_A_NUMBER.match(clause, at))
        or (others and (others["of"] is None or others["of"] in _subjects(before)))
    )


def _ends_there(clause: str, word: re.Match[str], scale: Scale) -> bool:
    """Whether the word compares, as it does not in "his first film" or "later moved"."""
    before = clause[: word.start()]
    if word[0] in _RELATES:
        return clause[word.end() :] in ("", " him", " her", " them", " the other")
    if before.endswith(("his ", "her ", "its ", "their ", " s ")):
        return False
    following = clause[word.end() :].split()[:2]
    describes = _DESCRIBES.search(before) or word[0] not in EARLY | LATE
    if describes and word[0] not in ("first", "last") and scale.things.intersection(following):
        return True
    # Nothing that follows can make "was born first" or "is older" mean something else.
    if _HAPPENS.search(before) and not _THINGS.intersection(following[:1]):
        return True
    if _IS.search(before) and (word[0] in _AGES or word[0] not in EARLY | LATE):
        return True
    is_predicate = before.endswith(("is the ", "was the ", "are the ", "has the "))
    if is_predicate and word[0] in ("first", "last"):
        is_predicate = _FIRST_OF_THE_TWO.match(clause, word.end()) is not None
    return is_predicate or _ENDS.match(clause, word.end()) is not None


def _is_about_another(text: str) -> bool:
    return THIRD_PARTY in text and not _subjects(text)


def _subjects(text: str) -> set[str]:
    return set(ENTITY.findall(_SET_ASIDE.sub("", text)))
