"""Records and runs of a user's own check, `mine`, which need no grader."""

from dataclasses import replace

from reasoncheck import registry
from reasoncheck.core.metric import Observation
from reasoncheck.core.record import Record
from reasoncheck.results.gate_syntax import parse_gates
from reasoncheck.results.preflight import refusals
from reasoncheck.results.run import Manifest, StoredRun
from reasoncheck.results.verdict import judge


def observed(values, per_unit=1):
    return [Observation(f"c{n}", f"u{n // per_unit}", value) for n, value in enumerate(values)]


def records(passes, check="mine"):
    return [
        Record(check, f"c{n}", "passed" if passed else "missed", "why", f"c{n}", "d", True)
        for n, passed in enumerate(passes)
    ]


def run_of(now, *gates, before=None, name="model"):
    manifest = Manifest({"name": name}, {"gate": list(gates)}, complete=True)
    return judge(registry.catalog(), manifest, now, before and StoredRun("base", manifest, before))


def refusal(gate, cases, before):
    """Why a gate is refused before these cases are run, if it is."""
    catalog, manifest = registry.catalog(), Manifest({"name": "model"}, {}, complete=True)
    baseline = StoredRun("base", manifest, before)
    found = refusals(catalog, parse_gates(catalog, [gate]), manifest, cases, baseline)
    return found[gate].why if found else None


def repeated(*samples):
    """The records of one run that sampled each case once for each of these lists."""
    return [
        replace(r, id=f"{r.id}#{k}" if k > 1 else r.id, data={**r.data, "repeat": k})
        for k, sample in enumerate(samples, 1)
        for r in sample
    ]
