"""A question's right answer, and what kind of answer it is."""

import re
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Literal

from reasoncheck.checks.questions.answers.prose import plain
from reasoncheck.checks.questions.answers.quantities import number_of
from reasoncheck.replies.marked import marks, undressed

Kind = Literal["choice", "number", "yes_no", "math", "text"]

TRUTH = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
_NOTATION = re.compile(
    r"\\[a-zA-Z{]|[=^<>√π]|\d ?[-+*/:,] ?[-\d(]|[\d)a-z] ?\+ ?\w|\d[a-z]\b|\d_\d|\b\w!"
)
_PROSE = re.compile(r"(?<![\\{a-zA-Z])(?!sqrt|sin|cos|tan|log|exp|and\b)[^\W\d_]{3}")
_DATE_OR_DECADE = re.compile(r"\d+([-/.])\d+\1\d+|\d+0s|\d{4}-\d\d+")


@dataclass(frozen=True)
class Key:
    """A choice's `answer` is a capital letter, A being the first of `choices`.

    Any other answer is as the file has it, and `aliases` are as right. An answer that is not of
    its kind raises ValueError.
    """

    kind: Kind
    answer: str
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        fits, wanted = {
            "choice": (self.answer in self.letters, "the letter of one of the choices"),
            "number": (self.kind == "number" and number_of(self.answer) is not None, "a number"),
            "yes_no": (undressed(self.answer).lower() in TRUTH, "yes, no, true or false"),
        }.get(self.kind, (bool(self.answer.strip()), "an answer"))
        if not fits:
            raise ValueError(f"the key {self.answer!r} is not {wanted}")

    @property
    def letters(self) -> tuple[str, ...]:
        return tuple(ascii_uppercase[: len(self.choices)])

    @property
    def accepted(self) -> tuple[str, ...]:
        return (self.answer, *self.aliases)


def kind_of(answer: str) -> Kind:
    """The kind of a key's text. Only a question's choices can make it a choice."""
    text = undressed(answer)
    if text.lower() in TRUTH:
        return "yes_no"
    if _DATE_OR_DECADE.fullmatch(text):
        return "text"
    if number_of(text) is not None:
        return "math" if "\\" in text.replace("\\$", "").replace("\\%", "") else "number"
    is_latex = "\\" in plain(text) or (answer.strip().startswith("$") and "\\text" not in answer)
    return "math" if is_latex or (_NOTATION.search(text) and not _PROSE.search(text)) else "text"


def key_in(solution: str) -> str:
    """What a worked solution marks as its answer, or else all of it."""
    marked = [mark.text for mark in marks(solution) if mark.text and (mark.explicit or mark.start)]
    return marked[-1] if marked else solution
