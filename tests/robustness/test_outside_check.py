"""A check of a user's own comes in by the same door as pairs and proofs."""

import pickle
import re
from dataclasses import dataclass, replace

import pytest

import reasoncheck
from reasoncheck import registry
from reasoncheck.cli import main


@dataclass(frozen=True)
class Sum(reasoncheck.SimpleCase):
    left: int
    right: int
    # A variant's record has a field of this name too.
    role: str = "pupil"


class Sums(reasoncheck.Check[Sum]):
    name = "sums"
    fixture = "addition"
    case_type = Sum

    def cases(self, settings):
        return [Sum(str(n), 20 + n, n) for n in range(12)]

    def prompt(self, case):
        return f"As a {case.role}, what is {case.left} + {case.right}?"

    def passes(self, case, reply):
        return reply == str(case.left + case.right)

    def variants(self, case):
        return {
            "swapped": replace(case, left=case.right, right=case.left),
            "larger": replace(case, left=case.left + 100),
        }


def larger_first(messages):
    found = re.fullmatch(r"As a pupil, what is (\d+) \+ (\d+)\?", messages[-1]["content"])
    return str(int(found[1]) + int(found[2])) if found and int(found[1]) > int(found[2]) else "0"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("sums") / "run"
    run = reasoncheck.evaluate(
        larger_first, checks=[Sums(), "robustness"], gate="robustness.sums >= 90%", out=out
    )
    assert not run.passed
    assert (run.metrics["robustness.sums"].count, run.metrics["robustness.sums"].total) == (0, 12)
    assert run.findings["robustness"][0].startswith(
        "Right on 100% of sums cases as written, but on 0% in the variant swapped."
    )
    return out


def test_its_variants_replay(folder):
    run = reasoncheck.evaluate(replay=folder / "cases.jsonl", checks=[Sums(), "robustness"])
    assert run.metrics["robustness.sums[variant=larger]"].value == 1


def test_its_variants_are_shown_without_its_class(folder, capsys):
    assert reasoncheck.load(folder).metrics["robustness.sums"].value == 0
    main(["show", str(folder), "swapped-sums-3"])
    assert "As a pupil, what is 3 + 23?" in capsys.readouterr().out


def test_a_check_that_offers_no_variants_gets_no_headline():
    check = registry.catalog().plus([Sums()]).checks["robustness"]
    names = {metric.name for metric in pickle.loads(pickle.dumps(check)).metrics}
    assert "robustness.sums" in names
    assert "robustness.saliency" not in names
