"""The questions that `--rc-questions` names."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from reasoncheck.cases.files import read_rows
from reasoncheck.cases.in_memory import RowsInMemory
from reasoncheck.cases.text import excerpt
from reasoncheck.checks.questions.files.layout import Layout
from reasoncheck.checks.questions.files.rows import questions_in
from reasoncheck.checks.questions.options import QuestionOptions
from reasoncheck.checks.questions.question import Question
from reasoncheck.core.check import CaseSet, Origin
from reasoncheck.core.digest import file_digest
from reasoncheck.core.row import Row


def load_questions(options: QuestionOptions) -> CaseSet[Question]:
    """Of several files, each is a group. A row that only repeats another is left out."""
    layout = Layout(options.renamed)
    kept: dict[str, tuple[Question, Row]] = {}
    origins = []
    for source in options.questions:
        path = Path(source)
        if isinstance(source, RowsInMemory):
            found, sha256 = questions_in(source.rows(layout.names), layout), source.sha256
        else:
            found, sha256 = questions_in(read_rows(path, layout.names), layout), file_digest(path)
        require_one_key([*kept.values(), *found])
        before = len(kept)
        for case, row in found:
            if len(options.questions) > 1:
                case = replace(case, groups={"file": path.name.partition(".")[0], **case.groups})
            first, place = kept.setdefault(case.id, (case, row))
            if first.unit != case.unit:
                raise row.error(
                    f"the id {excerpt(case.id)} is that of another question, in {place.where}. "
                    "Give each question its own id, or none."
                )
        copies = len(found) - (len(kept) - before)
        left_out = {"a copy of another question": copies} if copies else {}
        origins.append(Origin(path.name, sha256, left_out=left_out))
    return CaseSet([case for case, _ in kept.values()], origins)


def require_one_key(found: Iterable[tuple[Question, Row]]) -> None:
    """No reply could be right under both of two keys."""
    seen: dict[str, tuple[Question, Row]] = {}
    for case, row in found:
        first, place = seen.setdefault(case.unit, (case, row))
        if first is not case and _accepted(first).isdisjoint(_accepted(case)):
            raise row.error(
                f"the answer is {excerpt(case.answer)}, but the same question has the answer "
                f"{excerpt(first.answer)} in {place.where}. Correct or remove one of them."
            )


def _accepted(case: Question) -> set[str]:
    return {case.plain_answer, *map(str.casefold, case.aliases)}
