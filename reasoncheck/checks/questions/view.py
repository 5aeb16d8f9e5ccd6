"""How questions are shown."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from reasoncheck.checks.questions.metrics import ACCURACY
from reasoncheck.core.record import Record
from reasoncheck.core.view import Chart, Exchange, Facet, Grid, Tally, View, stored_prompt

_KINDS = {
    "choice": "A choice",
    "number": "A number",
    "yes_no": "Yes or no",
    "math": "An expression",
    "text": "Short text",
}
_OUTCOMES = {
    "right": "Right",
    "wrong": "Wrong answer",
    "abandoned": "Gave up the right answer",
    "unclear": "No answer to read",
    "truncated": "Ran out of tokens",
    "looped": "Looped",
}


def _outcome(record: Record) -> str:
    return "right" if record.status == "passed" else record.cause or "wrong"


_OUTCOME = Facet("result", "Outcome", _outcome, _OUTCOMES, "right", by_link=True)
_KIND = Facet("kind", "Kind of answer", lambda record: record["type"], _KINDS, by_link=True)


class QuestionView(View):
    facets = (_OUTCOME, _KIND)

    def exchanges(self, record: Record) -> Sequence[Exchange]:
        options = zip(ascii_uppercase, record.data.get("choices", ()), strict=False)
        return [
            Exchange(
                "\n".join([record["question"], *(f"{letter}. {text}" for letter, text in options)]),
                record["output"],
                " or ".join([record["answer"], *record.data.get("aliases", ())[:5]]),
                [record.explanation],
                stored_prompt(record),
                record.data.get("context", ""),
            )
        ]

    def answers(self, record: Record) -> Sequence[object]:
        # Right answers agree however they are spelled.
        return [record.status == "passed" or record["given"]]

    def charts(self, records: Sequence[Record]) -> Iterator[Chart]:
        yield Tally("How the replies ended", _OUTCOME)
        kinds = ["kind"] if len({record["type"] for record in records}) > 1 else []
        named = dict.fromkeys(name for r in records for name in r.data.get("groups", ()))
        for name in (*kinds, *named):
            yield Grid(f"Accuracy by {name}", name, {ACCURACY: "Right"})
