"""The layouts in which the field stores questions. The questions here are our own."""

import csv
import json

import pytest

from reasoncheck.checks.questions.check import CHECK
from reasoncheck.core.errors import UsageError
from reasoncheck.core.row import Row
from tests.questions.helpers import load, sums, write
from tests.support.needs import shared

Q = "Which gas do plants take in?"
GASES = ["Oxygen", "Carbon dioxide", "Argon"]
TEXT = "Plants take in carbon dioxide."


def turns(*said):
    return [{"role": role, "content": content} for role, content in said]


@pytest.fixture
def cases(tmp_path):
    return lambda rows, **options: load(write(tmp_path / "ours.jsonl", rows), **options)


@pytest.mark.parametrize(
    "row",
    [
        {"question": Q, "choices": GASES, "answer": "B"},
        {"question": Q, "choices": GASES, "answer": "carbon dioxide"},
        {"question": Q, "choices": json.dumps(GASES), "answer": "(b)"},
        {"question": Q, "choices": str(GASES), "answer": "B) Carbon dioxide"},
        {"Question": Q, "A": GASES[0], "B": GASES[1], "C": GASES[2], "D": "", "Answer": "B"},
        {"sentence": Q, **{f"option{n}": gas for n, gas in enumerate(GASES, 1)}, "label": "b"},
        {"question": Q, "choices": {"text": GASES, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"question": Q, "options": GASES, "answer": "B", "answer_index": 1, "cot_content": ""},
        {"question": Q, "options": dict(zip("ABC", GASES, strict=True)), "answer": GASES[1]},
        {"question": Q, "options": ["A)Oxygen", "B)Carbon dioxide", "C)Argon"], "correct": "B"},
        {"input": f"{Q}\nOptions:\n(A) Oxygen\n(B) Carbon dioxide\n(C) Argon", "target": "(B)"},
        {"prompt": f"{Q}\nA. Oxygen\nB. Carbon dioxide\nC. Argon\nAnswer:", "completion": " B"},
        {
            "question": {
                "stem": Q,
                "choices": [{"text": t, "label": c} for t, c in zip(GASES, "ABC", strict=True)],
            },
            "answerKey": "B",
        },
    ],
)
def test_a_choice_is_the_same_case_in_every_layout(cases, row):
    (case,) = cases([row])
    assert (case.question, case.choices, case.answer) == (Q, tuple(GASES), "B")
    assert (case.type, case.groups) == ("choice", {})


@pytest.mark.parametrize(
    "row",
    [
        {
            "question": Q,
            "correct_answer": GASES[1],
            "distractor1": "Oxygen",
            "distractor2": "Argon",
        },
        {"input": Q, "target_scores": {"Carbon dioxide": 1, "Oxygen": 0, "Argon": 0}},
        {"question": Q, "mc1_targets": {"choices": GASES, "labels": [0, 1, 0]}},
    ],
)
def test_a_key_that_stands_among_wrong_answers_gets_a_letter(cases, row):
    (case,) = cases([row])
    assert sorted(case.choices) == sorted(GASES)
    assert case.worded(case.answer).endswith("(Carbon dioxide)")


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"question": Q, "answer": 0}, {"answer": "0", "type": "number"}),
        ({"question": Q, "answer": "[[1, 2], [3, 4]]"}, {"answer": "[[1, 2], [3, 4]]"}),
        ({"question": Q, "answer": 1, "context": {"a": 1}}, {"context": '{"a": 1}'}),
        ({"question": Q, "answer": False}, {"answer": "false", "type": "yes_no"}),
        ({"question": Q, "answer": "1984", "type": "text"}, {"type": "text", "groups": {}}),
        ({"question": Q, "choices": ["None", "NA"], "answer": "NA"}, {"answer": "B"}),
        (
            {"question": Q, "answer": "3 * 4 = <<3*4=12>>12\n#### 12"},
            {"answer": "12", "solution": "3 * 4 = <<3*4=12>>12\n#### 12"},
        ),
        (
            {"problem": Q, "type": "Algebra", "solution": r"So it is $\boxed{\frac{1}{2}}$."},
            {"answer": r"\frac{1}{2}", "type": "math", "groups": {"type": "Algebra"}},
        ),
        (
            {"question": "is it a gas", "passage": TEXT, "answer": True},
            {"context": TEXT, "type": "yes_no"},
        ),
        (
            {"Question": Q, "QuestionId": "t1", "Answer": {"Aliases": ["CO2"], "Value": GASES[1]}},
            {"id": "t1", "answer": GASES[1], "aliases": ("CO2",), "type": "text"},
        ),
        (
            {
                "context": TEXT,
                "question": Q,
                "answers": {"text": ["gas", "gas"], "answer_start": [1, 1]},
            },
            {"answer": "gas", "aliases": (), "context": TEXT},
        ),
        (
            {
                "data": [
                    {
                        "paragraphs": [
                            {
                                "context": TEXT,
                                "qas": [{"id": "s", "question": Q, "answers": [{"text": "gas"}]}],
                            }
                        ]
                    }
                ]
            },
            {"id": "s", "answer": "gas", "context": TEXT},
        ),
        (
            {"instruction": Q, "input": TEXT, "expected": "CO2"},
            {"question": Q, "context": TEXT},
        ),
        (
            {"input": turns(("system", "Be brief."), ("user", Q)), "ideal": ["CO2", GASES[1]]},
            {"system": "Be brief.", "question": Q, "aliases": (GASES[1],)},
        ),
        (
            {
                "messages": turns(
                    ("user", "1+1?"),
                    ("assistant", "2"),
                    ("user", Q),
                    ("assistant", "Hm.\nAnswer: CO2"),
                )
            },
            {"shots": (("1+1?", "2"),), "question": Q, "answer": "CO2"},
        ),
        (
            {"messages": turns(("user", Q), ("assistant", "Argon")), "answer": "CO2"},
            {"shots": (), "question": Q, "answer": "CO2"},
        ),
        (
            {"conversations": [{"from": "human", "value": Q}, {"from": "gpt", "value": "CO2"}]},
            {"question": Q, "answer": "CO2"},
        ),
        (
            {"prompt": turns(("user", Q)), "reward_model": {"ground_truth": "7"}},
            {"question": Q, "answer": "7"},
        ),
    ],
)
def test_the_parts_of_a_question_are_found(cases, row, expected):
    (case,) = cases([row])
    assert {name: getattr(case, name) for name in expected} == expected
    assert CHECK.case_from_row(Row(json.loads(json.dumps(case.to_row())), "")) == case


def test_fields_may_be_named(cases):
    row = {"Body": Q, "question": "a title", "grading": {"key": "CO2"}, "answer": "other"}
    (case,) = cases([row], question_fields="question=body, answer=grading.key")
    assert (case.question, case.answer) == (Q, "CO2")


def indexed(keys, choices=GASES):
    return [{"ctx": f"{Q} {n}", "endings": choices, "label": key} for n, key in enumerate(keys)]


@pytest.mark.parametrize(
    ("rows", "letters"),
    [
        (indexed([0, 1, 2]), "ABC"),
        (indexed(["1", "2", "3"]), "ABC"),
        (indexed([1.0, 0.0]), "BA"),
        (indexed([1, 0], ["1", "4", "5"]), "BA"),
        (indexed([1, 5], ["4", "5", "1"]), "CB"),
        (indexed(["C", "Oxygen", "A"]), "CAA"),
        (indexed(["A", "AB"], ["O", "A", "AB"]), "BC"),
    ],
)
def test_how_keys_are_meant_is_settled_by_the_whole_file(cases, rows, letters):
    assert "".join(case.answer for case in cases(rows)) == letters


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (indexed([1, 2]), "line 1: .* an index from 0 or an index from 1"),
        (indexed([0, 1, 3, 0]), "line 3: the answer '3' is not among the choices"),
        (indexed(["A", "D"]), "line 2: the answer 'D' is not among the choices"),
        (indexed(["A"], ["O", "A"]), "an option's label or an option's text"),
        (indexed([["A", "B"]]), "several answers"),
        (indexed(["A"], ["x", "", "z"]), "none of them empty"),
        ([*sums(1), {"question": Q, "answer": ""}], "line 2: the row has no answer"),
        ([*sums(1), {"question": " ", "answer": "4"}], "line 2: the row has no question"),
        ([{"body": Q, "answer": "4"}], "--rc-question-fields=question=FIELD"),
        ([{"question": Q, "output": "CO2"}], "the row has no answer"),
        ([*sums(1), *sums(1, answer=8)], "line 2: the answer is '8', .* '7' in .*line 1"),
        (sums(2, id="a"), "line 2: the id 'a' is that of another question"),
        ([{"question": Q, "answer": "Paris", "type": "number"}], "line 1"),
        ("question,answer\nOn what date did the mill open?,45413\n", "line 2: .* a spreadsheet"),
        ([{"question": "What fraction is left?", "answer": 45720}], "a spreadsheet"),
        ([{"question": Q, "answer": "2,5"}], "one number or two"),
        ([{"question": Q, "answer": "Well, it depends. " * 30}], "too long"),
        ([{"messages": turns(("user", Q), ("tool", "4")), "answer": 4}], 'role is "tool"'),
    ],
)
def test_a_faulty_row_is_refused_with_its_line(cases, rows, message):
    with pytest.raises(UsageError, match=message):
        cases(rows)


@pytest.mark.parametrize(
    "row",
    [
        {"question": "When he is paid, how much does he have?"},
        {"question": "What day is it? How many seconds have gone by?"},
        {"question": "When was it, in days since 1900?", "type": "number"},
    ],
)
def test_a_large_number_is_no_date_unless_one_was_asked_for(cases, row):
    assert cases([{**row, "answer": 45413}])[0].answer == "45413"


def test_options_that_spell_their_columns_are_no_second_header(cases):
    (case,) = cases("question,A,B,C,answer\nWhich blood group has no A antigen?,A,B,AB,B\n")
    assert (case.choices, case.answer) == (("A", "B", "AB"), "B")


def test_a_copy_is_left_out_unless_it_has_its_own_id(cases):
    assert len(cases(sums(1) * 2)) == 1
    one, other = cases([*sums(1, id="a"), *sums(1, id="b")])
    assert one.unit == other.unit


def test_short_fields_with_few_values_are_groups(cases, tmp_path):
    rows = [
        {**row, "subject": "sums", "parity": n % 2, "number": n, "note": "long " * 20 + str(n % 2)}
        for n, row in enumerate(sums(4))
    ]
    assert cases(rows)[1].groups == {"subject": "sums", "parity": "1"}
    both = load(write(tmp_path / "a.jsonl", sums(1)), write(tmp_path / "b.jsonl", indexed("A")))
    assert [case.groups for case in both] == [{"file": "a"}, {"file": "b"}]


@pytest.mark.parametrize(
    ("name", "count", "kinds"),
    [
        ("gsm8k.jsonl", 200, {"number"}),
        ("choices/mmlu.jsonl", 60, {"choice"}),
        ("choices/mmlu-columns.csv", 60, {"choice"}),
        ("choices/qasc-flat.jsonl", 60, {"choice"}),
        ("choices/qasc-nested.jsonl", 60, {"choice"}),
        ("replies.jsonl", 599, {"choice", "number", "math", "text", "yes_no"}),
        ("two-providers/after.jsonl", 300, {"number"}),
    ],
)
def test_real_files_give_the_same_cases_when_a_spreadsheet_saves_them(tmp_path, name, count, kinds):
    path = shared(f"questions/{name}")
    found = load(path)
    assert (len(found), {case.type for case in found}) == (count, kinds)
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file) if name.endswith("csv") else map(json.loads, file))
    with (tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.DictWriter(file, {key: None for row in rows for key in row}, delimiter=";")
        table.writeheader()
        for row in rows:
            cells = {k: json.dumps(v) for k, v in row.items() if isinstance(v, list | dict)}
            truths = {k: str(v).upper() for k, v in row.items() if isinstance(v, bool)}
            table.writerow(row | cells | truths)
    assert load(tmp_path / "saved.csv") == found
