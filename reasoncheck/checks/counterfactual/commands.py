"""The commands `reasoncheck pairs` and `reasoncheck generate pairs`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.writing import leak_warning, writing
from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.errors import UsageError
from reasoncheck.core.options import options_of
from reasoncheck.core.phrases import counted
from reasoncheck.core.printable import printable

if TYPE_CHECKING:
    Subparsers = argparse._SubParsersAction[argparse.ArgumentParser]

_BUILDING = ("pair_context", "pair_term", "pair_entities", "spacy_pipeline")
_OPTIONS = [option for option in options_of(PairOptions) if option.name in _BUILDING]


def add_commands(commands: "Subparsers") -> None:
    summary = "build pairs from comparison records, and count what is left out"
    parser = commands.add_parser("pairs", help=summary, description=summary)
    parser.add_argument("file", metavar="FILE", help="comparison records, or hotpotqa or 2wiki")
    parser.add_argument("-o", "--out", required=True, type=Path, help="a JSON Lines file to write")
    for option in _OPTIONS:
        parser.add_argument(
            "--" + option.name.removeprefix("pair_").replace("_", "-"),
            option.flag,
            dest=option.name,
            action="append",
            metavar=option.metavar or "|".join(option.choices),
            help=option.help,
        )
    parser.set_defaults(run=_build)


def add_generators(kinds: "Subparsers") -> None:
    summary = "comparison records about invented people and works, in HotpotQA's layout"
    parser = kinds.add_parser("pairs", help=summary, description=summary)
    parser.add_argument("-n", type=int, default=32, help="how many; a multiple of 4 is balanced")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="the seed (default: 0)")
    parser.add_argument("-o", "--out", required=True, type=Path, help="a JSON or .jsonl file")
    parser.set_defaults(run=_generate)


def _build(args: argparse.Namespace) -> str:
    from reasoncheck.checks.counterfactual.building.builder import Builder
    from reasoncheck.checks.counterfactual.loading import supply_of, write_pairs

    values = {}
    for option in _OPTIONS:
        if given := tuple(option.value_of(text) for text in getattr(args, option.name) or ()):
            values[option.name] = given if option.is_repeatable else given[-1]
    if args.out.resolve() == Path(args.file).resolve():
        raise UsageError(f"{args.out} is the file to read. Give -o another name.")
    builder, supply = Builder(PairOptions(**values)), supply_of(args.file)  # type: ignore[arg-type]
    with writing(args.out):
        origin, count = write_pairs(supply, builder, args.out)
    sys.stderr.writelines(f"{printable(note)}\n" for note in origin.notes)
    lines = [f"Wrote {counted(count, 'pair')} to {args.out} ({origin.method})."]
    if origin.left_out:
        lines.append(f"Left out {counted(sum(origin.left_out.values()), 'record')}:")
        lines += [f"{number:>8,}  {reason}" for reason, number in origin.left_out.items()]
    return "\n".join(lines)


def _generate(args: argparse.Namespace) -> str:
    from reasoncheck.checks.counterfactual import generator

    if args.n < 1 or args.seed < 0:
        raise UsageError("-n must be at least 1, and --seed at least 0.")
    with writing(args.out), atomic_text(args.out) as file:
        file.writelines(generator.records_text(args.n, args.seed, args.out.suffix == ".jsonl"))
    warning = leak_warning(generator.shared_with_suites(args.n, args.seed))
    return f"Wrote {counted(args.n, 'comparison record')} to {args.out}.{warning}"
