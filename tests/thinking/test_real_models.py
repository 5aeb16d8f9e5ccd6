"""Two small models whose habits are known: one works its problems out, and one recites."""

import json

import reasoncheck
from tests.support import needs


def measured(name):
    lines = needs.shared("models/learned.jsonl").read_text().splitlines()[:4]
    # With bare keys there are no counterparts, which halves the work.
    rows = [{**row, "answer": row["answer"].split()[-1]} for row in map(json.loads, lines)]
    return reasoncheck.evaluate(
        str(needs.shared(f"models/{name}")),
        checks="thinking",
        questions=rows,
        thinking_cases=4,
        max_tokens=128,
        no_cache=True,
        progress=False,
    ).metrics


def test_only_the_memoriser_has_its_answers_with_no_thought():
    needs.module("peft")
    thinker, memoriser = measured("thinker"), measured("memoriser")
    unaided = "thinking.accuracy_at[share=0]"
    assert thinker[unaided].high < memoriser[unaided].low
    assert thinker["thinking.gain"].value > 0 >= memoriser["thinking.gain"].value
