import csv
import json

import pytest

from reasoncheck.checks.proofs.check import CHECK
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from tests.proofs.helpers import (
    CASES,
    CHAIN,
    grade,
    load,
    problem,
    record,
    replay,
    request,
    row,
    write_lines,
)

PLAIN = dict(zip(("context", "query", "gold_proof", "answer"), CHAIN.content, strict=True))


def as_list(proof):
    return [f"{sentence}." for sentence in proof[:-1].split(". ")]


def prontoqa(case):
    return {
        "question": case.context,
        "query": case.query,
        "chain_of_thought": as_list(case.gold_proof),
        "answer": case.answer,
    }


def test_prontoqas_layout_keeps_its_own_shots(tmp_path):
    shots = load()[:3]
    examples = {f"in_context_example{n}": prontoqa(shot) for n, shot in enumerate(shots)}
    path = tmp_path / "p.json"
    path.write_text(json.dumps({"example1": {**examples, "test_example": prontoqa(CHAIN)}}))
    (case,) = load(proofs=[str(path)])
    assert (case.id, case.content) == (CHAIN.id, CHAIN.content)
    assert case.shots == tuple(shot.as_shot() for shot in shots)
    for count in (0, 2, 5):
        (case,) = load(proofs=[str(path)], proof_shots=count)
        assert len(request(case).prompt.shots) == count
        assert bool(case.shots) == (count == 2)


def test_logic_llms_layout_in_csv(tmp_path):
    fields = {
        "id": 7,
        "Context": CHAIN.context,
        "question": "Is the following statement true or false? Kit is salty.",
        "options": json.dumps(["A) False", "B) True"]),
        "answer": "A",
        "explanation": json.dumps(as_list(CHAIN.gold_proof)),
    }
    with (tmp_path / "p.csv").open("w", newline="") as file:
        csv.writer(file).writerows([fields, fields.values()])
    (case,) = load(proofs=[str(tmp_path / "p.csv")])
    assert (case.id, case.content) == ("7", CHAIN.content)


@pytest.mark.parametrize("answer", [False, "false", " FALSE "])
def test_spelling_and_spacing_do_not_change_a_problem(answer):
    loose = {**PLAIN, "answer": answer, "context": f" {CHAIN.context.replace(' ', '  ')}\r\n"}
    assert CHECK.case_from_row(row(**loose)) == CHAIN


def test_a_repeated_problem_with_no_id_is_numbered_and_is_no_twin(tmp_path):
    cases = load(proofs=[write_lines(tmp_path / "p.jsonl", [PLAIN] * 3)])
    assert [case.id for case in cases] == [CHAIN.id, f"{CHAIN.id}-2", f"{CHAIN.id}-3"]
    assert {(case.unit, case.twin) for case in cases} == {(CHAIN.id, None)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"context": f"{CHAIN.context} Kit likes Bob."}, '"Kit likes Bob." cannot be read'),
        ({"context": f"{CHAIN.context} Most gompuses are tall."}, "cannot be read"),
        ({"context": f"{CHAIN.context} Kit is probably tall."}, "cannot be read"),
        ({"context": f"{CHAIN.context} Bob and Kit are tall."}, "both as an individual"),
        ({"context": " "}, "the context has 0 sentences"),
        ({"query": "Is Kit salty?"}, "no known form"),
        ({"query": "True or false: Dimpuses are salty."}, "is a rule"),
        ({"query": "Prove: Kit is not salty."}, 'Set "answer" to "True"'),
        ({"answer": "True"}, "the opposite follows"),
        ({"answer": "Unknown"}, "Write True or False"),
        ({"gold_proof": "Kit is a zelpus. Kit is not salty."}, 'not hold at "Kit is a zelpus."'),
        ({"gold_proof": "Kit is a dimpus."}, "never states its conclusion"),
        ({"gold_proof": None}, '"gold_proof" is (missing|null)'),
        ({"gold_proof": [1]}, "something other than sentences"),
        ({"hops": "many"}, "whole number"),
        ({"rule": "magic"}, "Write one of"),
        ({"shots": ["x"]}, "shot 1 is not an object"),
        ({"shot_recipe": {"hops": [0]}}, '"shot_recipe" is damaged'),
    ],
)
def test_a_bad_problem_is_refused_with_its_place_and_cause(tmp_path, change, message):
    path = write_lines(tmp_path / "p.jsonl", [PLAIN, {**PLAIN, **change}])
    with pytest.raises(UsageError, match=rf"p\.jsonl, line 2.*{message}"):
        load(proofs=[path])
    with pytest.raises(UsageError, match=message):
        CHECK.case_from_row(row(**{**PLAIN, **change}))


def test_unsound_problems_can_be_left_out_and_counted(tmp_path):
    path = write_lines(tmp_path / "p.jsonl", [PLAIN, {**PLAIN, "answer": "True"}])
    found = CHECK.load(Settings({"proofs": [path], "proof_leave_out_unsound": True}), tmp_path)
    assert len(found.cases) == sum(found.origins[0].left_out.values()) == 1


def test_a_record_that_was_edited_into_nonsense_is_never_graded():
    case = CHECK.case_from_row(row(**{**CHAIN.to_row(), "answer": "True"}))
    with pytest.raises(UsageError, match="the opposite follows"):
        grade(case, "True")


def test_a_gold_proof_that_skips_steps_is_flagged():
    case = problem(CHAIN.context, CHAIN.query, "Kit is not salty.", "False")
    assert case.flags == ("loose_gold",)
    assert grade(case, CHAIN.as_shot().reply).passed


def trial(case, reply, number):
    expected = case.gold_proof if case.form == "prove" else f"{case.gold_proof}\n {case.answer}"
    return (
        f"Q: Ada is tall. Prove: Ada is tall.\nA: Ada is tall.\n\nQ: {case.question}\nA:\n\n"
        f"Predicted answer: {reply}\n\nExpected answer: {expected}\n"
        f"n: {number}, (beta prior) mean: 0.5\n  (normal approximation) mean: 0.0\n\n"
    )


LOG = (
    trial(CHAIN, f"{CHAIN.gold_proof} False\n\nQ: Kit is tall.\nA:", 5)
    + trial(CASES, CASES.gold_proof, 6)
    + trial(CHAIN, "", 7)
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_is_replayed(tmp_path, encoding):
    path = tmp_path / "any.name"
    path.write_text(LOG, encoding=encoding, newline="\r\n")
    rows = list(CHECK.log_rows(path))
    assert [(item.id, item["trial"], item.status) for item in replay(rows)] == [
        (CHAIN.id, 5, "passed"),
        (CASES.id, 6, "passed"),
        (f"{CHAIN.id}-2", 7, "missed"),
    ]
    assert CHECK.outputs_from_row(rows[0])[0].prompt == LOG[: LOG.index("\n\nPredicted")]


def test_a_log_that_is_cut_anywhere_gives_its_whole_trials(tmp_path):
    path = tmp_path / "cut.log"
    first, last = trial(CHAIN, "", 1), trial(CASES, CASES.gold_proof, 2)
    for length in range(len("Q:"), len(last)):
        path.write_text(first + last[:length])
        cases = [CHECK.case_from_row(item) for item in CHECK.log_rows(path)]
        is_whole = length > last.index("\nn: 2") + 1
        expected = [(), ()] if is_whole else [("last_before_cut",)]
        assert [case.flags for case in cases] == expected


def test_the_findings_say_that_a_log_was_cut(tmp_path):
    path = tmp_path / "cut.log"
    path.write_text(LOG[: LOG.rindex("Expected")])
    assert "middle of a trial" in CHECK.findings(replay(CHECK.log_rows(path))).sentences[-1]


def test_a_log_with_no_whole_trial_is_refused(tmp_path):
    path = tmp_path / "cut.log"
    path.write_text(LOG[: LOG.index("Expected")])
    with pytest.raises(UsageError, match="ends before its first trial"):
        list(CHECK.log_rows(path))


def test_other_files_and_rows_are_left_to_others(tmp_path):
    write_lines(tmp_path / "p.jsonl", [{**PLAIN, "output": LOG}])
    assert CHECK.log_rows(tmp_path / "p.jsonl") is None
    assert CHECK.recognises(row(**PLAIN))
    assert not CHECK.recognises(row(context="c", question="q", flipped_question="f", answer="a"))


def test_a_record_rebuilds_its_case_and_grades_the_same():
    for case in load(proof_shot_sets=2, proof_count=2, proof_rule=["composed"]):
        first = record(case, grade(case, case.gold_proof[:90], "length"))
        stored = Row({**first.to_json(), "prompts": ["the prompt"]}, "cases.jsonl, line 1")
        assert CHECK.case_from_row(stored) == case
        assert CHECK.outputs_from_row(stored)[0].prompt == "the prompt"
        assert replay([stored]) == [first]


def test_an_empty_reply_that_a_table_stored_as_null_is_a_miss():
    (found,) = replay([row(**PLAIN, output=None)])
    assert found.status == "missed"
