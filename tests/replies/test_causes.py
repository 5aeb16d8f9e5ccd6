"""Each habit gets its cause, whatever the model is and however the record is stored."""

import json
from dataclasses import dataclass, replace

import pytest

import reasoncheck
from reasoncheck import registry
from reasoncheck.core.check import Check, SimpleCase
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output
from reasoncheck.core.settings import Settings
from reasoncheck.replies.causes import Reading
from reasoncheck.results.records import graded_record, regraded, with_replies
from tests.report import runs
from tests.report.runs import OLDER, YOUNGER
from tests.support import needs
from tests.support.openai_stand_in import OpenAIStandIn, Reply
from tests.support.scripted_model import END, save_scripted

AGAIN = " Wait, let me check again."
ONWARD = " ".join(f"The year {1900 + n} has {n**3 % 97} entries." for n in range(40))
# What a model writes, and whether the limit then cuts it off.
HABITS = {
    "looped": (f"<think>Hm.{AGAIN * 30}", True),
    "truncated": (f"<think>{ONWARD}", True),
    "unclear": ("It is hard to say.", False),
    "abandoned": (f"<think>The answer is {OLDER}. No, wait.</think>Answer: {YOUNGER}", False),
    "wrong": (YOUNGER, False),
}
COUNTED = ("looped", "truncated", "unclear", "abandoned")


@pytest.fixture
def evaluate(tmp_path):
    """Asks one pair for each habit, which its passage names and numbers."""

    def run(model, habits=HABITS, **options):
        rows = [runs.pair_row(h, context=f"This is about {h}. {n}") for n, h in enumerate(habits)]
        (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
        options |= {"pairs": tmp_path / "pairs.jsonl", "cache": tmp_path / "cache"}
        return reasoncheck.evaluate(model, checks=["counterfactual"], **options)

    return run


def habit_in(message):
    return next((HABITS[habit] for habit in HABITS if f"about {habit}." in message), ("Cy", False))


def assert_each_habit_is_its_cause(run):
    assert {case["id"]: case["cause"] for case in run.cases} == {habit: habit for habit in HABITS}
    assert run.summary["checks"]["counterfactual"]["causes"] == dict.fromkeys(HABITS, 1)
    advised = [case["id"] for case in run.cases if "max_tokens=" in case["explanation"]]
    assert advised == ["truncated"]
    assert [run.metrics[f"counterfactual.{name}"].count for name in ("looped", "abandoned")] == [
        1,
        1,
    ]


def test_through_a_function(evaluate):
    assert_each_habit_is_its_cause(evaluate(lambda messages: habit_in(messages[-1]["content"])[0]))


def test_through_a_server(evaluate):
    def answer(call):
        text, is_cut = habit_in(call.message)
        if "<think>" not in text:
            return Reply(text)
        thought, _, content = text.removeprefix("<think>").partition("</think>")
        return Reply(content or None, thought, "length" if is_cut else "stop")

    with OpenAIStandIn(answer) as server:
        assert_each_habit_is_its_cause(evaluate(server.spec))


def test_through_a_local_model(evaluate, tmp_path):
    needs.module("torch")
    lines = {
        "0": ["<think>Hm.", AGAIN, AGAIN],
        "1": ["<think>So", *(f" step {n}{'abcde'[n % 5]}" for n in range(30)), END],
        **{str(n): [text, END] for n, (text, is_cut) in enumerate(HABITS.values()) if not is_cut},
    }
    folder = save_scripted(tmp_path / "model", lines, template=None)
    options = {"raw": True, "pair_template": "{question} {context}", "max_tokens": 20}
    assert_each_habit_is_its_cause(evaluate(str(folder), **options))


def test_a_model_that_always_loops_is_not_stopped_for_a_higher_limit(evaluate):
    with OpenAIStandIn(lambda call: Reply(None, AGAIN * 30, "length")) as server:
        run = evaluate(server.spec, gate=["counterfactual.looped <= 5%"])
    assert run.metrics["counterfactual.looped"].value == 1
    assert not run.passed
    assert "max_tokens=" not in json.dumps([run.summary, run.cases])


def test_a_server_that_takes_the_whole_reply_for_thinking_is_named(evaluate):
    with OpenAIStandIn(lambda call: Reply(None, f"It is {OLDER}.")) as server:
        (case,) = evaluate(server.spec, ["wrong"]).cases
    assert case["cause"] == "unclear"
    assert "--reasoning-parser" in case["explanation"]
    assert "max_tokens=" not in case["explanation"]


def test_a_case_takes_the_cause_of_its_first_wrong_reply():
    looping = HABITS["looped"][0]
    assert runs.pair("p", OLDER, looping).cause == "looped"
    wrong_first = runs.pair("p", YOUNGER, looping)
    assert (wrong_first.cause, wrong_first.looped) == ("wrong", True)


def test_a_pass_that_repeats_itself_has_no_cause_but_is_counted_and_remarked_on():
    record = runs.pair("p", f"The answer is {OLDER}. " * 500, YOUNGER)
    assert (record.status, record.cause) == ("passed", None)
    assert "ends in a loop" in record.explanation
    (figures,) = runs.run_of([record, runs.pair("q")]).figures
    assert figures.measures["counterfactual.looped"].estimate.value == 0.5
    assert figures.causes.sentences == ["1 passed and then repeated itself."]


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        ([Output("Lyon", "stop")], "wrong"),
        ([Output("Paris", "stop"), Output(AGAIN * 9, "length")], "looped"),
        ([Output("The capital is", "length")], "truncated"),
        ([Output("<think>Hm", "stop", reply_tokens=2)], "unclear"),
        ([], None),
    ],
)
def test_a_users_test_needs_no_readings(outputs, cause):
    record = with_replies(runs.users_test("test_a", "", "it failed"), outputs)
    assert record.cause == cause
    assert Record.from_json(json.loads(json.dumps(record.to_json()))) == record


def test_no_gate_passes_on_a_cause_that_could_not_be_seen():
    record = with_replies(runs.users_test("test_a", "Hm", "it failed"), [Output("Hm", "stop")])
    run = runs.run_of([record], settings={"gate": [f"sums.{name} <= 5%" for name in COUNTED]})
    assert [gate.status == "passed" for gate in run.gates] == [True, True, False, False]


def test_a_users_test_of_an_earlier_release_gets_its_cause():
    stored = Record.from_json(runs.users_test("test_a", AGAIN * 9, "it failed").to_json())
    assert next(regraded(registry.catalog(), [stored], Settings(), "a run")).cause == "looped"


def test_saliency_counts_an_unclear_reply_even_where_its_question_passes():
    made = [runs.saliency("a", "Who knows?"), runs.saliency("b"), runs.saliency("c", term=0.1)]
    (figures,) = runs.run_of(made).figures
    assert [record.status for record in made] == ["passed", "passed", "missed"]
    assert figures.measures["saliency.unclear"].estimate.count == 1
    assert figures.causes.sentences == []


def test_a_reply_is_stored_once():
    row = runs.pair("p", "The first reply.", "The second reply.").to_json()
    assert [reply["at"] for reply in row["replies"]] == [["output"], ["flipped_output"]]
    del row["explanation"]
    assert json.dumps(row).count("The second reply.") == 1


@dataclass(frozen=True)
class Fault(SimpleCase):
    cause: str
    replies: list


class Faults(Check):
    name, case_type = "faults", Fault

    def passes(self, case, reply):
        return reply == case.cause


@pytest.mark.parametrize(("reply", "cause"), [("rust", None), ("rain", "wrong")])
@pytest.mark.parametrize("is_old", [False, True])
def test_a_cases_own_cause_and_replies_are_kept(reply, cause, is_old):
    check, case, outputs = Faults(), Fault("f", "rust", [{"text": "oil it"}]), [Output(reply)]
    record = graded_record("faults", case, outputs, check.grade(case, outputs, Settings()))
    row = record.to_json()
    assert (row.get("cause"), row["own_fields"]["cause"]) == (cause, "rust")
    if is_old:
        row |= row.pop("own_fields")
    stored = Record.from_json(json.loads(json.dumps(row)))
    assert (stored["cause"], stored.cause) == ("rust", None if is_old else cause)
    assert [*regraded(registry.catalog().plus([check]), [stored], Settings(), "a run")] == [record]


def test_an_answer_comes_before_a_loop_or_a_cut():
    missed = replace(runs.users_test("test_a", "", "it failed"), data={})
    output = Output(f"Answer: 3.{AGAIN * 9}", "length")
    assert with_replies(missed, [output], [Reading(False)]).cause == "wrong"
    assert with_replies(missed, [output], [Reading(False, abandoned_at=0)]).cause == "abandoned"
