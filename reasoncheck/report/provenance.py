"""What is needed to repeat a run."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from reasoncheck.cases.files import RowsInMemory
from reasoncheck.core.check import case_keyword
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import Option, options_of
from reasoncheck.core.printable import printable
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.repeats import case_id
from reasoncheck.results.run import Manifest

# These say where one machine keeps its files, and a repeat should not overwrite the run.
_NOT_REPEATED = frozenset({"out", "cache", "evals", "fixtures"})


def repetition(catalog: Catalog, manifest: Manifest) -> str:
    """What repeats a run: a call if it was made from Python, and otherwise a command."""
    if not manifest.is_from_python:
        return " \\\n  ".join(command(catalog, manifest))
    # A check of the user's own is given as an object.
    kinds = {name: type(catalog.checks.get(name)) for name in manifest.selection["checks"]}
    checks = [
        repr(name)
        if kind.__module__.startswith(("reasoncheck.", "builtins"))
        else f"{kind.__name__}()"
        for name, kind in kinds.items()
    ]
    arguments = [f"checks=[{', '.join(checks)}]"]
    for option, value in _changed(catalog, manifest):
        if option.name == "model" and is_in_memory(manifest):
            arguments.append("model=MODEL")
        elif option.takes_rows and list(value) == [RowsInMemory.NAME]:
            arguments.append(f"{option.name}=ROWS")
        else:
            arguments.append(f"{option.name}={value!r}")
    return "reasoncheck.evaluate(\n" + "".join(f"    {each},\n" for each in arguments) + ")"


def command(catalog: Catalog, manifest: Manifest) -> list[str]:
    """The lines of a pytest command with the run's settings, quoted for a shell."""
    lines = [" ".join(map(quoted, ["pytest", *_selection(manifest.selection), "-o", "rc_gate="]))]
    for option, value in _changed(catalog, manifest):
        if option.only_for and not manifest.settings.get("only"):
            # As a flag, it would leave the other checks out.
            lines.append(quoted(f"-orc_{option.name}=" + "\n".join(value)))
        else:
            lines += map(quoted, _flags(option, value))
    return lines


def _changed(catalog: Catalog, manifest: Manifest) -> Iterator[tuple[Option, Any]]:
    """The model, and each other option that a repeat must be given, with its value."""
    settings = dict(manifest.settings)
    if manifest.model.get("revision") and not settings.get("replay"):
        settings["revision"] = manifest.model["revision"]
    if is_in_memory(manifest):
        settings |= {"model": "MODEL", "revision": None}
    if settings.get("replay") and settings.get("gate", ()) != settings.get("typed_gates", ()):
        # The command types the ini file's gates, which a replay may lack.
        settings["partial"] = True
    checks = catalog.checks.values()
    preset: Json = {}
    for check in checks:
        preset.update(check.presets.get(settings.get("preset") or "", {}))
    for group in (ModelOptions, RunOptions, *dict.fromkeys(c.options for c in checks if c.options)):
        for option in options_of(group):
            usual = preset.get(option.name, option.default)
            value = settings.get(option.name, usual)
            names_model = option.name == "model" and not settings.get("replay")
            differs = json.dumps(value) != json.dumps(usual)
            if names_model or (differs and option.name not in _NOT_REPEATED):
                yield option, value


def is_in_memory(manifest: Manifest) -> bool:
    """Whether the model was handed over in Python, so that no command can name it."""
    return str(manifest.settings.get("model")).startswith("memory:")


def rerun_command(catalog: Catalog, record: Record, manifest: Manifest) -> list[str]:
    """The lines of a command that runs one case alone, into a folder beside the run's."""
    alone = replace(
        manifest,
        settings={**manifest.settings, "shard": None, "partial": True},
        selection={**manifest.selection, "keyword": case_keyword(record.check, case_id(record))},
    )
    out = Path(Settings(manifest.settings).of(RunOptions).out)
    named = str(out if out.name not in ("", "..") else out.resolve())
    beside = f"{named.removesuffix('-rerun')}-rerun"
    return [*command(catalog, alone), f"{quoted(f'--rc-out={beside}')} -vv"]


def quoted(word: str) -> str:
    """One word for a shell. What is not safe to print is spelled out, as bash and zsh read it."""
    if printable(word) == word:
        return shlex.quote(word)
    plain = (c if c.isalnum() or c in " -=_.,/" else _escaped(c) for c in word)
    return f"$'{''.join(plain)}'"


def _escaped(character: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogatepass"))


def _selection(selection: Json) -> Iterator[str]:
    yield from selection.get("paths") or ["evals/"]
    for flag, key in (("-k", "keyword"), ("-m", "markers")):
        if selection.get(key):
            yield from (flag, selection[key])


def _flags(option: Option, value: object) -> Iterator[str]:
    if option.is_switch:
        yield option.flag if value else f"-orc_{option.name}=false"
    elif isinstance(value, list | tuple):
        parts = value if option.is_repeatable else ["/".join(map(str, value))]
        yield from (f"{option.flag}={part}" for part in parts)
    elif value is not None:
        yield f"{option.flag}={json.dumps(value) if isinstance(value, dict) else value}"


def model_facts(model: Json) -> dict[str, object]:
    """What is known of a model, by the name that the report gives it."""
    facts = {
        "Model": model.get("name"),
        "Revision": model.get("revision"),
        "Back end": model.get("backend"),
        "Size": model_size(model),
        "dtype": model.get("dtype"),
        "Device": model.get("device"),
        "Chat template": model.get("chat_template"),
        "Identity": model.get("identity"),
        **(model.get("details") or {}),
    }
    return {name: value for name, value in facts.items() if value not in (None, "")}


def model_size(model: Json) -> str:
    """Such as "135M, 269 MB": parameters, and bytes of weights. Empty when neither is known."""
    sizes = (
        _scaled(model.get("parameters"), ("", "K", "M", "B", "T")),
        _scaled(model.get("size_bytes"), (" bytes", " kB", " MB", " GB", " TB")),
    )
    return ", ".join(filter(None, sizes))


def _scaled(number: object, units: tuple[str, ...]) -> str:
    if not isinstance(number, int | float) or number <= 0:
        return ""
    power = next((n for n in range(len(units)) if number < 999.5 * 1000**n), len(units) - 1)
    return f"{number / 1000**power:.3g}{units[power]}"
