"""Whole replies in the styles of chat models. They are model-written and model-labelled.

In `replies/PROBLEM.txt` each reply follows a line "=== VERDICT ANSWER FIRST_MISTAKE: title", where
"-" stands for none.
"""

import re
from pathlib import Path

import pytest

from tests.proofs.helpers import CASES, CHAIN, REFUTATION, grade, problem

WITH_DECOY = f"{CHAIN.context} Jo is a zelpus."
PROBLEMS = {
    "chain": problem(WITH_DECOY, CHAIN.query, CHAIN.gold_proof, "False"),
    "negated-query": problem(WITH_DECOY, "True or false: Kit is not salty.", CHAIN.gold_proof),
    "or-elim": CASES,
    "contradiction": REFUTATION,
    "two-refutations": problem(
        "Everything that is a dimpus or a gompus is a felpus. Kit is not a felpus.",
        "Prove: Kit is not a dimpus and Kit is not a gompus.",
        "".join(
            f"Assume Kit is a {kind}. Kit is a dimpus or a gompus. Everything that is a dimpus or "
            "a gompus is a felpus. Kit is a felpus. This contradicts with Kit is not a felpus. "
            f"Kit is not a {kind}.\n\n"
            for kind in ("dimpus", "gompus")
        )
        + "Kit is not a dimpus and Kit is not a gompus.",
    ),
    "and-intro": problem(
        "Every tall dimpus is a gompus. Kind gompuses are salty. Mean dimpuses are not salty. "
        "Kit is a dimpus. Kit is tall. Kit is kind.",
        "True or false: Kit is salty.",
        "Kit is a dimpus. Kit is tall. Kit is a tall dimpus. Every tall dimpus is a gompus. "
        "Kit is a gompus. Kit is kind. Kit is a kind gompus. Kind gompuses are salty. "
        "Kit is salty.",
    ),
    "and-elim": problem(
        "Each dimpus is a gompus and kind. Gompuses are tall and not salty. Zelpuses are salty. "
        "Kit is a dimpus.",
        "True or false: Kit is salty.",
        "Kit is a dimpus. Each dimpus is a gompus and kind. Kit is a gompus and kind. "
        "Kit is a gompus. Gompuses are tall and not salty. Kit is tall and not salty. "
        "Kit is not salty.",
        "False",
    ),
    "or-intro": problem(
        "Everything that is a dimpus or a zelpus is a gompus. Everything that is tall or a gompus "
        "is salty. Zelpuses are kind. Kit is a dimpus.",
        "True or false: Kit is salty.",
        "Kit is a dimpus. Kit is a dimpus or a zelpus. Everything that is a dimpus or a zelpus is "
        "a gompus. Kit is a gompus. Kit is tall or a gompus. Everything that is tall or a gompus "
        "is salty. Kit is salty.",
    ),
    "numbers": problem(
        "Each twin prime is a prime number. Prime numbers are whole numbers. Whole numbers are not "
        "fractional. Every half is fractional. 41 is a twin prime.",
        "True or false: 41 is fractional.",
        "41 is a twin prime. Each twin prime is a prime number. 41 is a prime number. "
        "Prime numbers are whole numbers. 41 is a whole number. Whole numbers are not fractional. "
        "41 is not fractional.",
        "False",
    ),
}


def replies():
    for name, case in PROBLEMS.items():
        text = (Path(__file__).parent / "replies" / f"{name}.txt").read_text(encoding="utf-8")
        _, *parts = re.split(r"^=== (.*?): (.*)\n", text, flags=re.MULTILINE)
        for expected, title, reply in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            yield pytest.param(case, reply.strip(), expected, id=f"{name}: {title}")


@pytest.mark.parametrize(("case", "reply", "expected"), list(replies()))
def test_verdict_answer_and_first_mistake(case, reply, expected):
    result = grade(case, reply, "stop")
    found = f"{result.verdict} {result.given_answer or '-'} {result.first_mistake or '-'}"
    assert found == expected, result.explanation
