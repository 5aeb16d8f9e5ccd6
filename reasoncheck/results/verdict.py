"""Whether a run passes. Gates excuse misses and nothing else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reasoncheck.core.errors import Fault
from reasoncheck.core.options import options_of
from reasoncheck.core.phrases import counted
from reasoncheck.core.record import Record
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.results import caveats, scope, wording
from reasoncheck.results.baseline import differences, matched, unfairness
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.gate_syntax import Gate, gates_for, parse_gates
from reasoncheck.results.gates import MOST_INCONCLUSIVE, Decision, decide, undecided
from reasoncheck.results.losses import where_losses_gather
from reasoncheck.results.measure import measure
from reasoncheck.results.preflight import Refusal, refusals
from reasoncheck.results.run import Manifest, Run, StoredRun

# The exit code of the most telling fault wins: interrupted, usage, model, failed, no tests.
_PRECEDENCE = (2, 4, 3, 1, 5)
_SELECTED_ONLY = "Only some cases were selected, so this run decides nothing about the release."
_ADD_A_GATE = "A gate says how many misses you accept: add one with --rc-gate."
_DEMO = "This was the demo. Any other model must also do better than guessing to pass."


def judge(
    catalog: Catalog, manifest: Manifest, records: Sequence[Record], baseline: StoredRun | None
) -> Run:
    baseline = baseline and matched(catalog, baseline, manifest, records)
    ruling = _Ruling(catalog, manifest, records, baseline)
    faults = sorted([*manifest.faults, *ruling.faults(), *ruling.unexcused()], key=_precedence)
    reasons = [fault.message for fault in faults] or [*ruling.why_it_passes(), *ruling.left_out()]
    figures = measure(catalog, records, ruling.earlier)
    if ruling.options.replay is not None:
        stored = {name: value for f in figures for name, value in f.findings.settings.items()}
        manifest = replace(manifest, settings={**manifest.settings, **stored})
    warnings = [_SELECTED_ONLY] * bool(manifest.narrowed)
    warnings += caveats.warnings(figures, ruling.decisions)
    if baseline:
        warnings += unfairness(catalog, baseline, manifest, records)
    if ruling.options.suite == "release" and not manifest.narrowed:
        warnings += caveats.ceiling(catalog, figures)
    compared = {
        f.check: baseline.overlaps.get(f.check) for f in figures if baseline and ruling.whole
    }
    idle = sorted(name for name in catalog.checks if not ruling.has_cases(name))
    suggestions = {c: said for c in idle if (said := list(catalog.checks[c].remarks(records)))}
    return Run(
        manifest=manifest,
        records=records,
        figures=figures,
        gates=ruling.decisions,
        verdict="failed" if faults else "deferred" if ruling.is_deferred else "passed",
        reasons=[*reasons, *scope.said(manifest)],
        exit_code=faults[0].exit_code if faults else 0,
        baseline=baseline,
        differences=differences(baseline.manifest, manifest) if baseline else {},
        warnings=warnings if ruling.whole else [],
        notes=suggestions | caveats.case_notes(manifest.case_sets, compared),
        losses=where_losses_gather(catalog, records, ruling.earlier, ruling.decisions),
        catalog=catalog,
    )


def _precedence(fault: Fault) -> int:
    return _PRECEDENCE.index(fault.exit_code) if fault.exit_code in _PRECEDENCE else -1


class _Ruling:
    """A run's gates, decided, and the sentences that explain why it fails or passes."""

    def __init__(
        self,
        catalog: Catalog,
        manifest: Manifest,
        records: Sequence[Record],
        base: StoredRun | None,
    ) -> None:
        self.catalog, self.manifest, self.records, self.baseline = catalog, manifest, records, base
        self.earlier = base.records if base else ()
        self.options = Settings(manifest.settings).of(RunOptions)
        self.whole = manifest.complete and self.options.shard is None
        self.totals = Counter(record.check for record in records)
        self.missed = counted(manifest.missed_tests, "case" if manifest.is_from_python else "test")
        gates = gates_for(catalog, self.options)
        self.gates = [g for g in gates if not g.is_default or self.has_cases(g.entry.check)]
        self.is_deferred = self.options.shard is not None and bool(self.gates)
        self.is_spot_check = self.whole and self._leaves_out_what_gates_need()
        self.decisions = self._decide()
        self.statuses = Counter(decision.status for decision in self.decisions)

    def has_cases(self, check: str) -> bool:
        return bool(self.totals[check] or self.manifest.case_sets.get(check, {}).get("available"))

    def _leaves_out_what_gates_need(self) -> bool:
        """Whether a selection left out cases of a baseline or of a suite."""
        narrowed, overlaps = self.manifest.narrowed, self.baseline.overlaps if self.baseline else {}
        if any(overlaps[check].only_in_baseline for check in overlaps.keys() & narrowed):
            return True
        return any((g.suites or g.is_default) and g.entry.check in narrowed for g in self.gates)

    def _decide(self) -> list[Decision]:
        gates, records, manifest = self.gates, self.records, self.manifest
        if not manifest.complete:
            return [undecided(gate, "failed", "the run is not complete") for gate in gates]
        if self.options.shard:
            return [undecided(gate, "deferred", "decided by reasoncheck merge") for gate in gates]
        refused = self._lacking_in_replay()
        if self.is_spot_check:
            found = decide(gates, records, self.earlier, partial=True)
            found = list(map(_on_a_selection, gates, found))
        else:
            partial = self.options.partial or bool(self.options.replay)
            early = self.options.stop_early
            found = decide(gates, records, self.earlier, partial=partial, stop_early=early)
            refused |= refusals(self.catalog, gates, manifest, records, self.baseline, records)
        return [_unless_refused(decision, refused.get(decision.gate)) for decision in found]

    def _lacking_in_replay(self) -> dict[str, Refusal]:
        """A replay drops the ini file's gates on checks that it lacks, but none asked of it."""
        if self.options.partial or not self.options.replay:
            return {}
        typed = self.manifest.settings.get("typed_gates", ())
        asked = gates_for(self.catalog, replace(self.options, gate=typed, baseline=None))
        lacking = {gate.entry.check for gate in asked} - self.totals.keys()
        why = "needs {} cases, and the replay has none. Replay some, or pass --rc-partial."
        gates = (gate for gate in self.gates if gate.entry.check in lacking)
        return {gate.text: Refusal(why.format(gate.entry.check)) for gate in gates}

    def _and_not_run(self) -> str:
        return f", and {idle} did not run" if (idle := self.statuses["not_run"]) else ""

    def faults(self) -> Iterator[Fault]:
        errors = [record for record in self.records if record.status == "error"]
        if len(errors) > (most := self.options.max_errors):
            yield Fault(
                3,
                f"{counted(len(errors), 'case')} could not be run, and --rc-max-errors allows "
                f"{most}. The first is {errors[0].id}: {errors[0].explanation.rstrip('.')}.",
            )
        if failed := self.manifest.failed_tests:
            count = counted(len(failed), "test")
            yield Fault(1, f"{count} failed other than by a miss: see {failed[0].nodeid}.")
        if (broken := self.statuses["failed"]) and self.manifest.complete:
            decided = counted(len(self.decisions) - self.statuses["not_run"], "gate")
            yield Fault(1, f"{broken} of {decided} failed{self._and_not_run()}.")
        elif broken and not self.manifest.faults:
            yield Fault(1, "The run is not complete, so it passes no gate.")

    def unexcused(self) -> Iterator[Fault]:
        """Misses that no gate excuses."""
        if self.manifest.missed_tests and self.statuses["not_run"] == len(self.decisions):
            cause = "no gate applies to this run" if self.options.gate else "there is no gate"
            if self.is_spot_check and self.decisions:
                yield Fault(1, f"{self.missed} missed. Among selected cases, any miss fails a run.")
            else:
                yield Fault(1, f"{self.missed} missed and {cause}. {_ADD_A_GATE}")
        elif self.whole:
            # Someone who picks out a failing case must not be told that it passed.
            for check in self.manifest.narrowed:
                if {record.status for record in self.records if record.check == check} == {
                    "missed"
                }:
                    yield Fault(1, f"Every selected {check} case missed.")

    def why_it_passes(self) -> Iterator[str]:
        if self.is_deferred:
            yield "This is one shard. Its gates wait for reasoncheck merge."
            return
        if held := self.statuses["passed"]:
            # pytest's own last line counts these misses, and would seem to contradict the verdict.
            misses = f" {self.missed} missed, which the gates allow."
            has_misses = bool(self.manifest.missed_tests)
            yield f"{counted(held, 'gate')} held{self._and_not_run()}.{misses * has_misses}"
        else:
            yield "No test failed, and no gate was decided."
        if self.manifest.settings.get("demo"):
            yield _DEMO

    def left_out(self) -> Iterator[str]:
        """What a pass does not cover."""
        catalog, options, sets = self.catalog, self.options, self.manifest.case_sets
        for check, cases in sets.items():
            if (count := cases.get("count", 0)) < cases.get("available", 0):
                yield f"Only {count:,} of {cases['available']:,} {check} cases were selected."
        # A check that has no cases but the user's own is not missed.
        groups = (check.options for check in catalog.checks.values() if check.options)
        optional = {option.only_for for group in groups for option in options_of(group)}
        lacking = [c for c, cases in sets.items() if cases.get("count") == 0 and c not in optional]
        if lacking and options.replay is not None:
            yield f"The replay has no cases of {', '.join(lacking)}, so those were not checked."
        for (check, status), count in Counter((r.check, r.status) for r in self.records).items():
            some = f"{count:,} of {self.totals[check]:,} {check} cases"
            if status == "skipped" and count > MOST_INCONCLUSIVE * self.totals[check]:
                yield f"{some} were skipped or inconclusive."
            elif status == "error":
                yield f"{some} could not be run, which --rc-max-errors allows."
        gated = {gate.entry.check for gate in gates_for(catalog, options)}
        missed = dict.fromkeys(r.check for r in self.records if r.status == "missed")
        if gated and (ungated := [check for check in missed if check not in gated]):
            yield f"No gate covers the misses in {', '.join(ungated)}."
        every = parse_gates(catalog, options.gate)
        if others := [gate for gate in every if not gate.applies_to(options.suite)]:
            suites = " or ".join(dict.fromkeys(suite for gate in others for suite in gate.suites))
            yield (
                f"{counted(len(others), 'gate')} for {suites} did not apply to this run, whose "
                f"suite is {options.suite}. Choose another with --rc-suite."
            )


def _unless_refused(decision: Decision, refusal: Refusal | None) -> Decision:
    if decision.against or refusal is None:
        return decision
    why = f"this {refusal.why}"
    if refusal.is_waived:
        return replace(decision, status="not_run", detail="not decided", warning=why)
    return replace(decision, status="failed", detail=why, warning=None)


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
