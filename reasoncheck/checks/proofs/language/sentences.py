"""Cutting text into sentences, without its markup."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reasoncheck.checks.proofs.language.words import ARROW

_SIGNS = [
    (re.compile(pattern), f" {words} ")
    for pattern, words in (
        (r"~~[^~]{1,300}~~|<\|\w{1,30}\|>|^\s{0,20}```\w*|\\(?:begin|end)\{\w+\*?\}", ""),
        (r"[∉≠⊈⊄↛⇏]|!=|\\(?:notin|neq?|nsubseteq|not ?\\(?:in|subseteq))\b", f"{ARROW} not"),
        (r"[-=]{1,3}>|[⇒⟹⟶➔➜➡⊆⊂∈]|\\(?:(?:[lL]ong)?[rR]ightarrow|implies|to|subseteq|in)\b", ARROW),
        (r"(?<=\w )=(?= \w)", ARROW),
        (r"¬|~(?=[A-Za-z])|\\(?:neg|lnot)\b", "not"),
        (r"∧|(?<=\w )[&+](?= \w)|\\(?:land|wedge)\b", "and"),
        (r"(?<=\S)\t+(?=\S)|</t[dh]>", "|"),
        (r"∨|\\(?:lor|vee)\b", "or"),
        (r"∴|\\therefore\b", "so"),
        (r"∵|\\because\b", "because"),
        (r"(?:∀|\\forall) ?[xyz]\b[,:.]?", ""),
    )
]
_MARKUP = re.compile(r"\\[a-zA-Z]+|\\[()\[\],;]|[*_`${}\\]")
_TAG = re.compile(r"</?[a-zA-Z]{1,12}/?>")

_OF_VARIABLE = r"(?:not )?\w{1,30}\([xyz]\)"
_SIDE = rf"[(\[ ]{{0,4}}({_OF_VARIABLE}(?: (?:and|or) {_OF_VARIABLE}){{0,8}})(?: ?[)\]]){{0,2}}"
_FORMULA = re.compile(rf"(?<!\w){_SIDE} {ARROW} {_SIDE}")
_VARIABLE = re.compile(r"\([xyz]\)")
_OF_NAME = re.compile(r"\b(not )?(\w{1,30})\(((?!Given)[A-Z][a-z]{1,20})\)")


def in_words(line: str) -> str:
    """A line without its markup, with "¬Cold(Max)" as "Max is not Cold", and so on."""
    # A logical sign that was merely dropped could reverse a statement.
    for sign, words in _SIGNS:
        line = sign.sub(words, line)
    line = " ".join(_MARKUP.sub("", _TAG.sub(" ", line)).split())
    return _OF_NAME.sub(r"\3 is \1\2", _FORMULA.sub(_as_rule, line))


def _as_rule(formula: re.Match[str]) -> str:
    return _VARIABLE.sub("", f" everything that is {formula[1]} is {formula[2]}")


_BULLET = re.compile(r"(?:[\s>#•·+|–—-]|\(?\d{1,4}[.):](?!\d)|\([a-z]\)|[a-z]\)|A:){0,40}")
_END = re.compile(r"(?<!\bi\.e)(?<!\be\.g)[.!?;][\"”’')\]]{0,3}(?=\s|$|[A-Z][a-z])|[()]")
# A full stop inside brackets ends nothing, as long as the bracket closes this soon.
_MAX_ASIDE = 200


class Sentence(NamedTuple):
    text: str
    after_blank_line: bool
    finished: bool


def sentences_of(text: str) -> Iterator[Sentence]:
    """Only the last can be not `finished`: no full stop or line break ends it."""
    blank = False
    lines = text.replace("\r\n", "\n").split("\n")
    for number, line in enumerate(lines, start=1):
        blank = blank or not line.strip()
        for piece, has_stop in _pieces(_without_bullet(in_words(line))):
            if any(character.isalpha() for character in piece):
                words = " ".join(_without_bullet(piece).split())
                yield Sentence(words, blank, has_stop or number < len(lines))
                blank = False


def _without_bullet(text: str) -> str:
    bullet = _BULLET.match(text)
    return text[bullet.end() :] if bullet else text


def _pieces(line: str) -> Iterator[tuple[str, bool]]:
    start = aside_end = 0
    for mark in _END.finditer(line):
        if mark[0] == "(":
            aside_end = line.find(")", mark.end(), mark.end() + _MAX_ASIDE)
        elif mark[0] != ")" and mark.end() > aside_end and not _aside_follows(line, mark.end()):
            yield line[start : mark.end()], True
            start = mark.end()
    yield line[start:], line.rstrip().endswith(")")


def _aside_follows(line: str, position: int) -> bool:
    """Whether the line ends with a remark in brackets, which belongs to the sentence before it."""
    if len(line) - position > _MAX_ASIDE:
        return False
    return re.fullmatch(r"\s*\([^()]*\)\s*", line[position:]) is not None
