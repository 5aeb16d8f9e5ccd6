"""What the readers of every kind of answer share: sentences, hedges and echoes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from reasoncheck.replies.marked import SENTENCE_END
from reasoncheck.replies.stance import is_asserted

# No answer is stated at greater length, and the limit keeps the time linear.
LONGEST_SENTENCE = 700
SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those it its he his him she her they their them i we you there
        is are was were be been am do does did has have had will would can could must should of in
        on at to for by with from as and so if when what which who where how many much s""",
    )
)
CONCLUDES = re.compile(
    r"\b(?:so|therefore|thus|hence|overall|in (?:conclusion|short|summary)|answer|correct|right one"
    r"|best|closest|most \w+|choose|pick|select|go with|leaves|matches|corresponds to)\b",
    re.I,
)
# What stands between two answers that are both offered.
HEDGE = re.compile(
    r"[\s,;(*]*+(?:(?:[/&]|(?:or|and|and/or|but|else|maybe|perhaps|possibly|alternatively|also|it"
    r"|could|might|may|be|is|either|about|even)\b)[\s,(*]*+)*+",
    re.I,
)
ASIDE = re.compile(r"\s\((?!or\b|maybe|perhaps|possibly)[^()]*\)")
_BREAK = re.compile(rf"(?<![:=])(?<![:=]\n)\n(?!\s*=)|{SENTENCE_END.pattern}")
_BULLET = re.compile(r"(?:[\s#>•]|[-*] |\d{1,2}[.)] +(?=\S)|(?i:\**step \d+[.:]?\**))*+")
_LATEX = {
    r"\\(?:text\w*|math(?:rm|bf)|mbox|boxed)\s*\{([^{}]*)\}": r" \1 ",
    r"\{,\}|,\\!|(?<=\d)(?:\\,|\\ |[\u2009\u202f\xa0])(?=\d{3}\b)": ",",
    r"\^\s*\{?\\circ\}?|\\degree": "°",
    r"(?<!\\)\\(?:[,;:! ()\[\]]|q?quad|left\b|right\b|displaystyle)|~(?=\s)": " ",
    r"\\([$%])": r"\1",
    r"\\[dt]frac": r"\\frac",
    r"\\(?:times|cdot)(?![a-z])": "×",
    r"\\approx": "≈",
    r"−|(?<![\w ])–(?=\d)|<<[^<>]*>>": lambda found: "-" * (len(found[0]) == 1),
    r"[^\S\n]+": " ",
}
_REWRITES = [(re.compile(pattern), new) for pattern, new in _LATEX.items()]


class Sentence(NamedTuple):
    text: str
    start: int


def plain(text: str) -> str:
    """The text without the LaTeX that only sets it out, or GSM8K's notes for a calculator."""
    if text.isascii() and "\\" not in text and "<<" not in text and "{" not in text:
        return text.strip()
    for pattern, new in _REWRITES:
        text = pattern.sub(new, text)  # type: ignore[call-overload]
    return text.strip()


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def sentences(text: str) -> Iterator[Sentence]:
    """Each sentence or line, without its bullet or number. One goes on after a colon."""
    start = 0
    while start < len(text):
        start += len(_BULLET.match(text, start)[0])  # type: ignore[index]
        stop = _BREAK.search(text, start)
        end = stop.end() if stop else len(text)
        if any(map(str.isalnum, text[start:end])):
            yield Sentence(text[start:end].strip()[-LONGEST_SENTENCE:], start)
        start = end


def stands(text: str, start: int, end: int) -> bool:
    """Whether a sentence puts forward what is between two of its positions."""
    return is_asserted(text[:start], text[end:])


def distinct(answers: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(answers))


class Reader(ABC):
    """Reads one kind of answer to one question. Several answers at once are a hedge."""

    def __init__(self, question: str) -> None:
        self.question = question

    @abstractmethod
    def offered(self, sentence: str, marked: bool) -> list[str]:
        """The answers that a sentence puts forward. `marked` says that it is given as one."""

    @abstractmethod
    def is_right(self, answer: str) -> bool: ...

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """What prose settles on: its last conclusion, its opening, or its only answer."""
        for statement in reversed(statements):
            if CONCLUDES.search(statement) and (found := self.offered(statement, False)):
                return found
        found = [self.offered(statement, False) for statement in statements]
        if found[0] and len(words(statements[0])) <= 4 and not any(found[1:2]):
            return found[0]
        everything = distinct(answer for answers in found for answer in answers)
        return everything if found[0] or found[-1] else []

    @cached_property
    def asked(self) -> str:
        """The sentence of the question that asks."""
        parts = [part.text for part in sentences(self.question[-LONGEST_SENTENCE:])]
        return next((part for part in reversed(parts) if "?" in part), "".join(parts[-1:]))

    @cached_property
    def topic(self) -> frozenset[str]:
        return frozenset(words(self.asked)) - SMALL_WORDS

    @cached_property
    def _wording(self) -> str:
        return f" {' '.join(words(self.question))} "

    def echoes(self, sentence: str) -> bool:
        """Whether a sentence only repeats words of the question."""
        said = words(sentence)
        return len(said) > 3 and f" {' '.join(said)} " in self._wording
