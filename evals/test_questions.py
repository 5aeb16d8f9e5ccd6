"""The model answers your own questions, which --rc-questions names."""


def test_answer_is_right(question, check):
    result = check(question)
    assert result.passed, result.explanation
