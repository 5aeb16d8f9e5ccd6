"""`evaluate`: the run that `pytest evals/` makes, from Python."""

import json
import logging
import os
import random
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from reasoncheck import registry
from reasoncheck.api.evaluation import Evaluation
from reasoncheck.cases.files import RowsInMemory
from reasoncheck.cases.sampling import shard_of
from reasoncheck.cases.store import CaseStore, Entry
from reasoncheck.core.check import Check
from reasoncheck.core.errors import Fault, ReasoncheckError, UsageError
from reasoncheck.core.folders import make_private, private_path
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import Option
from reasoncheck.core.row import Json
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.screen import screen_of
from reasoncheck.core.settings import Settings
from reasoncheck.engine.building import build
from reasoncheck.engine.grading import attempts, replayed, worst
from reasoncheck.engine.options import OptionTable, parsed
from reasoncheck.engine.plan import Plan, Planned
from reasoncheck.engine.progress import Meter
from reasoncheck.engine.runner import Runner
from reasoncheck.engine.session import Opener, Session
from reasoncheck.host.replicas import open_replicas
from reasoncheck.models.spec import IN_MEMORY, name_in_memory, open_in_memory
from reasoncheck.results import scope
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.gate_syntax import gates_for
from reasoncheck.results.keywords import as_keywords

Checks = str | Check[Any] | Sequence[str | Check[Any]] | None
_LOG = logging.getLogger("reasoncheck")


@contextmanager
def errors_name_keywords() -> Iterator[None]:
    """An error's remedy names a flag, and a Python caller needs its keyword."""
    try:
        yield
    except ReasoncheckError as error:
        error.args = (as_keywords(str(error), registry.catalog()),)
        raise


def evaluate(
    model: object = None,
    *,
    tokenizer: object = None,
    checks: Checks = None,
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
        checks: The checks to run, by name or as `Check` objects. None runs all that are installed,
            or with `questions` only those and their variants.
        out: The run folder to write. Without it there is none, and no report.
        progress: Whether to draw a bar on a terminal or in a notebook. Messages go to the logger
            `reasoncheck` either way.
        **options: Any `--rc-name` flag, as in `suite="release"` or `gate=["a.b >= 60%"]`.
            `questions` also takes rows: a list of dicts, a `datasets.Dataset` or a `DataFrame`.

    Returns:
        The run. One that fails is returned too: see its `passed`.

    Raises:
        UsageError: An option or a file is bad.
        ModelError: The model cannot be run. As after Ctrl-C, `out` keeps the cases graded so far.
    """
    folder = _path(out) if options.get("dry_run") is not True else None
    with ExitStack() as held:
        held.enter_context(_same_random_state())
        private = private_path()
        held.callback(shutil.rmtree, private, ignore_errors=True)
        runner = held.enter_context(Runner(folder, _path(options.get("baseline"))))
        held.enter_context(errors_name_keywords())
        in_memory = model is not None and not isinstance(model, str | os.PathLike)
        spec = IN_MEMORY + name_in_memory(model) if in_memory else model
        catalog, names, settings = configured(checks, {**options, "model": spec, "out": out})
        opener = _opener(model if in_memory else None, tokenizer, settings)
        runner.begin(catalog, settings, {"checks": names}, private)
        store = held.enter_context(closing(CaseStore(make_private(private))))
        meter = Meter(_log, screen_of(sys.stderr) if progress else None)
        held.callback(meter.close)
        session = partial(Session, runner.settings, meter.update, opener)
        if runner.start(_plan(runner, store, names), store, session, meter):
            _grade(runner, store)
        run = runner.finish(None if runner.plan.cases else Fault(5, "No check has a case."))
    return Evaluation.of(run, folder)


@errors_name_keywords()
def configured(checks: Checks, keywords: Json) -> tuple[Catalog, list[str], Settings]:
    """All the checks that are known, the names of those to run, and the settings.

    Keywords are checked as flags are, and None stands for the default.
    """
    catalog, names = _chosen(checks)
    table = OptionTable(catalog.checks.values())
    named = {name: table.named(name) for name in keywords}
    given = {
        name: _value(named[name], value) for name, value in keywords.items() if value is not None
    }
    if given.get("replay"):
        table.refuse_beside_replay(given)
    settings = table.layered({option.name: option.default for option in table}, {}, given)
    in_scope = [name for name in names if scope.runs(catalog, name, settings)]
    if checks is None:
        names = in_scope
    elif in_scope != names or set(names) <= set(settings.only):
        settings = settings.but(only=[])
    options = settings.of(RunOptions)
    # Without a baseline, the gates are only those that were asked for.
    for gate in gates_for(catalog, replace(options, baseline=None)):
        if gate.entry.check not in names and not (options.partial or options.replay):
            raise UsageError(
                f'the gate "{gate.text}" needs the {gate.entry.check} check. Add it to checks=, '
                "or pass partial=True."
            )
    return catalog, names, settings


def _chosen(checks: Checks) -> tuple[Catalog, list[str]]:
    catalog = registry.catalog()
    if checks is None:
        return catalog, list(catalog.checks)
    wanted = list(checks) if isinstance(checks, list | tuple | set) else [checks]
    if handed := [check for check in wanted if isinstance(check, Check)]:
        catalog = catalog.plus(handed)
    names = [check.name if isinstance(check, Check) else check for check in wanted]
    if not names or any(not isinstance(n, str) or n not in catalog.checks for n in names):
        raise UsageError(
            f"checks={checks!r} is not valid: choose among {', '.join(catalog.checks)}, or give "
            "a Check of your own as an object, as in checks=[Sums()]."
        )
    return catalog, [name for name in catalog.checks if name in names]


def _path(given: object) -> Path | None:
    return Path(given).expanduser() if given and isinstance(given, str | os.PathLike) else None


def _opener(in_memory: object, tokenizer: object, settings: Settings) -> Opener | None:
    has_replicas = settings.of(ModelOptions).replicas
    if in_memory is None and tokenizer is not None:
        raise UsageError("tokenizer= is for a model in memory. A named model brings its own.")
    if in_memory is None:
        return open_replicas if has_replicas else None
    if has_replicas:
        raise UsageError("a model in memory cannot have replicas. Save it, and name its folder.")
    return partial(open_in_memory, in_memory, tokenizer)


def _plan(runner: Runner, store: CaseStore, names: Sequence[str]) -> Plan:
    """The cases that `pytest evals/` would collect."""
    for name in names:
        build(runner.catalog, store, name, runner.settings)
    indexes = {name: store.index(name) for name in names}
    shard, shards = runner.options.shard or (1, 1)
    cases = [
        Planned.of(name, entry)._replace(in_this_shard=shard_of(entry.unit, shards) == shard)
        for name, index in indexes.items()
        for entry in index.entries
    ]
    needs_model = any(case.in_this_shard for case in cases)
    return Plan.of(runner.catalog.checks, cases, indexes, {}, needs_model=needs_model)


def _grade(runner: Runner, store: CaseStore) -> None:
    """Do for each case what its test would."""
    for planned in runner.plan.due():
        check = runner.catalog.checks[planned.check]
        entry = Entry(planned.id, "", planned.unit, planned.digest, planned.offset or 0)
        case = store.case(check, entry.offset)
        if runner.options.replay:
            made = [replayed(check, case, runner.settings, store, entry)]
        else:
            made = attempts(check, case, runner.settings, runner.ask)
        missed = worst(made).record.status == "missed"
        runner.add([attempt.record for attempt in made], planned if missed else None)


def _value(option: Option, given: Any) -> Any:
    files = given if isinstance(given, list | tuple) and given else [given]
    if option.takes_rows and isinstance(given, Iterable) and not all(map(_is_file, files)):
        return (RowsInMemory.of(given),)
    return parsed(option, _as_typed(option, given))


def _is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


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


def _log(said: str) -> None:
    text = as_keywords(said, registry.catalog())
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
