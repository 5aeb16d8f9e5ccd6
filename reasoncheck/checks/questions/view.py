"""How questions are shown."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from reasoncheck.checks.questions.metrics import ACCURACY
from reasoncheck.core.record import Record
from reasoncheck.core.view import Chart, Exchange, Facet, Gauges, Grid, View, stored_prompt

_KINDS = {
    "choice": "A choice",
    "number": "A number",
    "yes_no": "Yes or no",
    "math": "An expression",
    "text": "Short text",
}


class QuestionView(View):
    facets = (Facet("answer_kind", "Kind of answer", lambda record: record["type"], _KINDS),)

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
        yield Gauges("Accuracy against chance", [ACCURACY])
        kinds = ["kind"] if len({record["type"] for record in records}) > 1 else []
        named = dict.fromkeys(name for r in records for name in r.data.get("groups", ()))
        for name in (*kinds, *named):
            yield Grid(f"Accuracy by {name}", name, {ACCURACY: "Right"})
