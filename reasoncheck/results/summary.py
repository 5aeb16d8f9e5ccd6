"""`summary.json`, and the two tables that are drawn from the same figures."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import asdict, fields
from xml.etree import ElementTree

from reasoncheck.core.printable import printable
from reasoncheck.core.row import Json
from reasoncheck.results.definitions import definition
from reasoncheck.results.estimate import Estimate
from reasoncheck.results.gates import Decision
from reasoncheck.results.measure import Figures, Measure
from reasoncheck.results.paired import Change
from reasoncheck.results.run import Run
from reasoncheck.results.stored import FORMAT

_COLUMNS = ("value", "count", "total", "low", "high")


def summary_json(run: Run) -> Json:
    baseline = run.baseline and {
        "folder": str(run.baseline.folder),
        "label": run.baseline.manifest.label,
        "differences": dict(run.differences),
        "cases": {check: asdict(overlap) for check, overlap in run.baseline.overlaps.items()},
    }
    return {
        "format": FORMAT,
        "complete": run.manifest.complete,
        "verdict": run.verdict,
        "exit_code": run.exit_code,
        "reasons": list(run.reasons),
        "warnings": list(run.warnings),
        "losses": [asdict(loss) for loss in run.losses],
        "gates": [_gate(decision) for decision in run.gates],
        "metrics": {
            name: _metric(measure)
            for figures in run.figures
            for name, measure in figures.measures.items()
        },
        "breakdowns": {name: _estimate(measured) for name, measured in _grouped(run)},
        "checks": {figures.check: _check(run, figures) for figures in run.figures},
        "baseline": baseline,
        **asdict(run.manifest),
    }


def metrics_csv(run: Run) -> str:
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow(("metric", *_COLUMNS))
    whole = [(name, m.estimate) for figures in run.figures for name, m in figures.measures.items()]
    for name, measured in (*whole, *_grouped(run)):
        table.writerow((printable(name), *map(_estimate(measured).get, _COLUMNS)))
    return text.getvalue()


def gates_xml(run: Run) -> str:
    """JUnit, one case a gate. A run that fails while no gate does gets one more, to say why."""
    cases = [(decision.gate, decision.status, decision.detail) for decision in run.gates]
    if run.verdict == "failed" and all(status != "failed" for _, status, _ in cases):
        cases.append(("the run", "failed", " ".join(run.reasons)))
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", name="reasoncheck gates", errors="0")
    for name, status, detail in cases:
        case = ElementTree.SubElement(suite, "testcase", classname="gates", name=printable(name))
        if status == "passed":
            ElementTree.SubElement(case, "system-out").text = printable(detail)
        else:
            tag = "failure" if status == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=printable(detail))
    suite.set("tests", str(len(cases)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("skipped", str(len(suite.findall("*/skipped"))))
    ElementTree.indent(suites)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(suites, "unicode")


def _grouped(run: Run) -> Iterator[tuple[str, Estimate]]:
    for figures in run.figures:
        for by, groups in figures.breakdowns.items():
            for group, row in groups.items():
                yield from ((f"{name}[{by}={group}]", measured) for name, measured in row.items())


def _gate(decision: Decision) -> Json:
    return {
        "gate": decision.gate,
        "metric": decision.metric,
        "status": decision.status,
        "detail": decision.detail,
        "warning": decision.warning,
        "change": decision.change and _change(decision.change),
    }


def _estimate(measured: Estimate) -> Json:
    row = _finite(asdict(measured))
    return row if measured.quantity else {k: row[k] for k in row if k not in ("quantity", "beyond")}


def _finite(row: Json) -> Json:
    """JSON has no infinity, so a bound that is open is null."""
    return {k: None if v in (math.inf, -math.inf) else v for k, v in row.items()}


def _metric(measure: Measure) -> Json:
    row = _estimate(measure.estimate)
    if measure.chance:
        row["chance"] = dict(measure.chance)
    if measure.change:
        row["change"] = _counts(measure.change)
    return row


def _change(change: Change) -> Json:
    names = [*(item.name for item in fields(Change) if item.repr), "detectable"]
    return _finite({name: getattr(change, name) for name in names})


def _counts(change: Change) -> Json:
    return {**_change(change), "lost": len(change.lost), "gained": len(change.gained)}


def _check(run: Run, figures: Figures) -> Json:
    graded = (record for record in run.records if record.graded and record.check == figures.check)
    defined = definition(run.catalog.checks.get(figures.check), graded)
    return {
        "statuses": dict(figures.statuses),
        "causes": dict(figures.causes.missed),
        "causes_of_lost": dict(figures.causes.lost),
        "findings": figures.sentences,
        "figures": figures.findings.figures,
        **({"definition": defined} if defined else {}),
    }
