"""Gates that this run could never decide are refused before the model loads."""

import difflib
import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from reasoncheck.cases.identity import Identified
from reasoncheck.cases.store import CaseStore
from reasoncheck.core.errors import UsageError
from reasoncheck.core.metric import Metric
from reasoncheck.core.record import Record
from reasoncheck.core.run_options import RunOptions
from reasoncheck.results import wording
from reasoncheck.results.baseline import Cuts, lower_limit, matched
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.caveats import Overlap
from reasoncheck.results.gate_syntax import Gate
from reasoncheck.results.gates import MOST_INCONCLUSIVE, NEEDS_REPEATS, NOTABLE_DROP, final_alpha
from reasoncheck.results.measure import change_in
from reasoncheck.results.paired import Change, compare, units_needed
from reasoncheck.results.records import graded_by_check, ungraded_record
from reasoncheck.results.repeats import most_repeats
from reasoncheck.results.run import Manifest, StoredRun


class Refusal(NamedTuple):
    """`why` follows the gate's name. If it `is_waived`, the gate is left undecided."""

    why: str
    is_waived: bool = False


def require_options(gates: Sequence[Gate], options: RunOptions) -> None:
    """A shard may leave its baseline to `merge`, and only a replay's records tell its repeats."""
    for gate in gates:
        if gate.needs_baseline and not (options.baseline or options.shard):
            raise UsageError(
                f'the gate "{gate.text}" compares with an earlier run. Name its folder with '
                "--rc-baseline=RUN, or leave the gate out until there is one."
            )
        if gate.needs_repeats and options.repeats == 1 and options.replay is None:
            raise UsageError(f'the gate "{gate.text}" {NEEDS_REPEATS}')


def require_groups(
    catalog: Catalog, gates: Sequence[Gate], checks: Collection[str], store: CaseStore
) -> None:
    """The groups of a check that `has_groups` are known once its cases are in the store."""
    for name in (name for name in checks if catalog.checks[name].has_groups):
        grouped = [(g, *g.entry.within) for g in gates if g.entry.check == name and g.entry.within]
        entries = store.index(name).entries if grouped else ()
        cases = (store.case(catalog.checks[name], entry.offset) for entry in entries)
        records = [ungraded_record(name, case, "skipped", "") for case in cases]
        for gate, by, group in grouped if records else ():
            found = set(filter(None, map(by.group, records)))
            if group not in found:
                known = found or {other.name for other in catalog.breakdowns_of(name, records)}
                nearest = difflib.get_close_matches(group if found else by.name, known, 8, 0)
                hint = f"Among the values of {by.name} are" if found else "They are grouped by"
                raise UsageError(
                    f'the gate "{gate.text}" is on a group that none of the {name} of this run is '
                    f"in. {hint} {', '.join(nearest)}."
                )


def require_decidable(
    catalog: Catalog,
    gates: Sequence[Gate],
    manifest: Manifest,
    cases: Sequence[Identified],
    baseline: StoredRun | None,
) -> None:
    """Raise for the first of the `refusals`."""
    baseline = baseline and matched(catalog, baseline, manifest, cases)
    for gate, refusal in refusals(catalog, gates, manifest, cases, baseline).items():
        if not refusal.is_waived:
            raise UsageError(f'the gate "{gate}" {refusal.why}')


def refusals(
    catalog: Catalog,
    gates: Sequence[Gate],
    manifest: Manifest,
    cases: Sequence[Identified],
    baseline: StoredRun | None,
    records: Sequence[Record] = (),
) -> dict[str, Refusal]:
    """Why each paired gate would say nothing true of these cases, by the gate's text.

    The baseline has been `matched` with them. This is asked of the plan, and again with the
    `records`: only they have the cases that tests make for themselves, and only then is a thinking
    model's token limit known.
    """
    units = Counter(check for check, _ in {(case.check, case.unit) for case in cases})
    paired = [gate for gate in gates if gate.needs_baseline and gate.entry.check in units]
    tests = sum(gate.kind == "no_regression" for gate in paired)
    # The level that Holm's correction sets for a gate that fails alone.
    level = final_alpha(stop_early=bool(manifest.settings.get("stop_early"))) / max(tests, 1)
    graded = graded_by_check(baseline.records if baseline else ())
    found = {}
    for gate in paired:
        check = gate.entry.check
        earlier = graded.get(check, ())
        worst = _all_lost(gate.entry.metric, earlier)
        why = baseline and (
            _lacking(gate, baseline.overlaps.get(check), earlier, worst)
            or _flattering(lower_limit(catalog, check, baseline, manifest, records))
        )
        # New cases are no reason to refuse a run, so long as it has others to compare.
        is_new = not earlier and not graded.keys().isdisjoint(units)
        is_waived = gate.is_implied and (is_new or not why)
        if why := why or _too_few(gate, units[check], worst, level):
            found[gate.text] = Refusal(why, is_waived)
    return found


def _all_lost(metric: Metric, earlier: Sequence[Record]) -> Change | None:
    """The change to a run that loses every case. A quantity has no worst, and stays as it was."""
    if metric.quantity or not earlier:
        return change_in(metric, earlier, earlier)
    seen, higher = list(metric.observe(earlier)), metric.better == "higher"
    return compare(
        seen, (item._replace(value=not higher) for item in seen), higher_is_better=higher
    )


def _lacking(
    gate: Gate, overlap: Overlap | None, earlier: Sequence[Record], worst: Change | None
) -> str | None:
    if overlap and overlap.refusal:
        return f"cannot be decided: {overlap.refusal}"
    if not earlier:
        return (
            f"needs {gate.entry.check} cases, and the baseline graded none. "
            "Make the baseline again with that check."
        )
    if gate.needs_repeats and most_repeats(earlier) == 1:
        return "needs repeats, and the baseline has none. Make it again with the same --rc-repeats."
    if gate.counts_tokens and (worst is None or worst.inconclusive):
        return (
            "needs the length of every reply, and the baseline lacks some. "
            "Make it again with --rc-no-cache, on a back end that counts them."
        )
    if worst is None:
        return "is on a metric that none of the baseline's cases counts towards. Leave it out."
    return None


def _flattering(cuts: Cuts | None) -> str | None:
    if cuts and cuts.cut > MOST_INCONCLUSIVE * cuts.cases:
        return f"would pass too easily. {cuts.sentence}"
    return None


def _too_few(gate: Gate, units: int, worst: Change | None, level: float) -> str | None:
    units = min(units, worst.units) if worst else units
    counted = f"{wording.counted(units, 'case')} (counting related cases and copies as one)"
    more = "Use more cases, from a larger file or --rc-suite=release"
    if gate.kind == "within":
        if units >= (needed := units_needed(gate.share, gate.entry.metric.quantity)):
            return None
        return (
            f"could not hold on {counted}, even if no answer changed. It needs at least "
            f"{needed:,}. {more}, or allow a wider margin."
        )
    if units < (needed := math.ceil(-math.log2(level))):
        return (
            f"could not fail on {counted}, even if every case were lost. It needs at least "
            f"{needed:,}. {more}."
        )
    # Where the baseline has next to nothing to lose, a pass is no more than the truth.
    if worst and worst.drop > NOTABLE_DROP and worst.p_worse > level:
        return (
            f"could not fail even by a drop of {wording.points(worst.drop)}, which is all that "
            f"the baseline has to lose. {more}."
        )
    return None
