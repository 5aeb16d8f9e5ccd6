"""How the thinking check is shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reasoncheck.checks.thinking import metrics
from reasoncheck.checks.thinking.case import COUNTERPART, UNRELATED
from reasoncheck.checks.thinking.cuts import SHARES
from reasoncheck.core.metric import each
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.core.view import Chart, Exchange, Facet, Series, Tally, View, stored_prompt


def _right_from(record: Record) -> str | None:
    wrong = [at for at, cut in enumerate(record["cuts"]) if not cut["right"]]
    return [*map(str, SHARES), "never"][max(wrong, default=-1) + 1] if record["cuts"] else None


_LABELS = {str(share): f"From {share}% of the thought" for share in SHARES}
_RIGHT_FROM = Facet(
    "right_from",
    "When it is right",
    _right_from,
    _LABELS | {"0": "Even with no thought", "never": "Wrong even with the whole thought"},
)


class ThoughtView(View):
    facets = (_RIGHT_FROM,)
    static = (Path(__file__).with_name("view.js"),)

    def exchanges(self, record: Record) -> Sequence[Exchange]:
        grades = [
            f"after {cut['share']}% of the thought ({cut['tokens']:,} tokens): {_judged(cut)}"
            for cut in record["cuts"]
        ]
        grades += (
            f"after the {role} question's thought: {_judged(record[role])}"
            for role in (COUNTERPART, UNRELATED)
            if role in record.data
        )
        reply = record["outputs"][0]["output"]
        return [
            Exchange(record["question"], reply, record["answer"], grades, stored_prompt(record))
        ]

    def answers(self, record: Record) -> Sequence[object]:
        return [cut["given"] for cut in record["cuts"]]

    def charts(self, records: Sequence[Record]) -> Iterator[Chart]:
        if cases := metrics.thoughtful(records):
            points = {n: list(each(metrics.right_within(n))(cases)) for n in metrics.budgets(cases)}
            chance = max(metrics.chance(cases).values())
            yield Series(
                "Accuracy under a budget of thinking tokens",
                "thinking tokens",
                "right",
                points,
                chance,
            )
            yield Tally("How much of its thought the answer needs", _RIGHT_FROM)


def _judged(forced: Json) -> str:
    if forced["given"] is None:
        return "no answer could be read"
    return f"{forced['given']}, which is {'right' if forced['right'] else 'wrong'}"
