"""Several samples of each case, and the tokens that they cost."""

import random
from dataclasses import replace

import pytest

from reasoncheck import registry
from reasoncheck.core.errors import UsageError
from reasoncheck.core.run_options import RunOptions
from reasoncheck.results.gate_syntax import parse_gates
from reasoncheck.results.gates import decide
from reasoncheck.results.preflight import require_options
from reasoncheck.results.summary import summary_json
from tests.report import runs
from tests.results.made_up import records, refusal, repeated, run_of
from tests.results.test_screen import screen
from tests.results.test_verdict import verdicts


def test_each_repeat_is_measured_apart_and_a_case_stays_one_unit():
    def twins(one, other):
        return [
            runs.proof("t-a", one, unit="t", twin="t-b"),
            runs.proof("t-b", other, unit="t", twin="t-a"),
        ]

    right, wrong = runs.RIGHT, runs.BRANCHES
    samples = (twins(right, wrong), twins(right, right), twins(right, right), twins(right, wrong))
    summary, once = (summary_json(runs.run_of(rs)) for rs in (repeated(*samples), samples[0]))
    found = {**summary["metrics"], **summary["breakdowns"]}
    for name, counts in {
        "accuracy": (6, 8),
        "consistency": (2, 4),
        "consistency[hops=2]": (2, 4),
        "always_right": (1, 2),
    }.items():
        assert [found[f"proofs.{name}"][key] for key in ("count", "total", "units")] == [*counts, 1]
    assert found["proofs.consistency"]["chance"] == once["metrics"]["proofs.consistency"]["chance"]
    assert summary["checks"]["proofs"]["findings"][:-2] == once["checks"]["proofs"]["findings"][:-1]
    assert "proofs.always_right" not in once["metrics"]


def test_a_case_that_lacks_a_repeat_is_not_always_right():
    [gate] = run_of(repeated(records([1, 1]), records([1])), "mine.always_right >= 51%").gates
    assert (gate.status, "1 inconclusive" in gate.detail) == ("failed", True)
    assert "--rc-repeats" in run_of(records([1]), "mine.always_right >= 1%").gates[0].detail


@pytest.mark.parametrize(("now", "before"), [(3, 1), (1, 3), (2, 3)])
def test_a_baseline_with_other_repeats_is_compared_on_those_that_both_have(now, before):
    ours, theirs = repeated(*[records([0] * 9)] * now), repeated(*[records([1] * 9)] * before)
    run = run_of(ours, "no_regression(mine.pass_rate)", before=theirs)
    assert (run.gates[0].status, run.gates[0].change.cases) == ("failed", 9 * min(now, before))
    assert all("the same --rc-repeats" in text for text in verdicts(run))


def test_always_right_is_not_compared_with_a_baseline_that_has_no_repeats():
    assert "needs repeats" in refusal("no_regression(mine.always_right)", *[records([1] * 9)] * 2)


def test_a_gate_on_always_right_is_refused_without_repeats():
    gates = parse_gates(registry.catalog(), ["proofs.always_right[hops=2] >= 50%"])
    require_options(gates, RunOptions(repeats=2))
    with pytest.raises(UsageError, match="--rc-repeats"):
        require_options(gates, RunOptions())


def test_paired_gates_keep_their_level_and_their_power_on_sampled_models():
    dice = random.Random(0)
    ease = [0.25 + 0.75 * dice.betavariate(0.5, 0.3) for _ in range(40)]
    gates = parse_gates(
        registry.catalog(), ["no_regression(mine.pass_rate)", "within(mine.pass_rate, 20%)"]
    )

    def model(drop):
        return repeated(*(records([dice.random() < p - drop for p in ease]) for _ in range(4)))

    def failures(drop, trials):
        found = [decide(gates, model(drop), model(0), partial=False) for _ in range(trials)]
        return [sum(d.status == "failed" for d in ds) / trials for ds in zip(*found, strict=True)]

    assert failures(0, 200)[0] <= 0.05
    alarms, not_within = failures(0.2, 60)
    assert alarms > 0.9
    assert not_within >= 0.95


def with_data(made, **data):
    return [replace(record, data={**record.data, **data}) for record in made]


def test_reply_tokens_is_the_mean_of_one_reply():
    made = with_data(runs.pairs({0}, 1), reply_tokens=[10, 20, 30, 40])
    made += with_data([runs.pair("b")], reply_tokens=[100, 100])
    gates = [f"counterfactual.reply_tokens <= {most}" for most in (50, 49)]
    run = runs.run_of(made, settings={"gate": gates}, tokens={"prompt": 1234, "reply": 300})
    assert [(gate.status, gate.against) for gate in run.gates] == [
        ("passed", ()),
        ("failed", ("b",)),
    ]
    assert "tokens: 1,234 in prompts, 300 in replies" in screen(run, verbose=True)


@pytest.mark.parametrize("data", [{}, {"reply_tokens": [None, None]}])
def test_tokens_that_were_not_counted_are_absent_and_pass_no_gate(data):
    gates = ["counterfactual.reply_tokens <= 500"]
    run = runs.run_of(with_data(runs.pairs({0}, 1), **data), settings={"gate": gates})
    assert (run.exit_code, "tokens:" in "".join(screen(run, verbose=True))) == (1, False)
    assert "counterfactual.reply_tokens" not in summary_json(run)["metrics"]


def test_a_misspelt_check_is_not_taken_for_a_users_own():
    with pytest.raises(UsageError, match=r"Did you mean proofs\.reply_tokens"):
        registry.catalog().find("proof.reply_tokens")


@pytest.mark.parametrize(
    ("data", "limit", "warned"),
    [
        ({"cut_off": 1}, 4096, True),
        ({"cut_off": 0}, 4096, False),
        ({"cut_off": 1}, None, False),
    ],
)
def test_a_baseline_cut_off_by_another_limit_gets_a_warning(data, limit, warned):
    before = with_data(runs.pairs((), 2), **data)
    run = runs.run_of(runs.pairs({0, 1}, 2), before, settings={"max_tokens": limit})
    assert [("would flatter" in text) for text in verdicts(run)] == [warned] * 2


def test_counted_replies_do_not_speak_for_uncounted_ones():
    made = with_data([runs.pair("b")], reply_tokens=[1, 1]) + runs.pairs((), 3)
    (gate,) = runs.run_of(made, settings={"gate": ["counterfactual.reply_tokens <= 500"]}).gates
    assert (gate.status, gate.detail) == ("failed", "3 of 5 cases have no count")


def test_a_baseline_without_counts_is_refused_before_the_run():
    gate = "no_regression(counterfactual.reply_tokens)"
    counted = with_data(runs.pairs((), 6), reply_tokens=[1, 1])
    assert not refusal(gate, counted, counted)
    for before in (runs.pairs((), 6), [*counted, runs.pair("b")]):
        assert "length of every reply" in refusal(gate, before, before)


def test_a_pass_says_how_many_cases_were_errors():
    broken = [replace(r, status="error", graded=False) for r in runs.pairs((), 2)]
    run = runs.run_of(broken, settings={"max_errors": 2})
    assert run.verdict == "passed"
    assert "2 of 2 counterfactual cases could not be run" in run.reasons[1]
