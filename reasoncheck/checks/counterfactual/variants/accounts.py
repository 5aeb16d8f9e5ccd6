"""Finding the two dates that decide a pair. In any doubt there are none, and so no variant."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.variants.dates import ANY_TIME, Date, Dated, dates_in
from reasoncheck.checks.counterfactual.variants.passages import Passages, sentence_ends, subject_of
from reasoncheck.checks.counterfactual.variants.question import AGE, BIRTH, DEATH, RELEASE, Event
from reasoncheck.checks.counterfactual.words import keys_of, without_qualifier

_BRACKET = re.compile(r" ?\((?:[^()]|\([^()]*\))*\)")
_VAGUE = re.compile(r"\b(?:c|ca|circa|or|about|before|after|fl|baptised|baptized|reigned)\b|\?")
_UNTIL = re.compile(r"[-–—]|\bdied\b")
_A_YEAR = re.compile(r"\b(?:is|was) (?:an?|the) $")
_VOWEL = re.compile(r"\W*(?!eu|uni|one)[aeiou](?!\.?S\b)", re.IGNORECASE)
_IN = re.compile(r" (?:in|on) $")
# The date may be that of something else, as in "a remake of a film released in 1950".
_OF_ANOTHER = re.compile(
    r"\b(?:based|remake|sequel|prequel|adapt\w*|successor|predecessor|son|daughter|whose|who|not"
    r"|never|by|until|before|after|than)\b|['’]s? \w+ (?:was|died)"
)
_SAME_SUBJECT = re.compile(r" ?(?:It|He|She|They|The (?:film|band|group|magazine|album|company)) ")
_SAYS_NO_MORE = re.compile(r" ?(?:It|He|She|They|The \w+)(?: was| were)?")


@dataclass(frozen=True)
class Account:
    """The passage at `place`, which gives the date of `name`.

    It does so in a `form`: in brackets after a name, as in "a 1996 film", or after a verb. `span`
    is all that goes when the date does. `life` has the brackets' dates of birth and death.
    """

    name: str
    place: int
    text: str
    date: Date
    form: Literal["brackets", "attribute", "phrase"]
    span: tuple[int, int]
    verb: str
    life: tuple[Dated, ...] = ()

    @property
    def is_person(self) -> bool:
        return self.verb in (BIRTH, DEATH)

    def around(self) -> tuple[str, str] | None:
        """The text before and after `span`, up to the first sentence that tells another time.

        Such a sentence could contradict a changed date. None if it is the date's own.
        """
        start, end = self.span
        other = ANY_TIME.search(self.text, end)
        ends = [at for at in sentence_ends(self.text) if not other or at <= other.start()]
        if ANY_TIME.search(self.text, 0, start) or not ends or ends[-1] < end:
            return None
        return self.text[:start], self.text[end : ends[-1]]

    def undated(self) -> str | None:
        """What `around` keeps, as whole sentences that say nothing of the event."""
        if not (parts := self.around()):
            return None
        before, after = parts
        if self.form == "brackets":
            return before + after
        if self.form == "attribute":
            article = "an" if _VOWEL.match(after) else "a"
            return re.sub(r"\ban? $", f"{article} ", before) + after.lstrip()
        start = max((at for at in sentence_ends(before)[:-1]), default=0)
        clause = re.search(rf",?(?: (?:that|which))?(?: was)? {self.verb}\b.*$", before[start:])
        if not clause or not after.startswith("."):
            return None
        kept = before[start : start + clause.start()]
        if _SAYS_NO_MORE.fullmatch(kept):
            return before[:start] + after[1:]
        return (
            before[:start] + kept + after
            if re.search(r" (?:is|are|was|were) .*\w$", kept)
            else None
        )


class Timeline(NamedTuple):
    """`accounts` are those of the pair's `answer`, then of its `flipped_answer`."""

    event: Event
    passages: Passages
    accounts: tuple[Account, Account]

    @property
    def by_date(self) -> tuple[Account, Account]:
        one, other = self.accounts
        return (other, one) if self.event.asks_later else (one, other)


def timeline_of(pair: Pair, event: Event, passages: Passages) -> Timeline | None:
    """None unless both dates are found, and they give the answer that the pair has."""
    places = passages.linked if event.bridged else passages.own
    if places is None:
        return None
    accounts = []
    for place, entity in zip(places, pair.entities(False), strict=True):
        text = passages.texts[place]
        name = subject_of(text).partition(":")[0] if event.bridged else without_qualifier(entity)
        account = _account(name, place, text, event)
        if account is None or _is_told_elsewhere(account, passages):
            return None
        accounts.append(account)
    timeline = Timeline(event, passages, (accounts[0], accounts[1]))
    early, late = timeline.by_date
    alike = early.is_person == late.is_person and keys_of(early.name) != keys_of(late.name)
    return timeline if alike and early.date.precedes(late.date) else None


def _account(name: str, place: int, text: str, event: Event) -> Account | None:
    dates = dates_in(text)
    rough = ANY_TIME.search(text)
    if not dates or not rough or rough.start() < dates[0].start:
        return None
    first, lead_end = dates[0], sentence_ends(text)[0]
    for bracket in _BRACKET.finditer(text, 0, lead_end):
        if bracket.start() < first.start < bracket.end():
            inside = [dated for dated in dates if dated.end <= bracket.end()]
            return _from_brackets(name, place, text, event, bracket, inside)
    before = text[: first.start]
    if before.count("(") > before.count(")") or re.match(r" ?[-–—/] ?\d|s\b", text[first.end :]):
        return None
    if _A_YEAR.search(before) and first.end < lead_end and not first.date.month:
        if event.name not in (RELEASE, AGE) or event.of_people or _OF_ANOTHER.search(before):
            return None
        return Account(name, place, text, first.date, "attribute", first[1:], "released")
    verbs = BIRTH if event.name == AGE and event.of_people else event.verbs
    start = max((at for at in sentence_ends(text) if at < first.start), default=0)
    said = re.search(rf"\b({verbs})\b(?: in [^.;\d]{{1,60}}?)?,?(?= (?:in|on) $)", before[start:])
    preposition = _IN.search(before)
    if not said or not preposition or (start and not _SAME_SUBJECT.match(before, start)):
        return None
    if _OF_ANOTHER.search(before[start:].replace(name, "")):
        return None
    span = preposition.start(), first.end
    return Account(name, place, text, first.date, "phrase", span, said[1])


def _from_brackets(
    name: str, place: int, text: str, event: Event, bracket: re.Match[str], life: list[Dated]
) -> Account | None:
    """From "(born 3 May 1950)" or "(3 May 1950 – 1 June 2001)", straight after the name."""
    says_born = re.search(r"\bborn\b", text[bracket.start() : life[0].start], re.IGNORECASE)
    is_life = says_born or event.of_people or all(dated.date.day for dated in life)
    if len(life) == 2:
        sound = _UNTIL.search(text, life[0].end, life[1].start) and life[0].date < life[1].date
    else:
        sound = len(life) == 1 and says_born and event.name != DEATH
    follows_name = not re.search(r" (?:is|was|are|were) ", text[: bracket.start()])
    if not (sound and is_life and follows_name) or event.name not in (BIRTH, DEATH, AGE):
        return None
    if _VAGUE.search(bracket[0]) or len(ANY_TIME.findall(bracket[0])) != len(life):
        return None
    verb = DEATH if event.name == DEATH else BIRTH
    date = life[verb == DEATH].date
    return Account(name, place, text, date, "brackets", bracket.span(), verb, tuple(life))


def _is_told_elsewhere(account: Account, passages: Passages) -> bool:
    """Whether another passage may give the same date, which a change would then contradict."""
    surname = keys_of(account.name)[-1:]
    return any(
        str(account.date.year) in text and set(surname) <= set(keys_of(text))
        for at, text in enumerate(passages.texts)
        if at != account.place
    )
