"""The files that lm-evaluation-harness writes under `--log_samples`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reasoncheck.cases.files import read_rows
from reasoncheck.cases.keys import part
from reasoncheck.cases.logs.sample import Sample, TaskLog, not_whole
from reasoncheck.cases.text import read_head, read_text
from reasoncheck.core.row import Row

_START = re.compile(r'[\s\[]*\{\s*"(?:doc_id|doc|arguments)"\s*:')
_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d-]+(?:\.\d+)?)\..+")
_USUAL_METRICS = ("exact_match", "acc", "pass@1", "pass_at_1", "prompt_level_strict_acc")


def task_log(path: Path) -> TaskLog | None:
    if not _START.match(read_head(path, 4096)):
        return None
    if not {"doc", "resps"} <= next(read_rows(path)).fields.keys():
        return None
    task, date = named.groups() if (named := _NAME.fullmatch(path.name)) else ("", "")
    results = _results(path.with_name(f"results_{date}.json"))
    repeats = (results.nested("configs", dict) or {}).get(task, {}).get("repeats")
    samples = _samples(path, task, repeats)
    return TaskLog(
        path, "lm-eval", task or path.name, results.text("model_name", ""), date, samples
    )


def _results(path: Path) -> Row:
    try:
        return part(Row({}, str(path)), "it", json.loads(read_text(path)) if path.is_file() else {})
    except (ValueError, RecursionError) as error:
        raise not_whole(path, error) from None


def _samples(path: Path, task: str, repeats: int | None) -> Iterator[Sample]:
    """A document has a line for each filter. The first filter's score is taken."""
    firsts: list[tuple[Sample, list[str]]] = []
    first_filter = None
    for row in read_rows(path):
        first_filter = row.text("filter", "") if first_filter is None else first_filter
        if row.text("filter", "") == first_filter:
            firsts.append((_sample(row, task, str(len(firsts))), _replies(row)))
    # On several GPUs, a process with fewer documents than another asks its last one again.
    repeats = repeats or min(len(replies) for _, replies in firsts)
    for sample, replies in firsts:
        yield sample._replace(output=replies[0] if replies else None)
        for repeat, reply in enumerate(replies[1:repeats], 2):
            yield sample._replace(output=reply, repeat=repeat, score=None)


def _sample(row: Row, task: str, place: str) -> Sample:
    # Releases before 0.4.6 do not list a line's metrics.
    metrics = [m for m in row.nested("metrics", list) or _USUAL_METRICS if m in row.fields]
    scorer = next((m for m in metrics if _share(row.fields[m]) is not None), "")
    return Sample(
        where=row.where,
        task=task,
        name=row.text("doc_id", place),
        document=dict(part(row, "doc", row.nested("doc", dict)).fields),
        target=row.fields.get("target"),
        prompt=_first_text(row.fields.get("arguments")),
        score=_share(row.fields.get(scorer)),
        scorer=scorer or next(iter(metrics), ""),
    )


def _replies(row: Row) -> list[str]:
    """The replies before any filter. Log-likelihoods are none."""
    if "resps" not in row.fields:
        raise row.error('"resps" is missing. Copy the log again.')
    replies = (row.nested("resps", list) or [None])[0]
    replies = replies if isinstance(replies, list) else [replies]
    return replies if all(isinstance(reply, str) for reply in replies) else []


def _share(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else None


def _first_text(value: Any) -> str:
    while isinstance(value, list | dict):
        value = next(iter(value.values() if isinstance(value, dict) else value), None)
    return value if isinstance(value, str) else ""
