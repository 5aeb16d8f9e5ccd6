"""How saliency's figures depend on the method, the baseline and the integral's steps.

    python benchmarks/saliency_agreement.py hotpotqa.json 2wiki.json --work=DIR

Outputs are kept in DIR as they finish, so a run that `--seconds` cuts short goes on from there.
"""

import argparse
import json
import sys
import time
from pathlib import Path
from statistics import fmean, median

from scipy.stats import spearmanr

from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.checks.saliency.expectation import JUDGED
from reasoncheck.checks.saliency.options import PRESETS
from reasoncheck.core.digest import digest
from reasoncheck.core.model_options import DEFAULT_MODEL, ModelOptions
from reasoncheck.core.record import Record
from reasoncheck.core.request import Output, request_to_json
from reasoncheck.core.settings import Settings
from reasoncheck.models.spec import open_backend

# Each variant's settings, and for the costly ones, how many original questions they run on.
VARIANTS = {
    "default": ({}, None),
    "occlusion": ({"saliency_method": "occlusion"}, None),
    "mean": ({"saliency_baseline": "mean"}, 20),
    "64 steps": ({"saliency_steps": 64, "saliency_max_steps": 64}, 4),
    "gauss-legendre from 8": ({"saliency_rule": "gauss-legendre", "saliency_steps": 8}, 4),
    "study": (PRESETS["comparison-study"], 2),
}
COMPARED = (
    ("default", "occlusion"),
    ("default", "mean"),
    ("default", "64 steps"),
    ("gauss-legendre from 8", "64 steps"),
)


class Outputs:
    """The model's outputs, from the work folder where it has them."""

    def __init__(self, options, work, seconds):
        self._backend = open_backend(options)
        self._work = work
        self._deadline = time.monotonic() + seconds

    def of(self, request):
        key = digest(self._backend.info.identity, request_to_json(request))
        path = self._work / f"{key[:32]}.json"
        if not path.exists():
            if time.monotonic() > self._deadline:
                raise TimeoutError
            batch = [self._backend.prepare(request)]
            self._backend.load(batch)
            (output,) = self._backend.run(batch)
            if isinstance(output, Exception):
                raise output
            path.write_text(json.dumps(output.to_json()))
        return Output(**json.loads(path.read_text()))


def graded(case, settings, outputs):
    requests = CHECK.requests(case, settings)
    result = CHECK.grade(case, [outputs.of(request) for request in requests], settings)
    data = {**case.to_row(), **result.to_row()}
    return Record(CHECK.name, case.id, result.status, "", case.unit, "", True, data)


def describe(name, records):
    steps = [record["attribution"]["steps"] for record in records]
    errors = [
        record["attribution"]["error"] / sum(map(abs, scores_of(record)))
        for record in records
        if record["attribution"]["error"]
    ]
    print(f"\n{name}: {sum(record['converged'] for record in records)} of {len(records)} converge")
    print(f"  steps: median {median(steps):g}, most {max(steps)}")
    if errors:
        print(f"  error as a share of the total score: {min(errors):.1%} to {max(errors):.1%}")
    for sentence in CHECK.findings(records).sentences:
        print(f"  {sentence}")


def scores_of(record):
    judged = (word for word in record["words"] if word["partition"] in JUDGED)
    return [word["score"] for word in judged if word["score"] is not None]


def compare(name, ones, others):
    others = {record.id: record for record in others if record["converged"]}
    both = [(one, others[one.id]) for one in ones if one["converged"] and one.id in others]
    if not both:
        return
    same = fmean(one["aligned"] == other["aligned"] for one, other in both)
    first, second = (fmean(two[side]["aligned"] for two in both) for side in (0, 1))
    by_luck = first * second + (1 - first) * (1 - second)
    ranks, gaps = [], []
    for one, other in both:
        ours, theirs = scores_of(one), scores_of(other)
        ranks.append(spearmanr(list(map(abs, ours)), list(map(abs, theirs))).statistic)
        gap = sum(abs(a - b) for a, b in zip(ours, theirs, strict=True))
        gaps.append(gap / sum(map(abs, theirs)))
    print(
        f"\n{name}, {len(both)} questions: same verdict {same:.0%} ({by_luck:.0%} if independent)\n"
        f"  median rank correlation of absolute scores {median(ranks):.2f}\n"
        f"  scores differ by a median {median(gaps):.1%} of the total, at most {max(gaps):.1%}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", help="comparison records or pairs")
    parser.add_argument("--work", type=Path, required=True, help="where outputs are kept")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--costly", type=int, help="at most so many questions for costly variants")
    args = parser.parse_args()

    common = {"model": args.model, "pairs": args.files, "saliency_pairs": args.pairs}
    args.work.mkdir(parents=True, exist_ok=True)
    cases = list(CHECK.load(Settings(common), args.work).cases)
    outputs = Outputs(Settings(common).of(ModelOptions), args.work, args.seconds)
    runs = {}
    try:
        for name, (values, count) in VARIANTS.items():
            settings = Settings({**common, **values})
            originals = [case for case in cases if not case.flipped][: args.costly]
            chosen = originals[:count] if count else cases
            runs[name] = [graded(case, settings, outputs) for case in chosen]
            describe(name, runs[name])
            for one, other in COMPARED:
                if name in (one, other) and one in runs and other in runs:
                    compare(f"{one} against {other}", runs[one], runs[other])
    except TimeoutError:
        sys.exit("Out of time. Run the same command again to go on.")


if __name__ == "__main__":
    main()
