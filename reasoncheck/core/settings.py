"""The value of every option in one run."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from reasoncheck.core.row import Json

Group = TypeVar("Group")


class Settings:
    """Option values by field name, such as `Settings({"limit": 16})`. The rest have defaults."""

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        self._values = dict(values or {})
        self._groups: dict[type[Any], Any] = {}

    def of(self, group: type[Group]) -> Group:
        """One dataclass of options, filled in."""
        if group not in self._groups:
            names = {item.name for item in fields(group)}  # type: ignore[arg-type]
            given = {
                name: tuple(value) if isinstance(value, list) else value
                for name, value in self._values.items()
                if name in names
            }
            self._groups[group] = group(**given)
        filled: Group = self._groups[group]
        return filled

    @property
    def only(self) -> tuple[str, ...]:
        """The checks that a typed option has narrowed the run to, or none if it has them all."""
        return tuple(self._values.get("only", ()))

    def but(self, **changes: Any) -> "Settings":
        return Settings(self._values | changes)

    def to_json(self) -> Json:
        return dict(self._values)
