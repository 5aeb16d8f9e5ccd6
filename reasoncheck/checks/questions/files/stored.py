"""Questions that come with replies: plain rows with an output, and other harnesses' samples."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from string import ascii_uppercase

from reasoncheck.cases.logs import Sample
from reasoncheck.checks.questions.answers import key_in
from reasoncheck.checks.questions.files.layout import Layout, missing, spelled
from reasoncheck.checks.questions.files.rows import (
    Draft,
    asked_in,
    draft_of,
    keys_in,
    require_one_key,
    settled,
)
from reasoncheck.checks.questions.question import Question
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Json, Row

# These scorers compare a reply with a key, as we do. Others run code, or ask a judge.
_COMPARES = re.compile(
    r"match|exact|choice|answer|includes|pattern|math|equiv|aime|bypass|f1|^(?:em|acc|accuracy|)$"
)


def rows_to_replay(rows: Sequence[Row], layout: Layout) -> Iterator[Row] | None:
    """A row for each reply. None if the first row has neither a question nor an output."""
    if rows[0].fields.keys() == set(Sample._fields):
        return _of_samples((Sample(**row.fields) for row in rows), layout)
    is_ours = layout.has("question", rows[0]) or layout.has("output", rows[0])
    return _of_rows(rows, layout) if is_ours else None


def _of_rows(rows: Sequence[Row], layout: Layout) -> Iterator[Row]:
    """If each question has as many rows as every other, they are its repeats."""
    drafts, replies = [], []
    for parts in (parts for row in rows for parts in layout.parts(row)):
        # A reply is taken first, so that it is never its own key. It may be empty.
        name = next((name for name in layout.fields["output"] if name in parts.left), None)
        if name is None:
            raise parts.row.error(missing("output", parts.row.fields))
        finish = parts.row.text("finish", "") or parts.row.text("finish_reason", "")
        replies.append({"output": parts.row.text(name, ""), "finish": finish})
        del parts.left[name]
        drafts.append(draft_of(parts))
    found = settled(drafts)
    require_one_key(found)
    counts = set(Counter((case.id, case.unit) for case, _ in found).values())
    repeated = len(counts) == 1 and counts != {1}
    seen: Counter[tuple[str, str]] = Counter()
    names: dict[tuple[str, str], str] = {}
    taken: Counter[str] = Counter()
    for (case, row), reply in zip(found, replies, strict=True):
        same = case.id, case.unit
        seen[same] += 1
        if not repeated or same not in names:
            names[same] = _free(case.id, taken)
        repeat = seen[same] if repeated else None
        yield _record(replace(case, id=names[same]), repeat, reply, row.where)


def _of_samples(samples: Iterable[Sample], layout: Layout) -> Iterator[Row]:
    """A sample is named as a file's row would be, so its place in the task does not matter."""
    tasks: dict[str, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        tasks[sample.task][sample.name].append(sample)
    taken: Counter[str] = Counter()
    for task, documents in tasks.items():
        cases = _questions([replies[0] for replies in documents.values()], layout)
        for case, replies in zip(cases, documents.values(), strict=True):
            groups = {**case.groups, "task": task} if task else case.groups
            named = replace(case, id=_free(case.id, taken), groups=groups)
            for sample in replies:
                scored = replace(named, harness_score=sample.score)
                repeat = sample.repeat if len(replies) > 1 else None
                yield _record(scored, repeat, _reply(sample, scored), sample.where)


def _questions(samples: Sequence[Sample], layout: Layout) -> list[Question]:
    """One task's questions. Where we cannot grade one, the harness's score stands."""
    drafts: dict[int, Draft] = {}
    for at, sample in enumerate(samples):
        with suppress(UsageError):
            drafts[at] = _draft(sample, layout)
    cases: dict[int, Question] = {}
    with suppress(UsageError):
        found = settled(list(drafts.values()))
        cases = {at: case for at, (case, _) in zip(drafts, found, strict=True)}
    for at, sample in enumerate(samples):
        if at not in cases:
            cases[at] = _as_it_stands(sample, layout)
        elif not _can_grade(sample, drafts[at]):
            cases[at] = replace(cases[at], scored_by_harness=True)
    return [cases[at] for at in range(len(samples))]


def _can_grade(sample: Sample, draft: Draft) -> bool:
    if sample.output is None or not draft.options.texts:
        return sample.output is not None and bool(_COMPARES.search(sample.scorer))
    # The harness's prompt must have given the options the letters that we do.
    return not draft.options.marked and not spelled(sample.target).isdecimal()


def _draft(sample: Sample, layout: Layout) -> Draft:
    """The task's target is the key. A document that agrees keeps its aliases and its solution."""

    def read(**fields: object) -> Draft:
        return draft_of(next(layout.parts(Row(sample.document | fields, sample.where))))

    target, field = sample.target, layout.fields["answer"][0]
    with suppress(UsageError):
        draft = read()
        # The target of a choice by log-likelihood is an index from 0.
        letters = {str(at): ascii_uppercase[at] for at in range(len(draft.options.texts))}
        if sample.output is None:
            return read(**{field: letters[str(target)]}) if str(target) in letters else draft
        targets = {key_in(key).strip() for key in keys_in(target)}
        if not targets or targets & {draft.case.answer, *draft.case.aliases}:
            return draft
    return read(**{field: target})


def _as_it_stands(sample: Sample, layout: Layout) -> Question:
    """The prompt would not do for a question, since it differs with the model's chat template."""
    try:
        asked = asked_in(next(layout.parts(Row(sample.document, sample.where)))).question
    except UsageError:
        asked = json.dumps(sample.document, ensure_ascii=False, sort_keys=True)
    case = Question("", asked, spelled(sample.target), scored_by_harness=True)
    return replace(case, id=case.unit)


def _reply(sample: Sample, case: Question) -> Json:
    if sample.error:
        return {"graded": False, "status": "error", "explanation": sample.error}
    if case.scored_by_harness and sample.score is None:
        why = "the log has no score for it, and no question, key and reply that we can read"
        return {"graded": False, "status": "skipped", "explanation": why}
    return {
        "output": sample.output or "",
        "finish": sample.finish,
        "prompts": [sample.prompt],
        "reply_tokens": [sample.reply_tokens],
    }


def _free(name: str, taken: Counter[str]) -> str:
    """The name, with a number after it if an earlier question has it."""
    taken[name] += 1
    return name if taken[name] == 1 else _free(f"{name}-{taken[name]}", taken)


def _record(case: Question, repeat: int | None, reply: Json, where: str) -> Row:
    """A reply as a run would have stored it, before grading."""
    fields = {**case.to_row(), "check": "questions", "unit": case.unit, "graded": True, **reply}
    if repeat:
        name = case.id if repeat == 1 else f"{case.id}#{repeat}"
        fields.update(id=name, repeat=repeat, own_fields={"id": case.id})
    return Row(fields, where)
