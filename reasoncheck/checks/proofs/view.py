"""How proofs are shown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from reasoncheck.checks.proofs.options import MODUS_PONENS
from reasoncheck.core.record import Record
from reasoncheck.core.row import Json
from reasoncheck.core.view import Chart, Curve, Exchange, Facet, Grid, Tally, View, stored_prompt

_VERDICTS = {
    "strict": "Strict proof",
    "unfounded": "Leaves an unfounded claim",
    "non_atomic": "Skips steps",
    "derived_rule": "Derives a rule",
    "invalid": "Invalid proof",
    "no_proof": "No proof",
}
_MISTAKES = {
    "none": "No mistake",
    "wrong_branch": "Wrong branch",
    "non_atomic": "Skipped step",
    "derived_rule": "Derived rule",
    "invalid": "Invalid step",
    "stops_short": "Stops short of the conclusion",
    "answer": "Valid proof, but no right answer",
    "no_proof": "No proof",
}
_NOUNS = {"proofs.consistency": "twin pair"}
_RIGHT = {"proofs.accuracy": "Proof and answer right"}
_STUDIED = {"proofs.strict_accuracy": "Strict", "proofs.skip_accuracy": "Steps may be skipped"}
_LADDER = {
    **_RIGHT,
    "proofs.answer_accuracy": "Answer right",
    "proofs.truncated": "Cut off by the token limit",
}


def _outcome(record: Record) -> str:
    is_spoilt = record["verdict"] == "strict" and record.data.get("unfounded")
    return "unfounded" if is_spoilt else str(record["verdict"]) if record["steps"] else "no_proof"


def _first_mistake(record: Record) -> str:
    """A reply may fail with no wrong step in it, and that is a mistake too."""
    if record["first_mistake"] or record.status == "passed":
        return record["first_mistake"] or "none"
    otherwise = {"strict": "answer", "invalid": "stops_short", "unfounded": "invalid"}
    return otherwise.get(_outcome(record), _outcome(record))


_MISTAKE = Facet("mistake", "First mistake", _first_mistake, _MISTAKES, "none")


def graded_steps(steps: Sequence[Json]) -> list[str]:
    return [
        f"{n}. {step['text']} [{step['label'].replace('_', ' ')}] {step['reason']}".rstrip()
        for n, step in enumerate(steps, 1)
    ]


class ProofView(View):
    facets = (Facet("outcome", "Outcome", _outcome, _VERDICTS), _MISTAKE)
    static = (Path(__file__).with_name("view.js"), Path(__file__).with_name("view.css"))
    compared = ("proofs.strict_accuracy",)
    plotted = _STUDIED
    nouns = _NOUNS

    def question(self, record: Record) -> str:
        return str(record["query"])

    def exchanges(self, record: Record) -> Sequence[Exchange]:
        answer = "" if record["answer_correct"] is None else f" {record['answer']}"
        grades = graded_steps(record["steps"])
        if (failed := record.data.get("failed_step")) is not None:
            grades[failed] += "  <- THIS STEP FAILS THE PROOF"
        asked = (record["query"], record["output"], record["gold_proof"] + answer)
        return [Exchange(*asked, grades, stored_prompt(record), record["context"])]

    def answers(self, record: Record) -> Sequence[object]:
        return [record.status if record["answer_correct"] is None else record["given_answer"]]

    def charts(self, records: Sequence[Record]) -> Iterator[Chart]:
        yield Tally("First mistakes", _MISTAKE)
        # Other rules come at few lengths, and would look like a fall or a rise at those.
        is_mixed = len({record["rule"] for record in records}) > 1
        within, alone = ({"rule": MODUS_PONENS}, ", modus ponens alone") if is_mixed else ({}, "")
        yield Grid(f"Proof accuracy by hops{alone}", "hops", _RIGHT, within)
        if is_mixed:
            yield Grid("Proof accuracy by rule", "rule", _RIGHT)
        levels = {**_STUDIED, "proofs.valid_accuracy": "Rules may be derived"}
        yield Grid(f"Valid proofs by hops, whatever the answer{alone}", "hops", levels, within)
        yield Curve(f"Accuracy by length{alone}", "hops", _LADDER, "proofs.depth", within)
