"""Turning a recipe into problems. A longer list from one seed begins with the shorter one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

from reasoncheck.checks.proofs.generator.draft import BLANK_LINE, Chain, Draft, plan_hops
from reasoncheck.checks.proofs.generator.recipe import SUITES, VERSION, HardRecipe, Recipe
from reasoncheck.checks.proofs.generator.styles import classic, guarded, mirrored
from reasoncheck.checks.proofs.generator.taxonomy import true_chain
from reasoncheck.checks.proofs.logic import Atom
from reasoncheck.checks.proofs.options import MODUS_PONENS, PROVE
from reasoncheck.checks.proofs.problem import Problem, text_id
from reasoncheck.core.dice import Dice
from reasoncheck.core.errors import UsageError

_MAX_TRIES = 200


def generate(recipe: Recipe) -> Iterator[Problem]:
    """`recipe.count` different problems, each twin after its own. Raises UsageError."""
    return islice(_distinct(recipe), recipe.count)


def shared_with_suites(recipe: Recipe) -> dict[str, int]:
    """How many of each built-in suite's problems a recipe gives, in whatever order or form.

    Only a suite's own seed can give them, and then in the same places.
    """
    shared = {}
    for name, suite in SUITES.items():
        if suite.seed == recipe.seed:
            first = generate(replace(recipe, count=min(recipe.count, suite.count)))
            proofs = {problem.gold_proof for problem in first}
            shared[name] = sum(problem.gold_proof in proofs for problem in generate(suite))
    return shared


def _distinct(recipe: Recipe) -> Iterator[Problem]:
    seen: set[str] = set()
    for index in count():
        tries = (build_unit(recipe, index, "problems", attempt) for attempt in range(_MAX_TRIES))
        unit = next((unit for unit in tries if unit[0].unit not in seen), None)
        if unit is None:
            raise UsageError(
                f"these settings ran out of different problems after {len(seen):,}. "
                "Ask for fewer, or for the fictional ontology."
            )
        seen.add(unit[0].unit)
        yield from unit


def build_unit(recipe: Recipe, index: int, purpose: str, attempt: int = 0) -> list[Problem]:
    """Two twins, or one problem. Of units 0 and 1, 2 and 3 and so on, one begins with a True."""
    rule = recipe.rule[index % len(recipe.rule)]
    hops = recipe.hops[index // len(recipe.rule) % len(recipe.hops)]
    dice = Dice(VERSION, purpose, recipe.seed, index, attempt)
    draft = Draft(dice, fictional=recipe.ontology == "fictional")
    chains = _chains(draft, rule, hops, recipe)
    contexts = draft.contexts(chains, recipe.order)
    is_true = Dice(VERSION, purpose, recipe.seed, index // 2).coin() == (index % 2 == 0)
    goal = chains[0].nodes[-1]
    asked = Atom(goal.name, goal.positive == is_true)
    if recipe.form == PROVE:
        queries = [f"Prove: {draft.says(chain.nodes[-1])}" for chain in chains]
    else:
        queries = [f"True or false: {draft.says(asked)}"] * len(chains)
    unit = text_id(contexts[0], queries[0])
    ids = [f"{unit}-a", f"{unit}-b"] if len(chains) > 1 else [unit]
    return [
        Problem(
            id=ids[side],
            context=contexts[side],
            query=queries[side],
            gold_proof=_written(chain.proof),
            answer=str(recipe.form == PROVE or chain.nodes[-1] == asked),
            hops=hops,
            rule=rule,
            unit=unit,
            twin=ids[1 - side] if len(chains) > 1 else None,
        )
        for side, chain in enumerate(chains)
    ]


def _chains(draft: Draft, rule: str, hops: int, recipe: Recipe) -> list[Chain]:
    if recipe.ontology == "true":
        if rule != MODUS_PONENS:
            raise UsageError(
                f"the true ontology has only {MODUS_PONENS} problems. "
                f"For {rule}, ask for the fictional or the false one."
            )
        return true_chain(draft, hops, recipe)
    twinned = guarded if isinstance(recipe, HardRecipe) else mirrored
    style = twinned if recipe.has_twins else classic
    return style(draft, plan_hops(rule, hops, draft.dice), recipe)


def _written(proof: list[str]) -> str:
    paragraphs = (paragraph.strip() for paragraph in " ".join(proof).split(BLANK_LINE))
    return BLANK_LINE.join(filter(None, paragraphs))
