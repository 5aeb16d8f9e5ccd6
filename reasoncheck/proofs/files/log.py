"""PrOntoQA's experiment logs: for each trial a prompt, a reply and the expected reply."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from reasoncheck.cases.text import read_head, read_text
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row
from reasoncheck.proofs.problem import text_id

_HEAD = 200_000
_PREDICTED = re.compile(r"^Predicted answer:", re.MULTILINE)
_EXPECTED = re.compile(r"^Expected answer:", re.MULTILINE)
_QUESTION = re.compile(r"^Q:", re.MULTILINE)
_REPLY = re.compile(r"^A:", re.MULTILINE)
_AFTER_EXPECTED = re.compile(r"^(?:n: (\d{1,9})\b|Q:)", re.MULTILINE)
_QUERY = re.compile(r"\b(?:True or false|Prove):", re.IGNORECASE)


def is_log(path: Path) -> bool:
    head = read_head(path, _HEAD).lstrip()
    if head.startswith("Q:"):
        return True
    return not head.startswith("{") and all(mark.search(head) for mark in (_QUESTION, _PREDICTED))


def log_rows(path: Path, *, keep_shots: bool = False) -> Iterator[Row]:
    """One row a trial, with its `output` and `prompt`. A repeated problem's id ends in "-2"."""
    text = read_text(path)
    seen: Counter[str] = Counter()
    position = ordinal = 0
    while start := _QUESTION.search(text, position):
        ordinal += 1
        where = f"{path}, trial {ordinal}"
        predicted = _PREDICTED.search(text, start.end())
        expected = predicted and _EXPECTED.search(text, predicted.end())
        if not predicted or not expected:
            raise UsageError(f"{where}: the log ends before the trial does. Delete that trial.")
        if _PREDICTED.search(text, predicted.end(), expected.start()):
            raise UsageError(f'{where}: there is no "Expected answer:". Delete that trial.')
        end = _AFTER_EXPECTED.search(text, expected.end())
        position = end.start() if end else len(text)
        prompt = text[start.start() : predicted.start()].rstrip()
        fields = _trial(prompt, text[expected.end() : position], where, keep_shots)
        unit = text_id(fields["context"], fields["query"])
        seen[unit] += 1
        fields.update(
            id=unit if seen[unit] == 1 else f"{unit}-{seen[unit]}",
            unit=unit,
            trial=int(end[1]) if end and end[1] else ordinal,
            prompt=prompt,
            output=text[predicted.end() : expected.start()].removesuffix("\n\n"),
        )
        yield Row(fields, where)


def _trial(prompt: str, expected: str, where: str, keep_shots: bool) -> Json:
    *shots, test = (_REPLY.split(block, maxsplit=1) for block in _QUESTION.split(prompt)[1:])
    query = _QUERY.search(test[0])
    if query is None:
        raise UsageError(f'{where}: the question has no "True or false:" or "Prove:". Add one.')
    fields: Json = {
        "context": test[0][: query.start()].strip(),
        "query": test[0][query.start() :].strip(),
        "gold_proof": expected.strip(),
    }
    for answer in ("True", "False"):
        if fields["gold_proof"].endswith(answer):
            fields.update(answer=answer, gold_proof=expected.strip().removesuffix(answer))
    if keep_shots:
        whole = (shot for shot in shots if len(shot) == 2)
        fields["shots"] = [{"question": q.strip(), "reply": a.strip()} for q, a in whole]
    return fields
