"""Flags and ini options: declaring them to pytest, and reading them back as `Settings`."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

from reasoncheck import registry
from reasoncheck.core.errors import UsageError
from reasoncheck.core.options import Option
from reasoncheck.core.row import Json
from reasoncheck.core.settings import Settings
from reasoncheck.engine.options import parsed


def declare(parser: pytest.Parser) -> None:
    group = parser.getgroup(
        "reasoncheck", "reasoning checks (each flag is also the ini option rc_name)"
    )
    for option in registry.options():
        text = option.help.replace("%", "%%")
        how: Json = {"action": "store_true"}
        if not option.is_switch:
            metavar = option.metavar or ("|".join(option.choices) or "VALUE")
            how = {"action": "append" if option.is_repeatable else "store", "metavar": metavar}
        group.addoption(option.flag, dest=f"rc_{option.name}", default=None, help=text, **how)
        parser.addini(f"rc_{option.name}", option.help, type=_ini_type(option), default=None)


def _ini_type(option: Option) -> Any:
    if option.is_repeatable or option.is_switch:
        return "bool" if option.is_switch else "linelist"
    # In TOML, pytest holds a value to its declared type.
    kind = getattr(option.parse, "__annotations__", {}).get("return")
    return {int: "int", float: "float"}.get(kind, "string")  # type: ignore[arg-type]


def resolve(config: pytest.Config) -> Settings:
    """Every option's value."""
    defaults = {
        option.name: _anchored(config, option, option.default) for option in registry.options()
    }
    flags = dict(_from_flags(config))
    settings = registry.options().layered(defaults, dict(_from_ini(config)), flags)
    for name, what in (("dry_run", "a dry run"), ("shard", "a shard")):
        flag = registry.options().named(name).flag
        if settings.to_json()[name] and flag not in _names(typed_flags(config)):
            raise UsageError(
                f"{what} decides no gate, so as a standing option it would pass every run. Take "
                f"it out of the ini file or PYTEST_ADDOPTS, and type {flag} when you want one."
            )
    if settings.to_json()["replay"]:
        # The model in `addopts` is the project's standing choice, like one in `rc_model`.
        standing = _names(config.getini("addopts")) - _names(typed_flags(config))
        registry.options().refuse_beside_replay(
            [name for name in flags if registry.options().named(name).flag not in standing]
        )
    return settings


def _names(flags: list[str]) -> set[str]:
    return {flag.partition("=")[0] for flag in flags}


def path_of(config: pytest.Config, name: str) -> Path | None:
    """One option's path as it was typed, so from the folder that pytest was started in.

    This can be told even when pytest refuses the rest of the command.
    """
    option = registry.options().named(name)
    if flag := getattr(config.known_args_namespace, f"rc_{name}", None):
        return Path(parsed(option, flag))
    if ini := config.getini(f"rc_{name}") or option.default:
        return Path(_anchored(config, option, parsed(option, ini)))
    return None


def lies_in(folder: Path, start: Path, test: str) -> bool:
    """Whether a test's path or node id, taken from `start`, is in a folder."""
    return (start / test.partition("::")[0]).resolve().is_relative_to(folder.resolve())


def refuse_unknown_ini_keys(config: pytest.Config) -> None:
    """pytest only warns of these, and a misspelt `rc_gate` would drop its gates."""
    for key in sorted(config._get_unknown_ini_keys()):
        if key.lower().startswith(("rc_", "rc-")):
            registry.options().named(key, "rc_")


def typed_flags(config: pytest.Config) -> list[str]:
    """Our flags on the command line itself, which leaves out those of `addopts`."""
    return [str(arg) for arg in config.invocation_params.args if str(arg).startswith("--rc-")]


def _from_flags(config: pytest.Config) -> Iterator[tuple[str, Any]]:
    for option in registry.options():
        if (given := config.getoption(f"rc_{option.name}")) is not None:
            yield option.name, parsed(option, given)


def _from_ini(config: pytest.Config) -> Iterator[tuple[str, Any]]:
    for option in registry.options():
        try:
            given = config.getini(f"rc_{option.name}")
        except (TypeError, ValueError, pytest.UsageError) as error:
            raise UsageError(f"the ini option rc_{option.name} is not valid: {error}") from None
        # A model that was meant to be named must not turn into the default one.
        if given not in (None, "", []) or (given == "" and option.name == "model"):
            yield option.name, _anchored(config, option, parsed(option, given))


def _anchored(config: pytest.Config, option: Option, value: Any) -> Any:
    """A path from the ini file, as seen from the folder that pytest was started in."""
    if not option.path or not value or config.inipath is None:
        return value
    if isinstance(value, tuple):
        return tuple(_anchored(config, option, item) for item in value)
    path = config.inipath.parent / value
    if option.path == "if_exists" and not os.path.exists(path):  # noqa: PTH110
        return value
    start = config.invocation_params.dir
    return str(path.relative_to(start) if path.is_relative_to(start) else path)


def require_intended_ini(config: pytest.Config) -> None:
    """Refuse a run whose ini file was chosen by the value of one of our flags.

    pytest picks its ini file before it knows our flags, so it takes the path in `--rc-pairs x.json`
    for a test path. It may then read another ini file, or none, and the gates are silently lost.
    """
    start = config.invocation_params.dir
    flags = {option.flag for option in registry.options() if not option.is_switch}
    spaced = [
        (flag, value)
        for flag, value in pairwise(map(str, config.invocation_params.args))
        if flag in flags
    ]
    if not spaced or config.getoption("inifilename"):
        return
    from _pytest.config.findpaths import determine_setup

    intended = determine_setup(
        inifile=None,
        override_ini=None,
        args=config.getoption("file_or_dir"),
        rootdir_cmd_arg=config.getoption("rootdir"),
        invocation_dir=start,
    )[1]
    if intended != config.inipath:
        joined = " ".join(f"{flag}={value}" for flag, value in spaced)
        raise UsageError(
            "pytest took a flag's value for a test path, and so read "
            f"{config.inipath or 'no ini file'} in place of {intended or 'none'}, "
            f"which changes the gates. Write {joined} instead."
        )
