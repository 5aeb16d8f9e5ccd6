"""A run from start to end, whoever asked for it: its folder, model, records and verdict."""

import json
import platform
import shutil
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Protocol, Self

from reasoncheck.cases.store import CaseStore
from reasoncheck.core.errors import Fault, ReasoncheckError, UsageError, fault_of
from reasoncheck.core.folders import make_private
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.record import Record
from reasoncheck.core.request import Request
from reasoncheck.core.row import Json
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.engine.building import note_baseline
from reasoncheck.engine.plan import Plan
from reasoncheck.engine.progress import Meter
from reasoncheck.engine.rounds import watch
from reasoncheck.engine.workload import Workload
from reasoncheck.models.backend import Outcome
from reasoncheck.models.secrets import public_fields, public_spec
from reasoncheck.results import folder, preflight, scope, wording
from reasoncheck.results.baseline import load_baseline
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.gate_syntax import gates_for
from reasoncheck.results.keywords import as_keywords
from reasoncheck.results.records import POSITION
from reasoncheck.results.replay import PARTIAL_REPLAY, replayed_model
from reasoncheck.results.run import Manifest, Run, StoredRun
from reasoncheck.results.stored import SUMMARY

_PACKAGES = "reasoncheck pytest torch transformers captum spacy llama-cpp-python"
# When two tests report one case, the worse outcome stands.
_WEIGHT = {"skipped": 0, "passed": 1, "missed": 2, "error": 3}


class ModelSession(Protocol):
    """The model of a run: a `Session` in this process, or a `HostProcess` that holds one."""

    def start(self, catalog: Catalog, plan: Plan, store: CaseStore) -> None:
        """Get ready to serve the plan, or in a dry run say what it would cost."""

    def ask(self, requests: Sequence[Request]) -> Sequence[Outcome]:
        """For each request its output, or why it cannot be run."""

    def close(self, *, cut_short: bool = False) -> None:
        """If the run is `cut_short`, first keep the replies that no cache holds."""


class Runner:
    """Takes a run through its steps, which are `begin`, `start`, `add` for each test, and `finish`.

    Make it before any option is parsed, and `close` it with whatever error ended the run. Then an
    earlier run's "passed" never stands for this one. Nothing is written without an `out`, nor if
    the `baseline` lies in it. `begin` and `start` may change `settings`.
    """

    def __init__(self, out: Path | None, baseline: str | Path | None) -> None:
        self.out = out
        self.catalog, self.settings, self.plan = Catalog(), Settings(), Plan()
        self.manifest = Manifest({"name": "none", "backend": None}, {})
        self.run: Run | None = None
        self._baseline_path = baseline
        self._baseline: StoredRun | None = None
        self._model: ModelSession | None = None
        self._meter = Meter(lambda line: None)
        self._records: dict[tuple[str, str], Record] = {}
        self._missed: set[Hashable] = set()
        self._altered: list[str] = []
        self._narrowed = self._has_folder = self._is_grading = False
        self._stop: Fault | None = None
        self._started = time.monotonic()
        self._held = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close(error)

    @property
    def options(self) -> RunOptions:
        return self.settings.of(RunOptions)

    def begin(self, catalog: Catalog, settings: Settings, selection: Json, private: Path) -> None:
        """Claim the folder, then refuse whatever can be refused without the cases."""
        self.catalog, self.settings = catalog, settings
        self.manifest = _new_manifest(settings, selection)
        self._keep_replay_file(private)
        self._claim_folder()
        self.settings = scope.with_gates_in_scope(catalog, self.settings)
        self.manifest.settings["gate"] = list(self.options.gate)
        preflight.require_options(gates_for(catalog, self.options), self.options)
        if self.options.baseline:
            self._baseline = load_baseline(catalog, Path(self.options.baseline), settings)
            note_baseline(CaseStore(make_private(private)), self._baseline)

    def start(
        self,
        plan: Plan,
        store: CaseStore,
        open_model: Callable[[], ModelSession],
        meter: Meter,
        *,
        narrowed: bool = False,
    ) -> bool:
        """Refuse what the cases rule out, and start the model if it is needed.

        The model reports to `meter`. A run that is `narrowed` will leave some of its plan out.
        Returns whether the cases are still to be graded: not after a dry run or an early stop.
        """
        self.plan, self.manifest.case_sets, self._narrowed = plan, plan.case_sets(), narrowed
        self._meter = meter
        self._admit(store)
        if plan.needs_model and not self.options.replay:
            self._model = open_model()
            self._model.start(self.catalog, plan, store)
            self._take_facts()
        self._is_grading = True
        if self._model and not self.options.dry_run:
            work = Workload(self.catalog, plan, store, self.settings)
            if why := watch(work, self._baseline, self.ask, self.add):
                self._stop = Fault(1, why)
            else:
                self._records.clear()  # Each case is now graded by its test.
        return not (self._stop or self.options.dry_run)

    def ask(self, requests: Sequence[Request]) -> Sequence[Outcome]:
        assert self._model, "a plan that needs no model asks nothing"
        return self._model.ask(requests)

    def add(self, records: Iterable[Record], missed: Hashable = None) -> None:
        """Take a test's records. `missed` names the test, if it failed by a miss."""
        if missed is not None:
            self._missed.add(missed)
        for record in records:
            kept = self._records.setdefault((record.check, record.id), record)
            if kept.digest != record.digest:
                self._altered.append(record.id)
            elif _WEIGHT[record.status] >= _WEIGHT[kept.status]:
                self._records[record.check, record.id] = record

    def finish(self, cut_short: Fault | None = None) -> Run:
        """Decide the gates, and write the folder. `cut_short` says why the tests did not all run.

        The caller has put any other faults and failed tests into `manifest`.
        """
        from reasoncheck.report.page import report_page

        manifest, self._is_grading = self.manifest, False
        self._close_model(cut_short=cut_short is not None)
        if self.options.dry_run and not (cut_short or manifest.failed_tests):
            lines = self._meter.facts.get("cost") or ["This run would ask nothing of a model."]
            self.run = Run(manifest, (), (), (), "deferred", list(map(self._advice, lines)), 0)
            return self.run
        unfinished = self._stop or cut_short or self._missing_records()
        replay = self._partial_replay()
        manifest.faults[:0] = filter(None, [unfinished, replay, *self._altered_cases()])
        if unfinished and self._way_on:
            manifest.faults.insert(1, Fault(unfinished.exit_code, self._way_on))
        manifest.complete = not (unfinished or replay or self._narrowed)
        manifest.missed_tests = len(self._missed)
        manifest.seconds = round(time.monotonic() - self._started, 2)
        records = self.plan.in_order(
            self._records.values(), POSITION if self.options.shard else None
        )
        self.run = folder.finish(
            self.catalog, self.out, manifest, records, self._baseline, report_page
        )
        return self.run

    def close(self, error: BaseException | None = None) -> None:
        """Let go of the model and the folder.

        After an `error`, the folder says what it was, and has the records that were made so far.
        """
        with self._held:
            if error and self._is_grading:
                with suppress(ReasoncheckError):
                    self.finish(fault_of(error))
            self._close_model(cut_short=True)
            if error and self._way_on:
                error.add_note(self._way_on)
            if error and self.out and not self.run:
                self.manifest.complete, self.manifest.faults = False, [fault_of(error)]
                with suppress(UsageError):
                    self._claim_folder()
                    folder.say_unfinished(self.out, self.manifest)

    def _claim_folder(self) -> None:
        if self.out and not self._has_folder:
            folder.require_apart(self.out, self._baseline_path)
            self._held.enter_context(folder.locked(self.out))
            folder.begin(self.out, self.manifest)
            self._has_folder = True

    def _keep_replay_file(self, private: Path) -> None:
        """The last run's files are about to move, and one may be the file to replay."""
        path = Path(self.options.replay or "").resolve()
        if self.out and path.is_file() and path.is_relative_to(self.out.resolve()):
            kept = make_private(private) / "replay"
            try:
                kept.mkdir()
                for file in filter(Path.exists, (path, path.with_name(SUMMARY))):
                    shutil.copyfile(file, kept / file.name)
            except OSError as error:
                raise UsageError(f"cannot copy {path}: {error}. Free some space.") from None
            self.settings = self.settings.but(replay=str(kept / path.name))

    def _admit(self, store: CaseStore) -> None:
        plan, baseline = self.plan, self._baseline
        narrowed = self._narrowed or plan.is_selection
        partial = self.options.partial or self.options.replay
        gates = gates_for(self.catalog, self.options, None if partial else plan.users_checks)
        if not plan.open_ended and not narrowed:
            preflight.require_groups(self.catalog, gates, plan.origins, store)
            preflight.require_decidable(self.catalog, gates, self.manifest, plan.cases, baseline)

    def _take_facts(self) -> None:
        """Take in what the model's side of the run has reported."""
        facts = self._meter.facts
        for name in ("model", "model_loads", "requests", "tokens"):
            setattr(self.manifest, name, facts.get(name, getattr(self.manifest, name)))
        if "max_tokens" in facts:
            self.settings = self.settings.but(max_tokens=facts["max_tokens"])
            self.manifest.settings["max_tokens"] = facts["max_tokens"]

    def _close_model(self, *, cut_short: bool) -> None:
        model, self._model = self._model, None
        if model:
            self._meter.close()
            model.close(cut_short=cut_short)
            self._take_facts()

    @property
    def _way_on(self) -> str | None:
        if not (revision := self._meter.facts.get("kept_as")):
            return None
        return self._advice(
            "The replies so far were kept. If the model has not changed, add "
            f"--rc-revision={revision} to ask only for the rest."
        )

    def _advice(self, text: str) -> str:
        return as_keywords(text, self.catalog) if self.manifest.is_from_python else text

    def _missing_records(self) -> Fault | None:
        if not (missing := [case for case in self.plan.due() if case[:2] not in self._records]):
            return None
        return Fault(
            1,
            f"{wording.counted(len(missing), 'planned case')} left no record. The first is "
            f"{missing[0].id}: its test did not finish, or never passed it to check().",
        )

    def _partial_replay(self) -> Fault | None:
        methods = {origin["method"] for each in self.plan.origins.values() for origin in each}
        part = next((method for method in methods if method.startswith(PARTIAL_REPLAY)), None)
        return Fault(1, f"This is a {part}, so it passes no gate.") if part else None

    def _altered_cases(self) -> Iterator[Fault]:
        kept = self._records
        changed = [c.id for c in self.plan.due() if kept.get(c[:2], c).digest != c.digest]
        for name in [*self._altered, *changed][:1]:
            yield Fault(
                1,
                f"The id {name} names two different cases. Give a changed case its own id, "
                "and check it beside the original or put it in a case file.",
            )


def _new_manifest(settings: Settings, selection: Json) -> Manifest:
    spec = public_spec(settings.of(ModelOptions).model)
    model: Json = {"name": spec, "backend": None}
    if replay := settings.of(RunOptions).replay:
        model = replayed_model(Path(replay))
    versions = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    fields = public_fields(settings.of(ModelOptions).request_fields)
    return Manifest(
        model=model,
        settings=json.loads(json.dumps(settings.but(model=spec, request_fields=fields).to_json())),
        selection=selection,
        versions=versions,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
    )
