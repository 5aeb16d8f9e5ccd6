"""The problems in another harness's log."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from reasoncheck.cases.logs import Sample, read_log
from reasoncheck.checks.proofs.files.rows import in_own_layout, is_problem
from reasoncheck.checks.proofs.problem import text_id
from reasoncheck.core.row import Row

_POSED = re.compile(
    r"(?:.*\bQ:)?(.+)\b((?:True or false|Prove):[^.\n]+\.?)", re.IGNORECASE | re.DOTALL
)


def harness_rows(path: Path) -> Iterator[Row] | None:
    """One row a reply, or None unless this is such a log, and of problems."""
    log = read_log(path)
    samples = log.samples() if log else iter(())
    first = next(samples, None)
    if first is None or not is_problem(_problem(first)):
        return None
    return chain([_reply(first)], map(_reply, samples))


def _problem(sample: Sample) -> Row:
    """Inspect keeps a problem in a sample's metadata, or only in the text of its input."""
    if "metadata" not in sample.document or "input" not in sample.document:
        return Row(sample.document, sample.where)
    known, asked, target = sample.document["metadata"], sample.document["input"], sample.target
    answer = target[0] if isinstance(target, list) and len(target) == 1 else target
    fields = {"id": sample.name, "answer": answer}
    text = asked[-1]["content"] if isinstance(asked, list) and asked else str(asked)
    if not is_problem(Row(known, sample.where)) and (posed := _POSED.match(text)):
        fields.update(context=posed[1].strip().rpartition("\n\n")[2], query=posed[2])
    return Row({**fields, **known}, sample.where)


def _reply(sample: Sample) -> Row:
    """Further replies to one problem are of its unit, so that they count as one in an interval."""
    problem = _problem(sample)
    if sample.error:
        raise problem.error(f"{sample.error}. Retry the task's failed samples.")
    if sample.output is None:
        raise problem.error(
            '"resps" holds no text. Log a task whose output_type is generate_until.'
        )
    fields = {**problem.fields, "output": sample.output, "finish": sample.finish}
    if sample.repeat > 1 and is_problem(problem):
        own, number = in_own_layout(problem), sample.repeat
        name = own.text("id", "").strip() or text_id(own.text("context"), own.text("query"))
        twin = own.text("twin", "").strip()
        unit = own.text("unit", "").strip() or min(name, twin or name)
        fields.update(id=f"{name}-{number}", twin=twin and f"{twin}-{number}", unit=unit)
    return Row(fields, problem.where)
