"""The replies in the logs of lm-evaluation-harness and of Inspect."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from reasoncheck.cases.files import read_rows
from reasoncheck.cases.keys import part
from reasoncheck.cases.text import read_head, read_text
from reasoncheck.checks.proofs.files.rows import in_own_layout, is_problem
from reasoncheck.checks.proofs.problem import text_id
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row

_HEAD = 4096
_LM_EVAL = re.compile(r'[\s\[]*\{\s*"(?:doc_id|doc|arguments)"\s*:')
_INSPECT = re.compile(r'\s*\{(?:\s*"(?:version|status)"\s*:[^,{]*,)*\s*"eval"\s*:')
_POSED = re.compile(
    r"(?:.*\bQ:)?(.+)\b((?:True or false|Prove):[^.\n]+\.?)", re.IGNORECASE | re.DOTALL
)
_FINISH = {"stop": "stop", "max_tokens": "length", "model_length": "length"}


def harness_rows(path: Path) -> Iterator[Row] | None:
    """One row a reply, or None unless this is such a log, and of problems."""
    head = read_head(path, _HEAD)
    rows = (
        _inspect(path) if _INSPECT.match(head) else _lm_eval(path) if _LM_EVAL.match(head) else None
    )
    first = next(rows, None) if rows else None
    return chain([first], rows) if first and rows and is_problem(first) else None


def _lm_eval(path: Path) -> Iterator[Row]:
    """`resps` are the replies before any filter. A document has a line for each filter."""
    filters: set[str] = set()
    for row in read_rows(path):
        if not {"doc", "resps"} <= row.fields.keys() and not filters:
            return
        filters = filters or {row.text("filter", "")}
        if row.text("filter", "") not in filters:
            continue
        problem = part(row, "doc", row.nested("doc", dict))
        replies = (row.nested("resps", list) or [None])[0]
        replies = [replies] if isinstance(replies, str) else replies
        has_text = (
            isinstance(replies, list) and replies and all(isinstance(r, str) for r in replies)
        )
        if is_problem(problem) and not has_text:
            raise row.error(
                '"resps" holds no text. Log a task whose output_type is generate_until.'
            )
        for number, reply in enumerate(replies if has_text else [""], start=1):
            yield _reply(problem, {"output": reply}, number)


def _inspect(path: Path) -> Iterator[Row]:
    try:
        log = Row(json.loads(read_text(path)), str(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(
            f"{path}: this Inspect log is not whole ({error}). Save it again."
        ) from None
    if (status := log.text("status", "success")) != "success":
        raise log.error(f'its status is "{status[:40]}", so it lacks samples. Finish the task.')
    if not log.nested("samples", list):
        raise log.error("it holds no samples. Run the task without --no-log-samples.")
    for number, item in enumerate(log.nested("samples", list), start=1):
        sample = part(log, f"sample {number}", item)
        problem = part(sample, "metadata", sample.nested("metadata", dict) or {})
        target = sample.fields.get("target")
        fields = {"id": sample.fields.get("id"), "answer": _only(target)}
        if not is_problem(problem) and (posed := _POSED.match(_text(sample.fields.get("input")))):
            fields.update(context=posed[1].strip().rpartition("\n\n")[2], query=posed[2])
        output = part(sample, "output", sample.nested("output", dict) or {})
        choices = output.nested("choices", list)
        if sample.fields.get("error") or not choices:
            raise sample.error("the model gave no reply. Retry the task's failed samples.")
        choice = part(output, "choice", choices[0])
        reply = {
            "output": _text(choice.nested("message", dict)),
            "finish": _FINISH.get(choice.text("stop_reason", "")),
        }
        epoch = sample.text("epoch", "1")
        known = Row({**fields, **problem.fields}, sample.where)
        yield _reply(known, reply, int(epoch) if epoch.isdecimal() else 1)


def _reply(problem: Row, reply: Json, number: int) -> Row:
    """Further replies to one problem are of its unit, so that they count as one in an interval."""
    fields = {**problem.fields, **reply}
    if number > 1 and is_problem(problem):
        own = in_own_layout(problem)
        name = own.text("id", "").strip() or text_id(own.text("context"), own.text("query"))
        twin = own.text("twin", "").strip()
        unit = own.text("unit", "").strip() or min(name, twin or name)
        fields.update(id=f"{name}-{number}", twin=twin and f"{twin}-{number}", unit=unit)
    return Row(fields, problem.where)


def _only(target: Any) -> Any:
    return target[0] if isinstance(target, list) and len(target) == 1 else target


def _text(content: Any) -> str:
    """The text of a message, of its parts, or of a chat's last message. Reasoning is left out."""
    if isinstance(content, dict):
        return _text(content.get("content", content.get("text")))
    if isinstance(content, list):
        is_chat = any(isinstance(item, dict) and "role" in item for item in content)
        return "\n".join(filter(None, map(_text, content[-1:] if is_chat else content)))
    return content if isinstance(content, str) else ""
