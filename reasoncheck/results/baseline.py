"""An earlier run to compare with, and whether it can be compared at all."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.core.settings import Settings
from reasoncheck.results import wording
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.records import regraded
from reasoncheck.results.repeats import case_id, most_repeats
from reasoncheck.results.run import Manifest, StoredRun
from reasoncheck.results.stored import read_run

# Each check's case ids, with the digests of their content.
Cases = Mapping[str, Mapping[str, str]]

# These change where and how fast a run is made, or how it is judged, but none of its outputs.
LOCAL_SETTINGS = frozenset(
    {"out", "cache", "no_cache", "label", "shard", "evals", "fixtures", "baseline", "gate"}
    | {"partial", "max_errors", "concurrency", "timeout", "retries", "api_key_env"}
    | {"replicas", "ray_address", "stop_early", "dry_run"}
)
_MODEL_FIELDS = ("backend", "revision", "dtype", "device", "chat_template")


def load_baseline(catalog: Catalog, folder: Path, settings: Settings) -> StoredRun:
    """A complete run, graded afresh under `settings` so that both sides are scored alike."""
    run = read_run(folder)
    if not run.manifest.complete:
        raise UsageError(
            f"the run in {folder} is not complete, so nothing can be compared with it. "
            "Run it again to its end."
        )
    if run.manifest.settings.get("shard"):
        raise UsageError(
            f"the run in {folder} is one shard. Join the shards with reasoncheck merge."
        )
    return replace(
        run, records=[regraded(catalog, record, settings, str(folder)) for record in run.records]
    )


def cases_of(records: Iterable[Record]) -> dict[str, dict[str, str]]:
    """Each case once, however often it was repeated."""
    cases: dict[str, dict[str, str]] = {}
    for record in records:
        cases.setdefault(record.check, {})[case_id(record)] = record.digest
    return cases


def require_same_cases(baseline: StoredRun, cases: Cases, *, so_far: bool = False) -> None:
    """Refuse a baseline that has other cases than a run in a check that they share.

    With `so_far`, `cases` are only some of the run's, and the baseline may have more.
    """
    earlier = cases_of(baseline.records)
    shared = [check for check in cases if check in earlier]
    found = [
        f"{check}: {difference}"
        for check in shared
        if (difference := _difference(earlier[check], cases[check], so_far))
    ]
    if found:
        raise UsageError(
            f"the run in {baseline.folder} was made on other cases ({'; '.join(found)}). "
            "Make both runs with the same case files, --rc-suite, --rc-limit and selection."
        )


def _difference(before: Mapping[str, str], after: Mapping[str, str], so_far: bool) -> str:
    kinds = {
        "only there": [] if so_far else [name for name in before if name not in after],
        "only here": [name for name in after if name not in before],
        "with the same id but other content": [
            name for name in after if before.get(name, after[name]) != after[name]
        ],
    }
    return ", ".join(
        f"{wording.counted(len(names), 'case')} {kind}, such as {names[0]}"
        for kind, names in kinds.items()
        if names
    )


def unfairness(baseline: StoredRun, manifest: Manifest, records: Sequence[Record]) -> Iterator[str]:
    """Warnings of the ways in which a baseline and a run are not compared like for like."""
    checks = {record.check for record in records}
    earlier = [record for record in baseline.records if record.check in checks]
    old, new = _limits(baseline.manifest, manifest)
    if old != new and (cut := sum(record.cut_off for record in earlier)):
        yield (
            f"The baseline had another token limit ({old or 'the default'}, against "
            f"{new or 'the default'} here), which cut off its replies in {cut:,} of "
            f"{len(earlier):,} cases. That would flatter any model compared with it: make it "
            "again with the same --rc-max-tokens."
        )
    old, new = most_repeats(earlier), most_repeats(records)
    if earlier and old != new:
        yield (
            f"The baseline has {wording.counted(old, 'sample')} of each case and this run {new}, "
            f"so they are compared on the first {min(old, new)}. Give both the same --rc-repeats."
        )


def _limits(before: Manifest, after: Manifest) -> tuple[object, object]:
    """The limit for all replies, or if neither run has one, a check's own in which they differ."""
    old, new = (side.settings.get("max_tokens") for side in (before, after))
    own = (both for name, both in differences(before, after).items() if name.endswith("max_tokens"))
    return (old, new) if old or new else next(own, (old, new))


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
