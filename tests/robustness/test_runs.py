"""Whole runs: the engine's sharing of originals, replays, baselines, shards and the hard suite."""

import re
from collections import Counter

import reasoncheck
from reasoncheck.checks.proofs.options import MODUS_PONENS
from reasoncheck.cli import main
from tests.robustness.planted import NAME, Reader
from tests.robustness.running import loaded, records_of, variants

OPTIONS = {"checks": ["robustness"], "limit": 2, "no_cache": True, "proof_hops": "1"}


def figures(run):
    return {name: (one.count, one.total) for name, one in run.metrics.items()}


def test_no_prompt_is_asked_twice_even_with_no_cache():
    asked = Counter()

    def model(messages):
        asked[messages[-1]["content"]] += 1
        return Reader()(messages)

    options = OPTIONS | {"checks": ["counterfactual", "proofs", "robustness"]}
    run = reasoncheck.evaluate(model, gate=["robustness.pairs >= 100%"], **options)
    assert run.passed
    assert set(asked.values()) == {1}
    prompts = {
        check: {text for case in run.cases if case["check"] in check for text in case["prompts"]}
        for check in (("counterfactual", "proofs"), ("robustness",))
    }
    assert prompts["counterfactual", "proofs"] < prompts["robustness",]


def test_a_run_replays_serves_as_a_baseline_and_merges_from_shards(tmp_path):
    model = Reader(common_terms_only=True)
    whole = reasoncheck.evaluate(model, out=tmp_path / "whole", **OPTIONS)
    assert figures(whole)["robustness.accuracy"] == (20, 22)
    replay = reasoncheck.evaluate(replay=tmp_path / "whole/cases.jsonl", checks=["robustness"])
    assert figures(replay) == figures(whole)
    again = reasoncheck.evaluate(model, baseline=tmp_path / "whole", **OPTIONS)
    change = again.summary["metrics"]["robustness.accuracy"]["change"]
    assert (change["cases"], change["lost"]) == (22, 0)
    shards = [str(tmp_path / name) for name in "12"]
    for number, folder in enumerate(shards, 1):
        reasoncheck.evaluate(model, shard=f"{number}/2", out=folder, **OPTIONS)
    main(["merge", *shards, "--out", str(tmp_path / "merged")])
    assert figures(reasoncheck.load(tmp_path / "merged")) == figures(whole)


def test_a_sound_reader_passes_the_variants_of_the_hard_suite():
    cases, _ = loaded(suite="hard", limit=6)
    kinds = {case.kind for case in cases if case.of == "pair"}
    assert kinds == {
        "wording",
        "facts",
        "order",
        "hint",
    }
    assert sum(case.of == "problem" for case in cases) == 6 * 4
    known = [case for case in cases if getattr(case.original, "rule", MODUS_PONENS) == MODUS_PONENS]
    assert [r.explanation for r in records_of(Reader(), known) if r.status != "passed"] == []


def test_a_reply_that_repeats_the_unusual_term_is_read():
    def wordy(messages):
        question = messages[-1]["content"].split("Question: ")[1].partition("?")[0]
        right = Reader()(messages)
        other = next(n for n in re.findall(NAME, question.split(" ", 1)[1]) if n != right)
        said = re.fullmatch(r"Who (.*?),? (?:out of )?[A-Z].*", question)
        return f"{right} {said[1]} than {other}." if said else right

    records = records_of(wordy, [case for case in variants("pair") if case.kind == "wording"])
    assert sum(" than " in record["changed"][0]["output"] for record in records) >= 5
    assert [record.explanation for record in records if record.status != "passed"] == []
