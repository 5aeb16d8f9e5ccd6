"""An earlier run to compare with: reading it, matching its cases, and how it differs."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from reasoncheck.cases.identity import Identified, partners
from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.core.request import Generate
from reasoncheck.core.settings import Settings
from reasoncheck.results import wording
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.caveats import Overlap
from reasoncheck.results.definitions import StoredCheck, as_measured
from reasoncheck.results.records import case_of, regraded, united
from reasoncheck.results.repeats import case_id, most_repeats, repeat_of
from reasoncheck.results.replay import Replay, replayed_model, settings_of
from reasoncheck.results.run import Manifest, StoredRun
from reasoncheck.results.stored import CASES, PREVIOUS, SUMMARY, read_run, read_summary

# These change where and how fast a run is made, or how it is judged, but none of its outputs.
LOCAL_SETTINGS = frozenset(
    {"out", "cache", "no_cache", "label", "shard", "evals", "fixtures", "baseline", "gate"}
    | {"partial", "max_errors", "concurrency", "timeout", "retries", "api_key_env"}
    | {"replicas", "ray_address", "stop_early", "dry_run", "typed_gates", "demo"}
)
_MODEL_FIELDS = ("backend", "revision", "dtype", "device", "chat_template")


def load_baseline(catalog: Catalog, path: Path, settings: Settings) -> StoredRun:
    """A complete run, graded afresh under `settings` so that both sides are scored alike.

    It is a run's folder, or anything that can be replayed.
    """
    if (folder := run_folder(path)) is None:
        return _of_replay(Replay(catalog, path, settings), path)
    run = read_run(folder)
    if not run.manifest.complete:
        kept = f" The last complete run is kept in {folder / PREVIOUS}."
        raise UsageError(
            f"the run in {folder} is not complete, so nothing can be compared with it. "
            f"Run it again to its end.{kept * (folder / PREVIOUS / CASES).exists()}"
        )
    if run.manifest.settings.get("shard"):
        raise UsageError(
            f"the run in {folder} is one shard. Join the shards with reasoncheck merge."
        )
    if stored := {name for name, c in catalog.checks.items() if isinstance(c, StoredCheck)}:
        summary = read_summary(folder)
    fresh = regraded(
        catalog, [r for r in run.records if r.check not in stored], settings, str(folder)
    )
    records = [as_measured(r, summary) if r.check in stored else next(fresh) for r in run.records]
    return replace(run, records=united(records))


def run_folder(path: Path) -> Path | None:
    """The folder of the run that a path names, or None if it names other stored outputs."""
    if path.is_file():
        return path.parent if settings_of(path) else None
    return (
        None
        if path.is_dir() and not any((path / name).exists() for name in (SUMMARY, CASES))
        else path
    )


def _of_replay(replay: Replay, path: Path) -> StoredRun:
    records = replay.records()
    if replay.why_partial:
        raise UsageError(f"{path} is {replay.why_partial}, so nothing can be compared with it.")
    origins = {"origins": [asdict(replay.origin())]}
    case_sets = dict.fromkeys((record.check for record in records), origins)
    manifest = Manifest(replayed_model(path), {"replay": str(path)}, True, case_sets=case_sets)
    return StoredRun(path, manifest, united(records))


def matched(
    catalog: Catalog, baseline: StoredRun, manifest: Manifest, cases: Sequence[Identified]
) -> StoredRun:
    """The baseline on the cases that a run has too, with `overlaps` that count the others.

    `cases` are the run's records, or its plan.
    """
    records = aligned(catalog, baseline.records, cases)
    theirs, ours, both = (
        Counter(case.check for case in _once(side)) for side in (baseline.records, cases, records)
    )
    limit, earlier_limit = (side.settings.get("limit") for side in (manifest, baseline.manifest))
    is_plan = not any(isinstance(case, Record) for case in cases)
    overlaps = {}
    for check in filter(theirs.__contains__, ours):
        due = theirs[check]
        if is_plan:  # which lacks the cases that tests make for themselves
            due = min(due, baseline.manifest.case_sets.get(check, {}).get("count", due))
        if limit and (not earlier_limit or limit < earlier_limit):
            due = min(due, limit)
        shared = both[check]
        overlaps[check] = Overlap(
            shared, ours[check] - shared, theirs[check] - shared, max(due - shared, 0)
        )
    return replace(baseline, records=records, overlaps=overlaps)


def aligned(
    catalog: Catalog, earlier: Sequence[Record], cases: Sequence[Identified]
) -> list[Record]:
    """The earlier records of these cases, in the cases' units. Beside records, under their ids."""
    found = partners(_once(earlier), _once(cases))
    kept = []
    for record in earlier:
        if case := found.get((record.check, case_id(record))):
            if isinstance(case, Record) and case.id != case_id(record):
                record = _renamed(catalog, record, case)
            kept.append(record if record.unit == case.unit else replace(record, unit=case.unit))
    return kept


def _once(cases: Sequence[Identified]) -> list[Identified]:
    return [case for case in cases if not isinstance(case, Record) or repeat_of(case) == 1]


def _renamed(catalog: Catalog, record: Record, partner: Record) -> Record:
    """The case's other fields are its partner's too, since they may name a twin or a group."""
    data = dict(record.data)
    if check := catalog.checks.get(record.check):
        old, new = (case_of(check, side).to_row() for side in (record, partner))
        data |= {key: value for key, value in new.items() if data.get(key) == old.get(key)}
    return replace(record, id=partner.id + record.id.removeprefix(case_id(record)), data=data)


class Cuts(NamedTuple):
    """In how many of a check's cases a lower token limit cut off the baseline's replies."""

    check: str
    cut: int
    cases: int
    limit: float

    @property
    def sentence(self) -> str:
        return (
            f"The baseline had a lower token limit ({self.limit:,.0f}), which cut off its replies "
            f"in {self.cut:,} of {self.cases:,} {self.check} cases. That would flatter any model "
            "compared with it: make it again with the same --rc-max-tokens."
        )


def lower_limit(
    catalog: Catalog, name: str, baseline: StoredRun, manifest: Manifest, records: Sequence[Record]
) -> Cuts | None:
    """`records` are the run's, once it has any."""
    earlier = [record for record in baseline.records if record.check == name and record.graded]
    cut = [record for record in earlier if record.cut_off]
    if not cut or (manifest.settings.get("replay") and not records):
        return None
    check = catalog.checks.get(name)

    def limit(side: Manifest, own: Sequence[Record]) -> float:
        if side.settings.get("replay"):
            # Its replies were made under other settings, and only their lengths tell of those.
            lengths = (n for r in own if r.check == name for n in r.data.get("reply_tokens", ()))
            if longest := max(filter(None, lengths), default=0):
                return longest
        if check is None or isinstance(check, StoredCheck):
            return side.settings.get("max_tokens") or math.inf
        others = {k: v for k, v in manifest.settings.items() if not k.endswith("max_tokens")}
        limits = {k: v for k, v in side.settings.items() if k.endswith("max_tokens")}
        requests = check.requests(case_of(check, cut[0]), Settings(others | limits))
        return max((r.max_tokens for r in requests if isinstance(r, Generate)), default=0)

    old = limit(baseline.manifest, earlier)
    return Cuts(name, len(cut), len(earlier), old) if old < limit(manifest, records) else None


def unfairness(
    catalog: Catalog, baseline: StoredRun, manifest: Manifest, records: Sequence[Record]
) -> Iterator[str]:
    """Warnings of the ways in which a baseline and a run are not compared like for like."""
    checks = dict.fromkeys(record.check for record in records)
    for check in checks:
        if cuts := lower_limit(catalog, check, baseline, manifest, records):
            yield cuts.sentence
    if baseline.manifest.model.get("backend") == "replay":
        origins = (o for cases in baseline.manifest.case_sets.values() for o in cases["origins"])
        yield from dict.fromkeys(note for origin in origins for note in origin.get("notes", ()))
    earlier = [record for record in baseline.records if record.check in checks]
    old, new = most_repeats(earlier), most_repeats(records)
    if earlier and old != new:
        yield (
            f"The baseline has {wording.counted(old, 'sample')} of each case and this run {new}, "
            f"so they are compared on the first {min(old, new)}. Give both the same --rc-repeats."
        )


def differences(before: Manifest, after: Manifest) -> dict[str, tuple[object, object]]:
    """How two runs were made differently. That is allowed: it may be the very regression."""
    found: dict[str, tuple[object, object]] = {
        name: (before.settings[name], value)
        for name, value in after.settings.items()
        if name not in LOCAL_SETTINGS and before.settings.get(name, value) != value
    }
    for name in _MODEL_FIELDS:
        if before.model.get(name) != after.model.get(name):
            found[name] = (before.model.get(name), after.model.get(name))
    return found
