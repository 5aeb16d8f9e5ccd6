"""Invented records and pairs, and short ways to build and score them."""

import json

from reasoncheck.checks.counterfactual.building.builder import Builder
from reasoncheck.checks.counterfactual.building.flipping import find_terms, flip
from reasoncheck.checks.counterfactual.check import CHECK
from reasoncheck.checks.counterfactual.grading import score
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.terms import STUDY_FLIPS, term_at
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings

ADA, TOM = "Ada Quillon", "Tomas Verhagen"


def record(question=f"Who is older, {ADA} or {TOM}?", answer=ADA, titles=(), **fields):
    """A record in HotpotQA's layout, with a supporting passage for each title."""
    if titles:
        fields = {
            "supporting_facts": [[title, 0] for title in titles],
            "context": [[title, [f"{title} is known."]] for title in titles],
            **fields,
        }
    return {"question": question, "answer": answer, **fields}


def build(*records, **options):
    """The pairs, and the counts of what was left out. NER is off unless it is asked for."""
    builder = Builder(PairOptions(**{"pair_entities": "rules", **options}))
    rows = (Row(fields, f"record {n}") for n, fields in enumerate(records, start=1))
    return list(builder.build(rows, "test")), dict(builder.left_out)


def only_pair(*records, **options):
    pairs, left_out = build(*records, **options)
    assert len(pairs) == 1, left_out
    return pairs[0]


def pair(one=ADA, other=TOM, template="Who is older, {} or {}?", **fields):
    """A pair whose answer is `one`."""
    span = find_terms(template, STUDY_FLIPS)[0]
    return Pair(
        **{
            "id": "p1",
            "context": "",
            "question": template.format(one, other),
            "flipped_question": flip(template, span, STUDY_FLIPS).format(one, other),
            "term": term_at(template, span),
            "answer": one,
            "flipped_answer": other,
            **fields,
        }
    )


def picked(reply, case=None, flipped=False, finish="stop", **settings):
    """The name that a reply picks, or why it picks none."""
    case = case or pair()
    pick = score(case, flipped, Output(reply, finish), Settings(settings)).pick
    return {"answer": case.answer, "flipped_answer": case.flipped_answer}.get(pick, pick)


def graded(case, *replies, **settings):
    outputs = [reply if isinstance(reply, Output) else Output(reply, "stop") for reply in replies]
    return CHECK.grade(case, outputs, Settings(settings))


def record_of(result):
    data = json.loads(json.dumps({**result.pair.to_row(), **result.to_row()}))
    case = result.pair
    return Record(CHECK.name, case.id, result.status, result.explanation, case.unit, "", True, data)


def counts(records):
    """Each metric that observed anything, as (sum, number of observations)."""
    seen = {
        m.name.removeprefix("counterfactual."): [o.value for o in m.observe(records)]
        for m in CHECK.metrics
    }
    return {name: (sum(values), len(values)) for name, values in seen.items() if values}


def write_lines(path, records):
    path.write_text("".join(json.dumps(fields) + "\n" for fields in records))
    return path
