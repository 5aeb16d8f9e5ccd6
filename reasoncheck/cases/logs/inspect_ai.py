"""Inspect's logs: one JSON object, or an `.eval` archive with a member for each sample."""

import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from reasoncheck.cases import limits
from reasoncheck.cases.keys import part
from reasoncheck.cases.logs.sample import Sample, TaskLog, not_whole
from reasoncheck.cases.text import open_bytes, read_head, read_text
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row
from reasoncheck.replies.thinking import CLOSE, OPEN

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_START = re.compile(r'\s*\{(?:\s*"(?:version|status)"\s*:[^,{]*,)*\s*"eval"\s*:')
_DAMAGE = (ValueError, RecursionError, EOFError, zipfile.BadZipFile, zlib.error, ZstdError)
_FINISH = {"stop": "stop", "max_tokens": "length", "model_length": "length"}
_SCORES = {"c": 1, "i": 0, "p": 0.5, "n": 0, "yes": 1, "no": 0, "true": 1, "false": 0}


def task_log(path: Path) -> TaskLog | None:
    with open_bytes(path) as file:
        is_archive = file.read(4) == b"PK\x03\x04"
    try:
        if is_archive:
            header = _header(path)
        else:
            header = json.loads(read_text(path)) if _START.match(read_head(path, 4096)) else None
    except _DAMAGE as error:
        raise not_whole(path, error) from None
    if header is None:
        return None
    log = Row(header, str(path))
    about = part(log, "eval", log.nested("eval", dict) or {})
    items = _archived(path) if is_archive else log.nested("samples", list) or ()
    task = about.text("task", "").rpartition("/")[2]
    samples = _samples(log, task, items)
    model, date = about.text("model", ""), about.text("created", "")
    return TaskLog(path, "Inspect", task or path.name, model, date, samples)


def _header(path: Path) -> Any:
    """Until a task ends, its archive has only the start of a journal."""
    with zipfile.ZipFile(path) as archive:
        if "header.json" in archive.namelist():
            return _member(path, archive, "header.json")
        if "_journal/start.json" in archive.namelist():
            return {**_member(path, archive, "_journal/start.json"), "status": "started"}
    return None


def _archived(path: Path) -> Iterator[Any]:
    """Samples are archived as they finish, and one that was tried again is there twice."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name for name in archive.namelist() if re.fullmatch(r"samples/.+\.json", name)}
            for name in sorted(names, key=lambda name: (len(name), name)):
                yield _member(path, archive, name)
    except _DAMAGE as error:
        raise not_whole(path, error) from None


def _member(path: Path, archive: zipfile.ZipFile, name: str) -> Any:
    if archive.getinfo(name).file_size > limits.TEXT_CHARACTERS:
        limit = f"the limit of {limits.TEXT_CHARACTERS:,} bytes"
        raise UsageError(f"{path}: {name} is larger than {limit}. Leave that sample out.")
    return json.loads(archive.read(name))


def _samples(log: Row, task: str, items: Iterable[Any]) -> Iterator[Sample]:
    if (status := log.text("status", "success")) != "success":
        raise log.error(f'its status is "{status[:40]}", so it lacks samples. Finish the task.')
    number = 0
    for number, item in enumerate(items, 1):
        yield _sample(part(log, f"sample {number}", item), task)
    if not number:
        raise log.error("it holds no samples. Run the task without --no-log-samples.")


def _sample(row: Row, task: str) -> Sample:
    def inner(outer: Row, name: str) -> Row:
        return part(outer, name, outer.nested(name, dict) or {})

    attached = row.nested("attachments", dict) or {}
    asked = row.fields.get("input")
    if isinstance(asked, list):
        turns = (part(row, "input", turn) for turn in asked)
        asked = [{"role": turn.text("role"), "content": _text(turn, attached)} for turn in turns]
    output = inner(row, "output")
    choice = part(output, "choice", (output.nested("choices", list) or [{}])[0])
    stop, epoch = choice.text("stop_reason", ""), row.text("epoch", "1")
    error = ""
    if stop == "content_filter":
        error = "the provider's content filter stopped the reply"
    elif row.fields.get("error") or not choice.fields:
        error = f"the model gave no reply: {inner(row, 'error').text('message', 'none is logged')}"
    scorer, score = next(iter(inner(row, "scores").fields.items()), ("", None))
    own = {"input": asked, "choices": row.fields.get("choices")}
    return Sample(
        where=row.where,
        task=task,
        name=row.text("id", ""),
        document={"metadata": dict(inner(row, "metadata").fields), **own},
        target=row.fields.get("target"),
        repeat=int(epoch) if epoch.isdecimal() else 1,
        output=_text(inner(choice, "message"), attached),
        finish=_FINISH.get(stop),
        reply_tokens=inner(output, "usage").fields.get("output_tokens"),
        score=_share(score.get("value") if isinstance(score, dict) else None),
        scorer=scorer,
        error=error[:300],
    )


def _text(message: Row, attached: dict[str, Any]) -> str:
    """A message's text, with its reasoning in `<think>` tags. Long texts may be attachments."""

    def whole(text: Any) -> str:
        text = text if isinstance(text, str) else ""
        return str(attached.get(text.removeprefix("attachment://"), text))

    content = message.fields.get("content")
    pieces = content if isinstance(content, list) else [{"text": content}]
    pieces = [piece for piece in pieces if isinstance(piece, dict)]
    # Redacted reasoning is encrypted, and may come with a summary.
    thoughts = (p.get("summary" if p.get("redacted") else "reasoning") for p in pieces)
    thought = "\n".join(filter(None, map(whole, thoughts)))
    text = "\n".join(filter(None, (whole(piece.get("text")) for piece in pieces)))
    return f"{OPEN}{thought}{CLOSE}{text}" if thought else text


def _share(value: Any) -> float | None:
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    value = _SCORES.get(value.lower()) if isinstance(value, str) else value
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else None
