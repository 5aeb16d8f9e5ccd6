"""Dates as passages write them."""

import re
from typing import NamedTuple

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_MONTH = rf"(?:{'|'.join(f'{name[:3]}(?:{name[3:]}|[.])?' for name in MONTHS)})"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_YEAR = r"(?:1\d|20)\d\d"
_DATE = re.compile(
    rf"(?<![\w$£€])(?<!\d[.,])(?:(?P<iso>{_YEAR}-(?:0[1-9]|1[0-2])-[0-3]\d)"
    rf"|(?:(?:the )?(?P<day>{_DAY}) (?:of )?)?(?:(?P<month>{_MONTH})(?: (?P<late_day>{_DAY}))?,? )?"
    rf"(?P<year>{_YEAR}))(?!\w|[.,]\d)"
)
# Whatever places something in time, even roughly.
ANY_TIME = re.compile(rf"(?<!\d){_YEAR}(?!\d)|\b\d0s\b|centur(?:y|ies)\b|\bage(?:d| of) \d")


class Date(NamedTuple):
    """`month` and `day` are 0 where the text does not give them."""

    year: int
    month: int = 0
    day: int = 0

    def precedes(self, other: "Date") -> bool:
        """Whether it is certainly the earlier, given what each leaves out."""
        known = 3 if self.day and other.day else 2 if self.month and other.month else 1
        return self[:known] < other[:known]

    def plain(self) -> str:
        month = f"{MONTHS[self.month - 1]} " if self.month else ""
        return f"{f'{self.day} ' if self.day else ''}{month}{self.year}"

    def forms(self) -> list[str]:
        """The ways of writing a whole date in which no one could take the day for the month."""
        year, month, day = self.year, MONTHS[self.month - 1], self.day
        suffix = "th" if 11 <= day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
        return [
            self.plain(),
            f"{month} {day}, {year}",
            f"the {day}{suffix} of {month} {year}",
            f"{month[:3]} {day}, {year}",
            *([f"{year}-{self.month:02d}-{day}"] if day > 12 else []),
        ]


class Dated(NamedTuple):
    """A date, and where a text has it."""

    date: Date
    start: int
    end: int


def dates_in(text: str) -> list[Dated]:
    return [Dated(_date(found), *found.span()) for found in _DATE.finditer(text)]


def _date(found: re.Match[str]) -> Date:
    if found["iso"]:
        return Date(*map(int, found["iso"].split("-")))
    if not found["month"]:
        return Date(int(found["year"]))
    month = [name[:3] for name in MONTHS].index(found["month"][:3]) + 1
    day = (found["day"] or found["late_day"] or "0").rstrip("stndrh")
    return Date(int(found["year"]), month, int(day))
