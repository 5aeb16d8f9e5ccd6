"""The cases as the page carries them: an index to filter, and records to open.

Both are gzipped JSON in base64, which no text can break out of. The records are cut into chunks,
so that opening one case of 100,000 inflates a few hundred of them. Where they would take more
than `MOST_BYTES`, their long texts are shortened.
"""

import base64
import gzip
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.core.view import View
from reasoncheck.replies.causes import CAUSES
from reasoncheck.report.changes import CaseChange, Key
from reasoncheck.report.charts import filter_values
from reasoncheck.report.marking import marked_parts
from reasoncheck.report.provenance import quoted
from reasoncheck.report.render import filter_name
from reasoncheck.report.shortening import LongText
from reasoncheck.results.run import Run

CHUNK = 200
MOST_BYTES = 18_000_000
_LEAST_THINKING = 400
_WHERE = "The whole text is in the run's cases.jsonl."
_MOST_LISTED_CHARACTERS = 300
_URGENCY = {"error": 0, "missed": 1, "skipped": 2, "passed": 3}
_CAUSES = {cause: cause.capitalize() for cause in CAUSES} | {"repeated": "Answered, then looped"}
_CHANGES = {
    "regressed": "Regressed",
    "improved": "Improved",
    "changed": "Other reply, same result",
    "same": "Same reply",
    "ungraded": "Not graded in both",
    "new": "Not in the baseline",
}


@dataclass(frozen=True)
class Payload:
    index: str
    chunks: list[str]
    shortened: bool


def payload(run: Run, changes: Mapping[Key, CaseChange]) -> Payload:
    """Regressed cases come first, then errors and misses, each in the case files' order.

    Cases that no filter tells apart share a `kind`, so a filter tests each kind once.
    """
    cases = [(record, changes.get((record.check, record.id))) for record in run.records]
    cases.sort(key=lambda case: _urgency(*case))
    views = {figures.check: run.catalog.view_of(figures.check) for figures in run.figures}
    titles = {figures.check: figures.title for figures in run.figures}
    gathered = {(loss.check, c): str(n) for n, loss in enumerate(run.losses, 1) for c in loss.cases}
    kinds: dict[tuple[tuple[str, object], ...], int] = {}
    rows = []
    for record, change in cases:
        view = views[record.check]
        kind = _kind(run, record, change, view, titles[record.check])
        kind["gathered"] = gathered.get((record.check, record.id))
        number = kinds.setdefault(tuple(kind.items()), len(kinds))
        rows.append(
            (number, record.id, _listed(view.question(record)), _listed(record.explanation))
        )
    index = {
        "chunk": CHUNK,
        "kinds": [dict(kind) for kind in kinds],
        "rows": rows,
        "facets": _facets(run, views),
    }
    show = f"reasoncheck show {quoted(Settings(run.manifest.settings).of(RunOptions).out)}"
    chunks = []
    for start in range(0, len(cases), CHUNK):
        evidence = [
            {**_evidence(record, change, views[record.check]), "show": _show(show, record.id)}
            for record, change in cases[start : start + CHUNK]
        ]
        chunks.append(_fitted(evidence, MOST_BYTES * len(evidence) // len(cases)))
    return Payload(_pack(index), [packed for packed, _ in chunks], any(cut for _, cut in chunks))


def _show(command: str, name: str) -> str:
    return f"{command} {'-- ' * name.startswith('-')}{quoted(name)}"


def _urgency(record: Record, change: CaseChange | None) -> tuple[bool, bool, int]:
    regressed = change is not None and change.kind == "regressed"
    fails_a_gate = change is not None and any(item.failed for item in change.lost)
    return not regressed, not fails_a_gate, _URGENCY[record.status]


def _kind(run: Run, record: Record, change: CaseChange | None, view: View, title: str) -> Json:
    values = filter_values(run.catalog, view, record) if record.graded else {}
    causes: list[str] = [record.cause] if view.gives_causes and record.cause else []
    causes += ["repeated"] * (record.looped and record.cause != "looped")
    tags = [title, *(_CAUSES[cause] for cause in causes if cause not in ("wrong", "unclear"))]
    for facet in view.facets:
        if (value := values.get(facet.name)) and value != facet.good and not facet.by_link:
            tags.append(facet.labels.get(value, value))
    return {
        **{filter_name(name): value for name, value in values.items()},
        "cause": tuple(causes),
        "check": record.check,
        "status": record.status,
        "change": change.kind if change else run.baseline and "new",
        "lost": tuple(item.entry.metric.name for item in change.lost) if change else (),
        "gained": tuple(item.entry.metric.name for item in change.gained) if change else (),
        "tags": " · ".join(dict.fromkeys(tags)),
    }


def _facets(run: Run, views: Mapping[str, View]) -> Json:
    """The filters. One that is reached `by_link` has a menu only while it is in use."""
    facets: Json = {
        "check": {"title": "Check", "labels": {f.check: f.title for f in run.figures}},
        "status": {"title": "Status", "labels": {name: name.capitalize() for name in _URGENCY}},
        "cause": {"title": "Cause", "labels": dict(_CAUSES)},
    }
    for facet in (facet for view in views.values() for facet in view.facets):
        menu = {"title": facet.title, "labels": {}, "by_link": facet.by_link}
        labels = facets.setdefault(filter_name(facet.name), menu)["labels"]
        labels |= {value: label for value, label in facet.labels.items() if value not in labels}
        facets[filter_name(facet.name)]["by_link"] &= facet.by_link
    facets["change"] = {"title": "Since the baseline", "labels": _CHANGES}
    linked = {filter_name(by): by.capitalize() for part in run.figures for by in part.breakdowns}
    linked |= {"lost": "Lost in", "gained": "Gained in", "gathered": "Named in finding"}
    for name, title in linked.items():
        facets.setdefault(name, {"title": title, "labels": {}, "by_link": True})
    return facets


def _evidence(record: Record, change: CaseChange | None, view: View) -> Json:
    """The baseline's record is left out where it has the same prompts, replies and grades."""
    sides = {"now": _shown(record, view)}
    if change and (
        change.kind != "same" or view.exchanges(change.before) != view.exchanges(record)
    ):
        sides["before"] = _shown(change.before, view)
    return sides


def _shown(record: Record, view: View) -> Json:
    shown = record.to_json()
    parts = enumerate(map(marked_parts, record.replies))
    if marked := [{"reply": at, "parts": each} for at, each in parts if each]:
        shown["marked_replies"] = marked
    if record.graded and not any(path.suffix == ".js" for path in view.static):
        shown["plain"] = [each._asdict() for each in view.exchanges(record)]
    return shown


def _listed(text: str) -> str:
    return text if len(text) <= _MOST_LISTED_CHARACTERS else text[:_MOST_LISTED_CHARACTERS] + "…"


def _fitted(evidence: Sequence[Json], room: int) -> tuple[str, bool]:
    """Packed into `room` bytes, as far as shortening can do that, and whether it was shortened."""
    texts: list[LongText] = []
    marked = _with_long_texts(evidence, texts)

    def kept(most: int) -> int:
        return sum(text.length(most) for text in texts)

    longest = most = max((len(text.text) for text in texts), default=0)
    # Prose packs to a third or so, and packing is slow, so the first try is near that.
    allowed = 3.0 * room
    while True:
        while most > _LEAST_THINKING and kept(most) > allowed:
            most = max(most * 4 // 5, _LEAST_THINKING)
        packed = _pack(marked, most)
        if len(packed) <= room or kept(most) <= kept(_LEAST_THINKING):
            cut = most < longest and any(t.cut(most, _WHERE) != t.text for t in texts)
            return packed, cut
        allowed = 0.9 * kept(most) * room / len(packed)


def _with_long_texts(value: object, texts: list[LongText]) -> object:
    if isinstance(value, str):
        text = LongText(value) if len(value) > _LEAST_THINKING else None
        if text and text.length(_LEAST_THINKING) < len(value):
            texts.append(text)
            return text
    elif isinstance(value, dict):
        return {key: _with_long_texts(item, texts) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        return [_with_long_texts(item, texts) for item in value]
    elif isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)  # A browser cannot parse NaN, so it goes as a word.
    return value


def _pack(value: object, most: int = 0) -> str:
    text = json.dumps(value, separators=(",", ":"), default=lambda long: long.cut(most, _WHERE))
    return base64.b64encode(gzip.compress(text.encode("ascii"), 6, mtime=0)).decode("ascii")
