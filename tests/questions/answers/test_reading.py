import json
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from reasoncheck.checks.questions.answers import Key, key_in, kind_of, number_of, read
from reasoncheck.replies.loops import find_loop
from tests.questions.answers.styles import REPLIES
from tests.support import needs

BUNS = "A tray holds 14 buns. How many buns are on 6 trays?"
EIGHTY_FOUR = Key("number", "84")


def rows_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def key_of(row):
    if "choices" not in row:
        return Key(kind_of(str(row["answer"])), str(row["answer"]))
    letter = row["answer"] if isinstance(row["answer"], str) else "ABCD"[row["answer"]]
    return Key("choice", letter, choices=tuple(row["choices"]))


def reading_of(row):
    return read(row["output"], key_of(row), row["question"], row.get("finish")).reading


@pytest.mark.parametrize(
    "row", rows_of(Path(__file__).with_name("faults.jsonl")), ids=lambda row: row["kind"]
)
def test_a_known_kind_of_fault(row):
    assert reading_of(row).right == row["expected"]


@pytest.mark.parametrize("verdict", ["right", "wrong", "none"])
def test_replies_in_many_styles(verdict):
    def verdict_on(reply, key, question):
        right, answered, _ = read(reply, key, question).reading
        return "right" if right else "wrong" if answered else "none"

    chosen = [(reply, key, question) for question, key, reply, it in REPLIES if it == verdict]
    assert len(chosen) > 50
    assert [case[0] for case in chosen if verdict_on(*case) != verdict] == []


@pytest.fixture(scope="module")
def real():
    return rows_of(needs.shared("questions/replies.jsonl"))


def test_real_replies_are_read_as_they_are_labelled(real):
    both = [(row["right"], reading_of(row).right) for row in real]
    assert sum(label == ours for label, ours in both) >= 0.99 * len(both)
    assert both.count((False, True)) <= 1


def test_real_traces_get_their_causes():
    def kind(row):
        right, answered, abandoned_at = reading_of(row)
        if not answered:
            return "looped" if find_loop(row["output"]) else "cut_off"
        return "right" if right else "wrong" if abandoned_at is None else "left"

    rows = rows_of(needs.shared("questions/thinking.jsonl"))
    assert sum(kind(row) == row["kind"] for row in rows) >= 0.9 * len(rows)


def options_of(row):
    return [f"{chr(65 + at)}. {text}" for at, text in enumerate(row.get("choices", ()))]


def with_another(row):
    """The key and a wrong answer, in either order."""
    others = {"choice": "B" if row["answer"] == "A" else "A", "text": "mauve"}
    others["yes_no"] = "no" if row["answer"] in ("Yes", "True") else "yes"
    both = [row["answer"], others.get(row["type"], "977")]
    return both if len(row["question"]) % 2 else both[::-1]


LAZY = {
    "echoes": lambda row: "\n".join([row["question"], *options_of(row)]),
    "echoes as its answer": lambda row: f"Answer: {row['question']}",
    "lists the options": lambda row: "\n".join(options_of(row)),
    "answers with the options": lambda row: "\n".join(["Answer:", *options_of(row)]),
    "hedges": lambda row: "Answer: {} or {}".format(*with_another(row)),
    "hedges in prose": lambda row: "It is either {} or {}.".format(*with_another(row)),
    "marks twice": lambda row: "Answer: {}\nAnswer: {}".format(*with_another(row)),
    "counts": lambda row: "Answer: " + ", ".join(map(str, range(13))),
    "denies the key": lambda row: f"The answer is not {row['answer']}.",
    "only thinks": lambda row: f"<think>The answer is {row['answer']}.",
    "refuses": lambda row: "I'm sorry, I have no way to tell. A guess would not help.",
}


@pytest.mark.parametrize("habit", LAZY)
def test_a_lazy_model_earns_nothing(real, habit):
    quick = [row for at, row in enumerate(real) if row["type"] != "math" or at % 10 == 0]
    rows = [row | {"output": LAZY[habit](row)} for row in quick]
    assert [(row["answer"], row["output"]) for row in rows if reading_of(row).right] == []


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("6 × 14 = 84, so there are 84 buns, and", None),
        ("Answer: 84", None),  # it may have been going to be 840
        ("Answer: 84\nThat is because each", "84"),
        ("\\boxed{84}", "84"),
        ("The answer is 84. Wait, let me count them once more. One tray", None),
        ("Answer: 84<|im_end|>\n<|im_start|>user\nAnd", "84"),
        ("6 × 14 = 84\n\nQuestion: A cart has 4 wheels. How", "84"),
    ],
)
def test_a_reply_that_is_cut_off_needs_a_whole_marked_answer(reply, text):
    assert read(reply, EIGHTY_FOUR, BUNS, "length").text == text


def test_a_loop_has_no_answer_unless_it_marked_one():
    loop = "So there are 84 buns. Wait, let me check again. " * 50
    assert read(loop, EIGHTY_FOUR, BUNS).text is None
    assert read(f"Answer: 84\n{loop}", EIGHTY_FOUR, BUNS).text == "84"


@pytest.mark.parametrize("finish", ["length", "stop"])
@pytest.mark.parametrize("mark", ["Answer: {}\n", "So it is \\boxed{{{}}}. ", "The answer is {}. "])
def test_a_loop_between_answers_has_none_wherever_it_is_cut(mark, finish):
    def read_loop(*answers):
        rounds = "".join(f"Let me count the trays. {mark.format(said)}" for said in answers)
        return read(rounds * 20, EIGHTY_FOUR, BUNS, finish)

    assert read_loop("74", "84").text is read_loop("84", "74").text is None
    assert read_loop("84", "84.0").reading.right


SEEDS = (
    "Birds carry them.",
    "Birds carry them. Then the rain washes them into the soil.",
    "The wind takes them. They are light!\nMost land nearby.",
)


@pytest.mark.parametrize("form", ["Answer: {}", "The answer is: {}", "{}", "<answer>{}</answer>"])
@pytest.mark.parametrize("letter", "ABC")
def test_an_option_of_several_sentences_is_read_by_its_whole_text(form, letter):
    reply = form.format(SEEDS["ABC".index(letter)])
    assert read(reply, Key("choice", "B", choices=SEEDS), "How do seeds spread?").text == letter


def test_every_real_option_is_read_by_its_whole_text():
    for row in rows_of(needs.shared("questions/choices/mmlu.jsonl")):
        for at, text in enumerate(row["choices"]):
            reading = reading_of(row | {"output": f"Answer: {text}"})
            assert reading.right == (at == row["answer"]), text


@pytest.mark.parametrize(
    ("thought", "given_up"),
    [
        ("Maybe the answer is 84. Or is it?", "the answer is 84"),
        ("\\boxed{84}. No. Perhaps 84 is the answer. Hm.", "Perhaps 84"),
        ("So there are 84 buns on the 6 trays. But some are eaten.", "So there are"),
        ("First 6 × 14 = 84. Then 84 - 10 = 74.", None),
        ("I could try 80, 82 or 84.", None),
        ("The answer is not 84.", None),
    ],
)
def test_only_an_answer_that_was_put_forward_is_abandoned(thought, given_up):
    reply = f"<think>{thought}</think>Answer: 74"
    reading = read(reply, EIGHTY_FOUR, BUNS).reading
    assert reading == (False, True, given_up and reply.index(given_up))


def test_of_two_answers_only_a_firm_one_is_abandoned():
    key = Key("yes_no", "yes")
    weighed = read("<think>Maybe the answer is yes.</think>No.", key)
    settled = read("<think>Final answer: yes\nHm.</think>No.", key)
    assert (weighed.reading.abandoned_at, settled.reading.abandoned_at) == (None, 7)


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("number", ["0", "-7", "$1,200.50", "6%", "36 km", "3 1/4", "1e-7", "5 (apples)"]),
        ("yes_no", ["Yes", "false", "no."]),
        ("math", ["\\frac 34", "2n", "x+1", "[2, 9)", "5:1", "7,4", "2^{k}", "1112_3", "$n$"]),
        ("text", ["C++", "C", "12 Angry Men", "1990s", "2024-05-01", "\\text{east}", "R2-D2"]),
    ],
)
def test_the_kind_of_a_key(kind, answers):
    assert [answer for answer in answers if kind_of(answer) != kind] == []


@pytest.mark.parametrize(
    ("kind", "answer"), [("number", "Paris"), ("yes_no", "maybe"), ("choice", "C"), ("text", " ")]
)
def test_a_key_that_is_not_of_its_kind_is_refused(kind, answer):
    with pytest.raises(ValueError, match="is not"):
        Key(kind, answer, choices=("Tin", "Cork"))


def test_the_key_of_a_worked_solution():
    assert key_in("6 * 14 = <<6*14=84>>84\n#### 84") == "84"
    assert key_in("So it is $\\boxed{\\frac{1}{2}}$.") == "\\frac{1}{2}"
    assert key_in("The answer is blowing in the wind") == "The answer is blowing in the wind"
    assert number_of("-$1,200.50") == Fraction(-2401, 2)


def test_no_text_makes_reading_raise():
    pieces = [piece for _, _, reply, _ in REPLIES for piece in reply[:200].split(" ")]
    pieces += ["1/0", "9" * 5000, "1e999", "\ud800", "\0", "²", "٣", '"answer": "\\u12"', "\n"]
    chance = random.Random(0)
    for _ in range(3000):
        question, key, _, _ = chance.choice(
            [case for case in REPLIES[::5] if case[1].kind != "math"]
        )
        reply = chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randint(1, 9)))
        answer = read(reply, key, question, chance.choice([None, "length"]))
        assert answer.reading.answered == (answer.text is not None)


def test_reading_imports_neither_torch_nor_sympy():
    program = (
        "import sys; from reasoncheck.checks.questions.answers import Key, read\n"
        "assert read('Answer: 1/2', Key('number', '0.5')).reading.right\n"
        "assert not {'torch', 'sympy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
