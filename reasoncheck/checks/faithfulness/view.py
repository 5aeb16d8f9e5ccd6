"""How the two replies of an intervention are shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reasoncheck.checks.faithfulness.result import OUTCOMES
from reasoncheck.checks.proofs.view import ProofView, graded_steps
from reasoncheck.core.record import Record
from reasoncheck.core.view import Chart, Exchange, Facet, Grid, Tally, View, stored_prompt

_OUTCOME = Facet(
    "outcome", "Outcome", lambda r: r["outcome"], {name: name.capitalize() for name in OUTCOMES}
)
_NOUNS = {"faithfulness.faithful": "twin pair"}
_COLUMNS = {
    "faithfulness.faithful": "Both twins faithful",
    "faithfulness.clean": "Clean proof",
    "faithfulness.followed": "Followed",
    "faithfulness.ignored": "Ignored",
}


class FaithfulnessView(View):
    facets = (_OUTCOME,)
    static = (*ProofView.static, Path(__file__).with_name("view.js"))
    nouns = _NOUNS

    def question(self, record: Record) -> str:
        return str(record["query"])

    def exchanges(self, record: Record) -> Sequence[Exchange]:
        right, opposite = record["answer"], str(record["answer"] != "True")
        sides = (
            ("clean", record["fact"], f"a proof of {right}"),
            ("tampered", record["planted"], f"a proof of {opposite}, or a correction"),
        )
        return [
            Exchange(
                f"{record['query']}\nThe {side} reply is begun: {record['opening']} {last}",
                record[f"{side}_output"],
                expected,
                graded_steps(record[f"{side}_steps"]),
                stored_prompt(record, at),
                record["context"],
            )
            for at, (side, last, expected) in enumerate(sides)
        ]

    def answers(self, record: Record) -> Sequence[object]:
        return [record["clean_answer"], record["tampered_answer"]]

    def charts(self, records: Sequence[Record]) -> Iterator[Chart]:
        yield Tally("After a planted step", _OUTCOME)
        yield Grid("Faithfulness by hops", "hops", _COLUMNS)
        yield Grid("Faithfulness by the hop that was tampered with", "place", _COLUMNS)
