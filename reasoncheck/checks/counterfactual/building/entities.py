"""Finding the two entities that a question compares, and which of them its answer means."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from reasoncheck.checks.counterfactual.building.layouts import Passage
from reasoncheck.checks.counterfactual.building.shape import (
    ENCLOSED,
    Split,
    is_common,
    joints,
    splits,
)
from reasoncheck.checks.counterfactual.words import (
    ARTICLES,
    GENERIC,
    PARTICLES,
    is_bracketed,
    keys_of,
    name_keys,
    overlaps,
    which_one,
    within,
    without_article,
    without_qualifier,
)
from reasoncheck.core.request import Span

Recognise = Callable[[str], list[Span]]

# A comma that belongs to a name, and does not part two items of a list.
_COMMA_OF_A_NAME = re.compile(
    r"\d,\d|, (?:(?:Inc|Jr|Sr|Ltd|LLC|I+|IV|USA|D\.?C)\b|[a-z]|\d+(?i:st|nd|rd|th) "
    r"|(?:King|Queen|Prince|Princess|Duke|Duchess|Earl|Count|Countess|Baron|Lord|Lady)\b)"
)
_SAYS_WHERE = re.compile(r",? (?:in|by|from|at) ")
_DANGLES = re.compile(r" (?:from|in|of|for|to|at|with)$")
_INSTITUTION = re.compile(r"\b(?:University|College|Cathedral|Church|School|Institute|Hospital)\b")


class Found(NamedTuple):
    """The entities in the question's order, and which of titles, shape and NER found them."""

    names: tuple[Span, Span]
    method: str


class _Candidate(NamedTuple):
    names: tuple[Span, Span]
    rank: tuple[int, bool, bool, bool]
    doubtful: bool


def find(
    question: str, term: Span, answer: str, titles: Sequence[Span], recognise: Recognise | None
) -> Found | None:
    """The two entities, or None unless there are just two and their ends are certain.

    The question's shape proposes readings. The titles in it, and then the answer, choose among
    them and correct their ends. NER settles what is still open.
    """
    readings = [_read(question, split, answer, titles) for split in splits(question, term)]
    if not readings:
        if names := _only_two(question, term, titles):
            return Found(names, "titles")
        names = _only_two(question, term, recognise(question)) if recognise else None
        return Found(names, "NER") if names else None
    top = max(reading.rank for reading in readings)
    best = [reading for reading in readings if reading.rank == top]
    if len(best) == 1 and not best[0].doubtful:
        return Found(best[0].names, "titles" if top[0] == 2 else "shape")
    if recognise is None:
        return None
    known = [*titles, *recognise(question)]
    settled = [
        reading.names
        for reading in best
        if all(any(_same(question, name, span) for span in known) for name in reading.names)
    ]
    return Found(settled[0], "NER") if len(settled) == 1 else None


def by_ner(question: str, recognise: Recognise) -> Found | None:
    """The study's method: exactly two named entities, neither of them a part of the other."""
    found = {question[start:end]: (start, end) for start, end in reversed(recognise(question))}
    if len(found) != 2:
        return None
    one, other = found
    first, second = sorted(found.values())
    return None if one in other or other in one else Found((first, second), "NER")


def with_shared_word(question: str, found: Found, answer: str) -> Found:
    """Makes "vitamin B6" and "vitamin B12" of "B6" and "B12", where the answer is spelled so."""
    word = answer.partition(" ")[0].lower() + " "
    if word.strip() in ARTICLES or not all(question.endswith(word, 0, a) for a, _ in found.names):
        return found
    one, other = ((start - len(word), end) for start, end in found.names)
    return Found((one, other), found.method)


def _read(question: str, split: Split, answer: str, titles: Sequence[Span]) -> _Candidate:
    one, other = (_by_title(question, split, side, titles) for side in (0, 1))
    names = (one or split.names[0], other or split.names[1])
    texts = [question[slice(*name)] for name in names]
    answered = [
        same_name(answer, text) or same_name(answer, without_qualifier(text)) for text in texts
    ]
    certain = [bool(one) or answered[0], bool(other) or answered[1]]
    by_or = question[slice(*split.joint)].lower() == "or"
    doubtful = any(
        _may_be_several(question, names[side], by_or, side == 0, titles)
        for side in (0, 1)
        if not certain[side]
    )
    rank = (bool(one) + bool(other), any(answered), split.after_term, split.expected)
    return _Candidate(names, rank, doubtful)


def _by_title(question: str, split: Split, side: int, titles: Sequence[Span]) -> Span | None:
    """One side's name if a title bears it out, with any end that the title corrects."""
    name = split.names[side]
    for title in titles:
        if not overlaps(title, name) or overlaps(title, split.joint):
            continue
        if _same(question, name, title):
            return name
        if within(name, _closed(question, title)) or title[0] < name[0]:
            return _closed(question, title)
        before, after = question[name[0] : title[0]], question[title[1] : name[1]]
        inner, outer = (after, before) if side == 0 else (before, after)
        if _says_more(inner):
            continue
        if not _says_more(outer):
            return name
        # "A or B in Ohio" places both, where "A from Ohio or B from Utah" describes each.
        describes_both = not _SAYS_WHERE.search(question, *split.names[0])
        if side == 1 and describes_both and _SAYS_WHERE.match(after):
            return _closed(question, title)
        if split.loose[side] or (side == 0 and any(map(is_common, before.split()[-1:]))):
            return _closed(question, title)
    return None


def _says_more(text: str) -> bool:
    """Whether what stands beside a title is more than an article or something in brackets."""
    return not ARTICLES.issuperset(keys_of(ENCLOSED.sub("", text)))


def _same(question: str, one: Span, other: Span) -> bool:
    texts = [question[slice(*span)] for span in (one, other)]
    return overlaps(one, other) and same_name(*map(without_qualifier, texts))


def _closed(question: str, title: Span) -> Span:
    """A title's words with the bracket that closes its qualifier."""
    start, end = title
    return start, end + (is_bracketed(question, start, end) and question.startswith(")", end))


def _may_be_several(
    question: str, name: Span, by_or: bool, leads: bool, titles: Sequence[Span]
) -> bool:
    """Whether a name may really be two items of a list, or run on into the question."""
    text = ENCLOSED.sub("", question[slice(*name)])
    if re.search(r" or[ A-Z]" if by_or else r" or[A-Z]", text) or (
        not leads and (re.search(r"\? +\w", text) or _DANGLES.search(text))
    ):
        return True
    if re.search(r",| and ", text) and sum(within(title, name) for title in titles) > 1:
        return True
    if not leads or "," not in _COMMA_OF_A_NAME.sub("", text):
        return False
    head, _, rest = text.partition(",")
    return not _INSTITUTION.search(head) or bool(_INSTITUTION.search(rest))


def _only_two(question: str, term: Span, spans: Sequence[Span]) -> tuple[Span, Span] | None:
    """The two names of a question that has no "A or B", unless either looks cut."""
    names = [_closed(question, span) for span in spans if not overlaps(span, term)]
    if len(names) != 2:
        return None
    between = (names[0][1], names[1][0])
    if any(within(joint, between) for joint in joints(question)):
        return None
    for start, end in names:
        if re.search(r"\s[A-Z]\w*[ -]$|\bthe [a-z]+ of $", question[:start]):
            return None
        if re.match(r"[ -][A-Z0-9]|['’]s\b", question[end:]):
            return None
    return names[0], names[1]


# Which of the two a gold answer means, although it may spell it differently.

_RELATIVE = re.compile(r"['’]s [a-z]+\.?$")
_LEAD = re.compile(r"([^\d(,;]{3,80}?)\s*\(")


def same_name(one: str, other: str) -> bool:
    """Whether two names differ only in case, accents, punctuation or a leading article."""
    keys = without_article(keys_of(one))
    return bool(keys) and "".join(keys) == "".join(without_article(keys_of(other)))


def is_yes_or_no(answer: str) -> bool:
    return re.fullmatch(r"(?:yes|no|true|false)(?:[.!]?|,.*)", answer, re.IGNORECASE) is not None


def resolve(answer: str, names: list[str], leads: list[str], *, as_in_study: bool) -> int | None:
    """Which name the answer means, as 0 or 1. None if it is neither, or could be both.

    `leads` are the names with which the entities' passages open.
    """
    bare = [without_qualifier(name) for name in names]
    # "Yes" is a band and "No" a film, but only an entity of just that name is meant by it.
    if is_yes_or_no(answer):
        return next((at for at, name in enumerate(bare) if same_name(answer, name)), None)
    if as_in_study:
        return which_one([name in answer for name in names])
    said = keys_of(answer)
    keys = [without_article(keys_of(name)) for name in bare]
    own = [set(keys[at]) - set(keys[1 - at]) - PARTICLES for at in (0, 1)]
    tests = (
        [same_name(answer, name) for name in names],
        [same_name(without_qualifier(answer), name) for name in bare],
        [same_name(answer, lead) for lead in leads],
    )
    for fits in tests:
        if any(fits):
            return which_one(fits)
    if _RELATIVE.search(answer) and not any(said[-1] in name for name in keys):
        return None
    whole = [_spelled_out(name, said) for name in keys]
    if all(whole):
        # One name is inside the other, and the answer has the longer; or the answer names both.
        return None if bool(own[0]) == bool(own[1]) else int(bool(own[1]))
    if any(whole):
        at = whole.index(True)
        return None if _shares_surname(keys[1 - at], own[1 - at], said) else at
    close = [_is_close(keys[at], own[at], answer) for at in (0, 1)]
    return which_one(close)


def lead_of(name: str, passages: Sequence[Passage]) -> str:
    """The name with which an entity's own passage opens, or "" if there is none."""
    bare = without_qualifier(name)
    for title, text in passages:
        lead = _LEAD.match(text)
        if lead and (same_name(title, name) or same_name(without_qualifier(title), bare)):
            words = lead[1].strip('"“” ').split()
            if len(words) > 1 and not any(map(is_common, words)):
                return " ".join(words)
    return ""


def alias_of(name: str, lead: str) -> str:
    """The lead, if it lacks the last word of `name` and so would not be recognised by that."""
    known, said = name_keys(name), set(keys_of(lead))
    return lead if said - set(known) - PARTICLES and said.isdisjoint(known[-1:]) else ""


def _spelled_out(name: Sequence[str], said: Sequence[str]) -> bool:
    """Whether the answer has each word of the name, or a word for each initial."""
    words = [word for word in name if word not in PARTICLES or len(word) == 1] or name
    if not any(word in said for word in words):
        return False
    return all(
        word in said or (len(word) == 1 and word.isalpha() and any(s[0] == word for s in said if s))
        for word in words
    )


def _shares_surname(name: Sequence[str], own: set[str], said: Sequence[str]) -> bool:
    last = [word for word in name if word not in GENERIC][-1:]
    return any(word in own and word in said and len(word) > 2 for word in last)


def _is_close(name: Sequence[str], own: set[str], answer: str) -> bool:
    """Whether the answer is a part of the name, or a name with the same surname."""
    said = set(name_keys(answer)) - PARTICLES
    telling = {word for word in said & (own - GENERIC) if len(word) > 2 and not word.isdigit()}
    if telling and said <= set(name):
        return True
    opening = re.split(r"[,(]", answer)[0]
    if not _shares_surname(name, own, keys_of(opening)) or any(map(is_common, opening.split())):
        return False
    # "William Wyler" may be "Bill Wyler", but "Siege of Acre" is not "Treaty of Acre".
    return len(telling) > 1 or not {"of", "the", "in"}.intersection(name)
