"""A check from outside asks again once it has seen a reply."""

import json
import re
from dataclasses import dataclass, replace

import pytest

import reasoncheck
from reasoncheck import Check, Grade, SimpleCase, UsageError
from reasoncheck.engine import scheduler


@dataclass(frozen=True)
class Number(SimpleCase):
    value: int


class Doubted(Check[Number]):
    name = "doubted"
    case_type = Number

    def cases(self, settings):
        return [Number(f"n{value}", value) for value in range(40)]

    def prompt(self, case):
        return f"Say {case.value}."

    def follow_up(self, case, outputs):
        (first,) = outputs
        prompt = first.request.prompt
        again = replace(prompt, shots=((prompt.message, first.text),), message="Are you sure?")
        return [replace(first.request, prompt=again, max_tokens=5)]

    def grade(self, case, outputs, settings):
        first, second = outputs
        return Grade(first.text == second.text, f"{first.text}, then {second.text}", second)


def model(gives_way=lambda number: number % 4 == 0):
    def reply(messages):
        reply.asked.append(messages[-1]["content"])
        number = int(re.search(r"\d+", messages[0]["content"])[0])
        return "Sorry" if messages[1:] and gives_way(number) else str(number)

    reply.asked = []
    return reply


def run(function=None, **options):
    options = {"no_cache": "cache" not in options, **options}
    return reasoncheck.evaluate(function, checks=[Doubted()], progress=False, **options)


def test_they_are_cached_sharded_replayed_and_graded_afresh(tmp_path):
    function, cached = model(), {"cache": tmp_path / "cache", "revision": "one"}
    whole = run(function, out=tmp_path / "run", **cached)
    assert (whole.metrics["doubted.accuracy"].value, len(function.asked)) == (0.75, 80)
    shards = [case for n in (1, 2) for case in run(function, shard=(n, 2), **cached).cases]
    assert len(function.asked) == 80
    replayed = run(replay=tmp_path / "run/cases.jsonl").cases
    for cases in (shards, replayed):
        assert {c["explanation"] for c in cases} == {c["explanation"] for c in whole.cases}
    gate = {"baseline": tmp_path / "run", "gate": "no_regression(doubted.accuracy)"}
    assert run(model(), **gate).passed
    assert not run(model(lambda number: number % 2 == 0), **gate).passed


def test_each_repeat_follows_up_its_own_reply():
    replies = iter(range(1000))

    def echoes(messages):
        return messages[1]["content"] if messages[1:] else str(next(replies))

    cases = run(echoes, repeats=3, limit=4).cases
    assert {case["status"] for case in cases} == {"passed"}
    assert len({case["output"] for case in cases}) == 12


@pytest.mark.parametrize("stop_early", [False, True])
def test_they_are_batched_together_before_any_case_is_graded(monkeypatch, stop_early):
    sizes, form = [], scheduler.form_batches

    def spy(prepared, limits):
        sizes.extend([len(prepared)] * any(item.request.prompt.shots for item in prepared))
        return form(prepared, limits)

    monkeypatch.setattr(scheduler, "form_batches", spy)
    assert run(model(), gate="doubted.accuracy >= 10%", stop_early=stop_early).passed
    assert sizes == ([16, 16, 8] if stop_early else [40])


def test_a_run_that_stops_early_follows_up_no_later_round():
    function = model(lambda number: True)
    assert not run(function, gate="doubted.accuracy >= 90%", stop_early=True).passed
    assert function.asked.count("Are you sure?") == 16


def test_nothing_follows_an_error():
    asked = []
    cases = run(asked.append, limit=3, max_errors=3).cases
    assert ([case["status"] for case in cases], len(asked)) == (["error"] * 3, 3)


def test_a_dry_run_counts_them_and_asks_nothing():
    function = model()
    said = " ".join(run(function, dry_run=True).reasons)
    assert "requests: 80," in said
    assert f"at most {40 * (64 + 5):,}" in said
    assert "Follow-ups are counted as if" in said
    assert function.asked == []


def test_what_cannot_follow_up_is_refused(tmp_path):
    with pytest.raises(UsageError, match="asks more once it has seen a reply"):
        reasoncheck.tasks(Doubted())
    row = {"check": "doubted", "id": "n1", "value": 1, "output": "1"}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    with pytest.raises(UsageError, match="its follow-ups are missing"):
        run(replay=tmp_path / "rows.jsonl")

    class Varied(Doubted):
        def variants(self, case):
            return {"next": replace(case, value=case.value + 1)}

    with pytest.raises(UsageError, match="has variants and follow-ups"):
        reasoncheck.evaluate(model(), checks=[Varied()])
