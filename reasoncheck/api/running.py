"""`evaluate`: the run that `pytest evals/` makes, from Python."""

import json
import logging
import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from reasoncheck import registry
from reasoncheck.api.evaluation import Evaluation
from reasoncheck.core.errors import UsageError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import Option
from reasoncheck.core.row import Json
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.engine.direct import run_checks
from reasoncheck.engine.options import parsed
from reasoncheck.engine.progress import Meter, screen_of
from reasoncheck.host.replicas import open_replicas
from reasoncheck.models.spec import IN_MEMORY, name_in_memory, open_in_memory
from reasoncheck.results.gate_syntax import gates_for

_LOG = logging.getLogger("reasoncheck")


def evaluate(
    model: object = None,
    *,
    tokenizer: object = None,
    checks: str | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    progress: bool = True,
    **options: Any,
) -> Evaluation:
    """Run the checks on a model, and decide any gates. No ini file is read.

    Args:
        model: A spec as for `--rc-model`; a transformers or PEFT model in memory, which is not
            copied and is left as it was; or a function from a list of chat messages to the reply's
            text. None is the default model, or no model under `replay`.
        tokenizer: The tokenizer of a model in memory.
        checks: The names of the checks to run. None runs them all.
        out: The run folder to write. Without it there is none, and no report.
        progress: Whether to draw a bar on a terminal or in a notebook. Messages go to the logger
            `reasoncheck` either way.
        **options: Any `--rc-name` flag, as in `suite="release"` or `gate=["a.b >= 60%"]`.

    Returns:
        The run. One that fails is returned too: see its `passed`.

    Raises:
        UsageError: An option or a file is bad.
        ModelError: The model cannot be run.
    """
    in_memory = model is not None and not isinstance(model, str | os.PathLike)
    if tokenizer is not None and not in_memory:
        raise UsageError("tokenizer= is for a model in memory. A named model brings its own.")
    spec = IN_MEMORY + name_in_memory(model) if in_memory else model
    settings = settings_from({**options, "model": spec, "out": out})
    opener = open_replicas if settings.of(ModelOptions).replicas else None
    if in_memory and opener:
        raise UsageError("a model in memory cannot have replicas. Save it, and name its folder.")
    folder = Path(settings.to_json()["out"]) if out and not settings.to_json()["dry_run"] else None
    meter = Meter(_log, screen_of(sys.stderr) if progress else None)
    with closing(meter), _same_random_state():
        borrowed = partial(open_in_memory, model, tokenizer) if in_memory else None
        run = run_checks(
            registry.catalog(),
            settings,
            checks_from(checks, settings),
            folder,
            meter,
            borrowed or opener,
        )
    return Evaluation.of(run, folder)


def settings_from(keywords: Json) -> Settings:
    """Keywords are checked as flags are. None stands for the default."""
    named = {name: registry.options().named(name) for name in keywords}
    given = {
        name: parsed(named[name], _as_typed(named[name], value))
        for name, value in keywords.items()
        if value is not None
    }
    if given.get("replay"):
        registry.options().refuse_beside_replay(given)
    return registry.options().layered(
        {option.name: option.default for option in registry.options()}, {}, given
    )


def checks_from(names: str | Sequence[str] | None, settings: Settings) -> list[str]:
    """The checks to run, which must be enough for the gates."""
    known = list(registry.catalog().checks)
    wanted = known if names is None else [names] if isinstance(names, str) else list(names)
    if not wanted or any(name not in known for name in wanted):
        raise UsageError(f"checks={names!r} is not valid: choose among {', '.join(known)}.")
    options = settings.of(RunOptions)
    for gate in gates_for(registry.catalog(), options):
        if gate.entry.check not in wanted and not (options.partial or options.replay):
            raise UsageError(
                f'the gate "{gate.text}" needs the {gate.entry.check} check. Add it to checks=, '
                "or pass partial=True."
            )
    return [name for name in known if name in wanted]


def _as_typed(option: Option, value: Any) -> Any:
    """A Python value as it would be typed after its flag."""
    if option.is_switch and not isinstance(value, bool):
        raise UsageError(f"{option.name}={value!r} is not valid: give True or False.")
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, list | tuple) and not option.is_repeatable:
        if option.name != "shard":
            raise UsageError(f"{option.name}={value!r} is not valid: give one value.")
        return "/".join(map(str, value))
    return value


def _log(text: str) -> None:
    if text.startswith("warning: "):
        _LOG.warning(text.removeprefix("warning: "))
    else:
        _LOG.info(text)


@contextmanager
def _same_random_state() -> Iterator[None]:
    """Libraries draw from the shared generators as they load, and a training loop would notice."""
    numpy = sys.modules.get("numpy")
    python_state, numpy_state = random.getstate(), numpy and numpy.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        if numpy:
            numpy.random.set_state(numpy_state)
