"""`--rc-request-fields`, as they go into one request."""

import re
from typing import Any

from reasoncheck.core.digest import digest
from reasoncheck.core.row import Json

LARGEST_SEED = 999_999  # KoboldCpp's, and no server takes fewer
_SEED = re.compile(r"(.*[_.-])?(?i:seed)|.*Seed")


def merged(body: Json, fields: Json | None) -> Json:
    """`body` with `fields` merged in at every depth. A null removes its field."""
    result = dict(body)
    for name, value in (fields or {}).items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict):
            result[name] = merged(old if isinstance(old := body.get(name), dict) else {}, value)
        else:
            result[name] = value
    return result


def reseeded(fields: Json | None, text: str, sample: int) -> tuple[Json, list[int]]:
    """The fields for one sample of a prompt, and the seeds that replace the user's in them.

    The first sample gets the user's seeds as they are. Each later one gets its own, made from them.
    """
    seeds: list[int] = []

    def renewed(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: renewed(key, inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [renewed(name, inner) for inner in value]
        # A negative seed asks the server for a random one.
        if sample and _SEED.fullmatch(name) and str(value)[:1].isdecimal():
            seeds.append(1 + (int(digest(value, text), 16) + sample) % LARGEST_SEED)
            return str(seeds[-1]) if isinstance(value, str) else seeds[-1]
        return value

    return renewed("", fields or {}), seeds
