"""A run that a typed option, such as a file of questions, narrows to some of the checks."""

from collections.abc import Iterator

from reasoncheck.core.errors import UsageError
from reasoncheck.core.settings import Settings
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.gate_syntax import Gate, parse_gates
from reasoncheck.results.run import Manifest

_UNDER_PYTEST, _FROM_PYTHON = "name the file in pytest.ini instead", "name their checks in checks="


def runs(catalog: Catalog, check: str, settings: Settings) -> bool:
    """Whether a check, or a user's own tests of that name, has any part in the run."""
    names = settings.only
    return not names or (check in catalog.checks and catalog.checks[check].is_about(names))


def with_gates_in_scope(catalog: Catalog, settings: Settings) -> Settings:
    """Without the ini file's gates on what the run leaves out. A typed gate on that is refused."""
    names, values = settings.only, settings.to_json()
    if not names:
        return settings

    def is_outside(gate: Gate) -> bool:
        check, within = catalog.checks.get(gate.entry.check), gate.entry.within
        metric = gate.entry.metric.name.partition("[")[0]
        return not (check and check.is_about(names, metric, within[1] if within else ""))

    outside = [text for text in values["gate"] if is_outside(*parse_gates(catalog, [text]))]
    if typed := [text for text in values["typed_gates"] if text in outside]:
        raise UsageError(
            f'the gate "{typed[0]}" is on cases that this run leaves out, since it has only the '
            f"{' and '.join(names)}. To run the built-in cases too, {_UNDER_PYTEST}, or from "
            f"Python {_FROM_PYTHON}."
        )
    return settings.but(gate=[text for text in values["gate"] if text not in outside])


def said(manifest: Manifest) -> Iterator[str]:
    """What the verdict of a narrowed run must say."""
    if names := " and ".join(Settings(manifest.settings).only):
        how = _FROM_PYTHON if manifest.is_from_python else _UNDER_PYTEST
        yield f"Only your {names} were used. To run the built-in cases too, {how}."
