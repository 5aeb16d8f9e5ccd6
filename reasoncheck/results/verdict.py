"""Whether a run passes. Gates excuse misses and nothing else."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from reasoncheck.core.options import options_of
from reasoncheck.core.record import Record
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.results import caveats, scope, wording
from reasoncheck.results.baseline import differences, unfairness
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.gate_syntax import Gate, gates_for, parse_gates
from reasoncheck.results.gates import MOST_INCONCLUSIVE, Decision, decide, undecided
from reasoncheck.results.losses import where_losses_gather
from reasoncheck.results.measure import measure
from reasoncheck.results.overlap import matched
from reasoncheck.results.preflight import Refusal, refusals
from reasoncheck.results.run import Fault, Manifest, Run, StoredRun

# The exit code of the most telling fault wins: interrupted, usage, model, failed, no tests.
_PRECEDENCE = (2, 4, 3, 1, 5)
_SELECTED_ONLY = "Only some cases were selected, so this run decides nothing about the release."
_ADD_A_GATE = "A gate says how many misses you accept: add one with --rc-gate."
_DEMO = "This was the demo. For any other model, the default gates also fail one that only guesses."


def judge(
    catalog: Catalog, manifest: Manifest, records: Sequence[Record], baseline: StoredRun | None
) -> Run:
    options = Settings(manifest.settings).of(RunOptions)
    baseline = baseline and matched(catalog, baseline, manifest, records)
    earlier = baseline.records if baseline else ()
    whole = manifest.complete and options.shard is None
    gates = [gate for gate in gates_for(catalog, options) if _is_due(gate, manifest, records)]
    spot_check = whole and _is_spot_check(manifest, gates, baseline)
    decisions = _decisions(gates, manifest, options, records, earlier, spot_check)
    if whole:
        refused = _lacking_in_replay(catalog, manifest, gates, records)
        if not spot_check:
            refused |= refusals(catalog, gates, manifest, records, baseline, records)
        decisions = [_unless_refused(decision, refused) for decision in decisions]
    faults = [*manifest.faults, *_faults(manifest, options, records, decisions)]
    faults += _unexcused(manifest, options, records, decisions, spot_check)
    faults.sort(key=_precedence)
    deferred = options.shard is not None and bool(decisions)
    figures = measure(catalog, records, earlier)
    compared = {f.check: baseline.overlaps.get(f.check) for f in figures if baseline and whole}
    if options.replay is not None:
        stored = {name: value for f in figures for name, value in f.findings.settings.items()}
        manifest = replace(manifest, settings={**manifest.settings, **stored})
    selected_only = spot_check or bool(manifest.narrowed)
    warnings = [_SELECTED_ONLY] * selected_only + list(caveats.warnings(figures, decisions))
    if baseline:
        warnings += unfairness(catalog, baseline, manifest, records)
    if options.suite == "release" and not selected_only:
        warnings += caveats.ceiling(catalog, figures)
    reasons = [fault.message for fault in faults] or [
        _why_it_passes(manifest, decisions, deferred),
        *[_DEMO] * bool(manifest.settings.get("demo") and not deferred),
        *_what_it_leaves_out(catalog, manifest, records, options),
    ]
    idle = catalog.checks.keys() - {part.check for part in figures}
    idle -= {check for check, cases in manifest.case_sets.items() if cases.get("available")}
    suggestions = {
        c: said for c in sorted(idle) if (said := list(catalog.checks[c].remarks(records)))
    }
    return Run(
        manifest=manifest,
        records=records,
        figures=figures,
        gates=decisions,
        verdict="failed" if faults else "deferred" if deferred else "passed",
        reasons=[*reasons, *scope.said(Settings(manifest.settings))],
        exit_code=faults[0].exit_code if faults else 0,
        baseline=baseline,
        differences=differences(baseline.manifest, manifest) if baseline else {},
        warnings=warnings if whole else [],
        notes=suggestions | caveats.case_notes(manifest.case_sets, compared),
        losses=where_losses_gather(catalog, records, earlier, decisions),
        selected_only=selected_only,
        catalog=catalog,
    )


def _precedence(fault: Fault) -> int:
    return _PRECEDENCE.index(fault.exit_code) if fault.exit_code in _PRECEDENCE else -1


def _is_due(gate: Gate, manifest: Manifest, records: Sequence[Record]) -> bool:
    check = gate.entry.check
    has_cases = manifest.case_sets.get(check, {}).get("available")
    return bool(not gate.is_default or has_cases or any(r.check == check for r in records))


def _lacking_in_replay(
    catalog: Catalog, manifest: Manifest, gates: Sequence[Gate], records: Sequence[Record]
) -> dict[str, Refusal]:
    """A replay drops the ini file's gates on checks that it lacks, but none asked of it."""
    options = Settings(manifest.settings).of(RunOptions)
    if options.partial or not options.replay:
        return {}
    asked = replace(options, gate=manifest.settings.get("typed_gates", ()), baseline=None)
    typed = gates_for(catalog, asked)
    lacking = {gate.entry.check for gate in typed} - {record.check for record in records}
    return {
        gate.text: Refusal(
            f"needs {gate.entry.check} cases, and the replay has none. Replay a file that "
            "has some, or pass --rc-partial."
        )
        for gate in gates
        if gate.entry.check in lacking
    }


def _unless_refused(decision: Decision, refused: Mapping[str, Refusal]) -> Decision:
    if decision.against or decision.gate not in refused:
        return decision
    why, is_waived = refused[decision.gate]
    if is_waived:
        return replace(decision, status="not_run", detail="not decided", warning=f"this {why}")
    return replace(decision, status="failed", detail=f"this {why}", warning=None)


def _is_spot_check(manifest: Manifest, gates: Sequence[Gate], baseline: StoredRun | None) -> bool:
    """Whether a selection left out cases that the gates need: a baseline's or a suite's."""
    overlaps = baseline.overlaps if baseline else {}
    if any(overlaps[check].only_in_baseline for check in overlaps.keys() & manifest.narrowed):
        return True
    return any((g.suites or g.is_default) and g.entry.check in manifest.narrowed for g in gates)


def _decisions(
    gates: Sequence[Gate],
    manifest: Manifest,
    options: RunOptions,
    records: Sequence[Record],
    earlier: Sequence[Record],
    spot_check: bool,
) -> list[Decision]:
    if not manifest.complete:
        return undecided(gates, "failed", "the run is not complete")
    if options.shard:
        return undecided(gates, "deferred", "decided by reasoncheck merge")
    if not spot_check:
        partial = options.partial or bool(options.replay)
        stop_early = bool(manifest.settings.get("stop_early"))
        return decide(gates, records, earlier, partial=partial, stop_early=stop_early)
    found = decide(gates, records, earlier, partial=True)
    return [_on_a_selection(*both) for both in zip(gates, found, strict=True)]


def _on_a_selection(gate: Gate, decision: Decision) -> Decision:
    """A few cases can show a regression, but not that a gate holds, nor that a bar is missed."""
    if decision.status == "not_run":
        return decision
    if decision.status == "failed" and gate.kind == "no_regression" and decision.against:
        return decision
    seen = f": it {wording.movement(decision.change)}" if decision.change else ""
    against = decision.against or (decision.change.lost if decision.change else ())
    detail = f"not decided on the selected cases{seen}"
    return replace(decision, status="not_run", detail=detail, warning=None, against=against)


def _faults(
    manifest: Manifest,
    options: RunOptions,
    records: Sequence[Record],
    decisions: Sequence[Decision],
) -> list[Fault]:
    faults = []
    errors = [record for record in records if record.status == "error"]
    if len(errors) > options.max_errors:
        message = (
            f"{wording.counted(len(errors), 'case')} could not be run, and --rc-max-errors allows "
            f"{options.max_errors}. The first is {errors[0].id}: {errors[0].explanation}"
        )
        faults.append(Fault(3, message))
    if failed := manifest.failed_tests:
        count = wording.counted(len(failed), "test")
        faults.append(Fault(1, f"{count} failed other than by a miss: see {failed[0].nodeid}."))
    broken = [decision for decision in decisions if decision.status == "failed"]
    if broken and manifest.complete:
        idle = sum(decision.status == "not_run" for decision in decisions)
        decided = wording.counted(len(decisions) - idle, "gate")
        rest = f", and {idle} did not run" if idle else ""
        faults.append(Fault(1, f"{len(broken)} of {decided} failed{rest}."))
    elif broken and not manifest.faults:
        faults.append(Fault(1, "The run is not complete, so it passes no gate."))
    return faults


def _unexcused(
    manifest: Manifest,
    options: RunOptions,
    records: Sequence[Record],
    decisions: Sequence[Decision],
    spot_check: bool,
) -> Iterator[Fault]:
    """Misses that no gate excuses."""
    count = _missed(manifest)
    if manifest.missed_tests and all(decision.status == "not_run" for decision in decisions):
        cause = "no gate applies to this run" if options.gate else "there is no gate"
        if spot_check and decisions:
            yield Fault(1, f"{count} missed. When only some cases are selected, any miss fails.")
        else:
            yield Fault(1, f"{count} missed and {cause}. {_ADD_A_GATE}")
    elif manifest.complete and not options.shard:
        # Someone who picks out a failing case must not be told that it passed.
        for check in manifest.narrowed:
            if {record.status for record in records if record.check == check} == {"missed"}:
                yield Fault(1, f"Every selected {check} case missed.")


def _why_it_passes(manifest: Manifest, decisions: Sequence[Decision], deferred: bool) -> str:
    if deferred:
        return "This is one shard. Its gates wait for reasoncheck merge."
    held = sum(decision.status == "passed" for decision in decisions)
    if not held:
        return "No test failed, and no gate was decided."
    rest = f", and {len(decisions) - held} did not run" if held < len(decisions) else ""
    # pytest's own last line counts these misses, and would seem to contradict the verdict.
    misses = f" {_missed(manifest)} missed, which no gate forbids." * bool(manifest.missed_tests)
    return f"{wording.counted(held, 'gate')} held{rest}.{misses}"


def _missed(manifest: Manifest) -> str:
    return wording.counted(manifest.missed_tests, "case" if manifest.is_from_python else "test")


def _what_it_leaves_out(
    catalog: Catalog, manifest: Manifest, records: Sequence[Record], options: RunOptions
) -> Iterator[str]:
    for check, cases in manifest.case_sets.items():
        if cases.get("count", 0) < cases.get("available", 0):
            yield f"Only {cases['count']:,} of {cases['available']:,} {check} cases were selected."
    # A check that has no cases but the user's own is not missed.
    groups = (check.options for check in catalog.checks.values() if check.options)
    optional = {option.only_for for group in groups for option in options_of(group)}
    sets = manifest.case_sets.items()
    lacking = [check for check, cases in sets if cases.get("count") == 0 and check not in optional]
    if lacking and options.replay is not None:
        yield f"The replay has no cases of {', '.join(lacking)}: they were not in its run."
    totals = Counter(record.check for record in records)
    skipped = Counter(record.check for record in records if record.status == "skipped")
    for check, count in skipped.items():
        if count > MOST_INCONCLUSIVE * totals[check]:
            yield f"{count:,} of {totals[check]:,} {check} cases were skipped or inconclusive."
    for check, count in Counter(r.check for r in records if r.status == "error").items():
        yield (
            f"{count:,} of {totals[check]:,} {check} cases could not be run, which "
            "--rc-max-errors allows."
        )
    gated = {gate.entry.check for gate in gates_for(catalog, options)}
    missed = dict.fromkeys(record.check for record in records if record.status == "missed")
    if gated and (ungated := [check for check in missed if check not in gated]):
        yield f"No gate covers the misses in {', '.join(ungated)}."
    every = parse_gates(catalog, options.gate)
    if others := [gate for gate in every if not gate.applies_to(options.suite)]:
        suites = " or ".join(dict.fromkeys(suite for gate in others for suite in gate.suites))
        yield (
            f"{wording.counted(len(others), 'gate')} for {suites} did not apply to "
            f"this run, whose suite is {options.suite}. Choose another with --rc-suite."
        )
