"""A run from start to end: its folder, its baseline and its verdict."""

import json
import os
import platform
import shutil
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from reasoncheck.cases.store import CaseStore
from reasoncheck.core.errors import ReasoncheckError, UsageError
from reasoncheck.core.folders import make_private
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.engine.building import PARTIAL_REPLAY
from reasoncheck.engine.grading import Ask
from reasoncheck.engine.plan import Plan
from reasoncheck.engine.rounds import watch
from reasoncheck.models.secrets import public_fields, public_spec
from reasoncheck.results import folder, preflight
from reasoncheck.results.baseline import cases_of, load_baseline, require_same_cases
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.finish import finish
from reasoncheck.results.gate_syntax import gates_for
from reasoncheck.results.merge import POSITION
from reasoncheck.results.run import Fault, Manifest, Run, StoredRun
from reasoncheck.results.stored import SUMMARY

_PACKAGES = "reasoncheck pytest torch transformers captum spacy llama-cpp-python"


class LifeCycle:
    """Call `begin`, `admit` and `finish` in turn, or `abandon` at any point, and then `close`.

    With no `out`, or in a dry run, nothing is written. `begin` may change `settings`.
    """

    def __init__(
        self, catalog: Catalog, settings: Settings, out: Path | None, selection: Json
    ) -> None:
        self.catalog = catalog
        self.settings = settings
        self.out = None if settings.of(RunOptions).dry_run else out
        self.manifest = _new_manifest(settings, selection)
        self.plan = Plan()
        self.baseline: StoredRun | None = None
        self._started = time.monotonic()
        self._lock: ExitStack | None = None

    @property
    def options(self) -> RunOptions:
        return self.settings.of(RunOptions)

    def begin(self, private: Path) -> None:
        """Claim the folder, then refuse whatever can be refused without the cases."""
        if self.out:
            self._reserve(self.out)
            self._keep_replay_file(self.out, private)
            folder.begin(self.out, self.manifest)
        gates = gates_for(self.catalog, self.options)
        preflight.require_repeats(gates, self.options)
        if self.options.baseline:
            self.baseline = load_baseline(
                self.catalog, Path(self.options.baseline).absolute(), self.settings
            )
        if not self.options.shard:
            preflight.require_baseline(gates, self.baseline)

    def admit(self, plan: Plan, *, narrowed: bool = False) -> None:
        """Refuse what the cases rule out. A run that is `narrowed` will leave some of them out."""
        self.plan, self.manifest.case_sets = plan, plan.case_sets()
        narrowed |= plan.is_selection
        partial = self.options.partial or self.options.replay
        gates = gates_for(self.catalog, self.options, None if partial else plan.users_checks)
        if self.baseline:
            cases: dict[str, dict[str, str]] = {}
            for case in plan.cases:
                known = cases.setdefault(case.check, {})
                if known.get(case.id.rpartition("#")[0]) != case.digest:  # a replayed repeat
                    known[case.id] = case.digest
            # Cases that tests make for themselves are known only at the end, and checked then.
            planned = sum(one["count"] for one in self.baseline.manifest.case_sets.values())
            more = (
                plan.open_ended or sum(map(len, cases_of(self.baseline.records).values())) > planned
            )
            require_same_cases(self.baseline, cases, so_far=more or narrowed)
        if not plan.open_ended and not narrowed:
            units = Counter(check for check, _ in {(c.check, c.unit) for c in plan.cases})
            preflight.require_decidable(gates, units, self.baseline)

    def note(self, facts: Json) -> None:
        """Take in what the model's side of the run has reported."""
        for name in ("model", "model_loads", "requests", "tokens"):
            setattr(self.manifest, name, facts.get(name, getattr(self.manifest, name)))
        if "max_tokens" in facts:
            self.settings = self.settings.but(max_tokens=facts["max_tokens"])
            self.manifest.settings["max_tokens"] = facts["max_tokens"]

    def watch(self, store: CaseStore, ask: Ask) -> list[Record] | None:
        """Under `--rc-stop-early`, the records so far once a gate is certain to fail."""
        stopped = watch(self.catalog, self.plan, store, self.settings, self.baseline, ask)
        if stopped:
            self.manifest.faults.append(Fault(1, stopped[0]))
        return stopped and stopped[1]

    def costed(self, facts: Json) -> Run:
        """The end of a dry run, whose `reasons` are what it would cost."""
        lines = facts.get("cost") or ["This run would ask nothing of a model."]
        return Run(self.manifest, (), (), (), "deferred", lines, 0)

    def finish(self, records: Iterable[Record], *, complete: bool = True) -> Run:
        """The caller has put its own faults, failed tests and misses into `manifest`."""
        from reasoncheck.report.page import report_page

        manifest = self.manifest
        methods = {origin["method"] for each in self.plan.origins.values() for origin in each}
        if part := next((m for m in methods if m.startswith(PARTIAL_REPLAY)), None):
            manifest.faults.append(Fault(1, f"This is a {part}, so it passes no gate."))
        manifest.complete = complete and not part
        manifest.seconds = round(time.monotonic() - self._started, 2)
        ordered = self.plan.in_order(records, POSITION if self.options.shard else None)
        return finish(self.catalog, self.out, manifest, ordered, self.baseline, report_page)

    def abandon(self, error: ReasoncheckError) -> None:
        """Leave a folder that says why there is no result."""
        self.manifest.complete = False
        self.manifest.faults = [Fault(error.exit_code, str(error))]
        if self.out:
            with suppress(UsageError):
                self._reserve(self.out)
                folder.begin(self.out, self.manifest, str(error))

    def close(self) -> None:
        if self._lock:
            self._lock.close()

    def _reserve(self, out: Path) -> None:
        """Raise unless this run may replace what is in the folder."""
        baseline = self.options.baseline
        if baseline and Path(baseline).resolve() in (
            out.resolve(),
            (out / folder.PREVIOUS).resolve(),
        ):
            raise UsageError(
                f"the baseline {baseline} is inside this run's folder, and would be replaced. "
                "Move it elsewhere, or choose another folder with --rc-out."
            )
        if os.name != "posix" or self._lock:
            return
        import fcntl

        # Any other fault shows when the folder is written, and some file systems have no locks.
        with suppress(OSError), ExitStack() as held:
            out.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(out, os.O_RDONLY)
            held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(
                    f"another run is writing to {out}. Give each run its own --rc-out."
                ) from None
            self._lock = held.pop_all()

    def _keep_replay_file(self, out: Path, private: Path) -> None:
        """The last run's files are about to move, and one may be the file to replay."""
        path = Path(self.options.replay or "").resolve()
        if path.is_file() and path.is_relative_to(out.resolve()):
            kept = make_private(private) / "replay"
            try:
                kept.mkdir()
                for file in filter(Path.exists, (path, path.with_name(SUMMARY))):
                    shutil.copyfile(file, kept / file.name)
            except OSError as error:
                raise UsageError(f"cannot copy {path}: {error}. Free some space.") from None
            self.settings = self.settings.but(replay=str(kept / path.name))


def _new_manifest(settings: Settings, selection: Json) -> Manifest:
    spec = public_spec(settings.of(ModelOptions).model)
    model: Json = {"name": spec, "backend": None}
    if replay := settings.of(RunOptions).replay:
        # Logs of different models often differ only in their folder's name.
        model = {"name": "/".join(Path(replay).absolute().parts[-2:]), "backend": "replay"}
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
