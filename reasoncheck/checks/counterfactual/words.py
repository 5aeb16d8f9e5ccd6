"""Words with their places in a text, compared without regard to case or accents."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from reasoncheck.core.request import Span

# Chinese and Japanese are written without spaces, so each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*)+"
_WORD = re.compile(WORD)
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


def words_of(text: str, span: Span | None = None) -> list[Word]:
    found = _WORD.finditer(text, *span) if span else _WORD.finditer(text)
    return [Word(word[0], fold(word[0]), word.start(), word.end()) for word in found]


@lru_cache(maxsize=64)  # grading one reply asks for the same few names dozens of times
def keys_of(text: str) -> tuple[str, ...]:
    return tuple(map(fold, _WORD.findall(text)))


def without_qualifier(name: str) -> str:
    """A name less the closing brackets that tell it from its namesakes, as in "Dune (film)"."""
    return _QUALIFIER.sub("", name) if "(" in name else name


def without_article(keys: tuple[str, ...]) -> tuple[str, ...]:
    return keys[1:] if len(keys) > 1 and keys[0] in ARTICLES else keys


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def within(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]
