"""Grading a proof that ends in a loop, with no model."""

from functools import partial

from benchmarks.ratio import Ratio, timed
from reasoncheck.checks.proofs.generator.problems import generate
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.result import grade
from reasoncheck.core.request import Output

SIZE = 512 * 1024


def measure(scale: float = 1.0) -> list[Ratio]:
    """The other side is the same reply with a last line so long that no loop is found."""
    problem, *_ = generate(Recipe(count=2, hops=(3,)))
    each_round = f"{problem.gold_proof} Wait, let me check again. "
    looping = each_round * max(30, int(SIZE * scale) // len(each_round))
    padding = " ".join(f"{n * n:x}" for n in range(1000))
    grade(problem, Output())
    _, ours = timed(partial(grade, problem, Output(looping, "length")))
    _, theirs = timed(partial(grade, problem, Output(looping + padding, "length")))
    work = f"a looping proof of {len(looping) // 1024} KB"
    return [Ratio(work, "grading every round", ours, theirs, 12)]
