"""Whom a reply names: each of the two entities, in full or in part, and other people."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.terms import EARLY, LATE
from reasoncheck.checks.counterfactual.words import (
    GENERIC,
    MONTHS,
    PARTICLES,
    Word,
    keys_of,
    name_keys,
    without_article,
    without_qualifier,
    word_set,
)

Keys = tuple[str, ...]

# What any reply may say without naming anything, even where a title holds the same word.
_ORDINARY = (
    PARTICLES
    | EARLY
    | LATE
    | word_set(
        """according also answer are based be because been born both but came can context did died
        do does had has he her here him his how however if is it its me more most my neither no
        not one other question released she since so than that their them then there therefore
        these they this thus us was we were what when which while who why yes you your"""
    )
)
_MONTHS = {month.lower()[:end] for month in MONTHS for end in (3, None)} | {"sept"}
_DETERMINERS = word_set("a an her his its my our their")
_PLACING = _DETERMINERS | word_set("at by from in near")
_BEFORE_A_NAME = word_set("after and before be but is not or s so than therefore thus was")
_ALSO_SURNAMES = word_set("bridge castle church hall house lake painter park player singer tower")
_SUFFIXES = {"jr": "junior", "sr": "senior", "junior": "jr", "senior": "sr"}
_LEAST_LIKENESS = 0.75
_LOWER_CASE_WORD = re.compile(r"\b[a-z]+\b")
_WHO = re.compile(r"(?:.*, )?who\b", re.IGNORECASE)


class Mention(NamedTuple):
    """Words `start` to `end` name entity 0 or 1, or None if they could be either."""

    start: int
    end: int
    entity: int | None


class Names:
    """What tells two entities apart, given each one's name and alias.

    `asked` is the question's own words. Among `people`, a last word such as "Park" or "Hall" is a
    surname and not a kind of thing.
    """

    def __init__(
        self, one: Sequence[str], other: Sequence[str], asked: frozenset[str], people: bool
    ) -> None:
        spellings = [_forms(names) for names in (one, other)]
        # Where "Heat" stands against "The Heat", each keeps the spelling that is its own.
        self.forms = [
            (spellings[at] - spellings[1 - at]) | ({keys_of(names[0])} - {keys_of(rival[0]), ()})
            for at, (names, rival) in enumerate(((one, other), (other, one)))
        ]
        bare = [{without_qualifier(name) for name in names} for names in (one, other)]
        if spellings[0] & spellings[1]:
            bare = [{one[0]}, {other[0]}]
        keys = [[keys_of(name) for name in names if name] for names in bare]
        self.words = [set[str]().union(*names) for names in keys]
        self.ordinary = _ORDINARY | asked
        self.own = [self.words[at] - self.words[1 - at] - self.ordinary for at in (0, 1)]
        endings = {key for names in keys for name in names for key in name[-1:]}
        self.generic = GENERIC - (endings & _ALSO_SURNAMES) if people else GENERIC
        self.surnames = [
            {k for name in names for k in [k for k in name if k not in self.generic][-1:]}
            for names in keys
        ]
        self.in_lower_case = {keys_of(names[0]) for names in (one, other) if names[0].islower()}
        self.openings = {form[0] for forms in self.forms for form in forms}


# The two questions of a pair seldom differ in anything that bears on its names.
_shared_names = lru_cache(maxsize=8)(Names)


def names_in(pair: Pair, flipped: bool) -> Names:
    """A reply may repeat the question's own words without naming anything."""
    rest = question = pair.wording(flipped)
    for name in sorted(pair.entities(False), key=len, reverse=True):
        rest = rest.replace(name, " ")
    asked = frozenset(_LOWER_CASE_WORD.findall(rest)) - _ORDINARY
    return _shared_names(*pair.spellings, asked, _WHO.match(question) is not None)


def _forms(names: Sequence[str]) -> set[Keys]:
    spelled = {*map(keys_of, names), *map(name_keys, names)}
    spelled |= {(*keys[:-1], _SUFFIXES.get(keys[-1], keys[-1])) for keys in spelled if keys[1:]}
    return (spelled | set(map(without_article, spelled))) - {()}


class NameFinder:
    """Finds the mentions in one reply. `finish` tells whether its last word may be cut short."""

    def __init__(self, text: str, words: list[Word], names: Names, finish: str | None) -> None:
        self._text, self._words, self._names = text, words, names
        self._keys = [word.key for word in words]
        self._cut = finish == "length"
        self._may_be_cut = finish != "stop" and bool(words) and words[-1].end >= len(text.rstrip())
        self._cased = text != text.lower()

    def mentions(self) -> Iterator[Mention]:
        at = 0
        while at < len(self._words):
            found = self._in_full(at) or self._in_part(at)
            if found:
                yield found
            at = found.end if found else at + 1

    def _in_full(self, at: int) -> Mention | None:
        """A whole name. Where one name begins the other, the words that follow decide."""
        if self._keys[at] not in self._names.openings:
            return None
        matches = [
            (self._matched(at, form), form, entity)
            for entity in (0, 1)
            for form in self._names.forms[entity]
            if form[0] == self._keys[at]
        ]
        whole = [
            (length, entity)
            for length, form, entity in matches
            if tuple(self._keys[at : at + length]) == form and self._is_meant(at, form)
        ]
        if not whole:
            return None
        length, entity = max(whole)
        end = at + length
        rivals = [(n, form) for n, form, rival in matches if rival != entity and n >= length]
        for further, form in rivals:
            if self._names.own[1 - entity].intersection(form[length:further]):
                return Mention(at, at + further, 1 - entity)
        reached = at + max((further for further, _ in rivals), default=0)
        if self._cut and self._may_be_cut and reached == len(self._words):
            return Mention(at, reached, None)
        return Mention(at, end, entity)

    def _matched(self, at: int, form: Keys) -> int:
        """How many of a name's words stand here, on one line, the last perhaps cut short."""
        for length, key in enumerate(form):
            here = at + length
            if here == len(self._words) or (length and "\n" in self._gap(here)):
                return length
            if self._keys[here] != key:
                return length + (self._is_last(here) and key.startswith(self._keys[here]))
        return len(form)

    def _is_meant(self, at: int, form: Keys) -> bool:
        """Whether these words are a name, and not "it", "the first" or "more time"."""
        if len(form) == len(self._words) or not self._words[at + len(form) - 1].text.islower():
            return not self._is_date(at) or len(form) > 1
        if self._names.ordinary.issuperset(form):
            return self._cased and not self._words[at].text.islower() and len(form) > 2
        if len(form) > 1 or not at or not self._joins(at):
            return True
        if self._cased and form not in self._names.in_lower_case:
            return self._keys[at - 1] in _BEFORE_A_NAME
        return self._keys[at - 1] not in _DETERMINERS

    def _in_part(self, at: int) -> Mention | None:
        """A run of capitalised words that holds a telling part of just one name."""
        if not self._is_name_word(at) or (at and self._continues_name(at)):
            return None
        end = at + 1
        while end < len(self._words) and self._joins(end) and self._is_name_word(end):
            if self._in_full(end):
                return None
            end += 1
        hits = [len(own.intersection(self._keys[at:end])) for own in self._names.own]
        if hits[0] == hits[1] > 0:
            return Mention(at, end, None)
        fits = [hits[own] >= hits[1 - own] and self._tells(at, end, own) for own in (0, 1)]
        return Mention(at, end, fits.index(True)) if fits[0] != fits[1] else None

    def _tells(self, start: int, end: int, entity: int) -> bool:
        names = self._names
        own = names.own[entity]
        said = [self._completed(at, entity) for at in range(start, end)]
        hits = {key for key in said if key in own}
        if not hits:
            return False
        known = sum(key in names.words[entity] and key not in PARTICLES for key in said)
        if known < 2 and all(
            len(key) < 2 or (key in names.generic and own != {key}) for key in hits
        ):
            return False
        if known < 2 and start and self._keys[start - 1] in _PLACING and self._joins(start):
            return False
        strange = [key for key in said if key not in names.words[entity] and len(key) > 1]
        strange = [key for key in strange if key not in PARTICLES and key not in GENERIC]
        if not strange or len(hits) > 1 or hits & names.surnames[entity]:
            return True
        # A first name with another surname is someone else, unless it is a slip of spelling or
        # a longer form of the name that was cut off.
        is_long_form = self._is_last(end - 1) and (self._cut or end - start > 2)
        return is_long_form or any(_alike(key, mine) for key in strange for mine in own - hits)

    def _completed(self, at: int, entity: int) -> str:
        """A word, or the entity's own word that it is the start of if the reply ends there."""
        key = self._keys[at]
        if not self._is_last(at) or key in self._names.words[0] or key in self._names.words[1]:
            return key
        if any(word.startswith(key) for word in self._names.words[1 - entity]):
            return key
        follows_name = at and self._keys[at - 1] in self._names.words[entity]
        if not follows_name and (len(key) < 3 or key in self._names.ordinary):
            return key
        return min((word for word in self._names.own[entity] if word.startswith(key)), default=key)

    def _is_name_word(self, at: int) -> bool:
        key, names = self._keys[at], self._names
        if key in names.ordinary and key not in PARTICLES:
            return False
        if key.isdigit() or not self._cased:
            return key in names.words[0] or key in names.words[1] or self._is_last(at)
        if self._is_date(at):
            return False
        if key in PARTICLES:
            # Of the particles, those of a name ("van", "de") join one, and "in" or "and" do not.
            return self._is_inside(at) or (self._is_last(at) and self._words[at].text.istitle())
        return not self._words[at].text.islower()

    def _is_inside(self, at: int) -> bool:
        following = self._words[at + 1 : at + 2]
        owners = [words for words in self._names.words if self._keys[at] in words]
        return any(word.key in words for word in following for words in owners)

    def _continues_name(self, at: int) -> bool:
        return self._joins(at) and self._is_name_word(at - 1)

    def _is_date(self, at: int) -> bool:
        near = self._keys[max(at - 1, 0) : at + 2]
        return self._keys[at] in _MONTHS and any(key.isdigit() for key in near)

    def _joins(self, at: int) -> bool:
        """Whether nothing but what names hold stands between this word and the one before."""
        gap = self._gap(at).strip(" \"'“”‘’-")
        return not gap or (gap == "." and len(self._keys[at - 1]) < 3)

    def _gap(self, at: int) -> str:
        return self._text[self._words[at - 1].end : self._words[at].start]

    def _is_last(self, at: int) -> bool:
        return self._may_be_cut and at == len(self._words) - 1


def _alike(one: str, other: str) -> bool:
    near = abs(len(one) - len(other)) < 4
    return near and SequenceMatcher(None, one, other).ratio() >= _LEAST_LIKENESS


# One who is named besides the two may stand for an entity, as a film's director does where the
# question is about directors. Or the passage compares them too, and what is said of them does not
# answer the question.

# No word of a reply holds an underscore.
THIRD_PARTY = "_other"

_ROLES = "director|author|writer|composer|founder|producer|creator|designer|architect|singer|star"
_BY_WAY_OF = re.compile(
    rf"(?:\b(?:has|have|had|with|by) (?:the |an? )(?:\w+ )?|(?:hose|['’]s) )(?:{_ROLES})\b"
)
_NAME = r"\b[^\W\da-z][\w'’-]*+(?: [^\W\da-z][\w'’-]*+){0,4}+"
_COMPARED = re.compile(
    rf"({_NAME})(?: [a-z\d-]+){{1,6}}? (?:[a-z]+er than|(?:born|died|out|released|founded|formed"
    rf"|years?|months?|days?) (?:before|after)) ({_NAME})"
)
_AMONG_THIRD_PARTIES = re.compile(
    rf"\b(than|before|after)(?: both)?(?: {THIRD_PARTY}(?: ,)?)+ and (@[01])(?=$| [.,;])"
)
_MADE = "directed|made|wrote|composed|founded|produced|created|designed|shot|helmed"
_GAP = r"(?: (?!(?:and|but|while|whereas|not) )[a-z\d,:]+)"
_DESCRIPTION = rf"(?:{_GAP}| #\S+| and(?= (?:was )?(?:{_MADE}) by))"
_LINKS = (
    re.compile(r"(?P<name>#\S+) \( @(?P<entity>[01]) \)"),
    re.compile(
        rf"@(?P<entity>[01]){_DESCRIPTION}{{0,12}}? (?:by|{_ROLES}){_GAP}{{0,4}}? (?P<name>#\S+)"
    ),
    re.compile(
        rf"(?:{_ROLES}|that) of(?: the \w+)? @(?P<entity>[01])(?: [,:]| is| was)* (?P<name>#\S+)"
    ),
    re.compile(
        rf"(?P<name>#\S+){_GAP}{{0,6}}? (?:{_MADE}|(?:{_ROLES}) of)(?: the \w+)? @(?P<entity>[01])"
    ),
)
# "So Jo Kim died first" concludes, where "and Jo Kim died first" only adds to what is known.
_MARKED_NAME = re.compile(r"(?P<adds>, and )?(?P<name>#\S+)")


def asks_by_way_of_someone(question: str) -> bool:
    """Whether the entities are compared by their directors, authors or the like."""
    return _BY_WAY_OF.search(question) is not None


@lru_cache(maxsize=64)
def third_parties(passage: str, entities: tuple[str, str]) -> frozenset[str]:
    """The words of the other names that a passage compares, as in "Al is older than Bo"."""
    if not any(word in passage for word in (" than ", " before ", " after ")):
        return frozenset()  # which spares most passages a slow search
    names = " ".join(name for both in _COMPARED.findall(passage[:20_000]) for name in both)
    return frozenset(keys_of(names)).difference(*map(keys_of, entities))


def resolved(line: str, by_way_of: bool, compared: frozenset[str]) -> str:
    """An outline with each name such as "#jo_kim" made an entity, a third party or plain words."""
    links: dict[str, dict[str, int]] = {}
    for pattern in _LINKS if by_way_of else ():
        for found in pattern.finditer(line):
            # Later on, the surname alone will do.
            for name in (found["name"][1:], found["name"][1:].rpartition("_")[2]):
                links.setdefault(name, {}).setdefault(found["entity"], found.end())

    def meaning(keys: list[str], at: int) -> str | None:
        if not by_way_of:
            return THIRD_PARTY if compared.issuperset(keys) else None
        ends = links.get("_".join(keys), {})
        return f"@{min(ends)}" if len(ends) == 1 and at >= min(ends.values()) else None

    def replacement(found: re.Match[str]) -> str:
        lead, keys = found["adds"] or "", found["name"][1:].split("_")
        # The word that opens a sentence has a capital too, as in "Hence Jo Kim".
        opens = len(keys) > 1 and line[: found.start()][-2:] in ("", ". ", ": ")
        for start in () if lead and by_way_of else range(1 + opens):
            if meant := meaning(keys[start:], found.start()):
                return lead + " ".join([*keys[:start], meant])
        return lead + " ".join(keys)

    return _AMONG_THIRD_PARTIES.sub(r"\1 \2", _MARKED_NAME.sub(replacement, line))
