"""One case of the proofs check."""

from dataclasses import dataclass
from typing import NamedTuple

from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.options import PROVE, TRUE_OR_FALSE
from reasoncheck.core.digest import digest
from reasoncheck.core.row import Json

_IN_A_FILE = ("id", "context", "query", "gold_proof", "answer", "hops", "rule", "unit", "twin")


class Shot(NamedTuple):
    """A worked example: a context with its query, and a proof with its answer."""

    question: str
    reply: str


@dataclass(frozen=True)
class Problem:
    """`answer` is "True" or "False", and always "True" when the query begins "Prove:".

    Twins share a `unit`, and each names the other in `twin`. The prompt has `shots`, or else those
    that `shot_recipe` generates. `shot_set` counts from 1 when a run tries several. `trial` is the
    problem's number in a log. `options`, such as "A) True", let a reply answer by letter.
    """

    id: str
    context: str
    query: str
    gold_proof: str
    answer: str
    hops: int
    rule: str
    unit: str
    twin: str | None = None
    flags: tuple[str, ...] = ()
    shots: tuple[Shot, ...] = ()
    shot_recipe: Recipe | None = None
    shot_set: int | None = None
    trial: int | None = None
    options: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.rule}-{self.hops}hop-{self.id}"

    @property
    def content(self) -> tuple[str, ...]:
        return self.context, self.query, self.gold_proof, self.answer

    @property
    def form(self) -> str:
        return PROVE if self.query.lower().startswith("prove") else TRUE_OR_FALSE

    @property
    def question(self) -> str:
        return f"{self.context} {self.query}"

    def as_shot(self) -> Shot:
        ending = "" if self.form == PROVE else f" {self.answer}"
        return Shot(self.question, self.gold_proof + ending)

    def to_file_row(self) -> Json:
        """What a file of problems holds."""
        return {name: getattr(self, name) for name in _IN_A_FILE}

    def to_row(self) -> Json:
        row = {**self.to_file_row(), "flags": list(self.flags), "shot_set": self.shot_set}
        if self.shots:
            row["shots"] = [shot._asdict() for shot in self.shots]
        if self.shot_recipe:
            row["shot_recipe"] = self.shot_recipe.to_json()
        if self.trial is not None:
            row["trial"] = self.trial
        if self.options:
            row["options"] = list(self.options)
        return row


def text_id(context: str, query: str) -> str:
    """The name of a problem that has none. Spacing does not change it."""
    return digest(context.split(), query.split())[:12]
