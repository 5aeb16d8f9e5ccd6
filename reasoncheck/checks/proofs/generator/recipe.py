"""Everything that determines a list of generated problems."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from reasoncheck.checks.proofs.options import MODUS_PONENS, RULES, TRUE_OR_FALSE, ProofOptions
from reasoncheck.core.errors import UsageError
from reasoncheck.core.options import options_of
from reasoncheck.core.row import Json

# Raise it whenever a recipe would give other problems than before.
VERSION = 1

OPTION_OF = {option.name.removeprefix("proof_"): option for option in options_of(ProofOptions)}


@dataclass(frozen=True)
class Recipe:
    """The field `hops` is the option `proof_hops`, and so on. Hops and rules are taken in turn."""

    count: int = 100
    seed: int = 0
    hops: tuple[int, ...] = (3,)
    rule: tuple[str, ...] = (MODUS_PONENS,)
    width: int = 2
    style: str = "mirrored"
    ontology: str = "fictional"
    order: str = "random"
    distractors: str = "relevant"
    form: str = TRUE_OR_FALSE

    @property
    def has_twins(self) -> bool:
        return self.style == "mirrored" and self.ontology != "true"

    def under(self, options: ProofOptions) -> "Recipe":
        """This recipe with whatever the options set."""
        return replace(self, **changes_in(options))

    def to_json(self) -> Json:
        return {key: list(v) if isinstance(v, tuple) else v for key, v in asdict(self).items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Recipe":
        """Raises UsageError for what the options would refuse."""
        if unknown := sorted(set(data) - {item.name for item in fields(cls)}):
            raise UsageError(f'a recipe has no "{unknown[0]}".')
        return cls(**{key: OPTION_OF[key].value_of(as_text(value)) for key, value in data.items()})

    def describe(self) -> str:
        return ", ".join(f"{key} {as_text(value)}" for key, value in asdict(self).items())


class HardRecipe(Recipe):
    """Closes the other deduction rules' shortcuts, which a plain seed's problems must keep."""


def changes_in(options: ProofOptions) -> Json:
    values = {item.name: getattr(options, f"proof_{item.name}") for item in fields(Recipe)}
    return {name: value for name, value in values.items() if value is not None}


def as_text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


SUITES = {
    "smoke": Recipe(count=16, seed=1, hops=(1, 2, 3)),
    "release": Recipe(count=500, seed=1001, hops=(1, 2, 3, 4, 5)),
    "hard": HardRecipe(count=400, seed=2001, hops=(2, 4, 8, 16, 32)),
}
# Five hops is no rung, so `proofs.accuracy[hops=4]` is the ladder's alone.
BESIDE_THE_LADDER = HardRecipe(count=120, seed=2002, hops=(5,), rule=RULES[1:])


def recipes_of(suite: str, options: ProofOptions) -> list[Recipe]:
    """A suite under the options. One that says which problems to make leaves only hard's ladder."""
    is_whole = suite == "hard" and not {"count", "hops", "rule"} & changes_in(options).keys()
    return [recipe.under(options) for recipe in (SUITES[suite], BESIDE_THE_LADDER)[: 1 + is_whole]]
