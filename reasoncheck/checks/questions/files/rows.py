"""The questions in a file's rows. What one row leaves open is settled by the rest of the file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast, get_args

from reasoncheck.cases.files import RowsInMemory, read_rows
from reasoncheck.cases.text import excerpt
from reasoncheck.checks.questions.answers import Kind, key_in, kind_of
from reasoncheck.checks.questions.files.choices import (
    Keyed,
    Options,
    letters,
    options_in,
    options_of,
)
from reasoncheck.checks.questions.files.layout import (
    USUAL,
    Chat,
    Layout,
    Parts,
    chat_of,
    is_blank,
    missing,
    spelled,
    unpacked,
)
from reasoncheck.checks.questions.options import QuestionOptions
from reasoncheck.checks.questions.question import Question
from reasoncheck.core.check import CaseSet, Origin
from reasoncheck.core.digest import file_digest
from reasoncheck.core.row import Row

_KINDS: tuple[str, ...] = get_args(Kind)
_IN_A_KEY = ("value", "text", "answer", "aliases")
_LONGEST_KEY = 300
_DECIMAL_COMMA = re.compile(r"-?\d+,(?:\d{1,2}|\d{4,})|-?0,\d+")
# A spreadsheet stores a date as its count of days since 1900, and takes 3/4 for one too.
_DATE_SERIAL = re.compile(r"[1-5]\d{4}")
_ASKS_DATE_OR_FRACTION = re.compile(
    r"(?i)\b(?:(?:what|which)(?: is| was| will be)?(?: the)? (?:date|day|fraction|probability)"
    r"|when (?:is|was|were|do|does|did|will))\b[^.?]*\W*$"
)
_MOST_GROUPS, _LONGEST_GROUP = 100, 60
_USUAL_GROUPS = {"subject", "category", "topic", "domain", "level", "difficulty", "task", "type"}
_NEVER_GROUPS = {"finish", "kind", *(n for part in USUAL if part != "type" for n in USUAL[part])}


def load_questions(options: QuestionOptions) -> CaseSet[Question]:
    """Of several files, each is a group. A row that only repeats another is left out."""
    layout = Layout(options.renamed)
    kept: dict[str, tuple[Question, Row]] = {}
    origins = []
    for source in options.questions:
        path = Path(source)
        held = source if isinstance(source, RowsInMemory) else None
        rows = held.rows(layout.names) if held else read_rows(path, layout.names)
        found = settled([draft_of(parts) for row in rows for parts in layout.parts(row)])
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
        origins.append(Origin(path.name, held.sha256 if held else file_digest(path), "", left_out))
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


@dataclass
class Draft:
    """A question as its row alone gives it. `named` says which field its key came from."""

    case: Question
    options: Options
    named: str | None
    parts: Parts


def draft_of(parts: Parts) -> Draft:
    chat = asked_in(parts)
    named, solution = parts.name_of("answer"), parts.text("solution")
    keys = keys_in(parts.take("answer")) or keys_in(chat.reply or solution)
    whole = keys[0] if keys else ""
    key = key_in(whole).strip()
    question, options = chat.question, options_of(parts, key)
    if not options.texts:
        question, options = options_in(question, key)
    if options.marked:
        key = options.marked
    elif not key:
        raise parts.row.error(missing("answer", parts.row.fields))
    elif options.texts and whole in options.texts:
        key = whole
    if options.texts and len(keys) > 1:
        raise parts.row.error("the row has several answers among its choices. Give it one.")
    if len(key) > _LONGEST_KEY and not options.texts:
        raise parts.row.error(
            f"the answer {excerpt(key)} is too long to compare a reply with. Give the final "
            'answer alone, or end the text with a line "Answer: ...".'
        )
    case = Question(
        id=parts.text("id"),
        question=question,
        answer=key,
        choices=options.texts,
        aliases=tuple(keys[1:]),
        context=parts.text("context"),
        system=chat.system,
        shots=chat.shots,
        solution=whole if key != whole and not options.texts else solution,
    )
    return Draft(case, options, named, parts)


def asked_in(parts: Parts) -> Chat:
    value = parts.take("question")
    turns = unpacked(value)
    if isinstance(turns, list) and turns and isinstance(turns[0], dict):
        chat = chat_of(turns, parts.row)
    elif isinstance(value, list | dict):
        raise parts.row.error("the question is neither text nor a chat. Write it as one.")
    else:
        chat = Chat("" if value is None else spelled(value))
    if not chat.question:
        raise parts.row.error(missing("question", parts.row.fields))
    return chat


def settled(drafts: Sequence[Draft]) -> list[tuple[Question, Row]]:
    """The questions of one file with their kinds, letters, groups and ids, and their rows."""
    with_options = [draft for draft in drafts if draft.options.texts]
    keyed = [Keyed(draft.case.answer, draft.options, draft.parts.row) for draft in with_options]
    for draft, letter in zip(with_options, letters(keyed), strict=True):
        draft.case = replace(draft.case, answer=letter)
    # Classification sets write yes and no as the labels 1 and 0.
    if {(draft.named, draft.case.answer) for draft in drafts} == {("label", "0"), ("label", "1")}:
        for draft in drafts:
            draft.case = replace(draft.case, answer="yes" if draft.case.answer == "1" else "no")
    stated = _stated_kinds(drafts)
    has_math = any("\\" in draft.case.answer + draft.case.solution for draft in drafts)
    groups = _groups([draft.parts.left for draft in drafts])
    found = []
    for draft, kind, own in zip(drafts, stated, groups, strict=True):
        case = _typed(draft, kind, has_math)
        found.append((replace(case, id=case.id or case.unit, groups=own), draft.parts.row))
    return found


def keys_in(value: Any) -> list[str]:
    """The key and then its aliases, from a text, a list, or an object as in SQuAD and TriviaQA."""
    inner = unpacked(value)
    if isinstance(inner, dict) and any(name in inner for name in _IN_A_KEY):
        return [*dict.fromkeys(key for name in _IN_A_KEY for key in keys_in(inner.get(name)))]
    # A list of lists is one answer, such as a matrix.
    if isinstance(inner, list) and not any(isinstance(item, list) for item in inner):
        return [*dict.fromkeys(key for item in inner for key in keys_in(item))]
    return [] if is_blank(value) else [spelled(value)]


def _stated_kinds(drafts: Sequence[Draft]) -> list[str]:
    """What each row's `type` says. Many files use that field for a subject, and it is a group."""
    values = [spelled(d.parts.left.get(d.parts.name_of("type") or "", "")).lower() for d in drafts]
    distinct = set(values) - {""}
    is_subject = 2 * len(distinct.intersection(_KINDS)) <= len(distinct) or any(
        value == "math" and draft.options.texts for value, draft in zip(values, drafts, strict=True)
    )
    if is_subject:
        return [""] * len(drafts)
    for value, draft in zip(values, drafts, strict=True):
        draft.parts.take("type")
        if value and value not in _KINDS:
            raise draft.parts.row.error(f'"type" is {excerpt(value)}. Use {", ".join(_KINDS)}.')
    return values


def _typed(draft: Draft, stated: str, has_math: bool) -> Question:
    case, row = draft.case, draft.parts.row
    if case.choices and stated not in ("", "choice"):
        case = replace(case, answer=case.options[case.answer], choices=())
    if stated == "choice" and not case.choices:
        raise row.error(missing("choices", row.fields))
    if stated in ("", "number") and not has_math and _DECIMAL_COMMA.fullmatch(case.answer):
        raise row.error(
            f"the answer {excerpt(case.answer)} may be one number or two. Write a decimal point, "
            'or give the row the type "math".'
        )
    is_serial = _DATE_SERIAL.fullmatch(case.answer) and not stated
    if is_serial and _ASKS_DATE_OR_FRACTION.search(case.question[-300:]):
        raise row.error(
            f"the answer {case.answer} looks like a date or a fraction that a spreadsheet made a "
            'number of. Store the answers as text, or give the row the type "number".'
        )
    kinds = {"choice"} if case.choices else set(map(kind_of, (case.answer, *case.aliases)))
    kind = stated or (kinds.pop() if len(kinds) == 1 else "text")
    case = replace(case, type=cast(Kind, kind))
    try:
        _ = case.key
    except ValueError as error:
        raise row.error(f"{error}. Correct the key or the type.") from None
    return case


def _groups(rows: Sequence[dict[str, Any]]) -> list[dict[str, str]]:
    """Each row's values of the fields that are short and have few values."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for at, row in enumerate(rows):
        for name, value in row.items():
            if name not in _NEVER_GROUPS and not is_blank(value):
                columns[name][at] = "\n" if isinstance(value, list | dict) else spelled(value)
    groups: list[dict[str, str]] = [{} for _ in rows]
    for name, column in columns.items():
        values = set(column.values())
        is_few = name in _USUAL_GROUPS or 1 < len(values) <= len(column) / 2
        is_short = all(len(text) <= _LONGEST_GROUP and "\n" not in text for text in values)
        if is_few and is_short and len(values) <= _MOST_GROUPS:
            for at, value in column.items():
                groups[at][name] = value
    return groups
