"""Joining shards into the run that they are parts of."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.results.baseline import differences
from reasoncheck.results.records import POSITION, united
from reasoncheck.results.run import Manifest, StoredRun

_JUDGING = ("gate", "partial", "max_errors")


def merged(shards: Sequence[StoredRun]) -> tuple[Manifest, list[Record]]:
    """The whole run. Raises unless these are all the shards of one run, each once and complete."""
    _require_each_shard_once(shards)
    # A shard that drew no case never opened the model, and knows only its name.
    model = next((shard for shard in shards if "identity" in shard.manifest.model), shards[0])
    for shard in shards:
        _require_same_run(model, shard)
    _require_one_served_model(shards)
    parts, first = [shard.manifest for shard in shards], model.manifest
    manifest = replace(
        first,
        settings={**first.settings, "shard": None},
        model_loads=sum(part.model_loads for part in parts),
        requests={key: sum(part.requests[key] for part in parts) for key in first.requests},
        tokens=_tokens([part for part in parts if "identity" in part.model]),
        started=min(part.started for part in parts),
        seconds=sum(part.seconds for part in parts),
        missed_tests=sum(part.missed_tests for part in parts),
        faults=[fault for part in parts for fault in part.faults],
        failed_tests=list({t.nodeid: t for part in parts for t in part.failed_tests}.values()),
    )
    return manifest, united(_records(shards, manifest.case_sets))


def _tokens(parts: Sequence[Manifest]) -> Json:
    counted = parts and all(part.tokens for part in parts)
    return {k: sum(part.tokens[k] for part in parts) for k in parts[0].tokens} if counted else {}


def _require_each_shard_once(shards: Sequence[StoredRun]) -> None:
    seen: dict[int, StoredRun] = {}
    for shard in shards:
        if not shard.manifest.settings.get("shard"):
            raise UsageError(f"{shard.folder} is not a shard. Merge runs made with --rc-shard=I/N.")
        index, count = shard.manifest.settings["shard"]
        if not shard.manifest.complete:
            raise UsageError(
                f"shard {index}/{count} in {shard.folder} is not complete. Run it again."
            )
        if count != shards[0].manifest.settings["shard"][1]:
            raise _mismatch(shards[0], shard, "the number of shards")
        if index in seen:
            raise UsageError(
                f"shard {index}/{count} is repeated: {seen[index].folder} and {shard.folder}. "
                "Name each shard once."
            )
        seen[index] = shard
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in seen]:
        raise UsageError(f"shard {', '.join(missing)} is missing. Name all {count} run folders.")


def _require_same_run(one: StoredRun, other: StoredRun) -> None:
    ours, theirs = one.manifest, other.manifest
    if "identity" not in theirs.model:
        chosen = {"max_tokens": theirs.settings["max_tokens"] or ours.settings["max_tokens"]}
        theirs = replace(theirs, model=ours.model, settings=theirs.settings | chosen)
    found = [f"{name} ({a} and {b})" for name, (a, b) in differences(ours, theirs).items()]
    found += [name for name in _JUDGING if ours.settings.get(name) != theirs.settings.get(name)]
    if ours.model.get("identity") != theirs.model.get("identity"):
        found.append("the model's weights")
    if _contents(ours.case_sets) != _contents(theirs.case_sets):
        found.append("their cases")
    if ours.versions.get("reasoncheck") != theirs.versions.get("reasoncheck"):
        found.append("the version of reasoncheck")
    if found:
        raise _mismatch(one, other, ", ".join(found))


def _require_one_served_model(shards: Sequence[StoredRun]) -> None:
    """One URL can serve another model later. A shard that was all in the cache has no name."""
    for detail in ("served_model", "answered_as"):
        names = {shard.manifest.model.get("details", {}).get(detail): shard for shard in shards}
        names.pop(None, None)
        if len(names) > 1:
            (name, one), (other_name, other), *_ = names.items()
            raise UsageError(
                f"{one.folder} and {other.folder} are not shards of one run: the server gave them "
                f"{name} and {other_name}. Run them again while it serves one model."
            )


def _contents(case_sets: dict[str, Json]) -> Json:
    return {
        check: [cases["digest"], [origin["sha256"] for origin in cases["origins"]]]
        for check, cases in case_sets.items()
    }


def _mismatch(one: StoredRun, other: StoredRun, what: str) -> UsageError:
    return UsageError(
        f"{one.folder} and {other.folder} are not shards of one run: they differ in {what}. "
        "Run every shard with the same command, changing only --rc-shard and --rc-out."
    )


def _records(shards: Sequence[StoredRun], case_sets: dict[str, Json]) -> list[Record]:
    # A case that a test makes for itself has no position, and every shard that runs it has it.
    records = {(r.check, r.id): r for shard in shards for r in shard.records}.values()
    planned = Counter(record.check for record in records if POSITION in record.data)
    for check, cases in case_sets.items():
        if planned[check] != cases["count"]:
            raise UsageError(
                f"the shards hold {planned[check]} of the run's {cases['count']} {check} cases. "
                "Run them again."
            )
    ordered = sorted(records, key=lambda r: (r.data.get(POSITION, len(records)), r.check, r.id))
    return [
        replace(record, data={key: value for key, value in record.data.items() if key != POSITION})
        for record in ordered
    ]
