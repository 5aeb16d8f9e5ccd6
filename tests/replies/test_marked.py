import pytest

from reasoncheck.replies.marked import marks, own_turn, plainly_marked


@pytest.mark.parametrize(
    ("reply", "text", "form"),
    [
        ("Answer: 5", "5", "label"),
        ("Sums.\n\n**Answer:** **(C)**", "(C)", "label"),
        ("**Final Answer: Jo Kim**", "Jo Kim", "label"),
        ("ANSWER = -3.", "-3", "label"),
        ("Answer (in km): 36", "36", "label"),
        ("### Final Answer\n\n> `12`\n\nThanks.", "12", "label"),
        ("#### Answer\nTrue", "True", "label"),
        ("**Answer**:\n\\[\n\\frac{1}{2}\n\\]", "\\frac{1}{2}", "label"),
        ("Answer:\n```text\nParis\n```", "Paris", "label"),
        ("Answer:\n- A\n- B", "- A\n- B", "label"),
        ("Correct option: B", "B", "label"),
        ("答案：7。", "7", "label"),
        ("So the final answer is $42$. I hope it is correct.", "42", "phrase"),
        ("The answer to your question is J. K. Rowling.", "J. K. Rowling", "phrase"),
        ("The answer is, therefore, 3.5.", "3.5", "phrase"),
        ("The correct choice is:\n\nE. Tin", "E. Tin", "phrase"),
        ("Final Answer: The answer is (G).", "(G)", "phrase"),
        ("Answer: $\\boxed{\\frac{\\sqrt{5}}{5}}$", "\\frac{\\sqrt{5}}{5}", "box"),
        ("\\boxed{\\{1, 2\\}}", "\\{1, 2\\}", "box"),
        ("\\boxed{\\text{Answer: B}}", "B", "box"),
        ("$\\boxed 7$", "7", "box"),
        ("<|begin_of_box|>7<|end_of_box|>", "7", "box"),
        ("<answer> \\boxed{\\textbf{No}}", "No", "box"),
        ("<answer>\n1 < 2\n</answer>", "1 < 2", "tag"),
        ("<SOLUTION>Ilse</SOLUTION>", "Ilse", "tag"),
        ("The final answer is: <answer>True</answer>", "True", "tag"),
        ("<answer></answer>", "", "tag"),
        ("3 + 4 = 7\n#### 1,207\nMore.", "1,207", "hashes"),
        ("So. #### Paris", "Paris", "hashes"),
        ('{"why": "a", "answer": "\\\\frac{1}{2}"}', "\\frac{1}{2}", "field"),
        ('{"answer": "\\frac{1}{2} \\times \\u03c0"}', "\\frac{1}{2} \\times π", "field"),
        ('{"final_answer": false, "sure": true}', "false", "field"),
        ("{'answer': 'B'}", "B", "field"),
    ],
)
def test_the_last_mark_is_given_without_its_dress(reply, text, form):
    last = marks(reply)[-1]
    assert (last.text, last.form) == (text, form)


@pytest.mark.parametrize(
    "reply",
    [
        "#### Step 1: add\nThey make 7.",
        "#### 1. Add\nThey make 7.",
        "Your answer is 5.",
        "My first answer: 5",
        "I cannot answer\nthat.",
        "It goes in <answer> tags.",
        "\\boxed{\\frac{1}{2",
    ],
)
def test_what_only_looks_like_a_mark_is_none(reply):
    assert marks(reply) == []


def test_marks_are_in_order_and_say_where_they_are():
    reply = "İİ I think the answer is 4. No.\nAnswer: 5\nSo \\boxed{6}, then."
    assert [(reply[mark.start : mark.end], mark.explicit) for mark in marks(reply)] == [
        ("the answer is 4.", False),
        ("Answer: 5", True),
        ("\\boxed{6}", True),
    ]


def test_enclosed_marks_can_be_written_as_labels():
    assert plainly_marked("So <answer>Jo</answer> it is") == "So \nAnswer: Jo\n it is"


def test_a_turn_ends_at_its_token():
    assert own_turn("Ice<|eot_id|>user: and steam?") == "Ice"
