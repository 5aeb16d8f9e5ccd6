"""Comparison records, in the layouts in which questions and their passages are passed around."""

import html
import json
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from reasoncheck.cases.keys import field_name
from reasoncheck.checks.counterfactual.pair import Pair, pair_from_row
from reasoncheck.checks.counterfactual.words import keys_of, name_keys
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row

_IDS = ("_id", "id", "question_id", "qid", "_key")
_NESTED = re.compile(r"""\s*(?:\[\s*[\[\]{"']|\{\s*[}"'])""")
_NUMBERED = re.compile(r"(?:context|passage|paragraph|document|doc|text)(?:_?\d+|_[a-d])")
# A model's own words, or the reasons for the answer, must never be taken for its passages.
_NO_PASSAGE = re.compile(
    r"question|answer|output|response|predict|completion|explanation|rationale|reasoning|prompt"
    r"|^(?:_?id|dataset|supporting_facts|reordered|partitions|control_results|(?:flipped_)?alias)$"
)
_SAYS_PASSAGE = re.compile(r"context|passage|paragraph|document|source_text")

# Where each part of a record is looked for, in order.
_QUESTIONS, _ANSWERS, _PASSAGES, _BODIES = map(
    str.split,
    (
        "question question_text query user_input instruction input prompt problem q",
        """answer golden_answers answers answers_objects gold_answer gold_answers golden_answer gold
        ground_truth ground_truths ground_truth_answer correct_answer true_answer reference_answer
        expected_answer expected_output expected answer_text final_answer reference references
        target targets ideal label a""",
        """context contexts paragraphs ctxs ctx passage passages paragraph document documents doc
        docs gold_passages gold_context positive_ctxs positive_passages reference_contexts
        retrieved_contexts retrieval_context retrieved_passages retrieved_docs supporting_passages
        supporting_paragraphs context_text passage_text article articles story background evidence
        knowledge facts snippets chunks text content input""",
        """sentences content paragraph_text text contents passage passage_text paragraph body
        page_content context document snippet""",
    ),
)
_CONTEXTS = ("context", "contexts", "paragraphs")
_ANSWER_TEXTS = ("spans", "text", "value", "answer", "aliases")


class Passage(NamedTuple):
    title: str
    text: str


class QuestionRecord:
    """One record. Its parts are read only when asked for, since most records give no pair."""

    def __init__(self, row: Row) -> None:
        # FlashRAG keeps all but the question and its answers under "metadata".
        metadata = _decoded(row, "metadata") if "golden_answers" in row.fields else None
        if isinstance(metadata, Mapping):
            row = Row({**_lowered(metadata), **row.fields}, row.where)
        self._row = row
        self._question_key = _key(row, _QUESTIONS)
        self.question = row.text(self._question_key).strip()
        self.kind = str(row.fields.get("type") or "").lower()
        self.dataset = row.text("dataset", "")

    @property
    def id(self) -> str:
        return self._row.text(_key(self._row, _IDS), "").strip()

    def answer(self) -> str:
        """The first gold answer, or "" if there is none."""
        key = _key(self._row, _ANSWERS)
        value = _decoded(self._row, key)
        while isinstance(value, list | Mapping):
            if isinstance(value, list):
                value = value[0] if value else None
            else:
                value = next(filter(None, map(_lowered(value).get, _ANSWER_TEXTS)), None)
        return Row({key: value}, self._row.where).text(key, "").strip()

    def passages(self) -> list[Passage]:
        return [passage for passage, _ in self._found[1] if passage.text]

    def supporting_titles(self) -> list[str]:
        """The titles of the passages that the record says its answer rests on."""
        facts = _decoded(self._row, "supporting_facts")
        if not facts:
            titles = [passage.title for passage, marked in self._found[1] if marked]
        else:
            titles = [
                self._text(fact.get("title"), "supporting_facts")
                for fact in self._items(facts, "supporting_facts", bare="title")
            ]
        return list(dict.fromkeys(map(_title, titles)))

    def context(self, wanted: str) -> str | None:
        """As --rc-pair-context has it. None if a passage that the answer needs is missing."""
        passages = self.passages()
        if wanted == "none" or not passages:
            return ""
        needed = {title.casefold() for title in self.supporting_titles()}
        if not needed <= {title.casefold() for title, _ in passages}:
            return None
        if needed and wanted == "supporting":
            passages = [passage for passage in passages if passage.title.casefold() in needed]
        return _as_context(passages)

    def unread(self, read: Collection[str] | None = None) -> list[str]:
        """The fields that may hold passages, other than those that were `read`.

        Beside passages that were read, only a field that is named as one counts.
        """
        read = self._found[0] if read is None else read
        asked = (self._question_key, _key(self._row, _ANSWERS))
        return [
            key
            for key, value in self._row.fields.items()
            if key not in (*read, *asked)
            and (
                key in _PASSAGES
                or _NUMBERED.fullmatch(key)
                or _SAYS_PASSAGE.search(key)
                or not (read or _NO_PASSAGE.search(key))
            )
            and _holds_prose(value)
        ]

    @cached_property
    def _found(self) -> tuple[list[str], list[tuple[Passage, bool]]]:
        """The fields that hold the passages, and each passage with whether it is supporting."""
        key = _key(self._row, _CONTEXTS)
        found = self._marked_passages(key)
        if any(passage.text for passage, _ in found):
            return [key], found
        fields = [name for name in self._row.fields if name != self._question_key]
        named = [[name] for name in _PASSAGES if name in fields]
        for keys in (list(filter(_NUMBERED.fullmatch, fields)), *named):
            # These names may mean something else. One in no known layout is told as unread.
            with suppress(UsageError):
                other = [marked for name in keys for marked in self._marked_passages(name)]
                if any(" " in passage.text or not passage.text.isascii() for passage, _ in other):
                    return keys, other
        return [], found

    def _marked_passages(self, key: str) -> list[tuple[Passage, bool]]:
        value = _decoded(self._row, key)
        found = []
        for item in self._items([value] if isinstance(value, str) else value, key, bare="text"):
            body = next((item[name] for name in _BODIES if name in item), None)
            if body is None and "title" not in item:
                raise self._unknown_layout(key)
            sentences = body if isinstance(body, list) else [body]
            text = " ".join(" ".join(self._text(part, key) for part in sentences).split())
            passage = Passage(_title(self._text(item.get("title"), key)), text)
            found.append((passage, str(item.get("is_supporting")).lower() in ("true", "1")))
        return found

    def _items(self, value: Any, key: str, bare: str) -> list[Mapping[str, Any]]:
        """Objects, from a list of objects, of [title, body] or of text, or from columns."""
        if isinstance(value, Mapping):
            columns = _lowered(value)
            if columns and columns.keys().isdisjoint(("title", *_BODIES)):
                return [{"title": title, "text": body} for title, body in value.items()]
            if not any(isinstance(column, list) for column in columns.values()) and columns:
                return [columns]
            if not all(isinstance(column, list) for column in columns.values()):
                raise self._unknown_layout(key)
            if len({len(column) for column in columns.values()}) > 1:
                raise self._row.error(f'the lists in "{key}" differ in length. Export it again.')
            return [dict(zip(columns, c, strict=True)) for c in zip(*columns.values(), strict=True)]
        if not isinstance(value, list | None):
            raise self._unknown_layout(key)
        return [self._item(item, key, bare) for item in value or ()]

    def _item(self, item: Any, key: str, bare: str) -> Mapping[str, Any]:
        match item:
            case str():
                return {bare: item}
            case [title, body]:
                return {"title": title, "text": body}
            case Mapping():
                return _lowered(item)
        raise self._unknown_layout(key)

    def _text(self, value: Any, key: str) -> str:
        if isinstance(value, list | Mapping):
            raise self._unknown_layout(key)
        return "" if value is None else str(value)

    def _unknown_layout(self, key: str) -> Exception:
        item = "[title, number]" if key == "supporting_facts" else "[title, [sentence, ...]]"
        return self._row.error(f'"{key}" is in no known layout. Write it as a list of {item}.')


def finished_pair(row: Row) -> Pair:
    """The pair in a row whose passages may be wherever a record's may."""
    if has_plain_context(row):
        return pair_from_row(row)
    context = _as_context(QuestionRecord(row).passages())
    return pair_from_row(Row({**row.fields, "context": context}, row.where))


def has_plain_context(row: Row) -> bool:
    context = row.fields.get("context")
    return bool(context) and not isinstance(context, list | dict)


def _as_context(passages: Sequence[Passage]) -> str:
    """Each passage once, under its title if it does not itself say what it is about."""
    return "\n".join(
        text if set(name_keys(title)) <= set(keys_of(text)) else f"{title}: {text}"
        for title, text in dict.fromkeys(passages)
    )


def _holds_prose(value: Any) -> bool:
    """Whether there is a sentence anywhere in it, and not only names, labels and numbers."""
    if isinstance(value, list | Mapping):
        return any(map(_holds_prose, value.values() if isinstance(value, Mapping) else value))
    words = len(keys_of(value[:400])) if isinstance(value, str) else 0
    return words >= 8 or (words >= 3 and re.search(r"[.。]|\d", value) is not None and " " in value)


def _title(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", html.unescape(text)).split())


def _key(row: Row, names: Sequence[str]) -> str:
    return next((name for name in names if row.fields.get(name) not in (None, "")), names[0])


def _lowered(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {field_name(key): value for key, value in fields.items()}


def _decoded(row: Row, key: str) -> Any:
    """A field's value, where CSV and some Parquet files hold lists and objects as JSON text."""
    value = row.fields.get(key)
    if not isinstance(value, str) or not _NESTED.match(value):
        return None if value == "" else value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        raise row.error(
            f'"{key}" looks like a list or an object, but is not JSON. Write it with json.dumps, '
            "or save the file as JSON Lines or Parquet."
        ) from None
