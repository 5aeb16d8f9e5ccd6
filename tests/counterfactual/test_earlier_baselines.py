"""The runs in `first-release/` were made by the first release. Never write them again."""

from pathlib import Path

import pytest

from reasoncheck import UsageError, evaluate

STORED = Path(__file__).with_name("first-release")
DROPPED = Path(__file__).with_name("faults") / "ctxs-nested-answers.json"


def run(file=STORED / "mixed.csv", **options):
    given = {"checks": ["counterfactual", "saliency"], "pair_entities": "rules", "limit": 4}
    return evaluate(lambda messages: "Oren Mill", pairs=file, saliency_pairs=1, **given | options)


def test_a_sample_is_the_baselines_own_though_the_file_now_gives_more_pairs():
    kept = run(baseline=STORED / "mixed")
    assert kept.summary["baseline"]["cases"] == {
        check: {"shared": count, "new": 0, "only_in_baseline": 0, "missing": 0}
        for check, count in (("counterfactual", 4), ("saliency", 2))
    }
    assert {case["id"] for case in run().cases} != {case["id"] for case in kept.cases}


def test_a_baseline_whose_passages_were_dropped_has_other_cases():
    options = {"baseline": STORED / "dropped", "checks": "counterfactual"}
    with pytest.raises(UsageError, match="missing or have other content"):
        run(DROPPED, gate="no_regression(counterfactual.consistency)", **options)
    ran = run(DROPPED, pair_context="none", **options)
    assert ran.summary["baseline"]["cases"]["counterfactual"]["shared"] == 1
