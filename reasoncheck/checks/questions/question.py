"""One question with its key."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from string import ascii_uppercase

from reasoncheck.checks.questions.answers import Key, Kind, number_of
from reasoncheck.core.digest import digest
from reasoncheck.core.row import Json, Row


@dataclass(frozen=True)
class Question:
    """For a choice, `answer` is a letter, A being the first of `choices`.

    `system` and `shots` are the turns of a chat that come before the question. `solution` is the
    worked answer, if the file has one. `groups` maps fields such as "subject" to their values.

    A question from another harness's log has that harness's `harness_score`, from 0 to 1. Where the
    log holds nothing for us to grade, `scored_by_harness` says that this score stands.
    """

    id: str
    question: str
    answer: str
    type: Kind = "text"
    choices: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    context: str = ""
    system: str = ""
    shots: tuple[tuple[str, str], ...] = ()
    solution: str = ""
    groups: Mapping[str, str] = field(default_factory=dict, hash=False)
    harness_score: float | None = None
    scored_by_harness: bool = False

    @property
    def label(self) -> str:
        return self.id

    @property
    def asked(self) -> str:
        """All that the model is told, without the spacing, which tools and editors change."""
        turns = (text for shot in self.shots for text in shot)
        parts = (self.system, *turns, self.context, self.question, *self.choices)
        return json.dumps([" ".join(part.split()) for part in parts])

    @property
    def unit(self) -> str:
        """Copies of a question count as one, and a sample is the same whatever their ids."""
        return "q-" + digest(self.asked)[:12]

    @property
    def plain_answer(self) -> str:
        """The key in a form that is equal for "1,000" and "1000", or "TRUE" and "true"."""
        number = None if self.choices else number_of(self.answer)
        is_bare = number is not None and not self.answer.strip("0123456789+-.,$")
        return str(number) if is_bare else self.answer.casefold()

    @property
    def content(self) -> tuple[str, ...]:
        return (self.asked, self.plain_answer, *sorted(self.aliases))

    @property
    def key(self) -> Key:
        return Key(self.type, self.answer, self.aliases, self.choices)

    @property
    def options(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.choices, strict=False))

    @property
    def option_lines(self) -> list[str]:
        return [f"{letter}. {text}" for letter, text in self.options.items()]

    def worded(self, answer: str) -> str:
        """An answer as a reader would want it: a letter comes with its option."""
        return f"{answer} ({self.options[answer]})" if answer in self.options else answer

    def to_row(self) -> Json:
        """Fields that are empty are left out."""
        row = {**vars(self), "choices": list(self.choices), "aliases": list(self.aliases)}
        row.update(shots=list(map(list, self.shots)), groups=dict(self.groups))
        kept = {name: value for name, value in row.items() if value or name in _REQUIRED}
        return kept if self.harness_score is None else {**kept, "harness_score": self.harness_score}

    @classmethod
    def from_row(cls, row: Row) -> "Question":
        """The question that `to_row` wrote."""
        given = {name: row.fields[name] for name in _NAMES if row.fields.get(name) is not None}
        given.update((name, row.text(name)) for name in _REQUIRED)
        for name in ("choices", "aliases"):
            given[name] = tuple(row.nested(name, list) or ())
        given["shots"] = tuple(map(tuple, row.nested("shots", list) or ()))
        given["groups"] = row.nested("groups", dict) or {}
        return cls(**given)


def is_right(harness_score: float | None) -> bool:
    """Half marks, as for Inspect's "partial", are not enough."""
    return harness_score is not None and harness_score > 0.5


_REQUIRED = ("id", "question", "answer", "type")
_NAMES = tuple(item.name for item in fields(Question))
