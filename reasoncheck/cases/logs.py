"""The logs of other harnesses: lm-evaluation-harness and Inspect."""

import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from reasoncheck.cases import limits
from reasoncheck.cases.files import read_rows
from reasoncheck.cases.keys import part
from reasoncheck.cases.text import open_bytes, read_head, read_text
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row
from reasoncheck.replies.thinking import CLOSE, OPEN

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_INSPECT_START = re.compile(r'\s*\{(?:\s*"(?:version|status)"\s*:[^,{]*,)*\s*"eval"\s*:')
_DAMAGE = (ValueError, RecursionError, EOFError, zipfile.BadZipFile, zlib.error, ZstdError)
_FINISH = {"stop": "stop", "max_tokens": "length", "model_length": "length"}
_SCORES = {"c": 1, "i": 0, "p": 0.5, "n": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
_LM_EVAL_START = re.compile(r'[\s\[]*\{\s*"(?:doc_id|doc|arguments)"\s*:')
_LM_EVAL_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d-]+(?:\.\d+)?)\..+")
_USUAL_METRICS = ("exact_match", "acc", "pass@1", "pass_at_1", "prompt_level_strict_acc")


class Sample(NamedTuple):
    """One reply in a log. `document` is what the task asked about, and `name` its id in the task.

    `output` is None where the model wrote no text, as for log-likelihoods. `score` is the
    harness's own, from 0 to 1, by its `scorer`. `error` says why the model gave no reply.
    """

    where: str
    task: str
    name: str
    document: Json
    target: object
    repeat: int = 1
    output: str | None = None
    finish: str | None = None
    prompt: str = ""
    reply_tokens: int | None = None
    score: float | None = None
    scorer: str = ""
    error: str = ""


class TaskLog(NamedTuple):
    """One file, whose `samples` can be read once. `date` sorts the logs of a task by age."""

    path: Path
    task: str
    model: str
    date: str
    samples: Iterable[Sample]


@contextmanager
def _whole(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UsageError(f"{path}: this log is not whole ({error}). Save it again.") from None


@dataclass(frozen=True)
class Log:
    """One model's tasks. `notes` say which files of a folder were passed over."""

    tasks: Sequence[TaskLog]
    notes: Sequence[str] = ()

    def samples(self) -> Iterator[Sample]:
        return (sample for task in self.tasks for sample in task.samples)


def read_log(path: Path) -> Log | None:
    """The log in a file, or the newest of each task in a folder. None if there is no log."""
    if not path.is_dir():
        return Log([task]) if (task := _task_log(path)) else None
    # lm-eval makes a folder for the model inside the one that it is given.
    patterns = ("samples_*", "*.eval", "*.json")
    files = {file for top in ("", "*/") for name in patterns for file in path.glob(top + name)}
    found = [task for file in sorted(files) if file.is_file() and (task := _task_log(file))]
    if not found:
        return None
    models = sorted({task.model or task.path.parent.name for task in found})
    if len(models) > 1:
        raise UsageError(
            f"{path} holds logs of several models ({', '.join(models[:5])}). "
            "Name the file or the folder of one."
        )
    newest = {task.task: task for task in sorted(found, key=lambda task: task.date)}
    older = [task.path.name for task in found if task is not newest[task.task]]
    note = (
        f"{path.name} has several logs of a task. The newest was read, and not {', '.join(older)}."
    )
    return Log([newest[name] for name in sorted(newest)], [note] if older else [])


def _task_log(path: Path) -> TaskLog | None:
    return _inspect_log(path) or _lm_eval_log(path)


def _lm_eval_log(path: Path) -> TaskLog | None:
    """lm-eval writes a file of samples under `--log_samples`, and one of results beside it."""
    if not _LM_EVAL_START.match(read_head(path, 4096)):
        return None
    if not {"doc", "resps"} <= next(read_rows(path)).fields.keys():
        return None
    task, date = named.groups() if (named := _LM_EVAL_NAME.fullmatch(path.name)) else ("", "")
    results = _results(path.with_name(f"results_{date}.json"))
    repeats = (results.nested("configs", dict) or {}).get(task, {}).get("repeats")
    samples = _lm_eval_samples(path, task, repeats)
    return TaskLog(path, task or path.name, results.text("model_name", ""), date, samples)


def _results(path: Path) -> Row:
    with _whole(path):
        return part(Row({}, str(path)), "it", json.loads(read_text(path)) if path.is_file() else {})


def _lm_eval_samples(path: Path, task: str, repeats: int | None) -> Iterator[Sample]:
    """A document has a line for each filter. The first filter's score is taken."""
    firsts: list[tuple[Sample, list[str]]] = []
    first_filter = None
    for row in read_rows(path):
        first_filter = row.text("filter", "") if first_filter is None else first_filter
        if row.text("filter", "") == first_filter:
            firsts.append((_lm_eval_sample(row, task, str(len(firsts))), _replies(row)))
    # On several GPUs, a process with fewer documents than another asks its last one again.
    repeats = repeats or min(len(replies) for _, replies in firsts)
    for sample, replies in firsts:
        yield sample._replace(output=replies[0] if replies else None)
        for repeat, reply in enumerate(replies[1:repeats], 2):
            yield sample._replace(output=reply, repeat=repeat, score=None)


def _lm_eval_sample(row: Row, task: str, place: str) -> Sample:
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


def _inspect_log(path: Path) -> TaskLog | None:
    """Inspect writes one JSON object, or an `.eval` archive with a member for each sample."""
    with open_bytes(path) as file:
        is_archive = file.read(4) == b"PK\x03\x04"
    if not is_archive and not _INSPECT_START.match(read_head(path, 4096)):
        return None
    with _whole(path):
        header = _header(path) if is_archive else json.loads(read_text(path))
    if header is None:
        return None
    log = Row(header, str(path))
    about = _inner(log, "eval")
    items = _archived(path) if is_archive else log.nested("samples", list) or ()
    task = about.text("task", "").rpartition("/")[2]
    samples = _inspect_samples(log, task, items)
    model, date = about.text("model", ""), about.text("created", "")
    return TaskLog(path, task or path.name, model, date, samples)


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
    with _whole(path), zipfile.ZipFile(path) as archive:
        names = {name for name in archive.namelist() if re.fullmatch(r"samples/.+\.json", name)}
        for name in sorted(names, key=lambda name: (len(name), name)):
            yield _member(path, archive, name)


def _member(path: Path, archive: zipfile.ZipFile, name: str) -> Any:
    if archive.getinfo(name).file_size > limits.TEXT_CHARACTERS:
        limit = f"the limit of {limits.TEXT_CHARACTERS:,} bytes"
        raise UsageError(f"{path}: {name} is larger than {limit}. Leave that sample out.")
    return json.loads(archive.read(name))


def _inspect_samples(log: Row, task: str, items: Iterable[Any]) -> Iterator[Sample]:
    if (status := log.text("status", "success")) != "success":
        raise log.error(f'its status is "{status[:40]}", so it lacks samples. Finish the task.')
    number = 0
    for number, item in enumerate(items, 1):
        yield _inspect_sample(part(log, f"sample {number}", item), task)
    if not number:
        raise log.error("it holds no samples. Run the task without --no-log-samples.")


def _inspect_sample(row: Row, task: str) -> Sample:
    attached = row.nested("attachments", dict) or {}
    asked = row.fields.get("input")
    if isinstance(asked, list):
        turns = (part(row, "input", turn) for turn in asked)
        asked = [{"role": turn.text("role"), "content": _text(turn, attached)} for turn in turns]
    output = _inner(row, "output")
    choice = part(output, "choice", (output.nested("choices", list) or [{}])[0])
    stop, epoch = choice.text("stop_reason", ""), row.text("epoch", "1")
    error = ""
    if stop == "content_filter":
        error = "the provider's content filter stopped the reply"
    elif row.fields.get("error") or not choice.fields:
        error = f"the model gave no reply: {_inner(row, 'error').text('message', 'none is logged')}"
    scorer, score = next(iter(_inner(row, "scores").fields.items()), ("", None))
    own = {"input": asked, "choices": row.fields.get("choices")}
    return Sample(
        where=row.where,
        task=task,
        name=row.text("id", ""),
        document={"metadata": dict(_inner(row, "metadata").fields), **own},
        target=row.fields.get("target"),
        repeat=int(epoch) if epoch.isdecimal() else 1,
        output=_text(_inner(choice, "message"), attached),
        finish=_FINISH.get(stop),
        reply_tokens=_inner(output, "usage").fields.get("output_tokens"),
        score=_inspect_score(score.get("value") if isinstance(score, dict) else None),
        scorer=scorer,
        error=error[:300],
    )


def _inner(outer: Row, name: str) -> Row:
    return part(outer, name, outer.nested(name, dict) or {})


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


def _inspect_score(value: Any) -> float | None:
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    return _share(_SCORES.get(value.lower()) if isinstance(value, str) else value)
