"""Field names, however they were typed."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from reasoncheck.cases.text import excerpt
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row


class Names(NamedTuple):
    """The fields by which a header is told from a title, and a record from what wraps records.

    `asking` hold a record's question, and `beside` its other content.
    """

    asking: frozenset[str]
    beside: frozenset[str]

    @property
    def common(self) -> frozenset[str]:
        return self.asking | self.beside

    @property
    def known(self) -> frozenset[str]:
        return self.common | {"id", "_id"}


USUAL_NAMES = Names(
    frozenset({"question", "question_text", "flipped_question", "query"}),
    frozenset({"context", "answer", "output"}),
)


@lru_cache(maxsize=4096)
def field_name(key: str) -> str:
    """The key in lower case, with no spaces around it and underscores for those inside it."""
    return "_".join(key.replace("\ufeff", "").lower().split())


def field_names(keys: Iterable[str], where: str) -> list[str]:
    """The field name of each key. Two keys for one field are refused."""
    names: dict[str, str] = {}
    for key in keys:
        if (name := field_name(key)) in names:
            both = f"{excerpt(names[name])} and {excerpt(key)}"
            raise UsageError(f"{where}: {both} name the same field. Remove or rename one of them.")
        names[name] = key
    return list(names)


def part(row: Row, name: str, value: Any) -> Row:
    """An object inside a record, as a row of its own."""
    if not isinstance(value, dict):
        raise row.error(f"{name} is not an object. Write it as one.")
    return Row({field_name(key): item for key, item in value.items()}, f"{row.where}, {name}")


class LooseKeys(dict[str, Any]):
    """Keys kept as written, since they may be data. "title" finds "Title ", if no other fits."""

    def __missing__(self, name: str) -> Any:
        keys = [key for key in self if field_name(key) == name]
        if len(keys) != 1:
            raise KeyError(name)
        return self[keys[0]]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or sum(field_name(key) == name for key in self) == 1

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 (this is `get`)


def nested_object(value: Json) -> Json:
    """The object itself when all its keys are field names, else a `LooseKeys`."""
    return value if _are_field_names(*value) else LooseKeys(value)


@lru_cache(maxsize=64)
def _are_field_names(*keys: str) -> bool:
    return all(field_name(key) == key for key in keys)
