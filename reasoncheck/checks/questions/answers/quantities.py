"""Numbers as people write them, with their units."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from reasoncheck.checks.questions.answers.prose import plain
from reasoncheck.replies.marked import undressed

_SPELLINGS = """mm millimeter millimetre, cm centimeter centimetre, m meter metre, km kilometer
    kilometre, inch inche, ft foot feet, yd yard, mile mi, mg milligram, g gram, kg kilogram kilo,
    lb pound £, oz ounce, ton tonne, ml milliliter millilitre, l liter litre, gallon gal, cup,
    second sec s, minute min, hour hr h, day, week, month, year yr, dollar usd $, cent ¢,
    euro eur €, degree °, radian rad, mph, kph"""
UNITS = {name: unit.split()[0] for unit in _SPELLINGS.split(",") for name in unit.split()}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12, "%": Fraction(1, 100), "percent": Fraction(1, 100)}  # type: ignore[dict-item]
_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMES = {name: value for value, name in enumerate(_ONES.split())}
_NAMES |= {name: 20 + 10 * at for at, name in enumerate(_TENS.split())}
_NAME = "|".join(_NAMES)
_IN_WORDS = re.compile(
    rf"\b(?:{_NAME})(?:(?:[- ]|(?<=hundred) and )(?:{_NAME}|hundred|thousand))*\b"
    r"(?![- ](?:of the|half|halves|third|quarter|fourth|fifth))",
    re.I,
)
_GLYPHS = {"½": " 1/2", "¼": " 1/4", "¾": " 3/4", "⅓": " 1/3", "⅔": " 2/3", "⅛": " 1/8", "⁄": "/"}
_FRACTION = re.compile(r" ?\\frac ?(?:\{ ?(-?\d+) ?\}|(\d)) ?(?:\{ ?(\d+) ?\}|(\d))")
_QUANTITY = re.compile(
    r"(?<![\w.^/{√])(?P<sign>(?<![)}])-|(?:minus|negative) )?(?P<currency>[$€£] ?)?(?P<late>-)?"
    r"(?:(?:(?P<whole>\d{1,9}) (?:and )?)?(?P<top>\d{1,99}) ?/ ?(?P<bottom>0*[1-9]\d{0,99})"
    r"|(?P<digits>(?:\d{1,3}(?:,\d{3}){1,99}|\d{1,999})(?:\.\d{1,999})?|\.\d{1,999})"
    r"(?:(?:[eE]| ?[×x*] ?10\^[{(]?)(?P<power>[-+]?\d{1,3})[})]?)?)(?!\.?\d)(?:st|nd|rd|th)?"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?"
    r"(?:(?P<gap>[ -]?)(?!(?:or|and|to|but|maybe|perhaps)\b)(?P<word>[°¢€]|[^\W\d_]+))?"
)
_ONLY_UNITS = re.compile(r"(?:[ /]?(?:\(?[a-z]{2,}\)?|[CFsh]\b|\^\{?[23]\}?|[²³.])){0,4}")


class Quantity(NamedTuple):
    """`figure` is the number before a `scale` such as "%" or "million" is applied to it."""

    figure: Fraction
    scale: Fraction
    word: str
    unit: str | None
    places: int
    start: int
    end: int

    @property
    def value(self) -> Fraction:
        return self.figure * self.scale

    def equals(self, other: "Quantity") -> bool:
        """A unit or a scale may be left out, but two that are both given must agree."""
        if self.unit and other.unit and self.unit != other.unit:
            return False
        if self.figure == other.figure and 1 in (self.scale, other.scale):
            return self.scale < 1 or other.scale < 1 or self.scale == other.scale
        return self.value == other.value or self._rounds(other) or other._rounds(self)

    def _rounds(self, exact: "Quantity") -> bool:
        """Whether this is a decimal of three digits or more, for what no decimal can state."""
        is_endless = pow(10, 64, exact.value.denominator) != 0 or exact.places > 12
        is_close = abs(self.value - exact.value) * 2 * 10**self.places <= self.scale
        has_digits = abs(self.figure) * 10**self.places >= 100 and self.places >= 2
        return is_endless and is_close and (has_digits or 0 < self.places < 12 < exact.places)


def in_figures(text: str) -> str:
    """Plain text in which each fraction of whole numbers is written with a slash."""
    text = plain(text if text.isascii() else text.translate(str.maketrans(_GLYPHS)))
    text = _FRACTION.sub(lambda found: " {}/{}".format(*filter(None, found.groups())), text)
    text = re.sub(r"(?<![\w)}] )(?<![\w)}])- (?=\d+/)", "-", text) if "/" in text else text
    if not any(map(str.isdigit, text)):
        return _IN_WORDS.sub(_figure_for, text).strip()
    return text.strip()


def _figure_for(name: re.Match[str]) -> str:
    total = 0
    for word in re.findall(r"\w+", name[0].lower().replace(" and ", " ")):
        if word == "hundred":
            total += total % 1000 * 99
        else:
            total = total * 1000 if word == "thousand" else total + _NAMES.get(word, 0)
    return str(total)


def quantities(text: str) -> Iterator[Quantity]:
    """Each number in a text that `in_figures` gave. One that is fixed to a letter is left out."""
    for found in _QUANTITY.finditer(text):
        word = (found["word"] or "").lower()
        unit = UNITS.get(word) or UNITS.get(word.removesuffix("s") if len(word) > 2 else "")
        if word and not found["gap"] and not unit:
            continue
        digits = (found["digits"] or "").replace(",", "")
        if digits:
            figure = Fraction(digits) * Fraction(10) ** int(found["power"] or 0)
        else:
            figure = int(found["whole"] or 0) + Fraction(int(found["top"]), int(found["bottom"]))
        yield Quantity(
            -figure if found["sign"] or found["late"] else figure,
            Fraction(_SCALES.get(found["scale"], 1)),
            word,
            UNITS.get((found["currency"] or "").strip(), unit),
            len(digits.partition(".")[2]),
            found.start(),
            found.end() if unit or not word else found.start("gap"),
        )


def quantity_of(text: str) -> Quantity | None:
    """The number that a text is, with at most its unit after it."""
    if not any(map(str.isnumeric, text)):
        return None
    text = in_figures(undressed(text))
    first = next(quantities(text), None)
    is_alone = first and not first.start and _ONLY_UNITS.fullmatch(text, first.end)
    return first if is_alone and not re.search(r"\b(?:[ap]\.?m|pi|or)\b", text) else None


def number_of(text: str) -> Fraction | None:
    """The value of a text such as "$1,200.50" or "3 1/4 km". That of "6%" is 6/100."""
    quantity = quantity_of(text)
    return quantity.value if quantity else None
