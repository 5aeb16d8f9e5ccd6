"""Declaring an option once, as a dataclass field, for the flag, the ini file and the docs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

from reasoncheck.core.errors import UsageError

T = TypeVar("T")


@dataclass(frozen=True)
class Option:
    """The field `max_tokens` is the flag `--rc-max-tokens` and the ini option `rc_max_tokens`.

    A default of False makes a switch, and a tuple makes the option repeatable. `parse` gives a
    JSON value or raises ValueError. A `path` in an ini file is relative to that file: "always",
    or "if_exists" where the value may also be a name on the hub. From Python, one that
    `takes_rows` may be given rows in memory. Typing one that is `only_for` a check, and no other
    file of cases, leaves the other checks out of the run.
    """

    name: str
    default: Any
    help: str
    metavar: str | None = None
    parse: Callable[[str], Any] = str
    choices: tuple[str, ...] = ()
    path: Literal["always", "if_exists"] | None = None
    takes_rows: bool = False
    only_for: str | None = None

    @property
    def flag(self) -> str:
        return "--rc-" + self.name.replace("_", "-")

    @property
    def is_switch(self) -> bool:
        return self.default is False

    @property
    def is_repeatable(self) -> bool:
        return isinstance(self.default, tuple)

    def value_of(self, text: str) -> Any:
        try:
            if self.choices and text not in self.choices:
                raise ValueError(f"choose one of {', '.join(self.choices)}")
            return self.parse(text)
        except ValueError as error:
            raise UsageError(f"{self.flag}={text} is not valid: {error}.") from None


def option(default: T, help: str, **details: Any) -> T:
    """A field of a frozen dataclass of options. `details` are `Option`'s other fields."""
    return field(default=default, metadata={"help": help, **details})


def options_of(group: type[Any]) -> Iterator[Option]:
    return (Option(item.name, item.default, **item.metadata) for item in fields(group))


def whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        try:
            if int(text) >= least:
                return int(text)
        except ValueError:
            pass
        raise ValueError(f"give a whole number, at least {least}")

    return parse


def number(least: float, most: float = math.inf) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= float(text) <= most and math.isfinite(float(text)):
                return float(text)
        except ValueError:
            pass
        bounds = f"at least {least:g}" if math.isinf(most) else f"from {least:g} to {most:g}"
        raise ValueError(f"give a number, {bounds}")

    return parse
