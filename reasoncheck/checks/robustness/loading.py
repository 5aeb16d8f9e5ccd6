"""Choosing the originals, and making their variants."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reasoncheck.cases.sampling import some_units
from reasoncheck.checks.counterfactual.check import CHECK as PAIRS
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.proofs.check import CHECK as PROOFS
from reasoncheck.checks.proofs.generator.recipe import changes_in
from reasoncheck.checks.proofs.options import ProofOptions
from reasoncheck.checks.robustness.pairs.making import pair_variants
from reasoncheck.checks.robustness.problems import problem_variants
from reasoncheck.checks.robustness.variant import KINDS, PAIR, PROBLEM, Variant
from reasoncheck.core.check import CaseSet, Origin
from reasoncheck.core.digest import digest
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings


class SampleSize(NamedTuple):
    pairs: int
    problems: int


# How many originals are varied when there is no --rc-limit. Users' own cases get the release size.
SAMPLES = {
    "smoke": SampleSize(4, 2),
    "release": SampleSize(200, 200),
    "hard": SampleSize(100, 60),
}


def load_variants(settings: Settings, work: Path) -> CaseSet[Variant]:
    """The variants of a sample of the pairs and of the problems, as their own checks sample."""
    run, proofs = settings.of(RunOptions), settings.of(ProofOptions)
    own_pairs = bool(settings.of(PairOptions).pairs)
    own_problems = bool(proofs.proofs or changes_in(proofs))
    size = run.limit or SAMPLES["release" if own_pairs else run.suite].pairs
    # The pairs are a stream, which is read twice so that only the chosen ones are held.
    units = [pair.unit for pair in PAIRS.load(settings, work).cases]
    chosen = some_units(units, size, run.sample_seed)
    pairs = PAIRS.load(settings, work)
    some_pairs = [pair for pair in pairs.cases if pair.unit in chosen]
    if "{context}" not in (settings.of(PairOptions).pair_template or "{context}"):
        # The model would not see a changed passage.
        some_pairs = [replace(pair, context="") for pair in some_pairs]
    of_pairs = [pair_variants(pair, from_file=own_pairs) for pair in some_pairs]

    size = run.limit or SAMPLES["release" if own_problems else run.suite].problems
    problems = PROOFS.load(settings, work)
    every = list(problems.cases)
    chosen = some_units([problem.unit for problem in every], size, run.sample_seed)
    some_problems = [problem for problem in every if problem.unit in chosen][:size]
    of_problems = [problem_variants(problem) for problem in some_problems]

    origins = [
        *pairs.origins,
        *problems.origins,
        _origin(PAIR, of_pairs, len(units), from_file=own_pairs),
        _origin(PROBLEM, of_problems, len(every), from_file=bool(proofs.proofs)),
    ]
    return CaseSet([variant for some in of_pairs + of_problems for variant in some], origins)


def _origin(of: str, made: list[list[Variant]], total: int, *, from_file: bool) -> Origin:
    counts = Counter(variant.kind for some in made for variant in some)
    notes = []
    if none := made.count([]):
        notes.append(
            f"Robustness left out {none:,} of {len(made):,} {of}s: no variant can be made soundly "
            "from their text."
        )
    if from_file and (short := [kind for kind in KINDS[of] if counts[kind] < len(made) - none]):
        notes.append(
            f"Some variants can be made soundly from only some of the {len(made):,} {of}s: "
            f"{', '.join(f'{kind} from {counts[kind]:,}' for kind in short)}."
        )
    return Origin(
        f"variants of the {of}s",
        digest([variant.content for some in made for variant in some]),
        f"from {len(made):,} of {total:,} {of}s",
        {"no variant can be made soundly": none} if none else {},
        notes,
    )
