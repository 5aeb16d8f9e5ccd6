"""What a pair's passages say of time: their dates, whom each is about, and which two decide."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.variants.question import AGE, BIRTH, DEATH, RELEASE, Event
from reasoncheck.checks.counterfactual.words import (
    MONTHS,
    PARTICLES,
    is_bracketed,
    keys_of,
    name_keys,
    without_qualifier,
)

_MONTH = rf"(?:{'|'.join(f'{name[:3]}(?:{name[3:]}|[.])?' for name in MONTHS)})"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_YEAR = r"(?:1\d|20)\d\d"
_DATE = re.compile(
    rf"(?<![\w$£€])(?<!\d[.,])(?:(?P<iso>{_YEAR}-(?:0[1-9]|1[0-2])-[0-3]\d)"
    rf"|(?:(?:the )?(?P<day>{_DAY}) (?:of )?)?(?:(?P<month>{_MONTH})(?: (?P<late_day>{_DAY}))?,? )?"
    rf"(?P<year>{_YEAR}))(?!\w|[.,]\d)"
)
# Whatever places something in time, even roughly.
ANY_TIME = re.compile(rf"(?<!\d){_YEAR}(?!\d)|\b\d0s\b|centur(?:y|ies)\b|\bage(?:d| of) \d")


class Date(NamedTuple):
    """`month` and `day` are 0 where the text does not give them."""

    year: int
    month: int = 0
    day: int = 0

    def precedes(self, other: "Date") -> bool:
        """Whether it is certainly the earlier, given what each leaves out."""
        known = 3 if self.day and other.day else 2 if self.month and other.month else 1
        return self[:known] < other[:known]

    def plain(self) -> str:
        month = f"{MONTHS[self.month - 1]} " if self.month else ""
        return f"{f'{self.day} ' if self.day else ''}{month}{self.year}"

    def forms(self) -> list[str]:
        """The ways of writing a whole date in which no one could take the day for the month."""
        year, month, day = self.year, MONTHS[self.month - 1], self.day
        suffix = "th" if 11 <= day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
        return [
            self.plain(),
            f"{month} {day}, {year}",
            f"the {day}{suffix} of {month} {year}",
            f"{month[:3]} {day}, {year}",
            *([f"{year}-{self.month:02d}-{day}"] if day > 12 else []),
        ]


class Dated(NamedTuple):
    """A date, and where a text has it."""

    date: Date
    start: int
    end: int


def dates_in(text: str) -> list[Dated]:
    return [Dated(_date(found), *found.span()) for found in _DATE.finditer(text)]


def _date(found: re.Match[str]) -> Date:
    if found["iso"]:
        return Date(*map(int, found["iso"].split("-")))
    if not found["month"]:
        return Date(int(found["year"]))
    month = [name[:3] for name in MONTHS].index(found["month"][:3]) + 1
    day = (found["day"] or found["late_day"] or "0").rstrip("stndrh")
    return Date(int(found["year"]), month, int(day))


# Which passages of a pair's context are about which entity.

_STOP = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Dr|St|Jr|Sr|No|Co|vs))(?<!\bMrs)[.!?][\"”]?(?= [A-Z\"“])"
)
_VERB = re.compile(r" (?:is|was|are|were|has|had|costs?|died|came|opened|formed)\b")
_REFERS_BACK = re.compile(
    r"\b(?:he|she|it|they|his|her|its|their|him|them|this|these|former|latter|also|too|then"
    r"|however|both|other)\b",
    re.IGNORECASE,
)
_LONGEST_HEAD = 200


def sentence_ends(text: str) -> list[int]:
    """Where each sentence ends. A full stop inside brackets ends none."""
    stops = (found.end() for found in _STOP.finditer(text))
    return [*(at for at in stops if not is_bracketed(text, 0, at)), len(text)]


def subject_of(passage: str) -> str:
    """The words with which a passage opens, up to its first bracket or verb."""
    verb = _VERB.search(passage)
    return passage[: verb.start() if verb else _LONGEST_HEAD].partition("(")[0].strip(" ,")


def stands_alone(text: str) -> bool:
    """Whether nothing in it leans on what came before."""
    return not _REFERS_BACK.search(text)


@dataclass(frozen=True)
class Passages:
    """A context cut into `texts`, which `joint` joins again.

    `own` indexes the passage of the pair's `answer`, then of its `flipped_answer`. `linked` does
    the same for the person whom each of those names, such as a film's director, where there is one.
    """

    texts: tuple[str, ...]
    joint: str
    own: tuple[int, int]
    linked: tuple[int, int] | None

    def context_with(self, changes: Mapping[int, str]) -> str:
        return self.joint.join(changes.get(at, text) for at, text in enumerate(self.texts))

    def led_by(self, entity: int) -> str:
        """The context with all that is said of one entity before all that is said of the other."""
        groups = [[self.own[n], *([self.linked[n]] if self.linked else [])] for n in (0, 1)]
        order = groups[entity] + groups[1 - entity]
        return self.context_with(
            {place: self.texts[at] for place, at in zip(sorted(order), order, strict=True)}
        )


def sentences_in(text: str) -> list[str]:
    ends = sentence_ends(text)
    return [text[start:end].strip() for start, end in zip([0, *ends], ends, strict=False)]


def passages_of(pair: Pair) -> Passages | None:
    """None unless each entity is the subject of one passage, and of no other."""
    lines = [line for line in pair.context.split("\n") if line.strip()]
    joint = "\n" if len(lines) > 1 else " "
    texts: list[str] = []
    for piece in lines if len(lines) > 1 else sentences_in(pair.context):
        if texts and _goes_on(piece, pair, joint):
            texts[-1] += joint + piece
        else:
            texts.append(piece)
    one, other = (_passage_of(names, texts) for names in pair.spellings)
    if one is None or other is None or one == other:
        return None
    return Passages(tuple(texts), joint, (one, other), _linked(texts, (one, other)))


def _goes_on(piece: str, pair: Pair, joint: str) -> bool:
    """Whether a line, or a sentence of a one-line context, belongs to the passage before it."""
    if any(_match(name, piece) == 1 for name in pair.entities(False)):
        return False
    return joint == " " or _REFERS_BACK.match(piece) is not None


def _match(name: str, passage: str) -> float:
    """The share of a name's words that stand before the passage's first verb."""
    verb = _VERB.search(passage, len(name) * passage.lower().startswith(name.lower()))
    keys = set(name_keys(name)) - PARTICLES or set(name_keys(name))
    head = keys_of(passage[: min(verb.start() if verb else _LONGEST_HEAD, _LONGEST_HEAD)])
    return len(keys.intersection(head)) / len(keys) if keys else 0.0


def _passage_of(names: Sequence[str], texts: Sequence[str]) -> int | None:
    scores = [max(_match(name, text) for name in names) for text in texts]
    best = max(scores, default=0.0)
    return scores.index(best) if best > 0.5 and scores.count(best) == 1 else None


def _linked(texts: Sequence[str], own: tuple[int, int]) -> tuple[int, int] | None:
    named = [set(keys_of(texts[at])) for at in own]
    found: list[list[int]] = [[], []]
    for at, text in enumerate(texts):
        keys = keys_of(subject_of(text).partition(":")[0])
        holders = [n for n in (0, 1) if keys and keys[-1] in named[n] and at not in own]
        if len(holders) == 1:
            found[holders[0]].append(at)
    return (found[0][0], found[1][0]) if list(map(len, found)) == [1, 1] else None


# The two dates that decide a pair. In any doubt there are none, and so no variant.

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
        is_sentence = re.search(r" (?:is|are|was|were) .*\w$", kept)
        return before[:start] + kept + after if is_sentence else None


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
    if is_bracketed(text, 0, first.start) or re.match(r" ?[-–—/] ?\d|s\b", text[first.end :]):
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
