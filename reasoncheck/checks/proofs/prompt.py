"""What the model is asked, and the worked examples that come before each problem."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from reasoncheck.checks.proofs.generator.problems import build_unit
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.language.words import singular, tokens_of, word_set
from reasoncheck.checks.proofs.options import (
    DEFAULT_SHOTS,
    MAX_HOPS,
    PROVE,
    TRUE_OR_FALSE,
    ProofOptions,
)
from reasoncheck.checks.proofs.problem import Problem, Shot
from reasoncheck.core.dice import Dice
from reasoncheck.core.errors import UsageError
from reasoncheck.core.request import Generate, Prompt

_TASK = "Write a proof in short sentences. State each fact and rule you use, and what follows."
_INSTRUCTIONS = {TRUE_OR_FALSE: f"{_TASK} End with True or False.", PROVE: _TASK}

# Invented words take about this many characters a token; common ones take more.
_CHARACTERS_A_TOKEN = 3
_LIMIT_STEP = 64


def request_for(problem: Problem, max_tokens: int | None, ways: int = 1) -> Generate:
    """The raw prompt is the LLaMa study's. A chat also opens with one line of instruction.

    Unless `max_tokens` is given, the reply has room to try as many `ways` as long as the proof.
    """
    shots = shots_of(problem)
    examples = "".join(f"Q: {shot.question}\nA: {shot.reply}\n\n" for shot in shots)
    questions = [*(shot.question for shot in shots), problem.question]
    questions[0] = f"{_INSTRUCTIONS[problem.form]}\n\n{questions[0]}"
    prompt = Prompt(
        raw=f"{examples}Q: {problem.question}\nA:",
        message=questions[-1],
        shots=tuple(zip(questions, (shot.reply for shot in shots), strict=False)),
    )
    limit = max_tokens or ways * token_limit(problem, bool(shots))
    return Generate(prompt, limit, stop=("Q:",), chat_stop=())


def token_limit(problem: Problem, has_shots: bool) -> int:
    """Room for the gold proof twice over and a little more. With no shots, replies run longer."""
    needed = 2 * len(problem.gold_proof) // _CHARACTERS_A_TOKEN + 96
    limit = -(-needed // _LIMIT_STEP) * _LIMIT_STEP
    return limit if has_shots else 2 * limit


_SPARE_SHOTS = 100
_WORDING = word_set("a an all every each is are and , true false")


def with_shots(problems: Sequence[Problem], options: ProofOptions) -> Iterator[Problem]:
    """Each problem with its shots, once for each set. Problems of one form and rule share a set."""
    hops: dict[tuple[str, str], set[int]] = defaultdict(set)
    for problem in problems:
        hops[problem.form, problem.rule].add(min(problem.hops, MAX_HOPS))
    recipes = {kind: _recipe(*kind, sorted(found), options) for kind, found in hops.items()}
    for problem in problems:
        recipe = recipes[problem.form, problem.rule]
        if _keeps_its_own(problem, options):
            yield replace(problem, shots=problem.shots[: options.proof_shots])
        elif options.proof_shot_sets == 1:
            yield replace(problem, shots=(), shot_recipe=recipe if recipe.count else None)
        else:
            yield from (_in_set(problem, recipe, n + 1) for n in range(options.proof_shot_sets))


def shots_of(problem: Problem) -> tuple[Shot, ...]:
    """None has the problem's own proof, however worded. A generated one that would is replaced."""
    own = _gist(problem.gold_proof)
    recipe = problem.shot_recipe
    if recipe is None:
        return tuple(shot for shot in problem.shots if _gist(shot.reply) != own)
    supply = (_generated(recipe, index) for index in range(recipe.count + _SPARE_SHOTS))
    shots = list(islice((shot for shot, gist in supply if gist != own), recipe.count))
    return tuple(Dice("shot order", recipe.seed).shuffled(shots))


def _recipe(form: str, rule: str, hops: list[int], options: ProofOptions) -> Recipe:
    count = DEFAULT_SHOTS if options.proof_shots is None else options.proof_shots
    if not count and options.proof_shot_sets > 1:
        raise UsageError("with --rc-proof-shots=0 there are no sets of shots to compare. Drop one.")
    if len(hops) > count > 1:
        hops = [hops[n * (len(hops) - 1) // (count - 1)] for n in range(count)]
    recipe = replace(
        Recipe().under(options),
        count=count,
        seed=options.proof_shot_seed or 0,
        hops=options.proof_shot_hops or tuple(hops),
        rule=options.proof_shot_rule or (rule,),
        form=form,
    )
    # Settings that cannot give shots are refused now, before any model is loaded.
    for index in range(count):
        _generated(recipe, index)
    return recipe


def _keeps_its_own(problem: Problem, options: ProofOptions) -> bool:
    asks_for_others = (
        options.proof_shot_hops
        or options.proof_shot_rule
        or options.proof_shot_seed is not None
        or options.proof_shot_sets > 1
    )
    if problem.shot_recipe:
        return not asks_for_others and options.proof_shots is None
    return not asks_for_others and len(problem.shots) >= (options.proof_shots or 1)


def _in_set(problem: Problem, recipe: Recipe, number: int) -> Problem:
    return replace(
        problem,
        id=f"{problem.id}-shots{number}",
        twin=problem.twin and f"{problem.twin}-shots{number}",
        shots=(),
        shot_recipe=replace(recipe, seed=recipe.seed + number - 1),
        shot_set=number,
    )


@lru_cache(maxsize=1024)
def _generated(recipe: Recipe, index: int) -> tuple[Shot, frozenset[str]]:
    shot = build_unit(recipe, index, "shots")[0].as_shot()
    return shot, _gist(shot.reply)


def _gist(proof: str) -> frozenset[str]:
    return frozenset(singular(word) for word in tokens_of(proof) if word not in _WORDING)
