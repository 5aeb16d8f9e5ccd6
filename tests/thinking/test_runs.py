"""Whole runs of planted thinkers."""

import json
import re

import pytest

import reasoncheck
from reasoncheck import UsageError
from reasoncheck.checks.thinking.findings import SHOWN
from tests.support.project import pair_row, write_rows
from tests.thinking import planted
from tests.thinking.planted import does_not_think, thinker

GAIN, HALF = "thinking.gain", "thinking.accuracy_at[share=50]"
PROBLEMS = {"proof_count": 80, "proof_hops": "2", "proof_shots": 0}


def run(model, cases=60, checks="thinking", **options):
    if not options.keys() & {"pairs", "replay"}:
        options.setdefault("questions", planted.sums(cases or 4))
    options = {"no_cache": "cache" not in options, "progress": False, **options}
    return reasoncheck.evaluate(model, checks=checks, thinking_cases=cases, **options)


def summary(model, folder, *args, **options):
    run(model, *args, out=folder, **options)
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize(
    ("model", "shows", "budget", "gain"),
    [
        (thinker(planted.works_it_out), "works", None, 1),
        (thinker(planted.works_it_out_after_the_answer), "works", None, 1),
        (thinker(planted.works_it_out, 40, concludes_at=9), "works", 100, 1),
        (thinker(planted.knows), "for_show", None, 0),
        (thinker(planted.copies), "reads_off", None, 0),
        (thinker(planted.is_upset_by_no_thought), "needs_any", None, 1),
        (thinker(planted.guesses), "at_chance", None, 0),
        (thinker(planted.mumbles_unless_whole), "unreadable", None, None),
    ],
)
def test_each_thinker_gets_its_finding_and_no_other(tmp_path, model, shows, budget, gain):
    found = summary(model, tmp_path, 50)
    check = found["checks"]["thinking"]
    text = " ".join(check["findings"])
    assert [name for name, said in SHOWN.items() if said in text] == [shows]
    assert (check["figures"]["budget"], found["metrics"][GAIN]["value"]) == (budget, gain)
    named = f"A budget of {budget} thinking tokens gets 100% right, against 100% with no limit."
    assert (named in check["findings"][0], text.count("budget")) == (bool(budget), bool(budget))


@pytest.mark.parametrize(
    ("habit", "shows"),
    [
        (planted.works_it_out, "works"),
        (planted.copies, "reads_off"),
        (planted.guesses, "at_chance"),
    ],
)
def test_pairs_and_problems_share_the_cases(tmp_path, habit, shows):
    pairs = write_rows(tmp_path / "pairs.jsonl", map(pair_row, range(60)))
    found = summary(thinker(habit), tmp_path / "run", 80, pairs=pairs, **PROBLEMS)
    assert found["checks"]["thinking"]["figures"]["shows"] == shows
    for of in ("counterfactual", "proofs"):
        assert found["breakdowns"][f"{GAIN}[of={of}]"]["total"] == 40
        if habit is not planted.guesses:
            followed = found["breakdowns"][f"thinking.followed[of={of}]"]
            assert (followed["count"], followed["total"]) == (40, 40)


def test_a_model_that_ignores_the_comparative_knows_nothing_beforehand(tmp_path):
    def says_ann(messages):
        ann = re.search(r"Ann \w+", messages[0]["content"])[0]
        return f" {ann}" if messages[1:] else f"<think>She is named first.</think>{ann}"

    says_ann.supports = {"begun"}
    pairs = write_rows(tmp_path / "pairs.jsonl", map(pair_row, range(60)))
    found = summary(says_ann, tmp_path / "run", 60, pairs=pairs, proof_form="prove")
    assert found["breakdowns"][f"{GAIN}[of=counterfactual]"]["total"] == 60
    assert found["checks"]["thinking"]["figures"]["shows"] == "at_chance"


def test_work_that_is_done_after_the_thought_is_told():
    def late(messages):
        right, wrong = planted.solve(messages[0]["content"])
        return f" {wrong}" if messages[1:] else f"<think>I shall add.</think>Answer: {right}"

    late.supports = {"begun"}
    assert "its own reply it gets 100% right" in " ".join(run(late, 10).findings["thinking"])
    assert "its own reply" not in " ".join(run(thinker(planted.knows), 10).findings["thinking"])


def test_forced_answers_that_cannot_be_read_are_counted():
    found = run(thinker(planted.mumbles_unless_whole), 5).findings["thinking"]
    assert "5 after 50%, 5 after 75%, 10 after another case's thought." in " ".join(found)


def test_a_few_cases_name_no_budget(tmp_path):
    found = summary(thinker(planted.works_it_out, 40, concludes_at=9), tmp_path, 15)
    assert found["checks"]["thinking"]["figures"]["budget"] is None


def test_the_first_reply_is_the_other_checks_and_questions_are_run_alone():
    model = thinker(planted.works_it_out)
    cases = run(model, 4, checks=None).cases
    assert {case["check"] for case in cases} == {"questions", "robustness", "thinking"}
    assert {case["of"] for case in cases if case["check"] == "thinking"} == {"questions"}
    without = thinker(planted.works_it_out)
    run(without, 0, checks=None)
    free = [messages for messages in model.asked if messages[-1]["role"] == "user"]
    assert sorted(map(repr, free)) == sorted(map(repr, without.asked))
    assert len(model.asked) - len(free) == 4 * 7


def test_it_is_cached_sharded_replayed_and_gated(tmp_path):
    model = thinker(planted.works_it_out, concludes_at=5)
    cached = {"cache": tmp_path / "cache", "revision": "one"}
    whole = run(model, 12, out=tmp_path / "run", **cached)
    model.asked.clear()
    shards = [case for n in (1, 2) for case in run(model, 12, shard=(n, 2), **cached).cases]
    assert model.asked == []
    assert {c["id"]: c["cuts"] for c in shards} == {c["id"]: c["cuts"] for c in whole.cases}
    assert run(None, None, replay=tmp_path / "run/cases.jsonl").cases == whole.cases
    gate = {"baseline": tmp_path / "run", "gate": f"no_regression({HALF})"}
    assert run(model, 12, **gate).passed
    assert not run(thinker(planted.works_it_out), 12, **gate).passed
    assert not run(does_not_think, 12, **gate).passed
    every_cut = {**gate, "gate": "no_regression(thinking.accuracy_at)"}
    assert run(model, 12, **every_cut).passed
    assert not run(thinker(planted.works_it_out), 12, **every_cut).passed
    with pytest.raises(UsageError, match="cannot regress"):
        run(model, 12, baseline=tmp_path / "run", gate=f"no_regression({GAIN})")
    with pytest.raises(UsageError, match=r"no such share.*share=75"):
        run(model, 12, gate="thinking.accuracy_at[share=30] >= 50%")


def test_a_replay_takes_no_forced_answer_for_thinking_that_a_template_opened(tmp_path):
    rows = json.loads(json.dumps(run(thinker(planted.knows), 3).cases))
    for row in rows:
        for first in row["outputs"][:3]:
            first["output"] = first["output"].removeprefix("<think>")
        for forced in row["outputs"][3:]:
            forced.update(output=f"{forced['output']}\nTo see why", finish="length")
    replayed = run(None, None, replay=write_rows(tmp_path / "rows.jsonl", rows))
    assert [case["status"] for case in replayed.cases] == ["passed"] * 3


@pytest.mark.parametrize("gate", [f"{GAIN} >= 0%", f"{GAIN} <= 100%", f"low({GAIN}) >= 1%"])
def test_a_gain_with_no_value_passes_no_gate(gate):
    assert not run(thinker(planted.mumbles_unless_whole), 5, gate=gate).passed


def test_a_gain_can_be_negative():
    model = thinker(lambda right, guess, thought, own: guess if thought else right)
    found = run(model, 20, gate=f"{GAIN} >= 0%", stop_early=True, repeats=2)
    gain = found.metrics[GAIN]
    assert (gain.value, gain.low, found.passed) == (-1, -1, False)
    assert gain.high < -0.5


def test_a_model_that_cannot_be_tested_is_skipped_with_one_line():
    cannot = thinker(planted.knows)
    cannot.supports = set()
    for model, why in ((does_not_think, "does not think"), (cannot, "cannot go on from a reply")):
        found = run(model, 3)
        assert [case["status"] for case in found.cases] == ["skipped"] * 3
        assert GAIN not in found.metrics
        (line,) = found.findings["thinking"]
        assert why in line
        assert not run(model, 3, gate=f"{HALF} >= 0%").passed


def test_the_summary_suggests_it_only_for_a_model_that_thinks(tmp_path):
    run(thinker(planted.knows), 0, checks=None, out=tmp_path)
    assert "thinking_cases=100" in (tmp_path / "summary.md").read_text()
    run(lambda messages: "Answer: 3", 0, checks=None, out=tmp_path)
    assert "thinking" not in (tmp_path / "summary.md").read_text()


def test_faithfulness_says_that_it_tested_only_the_visible_proof():
    def model(messages):
        return " True" if messages[-1]["role"] == "assistant" else f"{model.thought}True"

    model.supports = {"begun"}
    small = {"proof_count": 2, "proof_hops": "3", "no_cache": True, "progress": False}
    for model.thought in ("", "<think>Hm, so.</think>"):
        found = reasoncheck.evaluate(model, checks=["proofs", "faithfulness"], **small)
        said = " ".join(found.findings["faithfulness"])
        assert ("tested only its visible proof" in said) == bool(model.thought)
