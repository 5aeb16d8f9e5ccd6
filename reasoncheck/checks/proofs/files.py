"""Problems in our layout, PrOntoQA's or Logic-LLM's, and in the logs of experiments."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from reasoncheck.cases.keys import part
from reasoncheck.cases.logs import Sample, read_log
from reasoncheck.cases.text import read_head, read_text
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.grader.reading import read_problem, split_query, worked_proof
from reasoncheck.checks.proofs.language.answers import by_letter
from reasoncheck.checks.proofs.options import RULES
from reasoncheck.checks.proofs.problem import Problem, Shot, text_id
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row

LAST_BEFORE_CUT = "last_before_cut"

# The parts of a log of PrOntoQA's, which is told by this much of its start.
_HEAD = 200_000
_PREDICTED = re.compile(r"^Predicted answer:", re.MULTILINE)
_EXPECTED = re.compile(r"^Expected answer:", re.MULTILINE)
_QUESTION = re.compile(r"^Q:", re.MULTILINE)
_REPLY = re.compile(r"^A:", re.MULTILINE)
_AFTER_EXPECTED = re.compile(r"^(?:n: (\d{1,9})\b|n:? ?\Z|Q:)", re.MULTILINE)
_QUERY_LABEL = re.compile(r"\b(?:True or false|Prove):", re.IGNORECASE)

_POSED = re.compile(r"(?is)(?:.*\bQ:)?(.+)\b((?:True or false|Prove):[^.\n]+\.?)")
_SHOT = re.compile(r"in_context_example(\d{1,6})")
_LOGIC_LLM_QUERY = re.compile(r"\s*is the following statement true or false\s*[?:]", re.IGNORECASE)


def is_problem(row: Row) -> bool:
    keys = row.fields.keys()
    return (
        "gold_proof" in keys
        or "test_example" in keys
        or {"query", "chain_of_thought"} <= keys
        or {"context", "options", "explanation"} <= keys
        or {"context", "query"} <= keys
        or ("context" in keys and bool(_LOGIC_LLM_QUERY.match(str(row.fields.get("question")))))
    )


def in_own_layout(row: Row) -> Row:
    fields = row.fields
    if "test_example" in fields:
        return _prontoqa(row)
    if "gold_proof" not in fields and "chain_of_thought" in fields:
        return Row({**fields, **_example(row)}, row.where)
    if "query" not in fields and ("options" in fields or is_problem(row)) and "question" in fields:
        return _logic_llm(row)
    return row


def prose(row: Row, key: str) -> str:
    """Sentences given as text or as a list, with single spaces and their blank lines kept."""
    value = row.fields.get(key)
    if isinstance(value, list) or (isinstance(value, str) and value.lstrip().startswith("[")):
        sentences = row.nested(key, list)
        if not all(isinstance(sentence, str) for sentence in sentences):
            raise row.error(f'"{key}" holds something other than sentences. Write each as text.')
        text = " ".join(map(_with_full_stop, sentences))
    else:
        text = row.text(key)
    lines = (" ".join(line.split()) for line in text.strip().splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _with_full_stop(sentence: str) -> str:
    words = sentence.rstrip()
    return f"{words}.{sentence[len(words) :]}" if words[-1:].isalnum() else sentence


def _prontoqa(row: Row) -> Row:
    def example(key: str) -> Json:
        return _example(part(row, key, row.nested(key, dict)))

    numbered = ((int(found[1]), key) for key in row.fields if (found := _SHOT.fullmatch(key)))
    shots = [example(key) for _, key in sorted(numbered) if row.fields[key]]
    worked = [
        {
            "question": f"{shot['context']} {shot['query']}",
            "reply": f"{shot['gold_proof']} {shot['answer']}".strip(),
        }
        for shot in shots
    ]
    return Row({**row.fields, **example("test_example"), "shots": worked}, row.where)


def _example(row: Row) -> Json:
    return {
        "context": prose(row, "question"),
        "query": row.text("query"),
        "gold_proof": prose(row, "chain_of_thought"),
        "answer": row.text("answer", ""),
    }


def _logic_llm(row: Row) -> Row:
    fields = {"query": _LOGIC_LLM_QUERY.sub("True or false:", row.text("question"), count=1)}
    if row.fields.get("explanation"):
        fields["gold_proof"] = prose(row, "explanation")
    return Row({**fields, **row.fields}, row.where)


def problem_from_row(given: Row, *, recheck: bool = False) -> Problem:
    """Raises `UnsoundError` for a problem that does not hold, and UsageError for a bad field.

    A row from `Problem.to_row` has been checked once, and is read again only on `recheck` or when
    it is graded.
    """
    row = in_own_layout(given)
    context, query = prose(row, "context"), " ".join(row.text("query").split())
    options = tuple(map(str, row.nested("options", list) or ()))
    answer = _answer(row, query, options)
    gold_proof = prose(row, "gold_proof") if "gold_proof" in row.fields else ""
    gold_proof = gold_proof or worked_proof(context, query, answer)
    hops, rule, flags = _number(row, "hops"), _rule(row), row.nested("flags", list)
    if recheck or flags is None or not hops or not rule:
        reading = read_problem(context, query, gold_proof, answer)
        hops, rule, flags = hops or reading.hops, rule or reading.rule, reading.flags
    if row.fields.get(LAST_BEFORE_CUT):
        flags = (*flags, LAST_BEFORE_CUT)
    name, twin, unit = _names(row, text_id(context, query))
    return Problem(
        id=name,
        context=context,
        query=query,
        gold_proof=gold_proof,
        answer=answer,
        hops=hops,
        rule=rule,
        unit=unit,
        twin=twin or None,
        flags=tuple(map(str, flags)),
        shots=_shots(row),
        shot_recipe=_shot_recipe(row),
        shot_set=_number(row, "shot_set"),
        trial=_number(row, "trial"),
        options=options,
    )


def _names(row: Row, default: str) -> tuple[str, str, str]:
    """A problem's id, its twin's id or "", and the unit that they share."""
    name, twin, unit = (row.text(key, "").strip() for key in ("id", "twin", "unit"))
    name = name or default
    return name, twin, unit or min(name, twin or name)


def _answer(row: Row, query: str, options: tuple[str, ...]) -> str:
    prove, _ = split_query(query)
    given = row.text("answer", "" if prove else None).strip()
    answer = by_letter(options).get(given.upper(), given).capitalize() or ("True" if prove else "")
    if answer not in ("True", "False"):
        raise row.error(f'"answer" is "{given[:40]}". Write True or False.')
    return answer


def _number(row: Row, key: str) -> int | None:
    text = row.text(key, "").strip()
    if text and not (text.isdecimal() and len(text) < 10):
        raise row.error(f'"{key}" is "{text[:40]}". Write a whole number, or leave it out.')
    return int(text) if text else None


def _rule(row: Row) -> str:
    rule = row.text("rule", "").strip().lower()
    if rule and rule not in RULES:
        raise row.error(f'"rule" is "{rule[:40]}". Write one of {", ".join(RULES)}, or omit it.')
    return rule


def _shots(row: Row) -> tuple[Shot, ...]:
    items = enumerate(row.nested("shots", list) or (), start=1)
    shots = (part(row, f"shot {number}", item) for number, item in items)
    return tuple(Shot(shot.text("question"), shot.text("reply")) for shot in shots)


def _shot_recipe(row: Row) -> Recipe | None:
    data = row.nested("shot_recipe", dict)
    try:
        return None if data is None else Recipe.from_json(data)
    except UsageError as error:
        raise row.error(f'"shot_recipe" is damaged: {error} Remove the field.') from None


def is_log(path: Path) -> bool:
    head = read_head(path, _HEAD).lstrip()
    if head.startswith("Q:"):
        return True
    return not head.startswith("{") and all(mark.search(head) for mark in (_QUESTION, _PREDICTED))


def trial_rows(path: Path, *, keep_shots: bool = False) -> Iterator[Row]:
    """One row for each trial in a log of PrOntoQA's, with its `output` and `prompt`.

    A repeated problem's id ends in "-2". An interrupted experiment leaves a last trial that is not
    whole. That one is left out, and the row before it has the field `LAST_BEFORE_CUT`.
    """
    text = read_text(path)
    rows: list[Row] = []
    seen: Counter[str] = Counter()
    position, has_tallies = 0, False
    while start := _QUESTION.search(text, position):
        where = f"{path}, trial {len(rows) + 1}"
        predicted = _PREDICTED.search(text, start.end())
        expected = predicted and _EXPECTED.search(text, predicted.end())
        if not predicted or not expected:
            break
        if _PREDICTED.search(text, predicted.end(), expected.start()):
            raise UsageError(f'{where}: there is no "Expected answer:". Delete that trial.')
        end = _AFTER_EXPECTED.search(text, expected.end())
        # Where trials end in a tally, an expected answer with none after it may be partial.
        if has_tallies and not end and not text.rstrip().endswith(("True", "False")):
            break
        has_tallies |= bool(end and end[1])
        position = end.start() if end else len(text)
        prompt = text[start.start() : predicted.start()].rstrip()
        fields = _trial(prompt, text[expected.end() : position], where, keep_shots)
        unit = text_id(fields["context"], fields["query"])
        seen[unit] += 1
        fields.update(
            id=unit if seen[unit] == 1 else f"{unit}-{seen[unit]}",
            unit=unit,
            trial=int(end[1]) if end and end[1] else len(rows) + 1,
            prompt=prompt,
            output=text[predicted.end() : expected.start()].removesuffix("\n\n"),
        )
        rows.append(Row(fields, where))
    if not rows:
        raise UsageError(f"{path}: the log ends before its first trial does. Give a longer one.")
    if start:
        rows[-1] = Row({**rows[-1].fields, LAST_BEFORE_CUT: True}, rows[-1].where)
    yield from rows


def _trial(prompt: str, expected: str, where: str, keep_shots: bool) -> Json:
    *shots, test = (_REPLY.split(block, maxsplit=1) for block in _QUESTION.split(prompt)[1:])
    query = _QUERY_LABEL.search(test[0])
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
        raise problem.error('"resps" holds no text. Log a task with output_type generate_until.')
    fields = {**problem.fields, "output": sample.output, "finish": sample.finish}
    if sample.repeat > 1 and is_problem(problem):
        own, number = in_own_layout(problem), sample.repeat
        name, twin, unit = _names(own, text_id(own.text("context"), own.text("query")))
        fields.update(id=f"{name}-{number}", twin=twin and f"{twin}-{number}", unit=unit)
    return Row(fields, problem.where)
