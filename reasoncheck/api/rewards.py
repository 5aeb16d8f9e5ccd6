"""`tasks`: a check's cases as prompts with a grader, for a training loop or another harness."""

import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from reasoncheck import registry
from reasoncheck.api.running import configured, errors_name_keywords
from reasoncheck.cases.store import CaseStore
from reasoncheck.core.check import Case, Check
from reasoncheck.core.errors import UsageError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import options_of
from reasoncheck.core.request import Generate, Output
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.engine.building import build
from reasoncheck.engine.options import OptionTable
from reasoncheck.host.builder import Builder
from reasoncheck.models.decoding import find_stop
from reasoncheck.models.function import messages_for
from reasoncheck.results.records import graded_record

# The other options of a run or a model would change nothing here.
_OF_CASES = {"preset", "suite", "fixtures", "limit", "sample_seed", "system", "raw"}


class TaskGrade(NamedTuple):
    """True if it `passed`. A miss has a `cause`, and `looped` may hold of a pass too."""

    passed: bool
    cause: str | None
    looped: bool
    explanation: str

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class Task:
    """One case, which you ask and it grades. It can be pickled, and it loads no model."""

    id: str
    case: Case = field(repr=False)
    settings: Settings = field(repr=False, compare=False)
    _check: str | Check[Any] = field(repr=False, compare=False)

    @property
    def check(self) -> Check[Any]:
        # An installed check goes by its name, so that a pickle need not hold it.
        return registry.catalog().checks[c] if isinstance(c := self._check, str) else c

    @property
    def prompts(self) -> list[list[dict[str, str]]]:
        """The chat messages of each question: one for most checks, and two for a pair."""
        options = self.settings.of(ModelOptions)
        return [messages_for(request, options) for request in self._requests()]

    def grade(self, *replies: str, cut_off: bool = False) -> TaskGrade:
        """Grade one reply for each prompt, thinking and all, as a run would.

        Say `cut_off` if your token limit ended them, so that no unfinished sentence is credited.
        """
        requests = self._requests()
        if len(replies) != len(requests) or not all(isinstance(text, str) for text in replies):
            kinds = ", ".join(type(reply).__name__ for reply in replies) or "none"
            raise UsageError(
                f"the task {self.id} takes one reply for each prompt ({len(requests)}), "
                f"and got {len(replies)} ({kinds}). Call grade(*replies) with strings."
            )
        outputs = [
            Output(text[: find_stop(text, request.stop)], "length" if cut_off else "stop")
            for text, request in zip(replies, requests, strict=True)
        ]
        result = self.check.grade(self.case, outputs, self.settings)
        record = graded_record(self.check.name, self.case, outputs, result)
        said = record.explanation.replace("--rc-max-tokens", "your token limit")
        return TaskGrade(record.status == "passed", record.cause, record.looped, said)

    def _requests(self) -> list[Generate]:
        asked = self.check.requests(self.case, self.settings)
        chat = not self.settings.of(ModelOptions).raw
        requests = [r.as_sent(chat=chat) for r in asked if isinstance(r, Generate)]
        if len(requests) < len(asked):
            raise UsageError(
                f"the {self.check.name} check needs a model's weights, and not only its replies. "
                "Run it with evaluate()."
            )
        return requests


@errors_name_keywords()
def tasks(check: str | Check[Any], **options: Any) -> list[Task]:
    """The cases that a run of one check would have, each with its prompts and its grader.

    Args:
        check: The check's name, or a `Check` of your own.
        **options: Those of `evaluate` that choose cases or shape prompts, such as `questions`,
            `proof_count`, `suite`, `limit` or `system`.

    Raises:
        UsageError: An option or a file is bad, or the check has no cases.
    """
    for option in (*options_of(RunOptions), *options_of(ModelOptions)):
        if option.name in options.keys() - _OF_CASES:
            raise UsageError(f"tasks run no model and decide no gate. Leave out {option.name}=.")
    catalog, (name,), settings = configured([check], {**options, "no_cache": True})
    if catalog.checks[name].follows_up:
        raise UsageError(
            f"the {name} check asks more once it has seen a reply, which a task cannot do. "
            "Run it with evaluate()."
        )
    values = settings.to_json()
    sources = [o.name for o in OptionTable(catalog.checks.values()) if o.is_repeatable and o.path]
    in_memory = any(type(source) is not str for option in sources for source in values[option])
    with tempfile.TemporaryDirectory() as folder, closing(CaseStore(Path(folder))) as store:
        if in_memory or not isinstance(check, str):
            build(catalog, store, name, settings)
        else:
            with closing(Builder(Path.cwd())) as builder:
                builder.build(store, name, settings)
        index = store.index(name)
        cases = [store.case(catalog.checks[name], entry.offset) for entry in index.entries]
    if not cases:
        notes = " ".join(note for origin in index.origins for note in origin["notes"])
        raise UsageError(f"the {name} check has no cases. {notes or 'Give it a file of them.'}")
    # Rows in memory would otherwise be pickled with every task.
    settings = settings.but(**dict.fromkeys(sources, ()))
    found = [Task(case.id, case, settings, check) for case in cases]
    found[0]._requests()  # A check that needs weights is refused now, and not at the first reward.
    return found
