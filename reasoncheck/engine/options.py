"""Every option of a run, and how what was given for them becomes `Settings`."""

import difflib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

from reasoncheck.core.errors import UsageError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import Option, options_of
from reasoncheck.core.row import Json
from reasoncheck.core.run_options import DEFAULT_GATE, RunOptions
from reasoncheck.core.settings import Settings

_NAMING_A_MODEL = ("model", "revision", "served_model")


class HasOptions(Protocol):
    @property
    def options(self) -> type[Any] | None: ...

    @property
    def presets(self) -> Mapping[str, Json]: ...


class OptionTable:
    """The options of the run, of the model and of some checks."""

    def __init__(self, checks: Iterable[HasOptions]) -> None:
        self._checks = list(checks)
        groups = [RunOptions, ModelOptions, *(c.options for c in self._checks if c.options)]
        self._options: dict[str, Option] = {}
        for option in (option for group in groups for option in options_of(group)):
            if self._options.setdefault(option.name, option) != option:
                raise UsageError(f"two options are called {option.name}. Rename your check's.")

    def __iter__(self) -> Iterator[Option]:
        return iter(self._options.values())

    def named(self, name: str, prefix: str = "") -> Option:
        known = {prefix + option.name: option for option in self}
        if name not in known:
            (nearest,) = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0)
            raise UsageError(
                f"there is no {'ini ' * bool(prefix)}option {name}. Did you mean {nearest}?"
            )
        return known[name]

    def layered(self, defaults: Json, ini: Json, flags: Json) -> Settings:
        """A flag beats the ini file, and either beats a preset beside it. Gates add up.

        Beside the options, the settings say which gates were `typed_gates`, and whether the run
        is the `demo`: the default model, which nobody named, on the default cases. They also name
        any checks that the run is `only` about.
        """
        given: Json = {}
        for layer in (ini, flags):
            overruled = layer is ini and "preset" in flags
            given |= self._preset(None if overruled else layer.get("preset")) | layer
        values = defaults | given
        demo = values["suite"] == "smoke" and not any(map(given.get, self._subjects()))
        if values["replay"]:
            from reasoncheck.results.replay import settings_of

            replayed = settings_of(Path(values["replay"]))
            values["suite"] = given.get("suite") or replayed.get("suite") or values["suite"]
            demo = values["suite"] == "smoke" and bool(replayed.get("demo"))
        typed = tuple(flags.get("gate", ()))
        standing = [gate for gate in ini.get("gate", ()) if not (demo and DEFAULT_GATE.match(gate))]
        files = [o for o in self if o.is_repeatable and o.path and flags.get(o.name)]
        only = [o.only_for for o in files] if all(o.only_for for o in files) else []
        derived = {"gate": (*standing, *typed), "typed_gates": typed, "demo": demo, "only": only}
        return Settings(values | derived)

    def refuse_beside_replay(self, given: Collection[str]) -> None:
        """`given` are the options asked of this very run. A replay would ignore some of them."""
        for option in map(self.named, self._subjects()):
            if option.name in given:
                what = (
                    "takes its cases from its own file" if option.is_repeatable else "runs no model"
                )
                raise UsageError(
                    f"--rc-replay {what}, so {option.flag} would be ignored. Leave one of them out."
                )

    def _subjects(self) -> list[str]:
        """The options that name a model or files of cases."""
        return [o.name for o in self if o.name in _NAMING_A_MODEL or (o.is_repeatable and o.path)]

    def _preset(self, name: str | None) -> Json:
        if name is None:
            return {}
        presets = [check.presets for check in self._checks]
        known = sorted({known for group in presets for known in group})
        if name not in known:
            raise UsageError(f"there is no preset {name}. Use {' or '.join(known)}.")
        return {key: value for group in presets for key, value in group.get(name, {}).items()}


def parsed(option: Option, given: Any) -> Any:
    """An option's value, from what a flag would hold or a list of those."""
    if option.is_switch:
        return given
    texts = list(map(str, given)) if isinstance(given, list | tuple) else [str(given)]
    if option.path and not all(map(str.strip, texts)):
        raise UsageError(f"{option.flag} is empty. Give it a value, or leave it out.")
    # A shell leaves the ~ of --rc-name=~/file as it is.
    values = tuple(option.value_of(os.path.expanduser(t) if option.path else t) for t in texts)  # noqa: PTH111
    return values if option.is_repeatable else values[0]
