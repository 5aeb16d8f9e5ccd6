"""Words with their places in a text, compared without regard to case or accents."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from reasoncheck.core.request import Span

# Chinese and Japanese are written without spaces, so each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+(?:[\u0300-\u036f]+{_LETTER}*)*|[{_UNSPACED}]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_QUALIFIER = re.compile(r"(?<=\S)\s?\([^()]*\)?$")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = word_set("a an the")
# What stays in lower case inside a name.
PARTICLES = ARTICLES | word_set(
    """about across after against al am amid among and around as at au aux before behind
    beneath between bin bint by d da dal das de degli dei del della dem den der des di die do dos
    du e el en et for from i ibn il im in into l la las le les los n nor o of off on op or out over
    s t ten ter through to und under up upon v van vom von vs with without y zu zum zur"""
)
FOREIGN_PREFIXES = word_set("al bin da de del della der di du el ibn la le van von")
# The kinds of thing that questions compare.
_KINDS = """actor actress airline airport album artist astronaut athlete author band battle book
brand breed building case chain city college comedian company composer director documentary dog
drummer duo film filmmaker footballer frontman game genus group guitarist journal magazine mine
movie museum musical musician newspaper novel novelist opera painter park person philosopher play
player playwright poet politician producer publication rapper restaurant school scientist series
show singer single song songwriter team university vocalist work writer"""
KINDS = word_set(_KINDS) | {f"{kind}s" for kind in _KINDS.split()}
KINDS |= word_set("actresses cities companies documentaries people universities")
# Words that many names share, so that one of them alone identifies nobody.
GENERIC = KINDS | word_set(
    """association bank bridge canal castle cathedral center centre church club co corporation
    county dr hall high hospital hotel house ii iii inc institute international island iv jr lake
    library ltd mount mr mrs ms national new pizza river saint sir society sr st state station
    technology theatre tower united war"""
)
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


class Word(NamedTuple):
    text: str
    key: str
    start: int
    end: int


@lru_cache(maxsize=1 << 14)
def fold(word: str) -> str:
    """A word in lower case, without its accents."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words_of(text: str, start: int = 0, stop: int | None = None) -> list[Word]:
    """All of them, or those from one place among the words to another."""
    found = list(_WORD.finditer(text))[start:stop]
    return [Word(word[0], fold(word[0]), *word.span()) for word in found]


@lru_cache(maxsize=64)  # grading one reply asks for the same few names dozens of times
def keys_of(text: str) -> tuple[str, ...]:
    return tuple(map(fold, _WORD.findall(text)))


def without_qualifier(name: str) -> str:
    """A name less the closing brackets that tell it from its namesakes, as in "Dune (film)"."""
    return _QUALIFIER.sub("", name) if "(" in name else name


def name_keys(name: str) -> tuple[str, ...]:
    return keys_of(without_qualifier(name))


def which_one(fits: Sequence[bool]) -> int | None:
    """Which of two things fits, as 0 or 1. None if neither does, or both do."""
    return fits.index(True) if fits[0] != fits[1] else None


def without_article(keys: tuple[str, ...]) -> tuple[str, ...]:
    return keys[1:] if len(keys) > 1 and keys[0] in ARTICLES else keys


def overlaps(span: Span, *others: Span) -> bool:
    """Whether it shares a character with any of the others."""
    return any(span[0] < end and start < span[1] for start, end in others)


def within(span: Span, *others: Span) -> bool:
    """Whether any of the others holds all of it."""
    return any(start <= span[0] and span[1] <= end for start, end in others)


def is_bracketed(text: str, start: int, at: int) -> bool:
    """Whether a bracket that opens after `start` is still open `at` a place."""
    return text.count("(", start, at) > text.count(")", start, at)
