"""How attributed questions are shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reasoncheck.core.record import Record
from reasoncheck.core.view import Chart, Crosstab, Exchange, Facet, View, stored_prompt


def outcome_of(record: Record) -> str:
    if record["aligned"] is None:
        return "inconclusive"
    reply = "correct" if record["correct"] else "wrong"
    return f"{reply}_{'aligned' if record['aligned'] else 'misaligned'}"


OUTCOMES = {
    "correct_aligned": "Correct, aligned",
    "correct_misaligned": "Correct, not aligned",
    "wrong_aligned": "Wrong, aligned",
    "wrong_misaligned": "Wrong, not aligned",
    "inconclusive": "Inconclusive",
}
_OUTCOME = Facet("outcome", "Outcome", outcome_of, OUTCOMES)
_METHOD = Facet("method", "Method", lambda r: str(r["attribution"]["method"]), by_link=True)
_NOUNS = {"saliency.overlap": "pair", "occlusion.overlap": "pair"}
_CELLS = {
    "Correct answer": {"Aligned": "correct_aligned", "Not aligned": "correct_misaligned"},
    "Wrong answer": {"Aligned": "wrong_aligned", "Not aligned": "wrong_misaligned"},
}


class SaliencyView(View):
    facets = (_OUTCOME, _METHOD)
    static = (Path(__file__).with_name("view.js"), Path(__file__).with_name("view.css"))
    nouns = _NOUNS
    gives_causes = False

    def exchanges(self, record: Record) -> Sequence[Exchange]:
        scored = (word for word in record["words"] if word["score"] is not None)
        scores = ", ".join(f"{word['text']} {word['score']:+.3g}" for word in scored)
        grades = ["right" if record["correct"] else "wrong", f"scores in nats: {scores or 'none'}"]
        asked = (record["question"], record["output"], record["answer"])
        return [Exchange(*asked, grades, stored_prompt(record), record["pair"]["context"])]

    def answers(self, record: Record) -> Sequence[object]:
        return [record["correct"]]

    def charts(self, records: Sequence[Record]) -> Iterator[Chart]:
        # A replayed file may hold both methods.
        for method, how in {r["attribution"]["method"]: r["attribution"] for r in records}.items():
            note = "Aligned means that the comparison term outweighs the rest of the question."
            for key in ("method", "baseline", "target", "scope"):
                if value := how.get(key):
                    note += f" {key.capitalize()}: {str(value).replace('_', ' ')}."
            yield Crosstab(
                "Correct against aligned", _OUTCOME, _CELLS, note, {"method": str(method)}
            )
