"""What a pair's question asks about in time, and other words for its term."""

import re
from typing import NamedTuple

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.terms import term_at
from reasoncheck.core.dice import Dice

BIRTH, DEATH, AGE = "born", "died", "age"
RELEASE, FOUNDING = "released", "founded"
_OTHER_VERBS = """published premiered aired opened built completed created produced written approved
introduced invented discovered recorded performed fought occurred happened incorporated signed"""
# Verbs in one line date the same event.
_VERBS = {
    BIRTH: "born",
    DEATH: "died|die",
    RELEASE: "released|release|came out|come out",
    FOUNDING: "founded|formed|established|started|launched",
    **{verb: verb for verb in _OTHER_VERBS.split()},
    "took place": "took place|take place",
    "came": "came",
}
_EARLY = ("first", "earlier", "earliest", "older", "elder")
_LATE = ("last", "later", "latest", "more recently", "most recently", "younger", "newer")
_AGES = ("older", "elder", "younger", "newer")
# "First in alphabetical order" and "earlier in the day" are not about dates.
_ENDS_THE_TERM = re.compile(r"\s*(?:[,:;?(.\"“–—]|$|[A-Z\d]|(?:out of|between|among|of|the) )")
# "Published less recently" could be about a magazine's last issue.
_RECURS = re.compile(r"(?<!originally )(?<!first )\b((?:published|aired|performed) )$")
_PAST = re.compile(r"\b(?:was|were|did|came|took|born|\w+ed)\b", re.IGNORECASE)
_PRESENT = re.compile(r"\b(?:is|are|will|be|comes?|takes)\b(?! out\b)", re.IGNORECASE)

# Each has the words for the earlier entity, then for the later. None holds a common term that
# points the same way, so a list of those gives nothing away.
_AGO = (
    ("less recently", "less long ago"),
    ("longer ago", "less long ago"),
    ("further back in time", "closer to the present day"),
    ("in the more distant past", "in the less distant past"),
    ("further from the present", "nearer to the present"),
)
_ALIVE = (
    ("has been alive for longer", "has been alive for less time"),
    ("has lived through more years", "has lived through fewer years"),
)
_YEARS = (
    ("more advanced in years", "less advanced in years"),
    ("of greater age", "of lesser age"),
)
_DATES_FROM = ("dates from longer ago", "dates from less long ago")
_LESS = ("less young", "less old")


class Event(NamedTuple):
    """What a question puts in order of time. `asks_later` is said of the unflipped question.

    `verb` is the event as the question has it. `bridged` says that it befell someone else, such as
    a film's director.
    """

    name: str
    verb: str
    asks_later: bool
    of_people: bool
    bridged: bool

    @property
    def verbs(self) -> str:
        """A pattern for the words with which a passage may tell of it."""
        return _VERBS.get(self.name, f"{_VERBS[RELEASE]}|{_VERBS[FOUNDING]}")


def asks_later(pair: Pair) -> bool | None:
    """Whether `answer` is the later entity. None unless the two terms are opposites in time."""
    one, other = (term_at(pair.wording(f), pair.term_span(f)) for f in (False, True))
    if one in _LATE and other in _EARLY:
        return True
    return False if one in _EARLY and other in _LATE else None


def event_of(pair: Pair) -> Event | None:
    """None unless the question plainly asks which of two past events came first, or last."""
    later = asks_later(pair)
    frame = _without_names(pair)
    start, end = pair.term_span(False)
    if later is None or not _ENDS_THE_TERM.match(pair.question, end):
        return None
    before = frame[:start]
    bridged = re.search(r"\b(?:has|have) (?:the|a) \w+|\bwhose\b|['’]s \w+ (?:is|was|died)", frame)
    who = re.search(r"\b(?:who|person)\b", frame, re.IGNORECASE) is not None
    if pair.term_of(False).lower() in _AGES:
        plain = re.search(r"(?:\bis|^Is [_ ,]*or[_ ]*) $", before)
        return Event(AGE, "", later, who, bool(bridged)) if plain else None
    for name, verbs in _VERBS.items():
        if verb := re.search(rf"\b({verbs}) $", before):
            if not _PAST.search(frame) or _PRESENT.search(frame.replace(verb[1], "")):
                return None
            return Event(name, verb[1], later, name in (BIRTH, DEATH), bool(bridged))
    return None


def reworded(pair: Pair, event: Event, living: bool, dice: Dice) -> tuple[str, str]:
    """Both questions with an unusual term. `living` says that both entities still are."""
    follows_is = all(
        pair.wording(f).endswith(" is ", 0, pair.term_span(f)[0]) for f in (False, True)
    )
    terms, takes_verb = dice.pick(_terms(event, living, follows_is))

    def one(flipped: bool) -> str:
        text, (start, end) = pair.wording(flipped), pair.term_span(flipped)
        term = terms[event.asks_later != flipped]
        # "Who was born first A or B?" can be read without its comma, but a longer term cannot.
        comma = "," * bool(re.match(r"\s+(?:[A-Z\d\"“]|the )", text[end:]))
        before = _RECURS.sub(r"originally \1", text[: start - len("is ") * takes_verb])
        return before + term + comma + text[end:]

    return one(False), one(True)


def _terms(event: Event, living: bool, follows_is: bool) -> list[tuple[tuple[str, str], bool]]:
    """Each choice of terms, and whether they bring their own verb in place of "is"."""
    if event.name != AGE:
        return [(terms, False) for terms in _AGO]
    # Of the dead, "has been alive for longer" would ask who had the longer life.
    adjectives = [*_YEARS] if living and event.of_people else []
    verbs: list[tuple[str, str]] = []
    if follows_is and event.of_people:
        verbs = [(f"was born {early}", f"was born {late}") for early, late in _AGO[:3]]
        verbs += _ALIVE if living else ()
    elif follows_is and living:
        verbs = [_DATES_FROM]
    options = [(terms, True) for terms in verbs] + [(terms, False) for terms in adjectives]
    return options or [(_LESS, False)]


def _without_names(pair: Pair) -> str:
    """The question with its entities blanked out, since a title may hold any word."""
    text = pair.question
    for start, end in pair.entity_spans(False):
        text = text[:start] + "_" * (end - start) + text[end:]
    return text
