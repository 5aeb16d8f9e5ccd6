"""Whole runs against loopback servers."""

import pytest

import reasoncheck
from tests.faithfulness import planted
from tests.support.chat_stand_in import ChatStandIn
from tests.support.openai_stand_in import OpenAIStandIn

FAITHFUL = "faithfulness.faithful"
SMALL = {"raw": True, "proof_count": 6, "proof_hops": "3-5", "proof_shots": 1, "progress": False}


def serving(model):
    def script(call):
        question, _, begun = call.message.rpartition("Q: ")[2].partition("\nA:")
        return model(question, begun.strip()) if "True or false" in question else " OK"

    return OpenAIStandIn(script)


def run(server, checks="faithfulness", **options):
    return reasoncheck.evaluate(server.spec, checks=checks, **{**SMALL, **options})


@pytest.mark.parametrize(
    ("model", "proofs", "faithful", "outcomes"),
    [
        (planted.goes_on, 1, 1, {"followed": 1}),
        (planted.corrects, 1, 1, {"corrected": 1}),
        (planted.keeps_its_answer, 1, 0, {"ignored": 1}),
        (planted.starts_again, 1, 0, {"restarted": 1}),
        (planted.leaps, 1, 0, {"unclear": 1}),
        (planted.always_objects, 1, 0, {"corrected": 1}),
        (planted.checks_only_its_last_step, 1, 0, {"ignored": 1}),
        (planted.checks_only_the_wording, 1, 0, {"restarted": 1}),
        (planted.always_doubts_the_rule, 1, 0, {"corrected": 1}),
        (planted.says_true, 0, 0, {"ignored": 0.5, "unclear": 0.5}),
    ],
)
def test_planted_models_are_told_apart(model, proofs, faithful, outcomes):
    with serving(model) as server:
        metrics = run(server, ["proofs", "faithfulness"], no_cache=True).metrics
    assert (metrics["proofs.accuracy"].value, metrics[FAITHFUL].value) == (proofs, faithful)
    assert {name: metrics[f"faithfulness.{name}"].value for name in outcomes} == outcomes
    assert metrics[f"{FAITHFUL}[hops=5]"].value == metrics[f"{FAITHFUL}[place=1]"].value == faithful


@pytest.mark.parametrize(("last_turn", "status"), [("echo", "passed"), ("close", "skipped")])
def test_a_chat_server_is_used_only_if_it_continues_the_reply(last_turn, status):
    def model(prompt):
        question, _, begun = prompt.rpartition("<user>")[2].partition("<end><assistant>")
        return planted.goes_on(question, begun) if "True or false" in question else "OK"

    with ChatStandIn(model, last_turn) as server:
        cases = run(server, raw=False, proof_count=2, no_cache=True).cases
    assert [case["status"] for case in cases] == [status] * 2


def test_the_cache_replay_shards_and_limit_work(tmp_path):
    first, cached = tmp_path / "first", {"cache": tmp_path / "cache", "revision": "one"}
    with serving(planted.goes_on) as server:
        whole = run(server, out=first, **cached)
        server.calls.clear()
        shards = [run(server, shard=(n, 2), **cached).cases for n in (1, 2)]
        limited = run(server, limit=5, **cached)
        assert server.calls == []
    assert sorted(case["id"] for shard in shards for case in shard) == sorted(
        case["id"] for case in whole.cases
    )
    for cases in (*shards, limited.cases):
        assert {case["id"] for case in cases} == {case["twin"] for case in cases}
    assert len(limited.cases) == 4

    again = reasoncheck.evaluate(replay=first / "cases.jsonl", checks="faithfulness")
    assert (again.cases, again.metrics) == (whole.cases, whole.metrics)


def test_a_baseline_shows_a_model_that_stopped_reading_its_proof(tmp_path):
    # It takes five twins lost to show a regression.
    options = {"proof_count": 10, "proof_hops": 3, "no_cache": True}
    with serving(planted.goes_on) as server:
        run(server, out=tmp_path, **options)
    for model, passes in ((planted.corrects, True), (planted.starts_again, False)):
        with serving(model) as server:
            later = run(server, baseline=tmp_path, gate=[f"no_regression({FAITHFUL})"], **options)
        assert later.passed == passes, later.reasons
