"""The numbers that a question states, spells out or takes for granted."""

import re
from fractions import Fraction
from typing import NamedTuple

from reasoncheck.checks.questions.variants.worked import NUMBER, value_of

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {
    **{word: n for n, word in enumerate(_UNITS.split())},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    "hundred": 100,
    "thousand": 1000,
}
# What a word brings into a solution with no digit in the question.
_IMPLIED = {
    "half|halves|twice|doubl|pair|both|couple|twin|second|other|round.trip|back|each way": "2 .5",
    "thrice|tripl|third|trio": "3 2",
    "quarter|fourth|quadrupl": "4 .25 .75 25 3",
    "fifth|nickel": "5 .05",
    "sixth": "6",
    "eighth": "8",
    "tenth|dime|decade": "10 .1",
    "dozen": "12 6",
    "%|percent|cent|penn|meter|metre": "100 .01",
    "second|minute|hour": "60",
    "hour": "24",
    "week|(?:mon|tues|wednes|thurs|fri|satur|sun)day": "7 5 2",
    "month|january|february|april|june|july|august|\\w+ember|october": "4 12 28 30 31",
    "year|annual": "12 52 365",
    "inch|feet|foot|yard": "12 3 36",
    "ounce|oz|cup|pint|quart|gallon": "2 4 8 16",
    "kilo|milli|kg|km|ml|ton": "1000 2000",
    "leg|wheel|tire|paw|feet|wing|side|perimeter": "2 3 4 6 8",
}
# An amount that can be another stands apart from letters, fractions, times and percentages.
_BEFORE_AMOUNT = re.compile(r"(?:^|[\s(])[$£€]?$")
_AFTER_AMOUNT = re.compile(r"(?:-?[a-z]{3}|\s|[,.;?!)](?!\d)|/[a-z]|$)")
_IS_NO_AMOUNT = re.compile(
    r" ?(?:%|percent|per cent|[ap]\.?m\b|o.clock|degree|°|[-–/x×+*:=] ?[$\d]|\d|(?:to|or) \$?\d"
    r"|(?:and )?(?:a|one)[ -]half)",
    re.IGNORECASE,
)
_NUMBERS_A_THING = re.compile(
    r"(?:\b(?:grade|number|no\.|level|room|page|chapter|size|floor|day|week|year|step|round|may"
    r"|march|january|february|april|june|july|august|\w+ember|october)"
    r"|\d ?(?:[-–/x×+*:=]|to|or)) \$?$",
    re.IGNORECASE,
)
_CONVERTS = re.compile(r"[^.?!]*(?:=|\bequals?\b|\bequivalent\b)[^.?!]*")


class Stated(NamedTuple):
    """A number in digits. `is_amount` says that another whole number could stand in its place."""

    value: Fraction
    start: int
    end: int
    is_amount: bool
    is_percentage: bool

    @property
    def forms(self) -> set[Fraction]:
        """As a solution may use it: 20% also as 0.2, 0.8, 1.2, 80 or 120."""
        if not self.is_percentage:
            return {self.value}
        percentages = {self.value, 100 - self.value, 100 + self.value}
        return percentages | {percentage / 100 for percentage in percentages}


def stated_in(question: str) -> list[Stated]:
    converting = [range(*found.span()) for found in _CONVERTS.finditer(question)]
    numbers = []
    for found in NUMBER.finditer(question):
        value, before, after = (
            value_of(found[0]),
            question[: found.start()],
            question[found.end() :],
        )
        is_year = re.fullmatch(r"(?:19|20)\d\d", found[0]) and not before.endswith("$")
        is_amount = (
            value.denominator == 1
            and value > 1
            and _BEFORE_AMOUNT.search(before[-2:])
            and _AFTER_AMOUNT.match(after)
            and not (is_year or _IS_NO_AMOUNT.match(after) or _NUMBERS_A_THING.search(before[-20:]))
            and not any(found.start() in sentence for sentence in converting)
        )
        is_percentage = re.match(r" ?(?:%|per ?cent)", after) is not None
        numbers.append(Stated(value, *found.span(), bool(is_amount), is_percentage))
    return numbers


def spelled_in(question: str) -> list[Fraction]:
    words = re.findall(r"[a-z]+", question.lower())
    return [Fraction(_SPELLED[word]) for word in words if word in _SPELLED]


def implied_by(question: str) -> set[Fraction]:
    """Constants that a solution may use, such as the 60 of an hour or the 8 of a spider's legs."""
    found = (
        values
        for cue, values in _IMPLIED.items()
        if re.search(rf"(?<![a-z])(?:{cue})", question.lower())
    )
    return {Fraction(1), *(Fraction(value) for values in found for value in values.split())}
