"""What a run knows about one case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from typing import Any, Literal, NamedTuple

from reasoncheck.core.row import Json, Row
from reasoncheck.replies.causes import Cause
from reasoncheck.replies.loops import Loop
from reasoncheck.replies.thinking import split_reply

Status = Literal["passed", "missed", "error", "skipped"]
STATUSES: tuple[Status, ...] = ("passed", "missed", "error", "skipped")

# The keys and indexes that lead to a value in a record's data.
Place = tuple[str | int, ...]

_ENVELOPE = ("check", "id", "status", "explanation", "unit", "digest", "graded")
_OF_REPLIES = ("cause", "replies")
_OWN = "own_fields"
_HIDDEN = "case_fields"


class Reply(NamedTuple):
    """One of a case's replies, in the form that every check shares.

    `at` is where the record's data has the text, which is then not stored a second time.
    `answered` and `abandoned_at` are those of the check's `Reading`, and None if it gave none.
    """

    text: str
    at: Place | None = None
    finish: str | None = None
    loop: Loop | None = None
    answered: bool | None = None
    abandoned_at: int | None = None

    def to_json(self) -> Json:
        place = {"at": list(self.at)} if self.at else {"text": self.text}
        marks = {
            "loop": self.loop and self.loop._asdict(),
            "answered": self.answered,
            "abandoned_at": self.abandoned_at,
        }
        known = {key: value for key, value in marks.items() if value is not None}
        return {**place, "finish": self.finish, **known}

    @classmethod
    def from_json(cls, row: Json, data: Mapping[str, Any]) -> "Reply":
        at = tuple(row["at"]) if "at" in row else None
        text: Any = reduce(getitem, at, data) if at else row["text"]
        loop = Loop(**row["loop"]) if "loop" in row else None
        return cls(text, at, row["finish"], loop, row.get("answered"), row.get("abandoned_at"))


@dataclass(frozen=True, slots=True)
class Record:
    """One line of `cases.jsonl`.

    `data` holds the case's own fields and, when `graded`, the outputs, their grades and the
    `prompts`. `record["outcome"]` reads it. Cases with one `unit` are not independent of each
    other. `digest` names the case's content, so that two runs can be matched. A miss that has
    `replies` has a `cause`. A field of `data` that has the name of one of these, and another
    value, is stored under `own_fields`.
    """

    check: str
    id: str
    status: Status
    explanation: str
    unit: str
    digest: str
    graded: bool
    data: Mapping[str, Any] = field(default_factory=dict)
    replies: tuple[Reply, ...] = ()
    cause: Cause | None = None

    def __getitem__(self, key: str) -> Any:
        if key in self.data or key not in (*_ENVELOPE, *_OF_REPLIES):
            return self.data[key]
        return getattr(self, key)

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def looped(self) -> bool:
        """Whether a reply ends by repeating itself, even after an answer."""
        return any(reply.loop for reply in self.replies)

    @property
    def cut_off(self) -> bool:
        """Whether the token limit ended a reply that was not in a loop, so that more might help."""
        loops = sum(reply.finish == "length" for reply in self.replies if reply.loop)
        return self.data.get("cut_off", 0) not in (0, loops)

    def to_json(self) -> Json:
        row = {key: getattr(self, key) for key in _ENVELOPE}
        own = {k: self.data[k] for k in _ENVELOPE if self.data.get(k, row[k]) != row[k]}
        own |= {key: self.data[key] for key in _OF_REPLIES if key in self.data}
        if self.cause:
            row["cause"] = self.cause
        row.update((k, v) for k, v in self.data.items() if k not in _ENVELOPE and k not in own)
        if self.replies:
            row["replies"] = [reply.to_json() for reply in self.replies]
        if own:
            row[_OWN] = own
        return row

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> "Record":
        envelope = {key: row[key] for key in _ENVELOPE}
        ours = (*_ENVELOPE, _OWN, *(_OF_REPLIES if _has_replies(row) else ()))
        data = {key: value for key, value in row.items() if key not in ours} | (row.get(_OWN) or {})
        if "replies" not in ours:
            return cls(**envelope, data=data)
        replies = tuple(Reply.from_json(reply, data) for reply in row["replies"])
        return cls(**envelope, data=data, replies=replies, cause=row.get("cause"))


def shows_thinking(records: Sequence[Record]) -> bool:
    """Whether a reply has a thought with words in it. A few hundred records speak for all."""
    texts = (reply.text for r in records[:: len(records) // 200 + 1] for reply in r.replies)
    return any(text[a:b].strip() for text in texts for a, b, _ in split_reply(text).thoughts)


def own_row(row: Row) -> Row:
    """A stored record as its check wrote it, with any `own_fields` back under their names."""
    fields = row.fields
    if _has_replies(fields):
        fields = {key: value for key, value in fields.items() if key not in _OF_REPLIES}
    return Row({**fields, **(row.nested(_OWN, dict) or {})}, row.where)


def case_row(row: Row) -> Row:
    """A stored record as its case wrote it, with any fields that its result or its run hid."""
    own = own_row(row)
    return Row({**own.fields, **(own.nested(_HIDDEN, dict) or {})}, row.where)


def overlaid(data: Mapping[str, Any], new: Mapping[str, Any]) -> Json:
    """A case's fields with others added. One that they hide is kept under `case_fields`."""
    hidden = {key: data[key] for key in new if data.get(key, new[key]) != new[key]}
    kept = hidden | data.get(_HIDDEN, {})
    return {**data, **new, **({_HIDDEN: kept} if kept else {})}


def _has_replies(row: Mapping[str, Any]) -> bool:
    """In a case file, or a record of an earlier release, `replies` and `cause` are a check's."""
    match row:
        case {"graded": True, "replies": [{"finish": _} as first, *_]}:
            return first.keys() <= set(Reply._fields) and ("at" in first) != ("text" in first)
    return False
