"""The parts of a question in a row, found by their usual names and by their shapes."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from reasoncheck.cases import keys
from reasoncheck.cases.keys import Names, field_name, part
from reasoncheck.core.row import Json, Row

# Where a row has several of a part's names, the first of them is taken.
USUAL = {
    "question": (
        *("question", "problem", "question_text", "question_stem", "stem", "query", "instruction"),
        *("messages", "conversations", "conversation", "prompt", "input", "inputs"),
        *("ctx", "goal", "sentence"),
    ),
    "answer": (
        *("answer", "answerkey", "answer_key", "final_answer", "correct_answer", "gold_answer"),
        *("answers", "ideal", "target", "targets", "ground_truth", "expected_answer", "expected"),
        *("expected_output", "reference", "gold", "label", "correct", "answer_index", "answer_idx"),
    ),
    "choices": ("choices", "options", "answer_choices", "endings", "target_scores", "mc1_targets"),
    "context": ("context", "passage", "article", "paragraph", "story", "input"),
    "id": ("id", "_id", "question_id", "questionid", "qid", "uid", "unique_id", "_key"),
    "solution": ("solution", "rationale", "completion"),
    "type": ("type",),
    "output": ("output", "response", "model_output", "generation", "prediction", "completion"),
}
# Objects whose fields are read as the row's own.
_OPENED = ("question", "metadata", "meta", "reward_model", "groups")
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "example_user"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "example_assistant"), "assistant"),
}
_JSON_START = re.compile(r"""\s*[\[{]\s*(?:["'\[{]|\]\s*$)""")


class Layout:
    """`renamed` maps parts to the fields that the user named, which may be paths such as `a.b`."""

    def __init__(self, renamed: Mapping[str, str]) -> None:
        self.renamed = {part: field_name(name) for part, name in renamed.items()}
        self.fields = {
            part: tuple(name for name in names if name not in self.renamed.values())
            for part, names in USUAL.items()
        } | {part: (name,) for part, name in self.renamed.items()}
        parts = ("answer", "choices", "context", "output")
        beside = (name for part in parts for name in self.fields[part])
        self.names = Names(frozenset(self.fields["question"]), frozenset(beside))

    def parts(self, row: Row) -> Iterator["Parts"]:
        """One for each question. A row may list several that share its other fields."""
        fields = self._opened(row.fields)
        if not self.names.asking.isdisjoint(fields):
            yield Parts(fields, row.where, self)
            return
        for name, items in fields.items():
            if isinstance(items, list) and items and self._holds_questions(items[0]):
                dropped = {name, *self.fields["id"]}
                shared = {key: value for key, value in fields.items() if key not in dropped}
                for number, item in enumerate(items, 1):
                    inner = keys.part(row, f"{name} {number}", item)
                    yield from self.parts(Row({**shared, **inner.fields}, inner.where))
                return
        raise row.error(missing("question", fields))

    def has(self, part: str, row: Row) -> bool:
        return not self._opened(row.fields).keys().isdisjoint(self.fields[part])

    def _holds_questions(self, item: Any) -> bool:
        return isinstance(item, dict) and any(
            field_name(name) in self.names.asking
            or (isinstance(value, list) and bool(value) and self._holds_questions(value[0]))
            for name, value in item.items()
        )

    def _opened(self, given: Mapping[str, Any]) -> Json:
        fields = dict(given)
        for path in self.renamed.values():
            value: Any = given
            for step in path.split("."):
                value = value.get(step) if isinstance(value := unpacked(value), Mapping) else None
            if value is not None:
                fields[path] = value
        for name in _OPENED:
            if isinstance(inner := unpacked(fields.get(name)), dict):
                del fields[name]
                fields = {field_name(key): value for key, value in inner.items()} | fields
        return fields


class Parts:
    """One question's fields. Each is taken once, and those that are `left` may name its groups."""

    def __init__(self, fields: Json, where: str, layout: Layout) -> None:
        self.row, self.left, self._layout = Row(fields, where), dict(fields), layout

    def name_of(self, part: str) -> str | None:
        """The field that holds a part, unless it is blank or has been taken."""
        return next((n for n in self._layout.fields[part] if not is_blank(self.left.get(n))), None)

    def take(self, part: str) -> Any:
        name = self.name_of(part)
        return self.left.pop(name) if name else None

    def text(self, part: str) -> str:
        """A part as text, or "". Several passages or sentences are joined."""
        value = self.take(part)
        return _joined(listed if isinstance(listed := unpacked(value), list) else value).strip()


def missing(part: str, fields: Mapping[str, Any]) -> str:
    found = ", ".join(name for name, value in list(fields.items())[:12] if not is_blank(value))
    return (
        f"the row has no {part} (its fields: {found or 'none'}). Give it one, or name the field "
        f"that holds it with --rc-question-fields={part}=FIELD."
    )


def is_blank(value: Any) -> bool:
    """0 and false are values."""
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


def spelled(value: Any) -> str:
    """A plain value as the same text, whether JSON or a spreadsheet stored it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value).strip()
    return text.lower() if isinstance(value, bool) or text in ("TRUE", "FALSE") else text


def unpacked(value: Any) -> Any:
    """The list or object that a table's cell holds, as JSON or as pandas writes it."""
    if isinstance(value, str) and _JSON_START.match(value):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
        # Python would join the items of a list that NumPy printed without commas.
        if not re.search(r"""['"]\s+['"]""", value):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return ast.literal_eval(value.strip())
    return value


def _joined(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(_joined, value)))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else value if isinstance(value, str) else spelled(value)


class Chat(NamedTuple):
    """`reply` is a last turn of the assistant's, which is never sent."""

    question: str
    system: str = ""
    shots: tuple[tuple[str, str], ...] = ()
    reply: str = ""


def chat_of(turns: list[Any], row: Row) -> Chat:
    """Turns have `role` and `content`, or `from` and `value`. A run of one role is one turn."""
    system: list[str] = []
    exchanges: list[dict[str, list[str]]] = []
    for number, item in enumerate(turns, 1):
        turn = part(row, f"turn {number}", item)
        named = turn.text("role", "") or turn.text("from", "")
        # OpenAI's evals give their shots as system turns with such names.
        example = turn.text("name", "")
        role = _ROLES.get(example if example.startswith("example_") else named.lower())
        if role is None:
            raise turn.error(f'its role is "{named[:40]}". Use system, user or assistant.')
        text = _text(turn.fields.get("content", turn.fields.get("value")), turn)
        if role == "system":
            system.append(text)
            continue
        if not exchanges or (role == "user" and exchanges[-1]["assistant"]):
            exchanges.append({"user": [], "assistant": []})
        exchanges[-1][role].append(text)
    said = [("\n\n".join(each["user"]), "\n\n".join(each["assistant"])) for each in exchanges]
    question, reply = said.pop() if said else ("", "")
    if not question and system:
        question = system.pop()
    return Chat(question, "\n\n".join(system), tuple(said), reply)


def _text(content: Any, turn: Row) -> str:
    if isinstance(content, list):
        return "\n".join(_text(c.get("text") if isinstance(c, dict) else c, turn) for c in content)
    if not isinstance(content, str | int | float):
        raise turn.error("it holds something other than text. Leave this question out.")
    return str(content).strip()
