"""The cases as the page carries them: an index to filter, and records to open.

Both are gzipped JSON in base64, which no text can break out of. The records are cut into chunks,
so that opening one case of 100,000 inflates a few hundred of them.
"""

import base64
import gzip
import json
from collections.abc import Mapping
from dataclasses import dataclass

from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.report import facets
from reasoncheck.report.changes import CaseChange, Key
from reasoncheck.results.run import Run

CHUNK = 200
_MOST_LISTED_CHARACTERS = 300
_URGENCY = {"error": 0, "missed": 1, "skipped": 2, "passed": 3}


@dataclass(frozen=True)
class Payload:
    index: str
    chunks: list[str]


def payload(run: Run, changes: Mapping[Key, CaseChange]) -> Payload:
    """Regressed cases come first, then errors and misses, each in the case files' order.

    Cases that no filter tells apart share a `kind`, so a filter tests each kind once.
    """
    cases = [(record, changes.get((record.check, record.id))) for record in run.records]
    cases.sort(key=lambda case: _urgency(*case))
    kinds: dict[tuple[tuple[str, object], ...], int] = {}
    rows = [
        (
            kinds.setdefault(_kind(record, change), len(kinds)),
            record.id,
            _listed(facets.title_of(record)),
            _listed(record.explanation),
        )
        for record, change in cases
    ]
    index = {
        "chunk": CHUNK,
        "kinds": [dict(kind) for kind in kinds],
        "rows": rows,
        "names": _names(run),
    }
    chunks = [
        _pack([_evidence(*case) for case in cases[start : start + CHUNK]])
        for start in range(0, len(cases), CHUNK)
    ]
    return Payload(_pack(index), chunks)


def _urgency(record: Record, change: CaseChange | None) -> tuple[bool, bool, int]:
    regressed = change is not None and change.kind == "regressed"
    return not regressed, not (change and change.fails_a_gate), _URGENCY[record.status]


def _kind(record: Record, change: CaseChange | None) -> tuple[tuple[str, object], ...]:
    return (
        ("check", record.check),
        ("status", record.status),
        ("outcome", facets.outcome_of(record)),
        ("mistake", facets.mistake_of(record)),
        ("change", change.kind if change else None),
        ("lost", change.lost if change else ()),
        ("gained", change.gained if change else ()),
    )


def _names(run: Run) -> Json:
    return {
        "check": {figures.check: figures.title for figures in run.figures},
        "status": {status: status.capitalize() for status in _URGENCY},
        "outcome": {key: name for each in facets.OUTCOMES.values() for key, name in each.items()},
        "mistake": facets.MISTAKES,
        "change": facets.CHANGES,
    }


def _evidence(record: Record, change: CaseChange | None) -> Json:
    evidence = {"now": record.to_json()}
    if change and change.kind != "same":
        evidence["before"] = change.before.to_json()
    return evidence


def _listed(text: str) -> str:
    return text if len(text) <= _MOST_LISTED_CHARACTERS else text[:_MOST_LISTED_CHARACTERS] + "…"


def _pack(value: object) -> str:
    try:
        text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    except ValueError:
        # A browser cannot parse NaN, so it goes as a word.
        text = json.dumps(json.loads(json.dumps(value), parse_constant=str))
    return base64.b64encode(gzip.compress(text.encode("ascii"), 6, mtime=0)).decode("ascii")
