"""The installed checks, which all come by the entry point `reasoncheck.checks`.

An entry point names a `Check` as `module:Class`, or a package. A package has `options.py`, which
every pytest run imports, and `check.py`, which is imported only when the checks are needed.
"""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json
from reasoncheck.engine.options import OptionTable

if TYPE_CHECKING:
    from reasoncheck.core.check import Check
    from reasoncheck.results.catalog import Catalog

SOURCES = tuple(sorted({point.value for point in entry_points(group="reasoncheck.checks")}))


class Declaration(NamedTuple):
    """What pytest must know of a check before it collects any test."""

    fixture: str
    options: type[Any] | None
    presets: Mapping[str, Json]


def declarations() -> list[Declaration]:
    return list(map(_declaration, SOURCES))


@cache
def options() -> OptionTable:
    return OptionTable(declarations())


@cache
def catalog() -> "Catalog":
    from reasoncheck.results.catalog import Catalog

    if not SOURCES:
        raise UsageError("no check is installed. Install reasoncheck again, with pip.")
    fixtures = [declared.fixture for declared in declarations()]
    if twice := next((name for name in fixtures if fixtures.count(name) > 1), None):
        raise UsageError(f"two checks have the fixture {twice}. Uninstall or rename one.")
    return Catalog(map(_check, SOURCES))


def _declaration(source: str) -> Declaration:
    if ":" not in source:
        module = import_module(f"{source}.options")
        return Declaration(module.FIXTURE, module.OPTIONS, module.PRESETS)
    check = _check(source)
    if not check.fixture:
        raise UsageError(f"the check {source} has no fixture. Give its class one.")
    return Declaration(check.fixture, check.options, check.presets)


@cache
def _check(source: str) -> "Check[Any]":
    from reasoncheck.core.check import Check

    found = resolve_name(source if ":" in source else f"{source}.check:CHECK")
    check = found() if isinstance(found, type) else found
    if not isinstance(check, Check):
        raise UsageError(f"{source} is not a check. Make it a subclass of reasoncheck.Check.")
    if ":" not in source:
        check.fixture, check.options, check.presets = _declaration(source)
    return check
