"""A model that compares is moved more by the term than by the rest of the question."""


def test_term_outweighs_the_rest(expectation, check):
    result = check(expectation)
    assert result.aligned, result.explanation
