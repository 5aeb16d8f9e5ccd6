"""What the logs of all harnesses have in common."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json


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
    harness: str
    task: str
    model: str
    date: str
    samples: Iterable[Sample]


def not_whole(path: Path, error: Exception) -> UsageError:
    return UsageError(f"{path}: this log is not whole ({error}). Save it again.")
