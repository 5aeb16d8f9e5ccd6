"""A model that compares, and does not just match a pattern, follows the term when it flips."""


def test_both_wordings_are_answered(pair, check):
    result = check(pair)
    assert result.consistent, result.explanation
