"""Numbers as people write them, with their units."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from reasoncheck.checks.questions.answers.prose import plain
from reasoncheck.replies.marked import undressed

_SPELLINGS = """mm millimeter millimetre, cm centimeter centimetre, m meter metre, km kilometer
    kilometre, inch inches, ft foot feet, yd yard, mile mi, mg milligram, g gram, kg kilogram kilo,
    lb pound £, oz ounce, ton tonne, ml milliliter millilitre, l liter litre, gallon gal, cup,
    second sec, minute min, hour hr h, day, week, month, year yr, dollar usd $, cent ¢,
    euro eur €, degree °, radian rad, mph, kph"""
UNITS = {
    name + plural: unit.split()[0]
    for unit in _SPELLINGS.split(",")
    for name in unit.split()
    for plural in ("", "s" * (len(name) > 1))
}
SCALES: dict[str, Fraction | int] = {"%": Fraction(1, 100), "percent": Fraction(1, 100)}
SCALES |= {"dozen": 12, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_NAMES = {name: value for value, name in enumerate(_ONES.split())}
NUMBER_NAMES |= {name: 20 + 10 * at for at, name in enumerate(_TENS.split())}
_NAME = "|".join(NUMBER_NAMES)
_IN_WORDS = re.compile(
    rf"\b(?!one (?:of|more|way|is)\b)(?<!this )(?<!that )(?<!which )(?<!no )(?<!each )(?:{_NAME})"
    rf"(?:(?:[- ]|(?<=hundred) and )(?:{_NAME}|hundred|thousand)\b){{0,9}}+\b"
    r"(?![- ](?:and a half|half|third|quarter|fourth|fifth))",
    re.I,
)
_GLYPHS = str.maketrans({"½": " 1/2", "¼": " 1/4", "¾": " 3/4", "⅓": " 1/3", "⅔": " 2/3"})
_FRACTION = re.compile(r"(-?) ?\\frac ?(?:\{ ?(-?\d+) ?\}|(\d)) ?(?:\{ ?(\d+) ?\}|(\d))")
_QUANTITY = re.compile(
    r"(?=[-$€£.\dmMnN])(?:(?<![\w.^/{√])|(?=\$))(?P<sign>(?<![)}])-|(?i:minus|negative) )?"
    r"(?P<currency>[$€£] ?)?(?P<late>-)?"
    r"(?:(?:(?P<whole>\d{1,9}) (?:and )?)?(?P<top>\d{1,99}) ?/ ?(?P<bottom>[1-9]\d{0,99})"
    r"|(?P<digits>(?:\d{1,3}(?:(?:,\d{3})+|(?: \d{3})+(?<=00))|\d+)(?:\.\d+)?|\.\d+)"
    r"(?:(?:[eE]| ?[×x*] ?10\^[{(]?)(?P<power>[-+]?\d{1,3})[})]?)?)(?!\.?\d)(?:st|nd|rd|th)?"
    rf"(?: ?(?P<scale>{'|'.join(SCALES)})(?![a-z]))?"
    r"(?:(?P<gap>[ -]?)(?!(?:or|and|to|but|maybe|perhaps)\b)(?P<word>[°¢€]|[^\W\d_]+))?"
)
_ONLY_UNITS = re.compile(
    r"(?:[ /]?(?:\(?[a-z]{2,}+\)?|[CFsh]\b|(?<=[a-z])(?:\^\{?\d\}?|[²³]))){0,4}"
)
_MOST_DIGITS = 1000


class Quantity(NamedTuple):
    """`figure` is the number before a `scale` such as "%" or "million" is applied to it."""

    figure: Fraction
    scale: Fraction | int
    word: str
    unit: str | None
    places: int
    start: int
    end: int

    @property
    def value(self) -> Fraction:
        return self.figure if self.scale == 1 else self.figure * self.scale

    def equals(self, other: "Quantity") -> bool:
        """A unit or a percent sign may be left out, but two that are both given must agree."""
        if self.unit and other.unit and self.unit != other.unit:
            return False
        if self.figure == other.figure and max(self.scale, other.scale) <= 1:
            return True
        return self.value == other.value or self._rounds(other) or other._rounds(self)

    def _rounds(self, exact: "Quantity") -> bool:
        """Whether this is a fair decimal for a fraction such as 10/3, or for a float's digits."""
        is_endless = pow(10, 64, exact.figure.denominator) != 0
        has_digits = is_endless and self.places >= 2 and abs(self.figure) * 10**self.places >= 100
        if not (has_digits or 0 < self.places < 12 < exact.places):
            return False
        slack = Fraction(self.scale, 2 * 10**self.places) if has_digits else abs(self.value) / 10**9
        return abs(self.value - exact.value) <= slack


def in_figures(text: str) -> str:
    """Plain text with fractions as "1/2", and with words as figures if it has no figures."""
    text = plain(text if text.isascii() else text.translate(_GLYPHS))
    text = _FRACTION.sub(r" \1\2\3/\4\5", text).replace("  ", " ")
    return (text if re.search(r"\d", text) else _IN_WORDS.sub(_figure_for, text)).strip()


def _figure_for(name: re.Match[str]) -> str:
    total = 0
    for word in re.findall(r"\w+", name[0].lower()):
        total += {"hundred": total % 1000 * 99, "thousand": total * 999}.get(word, 0)
        total += NUMBER_NAMES.get(word, 0)
    return str(total)


def quantities(text: str) -> Iterator[Quantity]:
    """Each number in a text that `in_figures` gave. One that is fixed to a letter is left out."""
    for found in _QUANTITY.finditer(text):
        word, digits = (found["word"] or "").lower(), re.sub("[, ]", "", found["digits"] or "")
        if (word and not found["gap"] and word not in UNITS) or len(digits) > _MOST_DIGITS:
            continue
        if digits:
            figure = Fraction(f"{digits}e{found['power'] or 0}")
        else:
            figure = int(found["whole"] or 0) + Fraction(int(found["top"]), int(found["bottom"]))
        yield Quantity(
            -figure if found["sign"] or found["late"] else figure,
            SCALES.get(found["scale"], 1),
            word,
            UNITS.get((found["currency"] or word).strip()),
            len(digits.partition(".")[2]),
            found.start(),
            found.start("gap") if word and word not in UNITS else found.end(),
        )


@lru_cache(maxsize=256)
def quantity_of(text: str) -> Quantity | None:
    """The number that a text is, with at most its unit after it."""
    if not any(map(str.isnumeric, text)):
        return None
    text = in_figures(undressed(text))
    first = next(quantities(text), None)
    is_alone = first and not first.start and _ONLY_UNITS.fullmatch(text, first.end)
    return first if is_alone and not re.search(r"\b(?:[ap]m|pi|or)\b", text) else None


def number_of(text: str) -> Fraction | None:
    """The value of a text such as "$1,200.50" or "3 1/4 km". That of "6%" is 6/100."""
    quantity = quantity_of(text)
    return quantity.value if quantity else None
