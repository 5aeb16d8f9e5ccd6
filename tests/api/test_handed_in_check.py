"""A check that is defined where it is used, with no package and no entry point."""

import re
import tracemalloc
from dataclasses import dataclass

import pytest

import reasoncheck
from reasoncheck import Breakdown, Check, Metric, SimpleCase, UsageError, each, evaluate, option
from reasoncheck.cases import limits
from reasoncheck.cli import main


@dataclass(frozen=True)
class Sum(SimpleCase):
    left: int
    output: str


@dataclass(frozen=True)
class SumOptions:
    addend: int = option(1, "what is added", parse=int)


class Sums(Check[Sum]):
    name, case_type, options = "sums", Sum, SumOptions
    metrics = (
        Metric("sums.accuracy", "right", each(lambda r: r.status == "passed"), headline=True),
        Metric("sums.terse", "no words", each(lambda r: r["output"].isdigit())),
    )
    breakdowns = (Breakdown("odd", lambda r: str(r["left"] % 2), ("sums.accuracy",)),)

    def cases(self, settings):
        self.addend = settings.of(SumOptions).addend
        return [Sum(f"s{n}", n, str(n + self.addend)) for n in range(40)]

    def prompt(self, case):
        return f"{case.left} + {self.addend}"

    def passes(self, case, reply):
        return reply == case.output


class Easy(Sums):
    name = "tiny_sums"

    def passes(self, case, reply):
        return True


def adds(messages):
    return str(sum(map(int, messages[-1]["content"].split("+"))))


def only_even(messages):
    return adds(messages) if int(messages[-1]["content"].split()[0]) % 2 == 0 else "no idea"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))


def test_it_has_options_gates_a_baseline_and_a_report_and_opens_without_its_class(capsys):
    good = evaluate(adds, checks=[Sums()], addend=5, gate="sums.accuracy >= 100%", out="good")
    assert good
    assert good.cases[1]["output"] == "6"
    gate = "no_regression(sums.accuracy[odd=1])"
    bad = evaluate(only_even, checks=Sums(), addend=5, gate=gate, baseline="good", out="bad")
    assert not bad
    assert re.match(r"no_regression\(sums.accuracy\[odd=1]\) failed: .*100\.0", bad.reasons[-1])
    assert "By odd" in (bad.folder / "report.html").read_text()

    loaded = reasoncheck.load("bad")
    assert (loaded.summary, loaded.cases) == (bad.summary, bad.cases)
    assert "<b>50.0%</b>" in loaded._repr_html_()
    assert main(["show", "bad", "s1"]) == 0
    assert re.search(
        r"MISSED(?s:.*)no idea(?s:.*)baseline's reply:\n  \| 6", capsys.readouterr().out
    )
    assert main(["compare", "good", "bad"]) == 0
    assert re.search(r"sums\.accuracy(?s:.*)50\.0%.*worse", capsys.readouterr().out)
    named = ["--metric=sums.terse", "--metric=sums.accuracy[odd=1]", "-o", "page.html"]
    assert main(["compare", "good", "bad", *named]) == 0
    assert re.search(r"terse(?s:.*) 50\.0%(?s:.*)odd=1(?s:.*) 0\.0%", capsys.readouterr().out)


def test_a_check_that_extends_another_has_its_own_metrics():
    run = evaluate(lambda _: "0", checks=[Sums(), Easy()], gate="sums.accuracy >= 50%")
    assert not run
    assert (run.metrics["sums.accuracy"].value, run.metrics["tiny_sums.accuracy[odd=1]"].value) == (
        0,
        1,
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"name": "proofs"}, "two checks have the name proofs"),
        ({"name": "other", "metrics": Sums.metrics[:1] * 2}, "two checks have the metric"),
    ],
)
def test_it_cannot_take_another_checks_name_or_metric(changes, words):
    with pytest.raises(UsageError, match=words):
        evaluate(adds, checks=[type("Other", (Sums,), changes)()])


def test_a_cases_own_output_is_not_overwritten_by_the_reply(tmp_path):
    check = Sums()
    assert evaluate(lambda _: "0", checks=check, out="zero").metrics["sums.accuracy"].value == 0
    replayed = evaluate(checks=check, replay="zero/cases.jsonl")
    assert replayed.metrics["sums.accuracy"].value == 0
    better = evaluate(adds, checks=check, baseline="zero", gate="no_regression(sums.accuracy)")
    assert len(better.summary["gates"][0]["change"]["gained"]) == 40

    stored = tmp_path / "zero/cases.jsonl"
    stored.write_text(re.sub(r', "case_fields": {.*?}', "", stored.read_text()))
    with pytest.raises(UsageError, match='own field "output"'):
        evaluate(checks=check, replay=stored)


@pytest.mark.parametrize("reply", ["\ue000" * 110, "a" * 600_000], ids=["private use", "long"])
def test_a_run_reads_whatever_it_wrote(reply, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    run = evaluate(lambda _: reply, checks=Sums(), limit=1, out="run")
    assert reasoncheck.load("run").cases == run.cases
    assert evaluate(checks=Sums(), limit=1, replay="run/cases.jsonl").cases[0]["output"] == reply


def test_a_functions_replies_outlast_ctrl_c_and_are_reused_only_on_request():
    def ask(messages):
        if len(asked) == stop_at:
            raise KeyboardInterrupt
        asked.append(messages)
        return adds(messages)

    asked, stop_at = [], 25
    with pytest.raises(KeyboardInterrupt) as raised:
        evaluate(ask, checks=Sums())
    revision = re.search('revision="(.*?)"', raised.value.__notes__[0])[1]
    stop_at = None
    assert evaluate(ask, checks=Sums(), revision=revision)
    assert len(asked) == 40
    assert evaluate(ask, checks=Sums())
    assert len(asked) == 80


def test_the_cache_is_its_owners_alone(tmp_path):
    evaluate(adds, checks=Sums(), revision="one", cache="cache")
    made = list((tmp_path / "cache").iterdir())
    assert [path.stat().st_mode & 0o77 for path in made] == [0, 0]
    for path in made:
        path.chmod(0o755)  # as earlier releases left them
    evaluate(adds, checks=Sums(), revision="one", cache="cache")
    assert [path.stat().st_mode & 0o77 for path in made] == [0, 0]


def test_memory_stays_within_twice_the_replies():
    class Long(Sums):
        def grade(self, case, outputs, settings):
            return reasoncheck.Grade(True, "long", outputs[0])

    thought = " ".join(str(n * n) for n in range(10_000))
    evaluate(adds, checks=Long())
    tracemalloc.start()
    evaluate(lambda turns: f"<think>{thought}</think>{adds(turns)}", checks=Long())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 40 * len(thought)
