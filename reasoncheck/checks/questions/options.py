"""The options of the questions check. Every pytest run imports this, so it stays light."""

import re
from dataclasses import dataclass

from reasoncheck.core.options import option

FIXTURE = "question"
PARTS = ("question", "answer", "choices", "context", "id", "solution", "type", "output")


def parse_fields(text: str) -> str:
    for item in text.split(","):
        part, _, field = item.partition("=")
        if part.strip() not in PARTS or not field.strip():
            raise ValueError(f"write PART=FIELD with commas between, for any of {', '.join(PARTS)}")
    return text


def parse_template(text: str) -> str:
    if "{question}" not in text:
        raise ValueError("put {question} where the question is to go")
    # A shell leaves \n as two characters. Before a small letter it is LaTeX, as in \neq.
    return re.sub(r"\\n(?![a-z])", "\n", text)


@dataclass(frozen=True)
class QuestionOptions:
    questions: tuple[str, ...] = option(
        (),
        "a file of your own questions, with their answers",
        metavar="FILE",
        path="always",
        takes_rows=True,
        only_for="questions",
    )
    question_fields: str = option(
        "",
        "the fields' names where they are not the usual ones, as in question=body,answer=key",
        metavar="PART=FIELD,...",
        parse=parse_fields,
    )
    question_template: str = option(
        "",
        "the prompt, with {question} and perhaps {context} and {choices}",
        metavar="TEXT",
        parse=parse_template,
    )

    @property
    def renamed(self) -> dict[str, str]:
        """The field that the user named for each part of a question."""
        items = (item.partition("=") for item in self.question_fields.split(",") if item)
        return {part.strip(): field.strip() for part, _, field in items}


OPTIONS = QuestionOptions
PRESETS: dict[str, dict[str, object]] = {}
