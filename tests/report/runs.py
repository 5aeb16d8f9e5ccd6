"""Runs made of invented cases and scripted replies, graded by the real checks."""

from reasoncheck import registry
from reasoncheck.core.digest import digest
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from reasoncheck.results import folder
from reasoncheck.results.records import graded_record, ungraded_record
from reasoncheck.results.run import Manifest, StoredRun
from reasoncheck.results.verdict import judge

OLDER, YOUNGER = "Ada Quill", "Bram Tolley"
GOLD = "Kit is a wimpus. Wimpuses are gimpuses. Kit is a gimpus. Gimpuses are brave. Kit is brave."
RIGHT = f"{GOLD} True"
BRANCHES = "Kit is a wimpus. Each wimpus is hollow. Kit is hollow. Kit is not brave. False"
SKIPS = "Kit is a wimpus. Wimpuses are gimpuses. Gimpuses are brave. Kit is brave. True"
_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def _case(check, row):
    return registry.catalog().checks[check].case_from_row(Row(row, "a test"))


def _graded(check, case, outputs):
    result = registry.catalog().checks[check].grade(case, outputs, Settings())
    return graded_record(check, case, outputs, result)


def _mark(name):
    """Words that tell the cases of two ids apart, since copies would count as one."""
    return f" See {digest(name)[:8].translate(_LETTERS)}."


def pair_row(name, **fields):
    return {
        "id": name,
        "context": f"{OLDER} was born in 1901. {YOUNGER} was born in 1950.{_mark(name)}",
        "question": f"Who is older, {OLDER} or {YOUNGER}?",
        "flipped_question": f"Who is younger, {OLDER} or {YOUNGER}?",
        "term": "older",
        "answer": OLDER,
        "flipped_answer": YOUNGER,
        **fields,
    }


def pair(name, *replies, **fields):
    texts = replies or (OLDER, YOUNGER)
    outputs = [Output(text, "stop", f"prompt {n} of {name}") for n, text in enumerate(texts)]
    return graded_pair(name, outputs, **fields)


def graded_pair(name, outputs, **fields):
    return _graded("counterfactual", _case("counterfactual", pair_row(name, **fields)), outputs)


def pairs(right, total):
    """Pairs p0, p1 and so on, of which those whose numbers are in `right` pass."""
    return [pair(f"p{n}", OLDER, YOUNGER if n in right else OLDER) for n in range(total)]


def ungraded_pair(name, status, why):
    return ungraded_record("counterfactual", _case("counterfactual", pair_row(name)), status, why)


def proof(name, reply=RIGHT, **fields):
    row = {
        "id": name,
        "context": "Wimpuses are gimpuses. Each wimpus is hollow. Gimpuses are brave. "
        "Kit is a wimpus.",
        "query": "True or false: Kit is brave.",
        "gold_proof": GOLD,
        "answer": "True",
        **fields,
    }
    return _graded("proofs", _case("proofs", row), [Output(reply, "stop", f"prompt of {name}")])


def twins(name, first=RIGHT, second=RIGHT):
    return [
        proof(f"{name}-a", first, unit=name, twin=f"{name}-b"),
        proof(f"{name}-b", second, unit=name, twin=f"{name}-a"),
    ]


def saliency(name, reply=OLDER, *, term=2.0, error=0.0):
    """The term scores `term` and every other judged word 0.25. A large error is inconclusive."""
    case = _case("saliency", {"pair": pair_row(name), "flipped": False})
    scores = [{"positive": term, "negative": 0.25}.get(word.partition) for word in case.words]
    attribution = {"scores": scores, "error": error, "steps": 16}
    outputs = [Output(reply, "stop", f"prompt of {name}"), Output(attribution=attribution)]
    return _graded("saliency", case, outputs)


def users_test(name, reply, failure=""):
    nodeid = f"evals/test_sums.py::{name}"
    data = {"nodeid": nodeid, "failure": failure, "exchanges": [{"prompt": "2+2?", "reply": reply}]}
    status = "missed" if failure else "passed"
    return Record("sums", nodeid, status, failure or "the test passed", nodeid, "d", True, data)


def run_of(records, baseline=None, *, model=None, settings=None, **fields):
    fields.setdefault("complete", True)
    fields.setdefault("missed_tests", sum(record.status == "missed" for record in records))
    manifest = Manifest({"name": "new", "backend": "hf", **(model or {})}, settings or {}, **fields)
    earlier = baseline and StoredRun("old", Manifest({"name": "old"}, {}, complete=True), baseline)
    return judge(registry.catalog(), manifest, records, earlier)


def saved(path, records, **fields):
    """A run folder, whose model is named after it."""
    run = run_of(records, model={"name": path.name, **fields.pop("model", {})}, **fields)
    folder.write(path, run, lambda _: "")
    return path
