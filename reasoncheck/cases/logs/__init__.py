"""The logs of other harnesses: lm-evaluation-harness and Inspect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from reasoncheck.cases.logs import inspect_ai, lm_eval
from reasoncheck.cases.logs.sample import Sample, TaskLog
from reasoncheck.core.errors import UsageError

__all__ = ["Log", "Sample", "read_log"]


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
    return inspect_ai.task_log(path) or lm_eval.task_log(path)
