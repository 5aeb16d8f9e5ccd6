"""A model that deduces shows every step, and each one follows from the steps before it."""


def test_every_step_follows(problem, check):
    result = check(problem)
    assert result.passed, result.explanation
