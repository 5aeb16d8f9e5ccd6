"""A problem from a row, in our layout, PrOntoQA's or Logic-LLM's."""

import re

from reasoncheck.cases.keys import part
from reasoncheck.checks.proofs.files.log import LAST_BEFORE_CUT
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.grader.reading import read_problem, worked_proof
from reasoncheck.checks.proofs.language.answers import by_letter
from reasoncheck.checks.proofs.language.premises import split_query
from reasoncheck.checks.proofs.options import RULES
from reasoncheck.checks.proofs.problem import Problem, Shot, text_id
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row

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
    name = row.text("id", "").strip() or text_id(context, query)
    return Problem(
        id=name,
        context=context,
        query=query,
        gold_proof=gold_proof,
        answer=answer,
        hops=hops,
        rule=rule,
        unit=row.text("unit", "").strip() or min(name, row.text("twin", "").strip() or name),
        twin=row.text("twin", "").strip() or None,
        flags=tuple(map(str, flags)),
        shots=_shots(row),
        shot_recipe=_shot_recipe(row),
        shot_set=_number(row, "shot_set"),
        trial=_number(row, "trial"),
        options=options,
    )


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
