"""Sampling, figures, gates and stored records of the robustness check."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from reasoncheck.cases.sampling import sample_units
from reasoncheck.core.errors import UsageError
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from reasoncheck.core.settings import Settings
from reasoncheck.results.estimate import estimate
from reasoncheck.results.records import graded_record, regraded
from tests.counterfactual.examples import write_lines
from tests.report.runs import run_of
from tests.robustness.planted import Reader
from tests.robustness.running import (
    CATALOG,
    CHECK,
    SETTINGS,
    loaded,
    records_of,
    shortcuts,
    value,
    variants,
)

OWN_CHECKS = {of: CHECK.variations[of].check for of in ("pair", "problem")}


def originals(cases, of):
    return {case.original.id: case.original for case in cases if case.of == of}


def test_the_smoke_sample_is_small_and_has_every_variant():
    cases, _ = loaded()
    assert [len(originals(cases, of)) for of in OWN_CHECKS] == [4, 2]
    assert len({case.kind for case in cases}) == 9
    assert len({case.id for case in cases}) == len(cases)


@pytest.mark.parametrize("of", OWN_CHECKS)
def test_the_limit_counts_originals_and_they_are_asked_as_their_own_check_asks(of, tmp_path):
    values = {"limit": 6, "sample_seed": 3, "pair_control": ("no-context",)}
    settings, own = Settings({"pair_entities": "rules", **values}), OWN_CHECKS[of]
    every = list(own.load(settings, tmp_path).cases)
    chosen = sample_units([case.unit for case in every], 6, 3)
    theirs = {case.id: own.requests(case, settings) for case in every if case.unit in chosen}
    cases = [case for case in loaded(**values)[0] if case.of == of]
    assert originals(cases, of).keys() == theirs.keys()
    assert len(theirs) == 6
    for case in cases:
        count = len(case.questions(case.changed[0]))
        assert CHECK.requests(case, settings)[:count] == theirs[case.original.id][:count]
        assert case.unit == case.original.unit


def test_a_limit_of_one_takes_one_twin():
    assert len(originals(loaded(limit=1)[0], "problem")) == 1


def test_a_pair_with_no_variant_is_counted_and_told(tmp_path):
    rows = [
        {
            "question": f"Which is taller{names}?",
            "flipped_question": f"Which is shorter{names}?",
            "answer": "Ash",
            "flipped_answer": "Elm",
        }
        for names in ("", ", Ash or Elm")
    ]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cases, origins = loaded(pairs=(str(tmp_path / "own.jsonl"),))
    assert [case.kind for case in cases if case.of == "pair"] == ["order", "hint"]
    assert origins[-2].left_out == {"no variant can be made soundly": 1}
    assert origins[-2].notes[0].startswith("Robustness left out 1 of 2 pairs")


def test_copies_of_a_pair_under_other_ids_are_varied_once(tmp_path):
    row = variants("pair")[0].original.to_row()
    path = write_lines(tmp_path / "copies.jsonl", [{**row, "id": str(n)} for n in range(50)])
    assert list(originals(loaded(pairs=(str(path),), limit=2)[0], "pair")) == ["0"]


@pytest.fixture(scope="module")
def mixed():
    """One record of each variant, some of them missed."""
    cases = {(case.of, case.kind): case for case in variants("pair") + variants("problem")}
    return records_of(Reader(common_terms_only=True, hints="follows"), cases.values())


def test_a_stored_record_gives_the_same_case_and_the_same_grades(mixed):
    cases = {case.id: case for case in variants("pair") + variants("problem")}
    for record in mixed:
        stored = Record.from_json(json.loads(json.dumps(record.to_json())))
        assert CHECK.case_from_row(Row(stored.to_json(), "here")) == cases[record.id]
        assert next(regraded(CATALOG, [stored], SETTINGS, "here")).to_json() == stored.to_json()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"variant": "colour"}, 'no variant "colour"'),
        ({"changed": []}, "must hold cases with the roles original, changed"),
        ({"original": None}, "must hold cases"),
    ],
)
def test_a_damaged_record_is_refused(mixed, damage, message):
    with pytest.raises(UsageError, match=message):
        CHECK.case_from_row(Row(mixed[0].to_json() | damage, "here"))


def test_a_miss_quotes_the_question_that_was_asked(mixed):
    assert mixed[0].explanation.startswith(
        "Right as written, but wrong when the term is an unusual one: asked "
    )
    assert any(text in mixed[0].explanation for text in mixed[0]["changed"][0]["asked"])


def graded(kind, *outcomes):
    """Records of pairs, from whether each original and each variant is right."""
    cases = [case for case in variants("pair") if case.kind == kind]
    records = []
    for case, rights in zip(cases, outcomes, strict=False):
        outputs = [
            Output(asking.case.entities(flipped)[not right], "stop")
            for asking, right in zip(case.askings, rights, strict=True)
            for flipped in (False, True)
        ]
        records.append(
            graded_record(CHECK.name, case, outputs, CHECK.grade(case, outputs, SETTINGS))
        )
    return records


def test_the_headline_is_the_worst_variant_among_right_originals():
    wording = graded("wording", (0, 0), (1, 0), *[(1, 1)] * 8)
    close = graded("close", (0, 1), (1, 0), (1, 0), *[(1, 1)] * 7)
    records = wording + close
    assert value("pairs", records) == 7 / 9
    assert value("pairs[variant=wording]", records) == 8 / 9
    assert (value("accuracy", records), value("accuracy_original", records)) == (0.8, 0.9)
    assert value("proofs", records) is None
    said = "is close: of 9 right as written, 7 stayed right. On so few cases"
    assert said in CHECK.findings(records).sentences[0]


def test_of_equal_variants_the_headline_takes_the_one_with_most_cases():
    records = graded("close", (1, 1)) + graded("wording", *[(1, 1)] * 5)
    assert estimate(CATALOG.find("robustness.pairs").metric.observe(records)).total == 5


def test_twins_count_as_one_unit():
    cases = [case for case in variants("problem") if case.kind == "rename"][:8]
    records = records_of(Reader(needs_pus=True), cases)
    assert estimate(CATALOG.find("robustness.proofs").metric.observe(records)).units == 4
    assert CHECK.findings(records).figures["variants"][0]["p"] == pytest.approx(1 / 2**4)


def test_the_test_is_corrected_for_the_number_of_variants():
    lost = graded("wording", *[(1, 0)] * 5, *[(1, 1)] * 15)
    assert shortcuts(lost) == ["wording"]
    assert shortcuts(lost + graded("close", *[(1, 1)] * 20)) == []


@pytest.mark.parametrize("reply", ["", "I do not know.", "True"])
def test_a_model_that_ignores_everything_fails_a_gate_on_either_headline(reply):
    records = records_of(lambda _: reply, loaded()[0])
    gates = ["robustness.pairs >= 0%", "robustness.proofs >= 0%"]
    run = run_of(records, settings={"gate": gates})
    assert [decision.status for decision in run.gates] == ["failed", "failed"]
    assert "No pair is right as written" in CHECK.findings(records).sentences[0]


@pytest.mark.parametrize(
    ("right", "wrong", "headline"), [(1, 9, None), (18, 14, None), (24, 8, 1), (1, 0, 1)]
)
def test_the_headline_needs_originals_above_chance_or_all_right(right, wrong, headline):
    records = graded("wording", *[(1, 1)] * right, *[(0, 0)] * wrong)
    assert value("pairs", records) == headline
    said = CHECK.findings(records).sentences[0]
    assert ("robustness.pairs has no value" in said) == (headline is None)


def test_a_model_that_proves_only_the_shortest_problems_fails_a_gate_on_the_headline():
    records = [
        record
        for case in variants("problem")
        for record in records_of(Reader() if case.original.hops == 1 else lambda _: "", [case])
    ]
    assert value("accuracy", records) > 0.25
    run = run_of(records, settings={"gate": ["robustness.proofs >= 90%"]})
    assert [decision.status for decision in run.gates] == ["failed"]


def test_replies_that_the_token_limit_cut_off_are_no_shortcut():
    def long_winded(messages):
        return (
            "<think>Let me see" if "dates from" in messages[-1]["content"] else Reader()(messages)
        )

    records = records_of(long_winded, variants("pair"))
    assert value("pairs", records) < 0.25
    assert shortcuts(records) == []
    assert "raise --rc-max-tokens" in CHECK.findings(records).sentences[-1]


def test_accuracy_takes_a_paired_gate():
    cases = [case for case in variants("pair") if case.kind in ("wording", "close")]
    before, after = (records_of(Reader(common_terms_only=flag), cases) for flag in (False, True))
    gates = [f"no_regression(robustness.accuracy[variant={kind}])" for kind in ("wording", "close")]
    run = run_of(after, before, settings={"gate": gates, "baseline": "old"})
    assert [decision.status for decision in run.gates] == ["failed", "passed"]


def test_the_view_gives_each_question_with_its_own_reply_and_prompt(mixed):
    for record in mixed:
        exchanges = CHECK.view().exchanges(record)
        assert [exchange.prompt for exchange in exchanges] == record["prompts"]
        assert all(one.question.partition(") ")[2] in one.prompt for one in exchanges)
    assert Counter(len(CHECK.view().exchanges(record)) for record in mixed).keys() == {2, 3, 4, 6}
    ungraded = replace(mixed[0], graded=False, data=variants("pair")[0].to_row())
    assert CHECK.view().question(ungraded).startswith("wording: ")
