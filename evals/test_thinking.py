"""A model's whole thought leads to the right answer. The metrics say what the thought adds."""


def test_the_thought_leads_to_the_answer(thought, check):
    result = check(thought)
    assert result.passed, result.explanation
