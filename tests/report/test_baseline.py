"""With a baseline, the report says what got worse."""

import json
from dataclasses import replace

from reasoncheck.core.record import Record
from reasoncheck.report.changes import case_changes, metric_changes
from tests.report import runs
from tests.report.runs import OLDER, YOUNGER
from tests.results.made_up import repeated

STRICT = "proofs.strict_accuracy"


def changes(now, before, *gates):
    run = runs.run_of(now, before, settings={"gate": list(gates)})
    metrics = metric_changes(run).values()
    return {name: change for (_, name), change in case_changes(run, metrics).items()}


def lost_in(change):
    return {item.entry.metric.name for item in change.lost}


def test_regressed_cases_come_first_with_old_beside_new(reader):
    before = [*runs.pairs({1, 2}, 4), runs.proof("a"), runs.saliency("s")]
    now = [*runs.pairs({2, 3}, 4), runs.proof("a", runs.SKIPS), runs.saliency("s", term=0.1)]
    same = [runs.proof(f"t{n}") for n in range(4)]
    settings = {"gate": [f"no_regression({STRICT})"]}
    page = reader.open(runs.run_of(now + same, before + same, settings=settings))
    assert reader.listed()[:6] == ["p1", "a", "s-original", "p0", "p2", "p3"]
    summary = "Of 10 cases, 3 regressed, 1 improved and 6 got the same reply."
    assert summary in page.inner_text("#baseline")
    assert "cases are too few to rule out" in page.inner_text(".gates .warning")

    flipped = reader.evidence("p1").locator(".stack > .panel").nth(1)
    assert flipped.locator(".panel h4").all_inner_texts() == ["Baseline", "This run"]
    assert flipped.locator("pre").all_inner_texts() == [YOUNGER, OLDER]
    proofs = reader.evidence("a").locator(".steps").all()
    assert [steps.locator("li").count() for steps in proofs] == [5, 4, 5]
    assert reader.evidence("s-original").locator(".positive small").all_inner_texts()[::2] == [
        "+2.00",
        "+0.10",
    ]
    assert reader.follow(page.get_by_role("link", name="Show the 1 lost")) == ["a"]


def test_a_case_that_missed_both_times_regresses_only_in_a_gated_metric():
    before, now = [runs.proof("a", f"{runs.GOLD} False")], [runs.proof("a", runs.BRANCHES)]
    assert changes(now, before)["a"].kind == "changed"
    assert changes(now, before, f"no_regression({STRICT})")["a"].kind == "regressed"


def test_a_gate_on_one_group_names_its_cases():
    metric = f"{STRICT}[hops=2]"
    found = changes([runs.proof("a", runs.SKIPS)], [runs.proof("a")], f"no_regression({metric})")
    assert metric in lost_in(found["a"])


def test_of_lost_twins_only_the_wrong_one_of_the_repeat_that_lost_is_blamed():
    right, slipped = runs.twins("t"), runs.twins("t", f"So {runs.RIGHT}", runs.SKIPS)
    before, now = repeated(right, right), repeated(right, slipped)
    found = changes(now, before, "no_regression(proofs.consistency)")
    assert [change.kind for change in found.values()] == ["same", "same", "changed", "regressed"]
    assert [name for name, change in found.items() if change.lost] == ["t-b#2"]
    assert {"proofs.consistency", "proofs.always_right"} <= lost_in(found["t-b#2"])
    assert [name for name, change in changes(before, now).items() if change.gained] == ["t-b#2"]


def test_a_cases_place_in_a_shard_or_among_repeats_is_no_change():
    before = runs.pairs({0}, 2)
    now = [replace(r, data={**r.data, "position_in_run": 7}) for r in repeated(before)]
    assert [change.kind for change in changes(now, before).values()] == ["same", "same"]


def test_a_record_is_the_same_after_a_trip_through_json():
    before = [runs.pair("a"), runs.proof("b"), runs.saliency("c")]
    now = [Record.from_json(json.loads(json.dumps(record.to_json()))) for record in before]
    assert [change.kind for change in changes(now, before).values()] == ["same"] * 3


def test_an_error_is_not_a_regression():
    found = changes([runs.ungraded_pair("p0", "error", "timed out")], runs.pairs({0}, 1))
    assert (found["p0"].kind, found["p0"].lost) == ("ungraded", [])


def test_only_a_change_beyond_chance_is_called_worse():
    def direction(right):
        run = runs.run_of(runs.pairs(right, 8), runs.pairs(range(8), 8))
        return metric_changes(run)["counterfactual.consistency"].direction[1]

    assert [direction(range(n)) for n in (8, 4, 3)] == ["no change", "may be noise", "worse"]


def test_the_page_says_where_the_losses_are_what_is_new_and_what_was_used(reader):
    def pairs(lost):
        flipped = [OLDER if n in lost else YOUNGER for n in range(40)]
        return [runs.pair(f"p{n}", OLDER, flipped[n], dataset="ab"[n >= 12]) for n in range(40)]

    origin = {"name": "dev.json", "sha256": "ab", "notes": ["Two rows have no date."]}
    run = runs.run_of(
        [*pairs(range(12)), runs.proof("a")],
        pairs(()),
        model={"details": {"Context": 4096}},
        tokens={"prompt": 1200, "reply": 34},
        case_sets={"counterfactual": {"origins": [origin]}},
    )
    page = reader.open(run)
    assert 'losses gather where dataset is "a"' in page.inner_text("#verdict")
    link = page.get_by_role("link", name="Show the 12 cases")
    assert reader.follow(link) == [f"p{n}" for n in range(12)]
    assert "The check Proofs is new" in page.inner_text("#baseline")
    assert "A case regressed if it passed in the baseline" in page.inner_text("#baseline")
    assert "Two rows have no date." in page.inner_text("#metrics")
    for fact in ("Tokens 1,200 in prompts, 34 in replies", "Context 4096"):
        assert fact in " ".join(page.inner_text("#repeat").split())
