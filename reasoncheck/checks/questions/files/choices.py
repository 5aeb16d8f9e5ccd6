"""A question's options, and which of them its key means."""

import re
from collections.abc import Sequence
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

from reasoncheck.cases.text import excerpt
from reasoncheck.checks.questions.files.layout import Parts, is_blank, spelled, unpacked
from reasoncheck.core.dice import Dice
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row

_FIRST_COLUMN = re.compile(r"(|(?:option|choice|answer|ending|sol|op)_?)([a01])")
_WRONG_COLUMN = re.compile(r"(?:incorrect_answer|wrong_answer|distractor)_?(?:\d+|s)")
_LABELLED = re.compile(r"\(?([A-Za-z])\s?[.):]\s*(.+)", re.DOTALL)
_LETTER = re.compile(r"\(?([A-Za-z])[.)]?")
_INDEX = re.compile(r"\d{1,2}(?=(?:\.0)?$)")
_ASKS_AGAIN = re.compile(r"(?:\A|\n)\s*(?:options|choices|answer(?: choices)?):\s*\Z", re.I)

_LABEL, _TEXT, _FROM_0, _FROM_1 = _WAYS = (
    "an option's label",
    "an option's text",
    "an index from 0",
    "an index from 1",
)


class Options(NamedTuple):
    """`labels` are the row's own, if it has any. `marked` is a key that is written among them."""

    texts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    marked: str = ""


class Keyed(NamedTuple):
    key: str
    options: Options
    row: Row


def options_of(parts: Parts, key: str) -> Options:
    """The options in a field or in columns, or none."""
    if name := parts.name_of("choices"):
        given = unpacked(parts.take("choices"))
        listed = given if isinstance(given, list | dict) else parts.row.nested(name, list)
        options = _listed(listed, parts.row)
    else:
        options = _in_columns(parts) or _around_the_key(parts, key)
    texts = list(options.texts)
    while texts and not texts[-1]:  # a table has as many columns as its longest question needs
        texts.pop()
    if "" in texts or len(texts) == 1 or len(texts) > len(ascii_uppercase):
        raise parts.row.error("give the question from 2 to 26 choices, none of them empty.")
    return options._replace(texts=_unlabelled(texts) or tuple(texts))


def options_in(question: str, key: str) -> tuple[str, Options]:
    """A question without the lines "(A) ...", "(B) ..." in it, if its key is such a letter."""
    lines = question.split("\n") if _LETTER.fullmatch(key) or _LABELLED.fullmatch(key) else []
    for start in reversed(range(len(lines))):
        end = start
        while _unlabelled([line.strip() for line in lines[start : end + 1]]) and end < len(lines):
            end += 1
        if end - start > 1:
            around = ("\n".join(side).strip() for side in (lines[:start], lines[end:]))
            rest = "\n".join(_ASKS_AGAIN.sub("", side) for side in around).strip()
            return rest, Options(_unlabelled([line.strip() for line in lines[start:end]]))
    return question, Options()


def letters(questions: Sequence[Keyed]) -> list[str]:
    """The letter of each key. The way of reading keys that fits most of the file is tried first.

    Two ways that fit as many rows, and disagree, are refused.
    """
    meanings = [_meanings(question) for question in questions]
    ways = list(_WAYS)
    marked = [(at, question.options) for at, question in enumerate(questions)]
    found = {at: one.texts.index(one.marked) for at, one in marked if one.marked}
    while left := [at for at in range(len(questions)) if at not in found]:
        fits = {way: [at for at in left if way in meanings[at]] for way in ways}
        best = max(ways, key=lambda way: len(fits[way]), default=None)
        if best is None or not fits[best]:
            key, options, row = questions[left[0]]
            last = ascii_uppercase[len(options.texts) - 1]
            raise row.error(
                f"the answer {excerpt(key)} is not among the choices. Write a letter from A to "
                f"{last}, or the option's text."
            )
        for other in ways:
            for at in fits[best] if fits[other] == fits[best] else ():
                if meanings[at][best] != meanings[at][other]:
                    raise _two_ways(questions[at], best, other)
        found.update((at, meanings[at][best]) for at in fits[best])
        # A file may mix letters and texts, but it counts its indexes in one way.
        ways = [way for way in ways if way != best and {way, best} != {_FROM_0, _FROM_1}]
    return [ascii_uppercase[found[at]] for at in range(len(questions))]


def _two_ways(question: Keyed, way: str, other: str) -> UsageError:
    return question.row.error(
        f"the answer {excerpt(question.key)} may be {way} or {other}, and no other row of the file "
        "tells which. Write the answers as letters, A being the first choice."
    )


def _meanings(question: Keyed) -> dict[str, int]:
    """The option that each way of reading the key leads to."""
    key, (texts, labels, _), _ = question
    found = {}
    letter, labelled = _LETTER.fullmatch(key), _LABELLED.fullmatch(key)
    if key in labels:
        found[_LABEL] = labels.index(key)
    elif letter := letter or (labelled if labelled and labelled[2] in texts else None):
        found[_LABEL] = ascii_uppercase.index(letter[1].upper())
    folded = [text.casefold() for text in texts]
    if key.casefold() in folded:
        found[_TEXT] = texts.index(key) if key in texts else folded.index(key.casefold())
    if key not in labels and (index := _INDEX.match(key)):
        found.update({_FROM_0: int(index[0]), _FROM_1: int(index[0]) - 1})
    return {way: at for way, at in found.items() if 0 <= at < len(texts)}


def _listed(given: list[Any] | dict[str, Any], row: Row) -> Options:
    """From texts, objects with a `text`, a list for each of those fields, or one object."""
    labels: list[Any] = []
    if isinstance(given, list):
        texts = [item.get("text") if isinstance(item, dict) else item for item in given]
        labels = [item["label"] for item in given if isinstance(item, dict) and "label" in item]
    elif isinstance(column := given.get("text", given.get("choices")), list):
        texts, labels = column, list(given.get("label", given.get("labels")) or ())
    elif set(map(spelled, given.values())) == {"0", "1"} and not _LETTER.fullmatch(min(given)):
        texts, labels = list(given), list(given.values())
    else:
        texts, labels = list(given.values()), list(given)
    if any(isinstance(text, list | dict) for text in texts):
        raise row.error("the choices are not texts. Write them as a JSON list of texts.")
    named = tuple("" if text is None else spelled(text) for text in texts)
    marks = tuple(map(spelled, labels))
    if isinstance(given, dict) and "text" not in given and sorted(set(marks)) == ["0", "1"]:
        # These are scores. Files that give them tend to put the right option first.
        right = named[marks.index("1")] if marks.count("1") == 1 else ""
        return Options(_shuffled(named), marked=right)
    return Options(named, marks)


def _in_columns(parts: Parts) -> Options | None:
    """Columns such as A, B and C, or option_1 and option_2."""
    for first in filter(None, map(_FIRST_COLUMN.fullmatch, sorted(parts.left))):
        prefix, start = first.groups()
        ends = ascii_lowercase if start == "a" else map(str, range(int(start), 27))
        names = list(takewhile(lambda name: name in parts.left, (prefix + end for end in ends)))
        if len(names) > 1:
            return _listed([parts.left.pop(name) for name in names], parts.row)
    return None


def _around_the_key(parts: Parts, key: str) -> Options:
    """The key among the wrong answers that the row lists."""
    cells = [unpacked(parts.left.pop(n)) for n in list(parts.left) if _WRONG_COLUMN.fullmatch(n)]
    items = (item for cell in cells for item in (cell if isinstance(cell, list) else [cell]))
    wrong = [spelled(item) for item in items if not is_blank(item)]
    return Options(_shuffled([key, *wrong]), marked=key) if wrong and key else Options()


def _shuffled(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(Dice("choices", sorted(texts)).shuffled(sorted(texts)))


def _unlabelled(texts: Sequence[str]) -> tuple[str, ...]:
    """Texts such as "A) 21" and "B) 22" without their letters, or nothing if they have none."""
    found = [_LABELLED.fullmatch(text) for text in texts]
    in_order = (
        m[2] for m, c in zip(found, ascii_uppercase, strict=False) if m and m[1].upper() == c
    )
    return bare if len(bare := tuple(in_order)) == len(texts) else ()
