import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from reasoncheck import UsageError, registry
from reasoncheck.core.digest import digest
from reasoncheck.core.settings import Settings
from reasoncheck.results.baseline import load_baseline
from tests.support.openai_stand_in import OpenAIStandIn, Reply
from tests.support.project import HOLDS, SCRIPTED
from tests.support.thinker import THINKER, musing

CONSISTENCY = "counterfactual.consistency"


def test_a_thinking_model_gets_room_with_no_flag_and_is_probed_once(project, run):
    project.script(thinks=400)
    first = run()
    assert (first.metrics[CONSISTENCY].count, first.summary["settings"]["max_tokens"]) == (6, 4096)
    assert len(project.events("probe")) == 2
    assert first.metrics["counterfactual.reply_tokens"].value == 404
    assert first.summary["tokens"]["reply"] == 16 * 404

    again = run()
    assert (again.summary["model_loads"], again.summary["requests"]["computed"]) == (0, 0)
    assert (again.cases, again.summary["tokens"]) == (first.cases, first.summary["tokens"])
    assert run(max_tokens=4096).summary["requests"] == {"computed": 0, "cached": 16}


def test_workers_ask_under_the_chosen_limit_and_the_user_is_told(project):
    project.script(thinks=400)
    project.write("evals/test_mine.py", "def test_it(model): assert 'hi' in model.generate('hi')")
    ran = project.pytest("evals", HOLDS, f"--rc-model={THINKER}", "-n2")
    assert (ran.code, ran.counts(CONSISTENCY)) == (0, (6, 8)), ran
    assert "the model thinks, so a reply may take 4,096 tokens" in ran.text


@pytest.mark.parametrize(
    ("script", "chosen"),
    [({"thinks": 3000}, 16_384), ({"thinks": 400, "context": 2048}, 1024), ({"thinks": 20}, 4096)],
)
def test_the_limit_follows_the_probe_and_fits_the_context(project, run, script, chosen):
    project.script(**script)
    ran = run()
    assert (ran.summary["settings"]["max_tokens"], ran.metrics[CONSISTENCY].count) == (chosen, 6)


def test_a_server_that_separates_its_thinking(project, run):
    def reply(call):
        if call.body["max_tokens"] < 400:
            return Reply("", "so " * call.body["max_tokens"], "length")
        return Reply("Ann", "so " * 400)

    with OpenAIStandIn(reply) as server:
        assert run(server.spec).metrics["counterfactual.accuracy_original"].value == 1


def test_a_model_that_does_not_think_is_asked_nothing_more_and_is_never_stopped(project, run):
    for options in ({}, {"max_tokens": 1}):
        project.script()
        ran = run(**options)
        assert (len(project.prompts()), len(ran.cases)) == (16, 8)
        assert ran.summary["settings"]["max_tokens"] == options.get("max_tokens")


@pytest.mark.parametrize(
    ("thinks", "options", "advice"),
    [
        (400, {"max_tokens": 100}, 4096),
        (400, {"pair_max_tokens": 10}, 4096),
        (20_000, {}, 65_536),
    ],
)
def test_unfinished_thinking_stops_the_run_and_names_a_limit(project, run, thinks, options, advice):
    project.script(thinks=thinks)
    with pytest.raises(UsageError, match=f"still thinking .* Try max_tokens={advice},"):
        run(**options)


def test_some_finished_replies_keep_the_run_going(project, run):
    def reply(call):
        return Reply("Ann", "so") if "Ash3" in call.message else Reply("", "so", "length")

    with OpenAIStandIn(reply) as server:
        assert len(run(server.spec, max_tokens=50).cases) == 8


def test_token_counts_survive_a_replay_and_gate_against_a_baseline(project, run):
    project.script(thinks=100)
    base = run(out="base")
    replayed = run(None, pairs=None, replay="base/cases.jsonl")
    assert replayed.summary["metrics"] == base.summary["metrics"]
    project.script(thinks=300, weights="quantized")
    gates = ["counterfactual.reply_tokens <= 500", "no_regression(counterfactual.reply_tokens)"]
    statuses = [gate["status"] for gate in run(baseline="base", gate=gates).summary["gates"]]
    assert statuses == ["passed", "failed"]


def test_cached_replies_with_no_count_are_computed_again_only_for_a_gate_on_tokens(project, run):
    run(SCRIPTED)
    uncounted = run()
    assert (uncounted.summary["model_loads"], uncounted.summary["tokens"]) == (0, {})
    gated = run(gate="counterfactual.reply_tokens <= 2")
    assert (gated.passed, gated.summary["requests"]["computed"]) == (True, 16)


def test_a_server_whose_outputs_are_not_kept_says_so_at_the_start(project, run, caplog):
    with OpenAIStandIn(lambda call: "Ann") as server:
        run(server.spec, revision="v1")
        assert not caplog.messages
        ran = run(server.spec, request_fields={"api_key": "sk-secret"})
    assert "revision=NAME" in caplog.messages[0]
    assert "sk-secret" not in json.dumps(ran.summary)


def test_the_probe_decides_for_a_model_that_thinks_only_at_times(project, run):
    def reply(call):
        at_times = "youngest" in call.message or "Ash7" in call.message
        return Reply("Ann", "so " * 30 if at_times else None)

    with OpenAIStandIn(reply) as server:
        shards = [run(server.spec, shard=(index, 3), no_cache=True) for index in (1, 2, 3)]
    assert {ran.summary["settings"]["max_tokens"] for ran in shards if ran.cases} == {4096}


def test_a_server_that_does_not_think_is_probed_once_and_keeps_its_limits(project, run):
    with OpenAIStandIn(lambda call: "Ann") as server:
        for limit in (2, 4):
            run(server.spec, revision="v1", limit=limit)
        assert sum("youngest" in call.message for call in server.calls) == 1
        assert (len(server.calls), {call.body["max_tokens"] for call in server.calls}) == (9, {64})


def thinking_server(opening, ending):
    """It has no reasoning parser, and passes on what the model wrote after the prompt."""

    def reply(call):
        thought = opening + "Ann is the answer. Wait, " + " ".join(musing(300))
        if call.body["max_tokens"] < 400:
            return Reply(thought[:100], None, "length")
        return Reply(thought + ending + "Bob")

    return OpenAIStandIn(reply)


@pytest.mark.parametrize(
    ("opening", "ending"),
    [
        ("", "</seed:think>"),
        ("analysis", "assistantfinal"),
        ("Here is my thought process: ", " Here is my response: "),
    ],
)
def test_a_server_that_leaves_its_thinking_in_the_reply_gets_room(project, run, opening, ending):
    with thinking_server(opening, ending) as server:
        ran = run(server.spec, limit=4)
        assert ran.summary["settings"]["max_tokens"] == 4096
        assert ran.metrics["counterfactual.accuracy_original"].value == 0
        with pytest.raises(UsageError, match="still thinking"):
            run(server.spec, limit=4, max_tokens=50)


def test_a_cut_off_thought_that_the_template_opened_is_no_answer_from_the_cache_too(project, run):
    with thinking_server("", "</think>") as server:
        for _ in range(2):
            ran = run(server.spec, limit=1, max_tokens=50, revision="v1")
            assert [case["cause"] for case in ran.cases] == ["truncated"]
            assert ran.metrics["counterfactual.accuracy_original"].value == 0
        assert ran.summary["requests"]["computed"] == 0


@pytest.mark.parametrize(("whole", "right"), [("Bob?</think>Ann", 7), ("Ann", 8)])
def test_a_replay_tells_a_cut_off_thought_by_its_other_replies(project, run, whole, right):
    rows = [json.loads(line) for line in Path("pairs.jsonl").read_text().splitlines()]
    rows = [row | {"output": whole, "flipped_output": whole} for row in rows]
    rows[0]["output"] = "The answer is Ann."
    project.write("log.jsonl", "\n".join(map(json.dumps, rows)))
    ran = run(None, pairs=None, replay="log.jsonl")
    assert ran.metrics["counterfactual.accuracy_original"].count == right
    as_baseline = load_baseline(registry.catalog(), Path("log.jsonl"), Settings()).records
    assert [record.cause for record in as_baseline] == [case.get("cause") for case in ran.cases]


def test_a_thought_that_an_earlier_release_cut_at_a_stop_string_is_asked_again(project, run):
    with OpenAIStandIn(lambda call: "<seed:think>So") as server:
        summaries = []
        for as_earlier in (False, True, False):
            summaries.append(run(server.spec, limit=1, max_tokens=50, revision="v1").summary)
            with closing(sqlite3.connect("cache/outputs.sqlite")) as database, database:
                database.create_function("digest", 2, digest)
                if as_earlier:
                    database.execute("UPDATE outputs SET checksum = digest(key, output)")
    assert [summary["requests"]["computed"] for summary in summaries] == [2, 0, 2]
