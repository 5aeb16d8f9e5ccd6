"""What the readers of every kind of answer share: sentences, hedges and echoes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from reasoncheck.replies.marked import SENTENCE_END
from reasoncheck.replies.stance import is_asserted

# No answer is stated at greater length, and the limit keeps the time linear.
LONGEST_SENTENCE = 700
_SMALL_WORDS = """a an the this that these those it its he his him she her they their them i we you
    there is are was were be been am do does did has have had will would can could must should of
    in on at to for by with from as and so if when what which who where how many much s"""
SMALL_WORDS = frozenset(_SMALL_WORDS.split())
CONCLUDES = re.compile(
    r"\b(?:so|therefore|thus|hence|overall|in (?:conclusion|short|summary)|answer|(?:in)?correct"
    r"|right one|best|closest|most \w+|choose|pick|select|go with|leaves|matches|corresponds)\b",
    re.I,
)
# What stands between two answers that are both offered.
HEDGE = re.compile(
    r"[\s,;(*]*+(?:(?:[/&|]|(?:vs|or|and|but|else|maybe|perhaps|possibly|alternatively|also|it"
    r"|could|might|may|be|is|either|about|even|if not)\b)[\s,(*]*+)*+",
    re.I,
)
ASIDE = re.compile(r"\s\((?!or\b|if not|maybe|perhaps|possibly)[^()]*\)")
_HAS_STANCE = re.compile(
    r"(?i)\b(?:i|me|us|your?|if|whether|either|neither|suppos\w+|assum\w+|hint|user|some\w*|check"
    r"|verify|we (?!are|were)|it(?:'s| is)|no \w+ to|un(?:clear|likely|certain|sure))\b"
)
_BREAK = re.compile(rf"\n(?<![:=]\n)(?<![:=]\n\n)(?![ \t]*+=)|{SENTENCE_END.pattern}")
_GAP = re.compile(rf"({SENTENCE_END.pattern}) ")
_BULLET = re.compile(
    r"(?:[\s#>•]|[-*] |(?:\A1|(?<=\n)\d\d?)[.)] +(?=\S)|(?i:\*?\*?step \d+[.:]?\**))++"
)
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | str.maketrans("【】", "[]")
_REWRITES = {
    re.compile(r"\\(?:text\w*|math(?:rm|bf)|mbox|boxed)\s*\{([^{}]*)\}"): r" \1 ",
    re.compile(r"\{,\}|,\\!|(?<=\d)(?:\\,|\\ |[\u2009\u202f\xa0])(?=\d{3}\b)"): ",",
    re.compile(r"\^ ?\{?\\circ\}?|\\degree"): "°",
    re.compile(r"(?<!\\)\\(?:[,;:! ()\[\]]|q?quad|left\b|right\b|displaystyle)|<<[^<>]*>>"): " ",
    re.compile(r"\\([$%])|(\\)[dt](?=frac)"): r"\1\2",
    re.compile(r"\\(?:times|cdot)(?![a-z])"): "×",
    re.compile(r"\\approx"): "≈",
    re.compile(r"\\(?:begin|end)\{(?:align|equation)\w*\*?\}|&(?==)"): "",
    re.compile(r"−|(?<!\w)–(?=\d)"): "-",
    re.compile(r"[^\S\n]+"): " ",
}


def plain(text: str) -> str:
    """The text without the LaTeX that only sets it out, or GSM8K's notes for a calculator."""
    if not text.isascii() or re.search(r"[\\{<]", text):
        text = text.translate(_NARROW)
        for pattern, new in _REWRITES.items():
            text = pattern.sub(new, text)
    return text.strip()


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def stems(text: str) -> list[str]:
    """The words that carry meaning, each without a last "s"."""
    return [word.removesuffix("s") for word in words(text) if word not in SMALL_WORDS]


def sentences(text: str) -> Iterator[str]:
    """Each sentence or line, without its bullet or number. One goes on after a colon."""
    start = 0
    while start < len(text):
        bullet = _BULLET.match(text, start)
        start = bullet.end() if bullet else start
        stop = _BREAK.search(text, start)
        end = stop.end() if stop else len(text)
        if any(map(str.isalnum, text[start:end])):
            yield text[start:end].strip()[-LONGEST_SENTENCE:]
        start = end


def run_together(text: str, answers: Iterable[str]) -> str:
    """The text with no space between the sentences of these answers, so that each reads as one."""
    for answer in sorted(answers, key=len, reverse=True):
        whole = answer.strip().rstrip(".")
        if _BREAK.search(whole):
            quoted = re.compile(r"\s+".join(map(re.escape, whole.split())), re.I)
            text = quoted.sub(lambda said: _GAP.sub(r"\1", " ".join(said[0].split())), text)
    return text


def stands(before: str, after: str = "") -> bool:
    """Whether a claim is put forward. "The sum needed to win is" only tells the story."""
    return is_asserted(before if _HAS_STANCE.search(before) else "", after)


def distinct(answers: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(answers))


class Reader(ABC):
    """Reads one kind of answer to one question. Several answers at once are a hedge."""

    def __init__(self, question: str) -> None:
        self.question = question

    @abstractmethod
    def offered(self, sentence: str, marked: bool = False) -> list[str]:
        """The answers that a sentence puts forward. `marked` says that it is given as one."""

    @abstractmethod
    def is_right(self, answer: str) -> bool: ...

    def joined(self, answers: list[str]) -> list[str]:
        """What several marks side by side amount to."""
        return answers

    def concluded(self, statements: Sequence[str]) -> list[str]:
        """The last conclusion, else a bare opening, else what is said nearest to the question."""
        for statement in reversed(statements):
            if CONCLUDES.search(statement) and (found := self.offered(statement)):
                return found
        said = {s: found for s in statements if (found := self.offered(s))}
        brief = [found for statement, found in said.items() if len(words(statement)) <= 4]
        if statements[0] in said and len(words(statements[0])) <= 2 and len(brief) == 1:
            return brief[0]
        most = max(map(self.nearness, said), default=0)
        if not most and statements[0] not in said and statements[-1] not in said:
            return []
        return distinct(found for s in said if self.nearness(s) == most for found in said[s])

    def goes_on(self, opening: str, text: str) -> bool:
        """Whether a text that opens with an answer may only be working towards another."""
        return False

    def nearness(self, statement: str) -> int:
        return len(self.topic.intersection(stems(statement)))

    @cached_property
    def asked(self) -> str:
        """The sentence of the question that asks."""
        parts = list(sentences(self.question[-LONGEST_SENTENCE:]))
        return next((part for part in reversed(parts) if "?" in part), "".join(parts[-1:]))

    @cached_property
    def topic(self) -> frozenset[str]:
        return frozenset(stems(self.asked))

    @cached_property
    def _wording(self) -> str:
        return f" {' '.join(words(self.question))} "

    def echoes(self, sentence: str) -> bool:
        """Whether a sentence only repeats words of the question."""
        said = words(sentence)
        return len(said) > 3 and f" {' '.join(said)} " in self._wording
