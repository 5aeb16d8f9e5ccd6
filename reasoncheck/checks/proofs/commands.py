"""The command `reasoncheck generate proofs`."""

import argparse
import json
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from reasoncheck.checks.proofs.generator.recipe import OPTION_OF, Recipe, as_text
from reasoncheck.checks.writing import leak_warning, writing
from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.errors import UsageError

if TYPE_CHECKING:
    Subparsers = argparse._SubParsersAction[argparse.ArgumentParser]

_HELP = {"count": "how many problems; twins count as two"}


def add_commands(commands: "Subparsers") -> None:
    """The proofs check has no command beside its generator."""


def add_generators(kinds: "Subparsers") -> None:
    summary = "problems with gold proofs, as JSON Lines"
    parser = kinds.add_parser("proofs", help=summary, description=summary)
    parser.add_argument("-o", "--out", required=True, type=Path, help="the file to write")
    for item in fields(Recipe):
        option = OPTION_OF[item.name]
        parser.add_argument(
            *(["-n"] if item.name == "count" else []),
            f"--{item.name}",
            metavar=option.metavar or "|".join(option.choices),
            help=f"{_HELP.get(item.name, option.help)} (default: {as_text(item.default)})",
        )
    parser.set_defaults(run=_generate)


def _generate(args: argparse.Namespace) -> str:
    from reasoncheck.checks.proofs.generator.problems import generate, shared_with_suites

    given = {item.name: getattr(args, item.name) for item in fields(Recipe)}
    try:
        recipe = Recipe.from_json({name: text for name, text in given.items() if text is not None})
    except UsageError as error:
        raise UsageError(str(error).replace("--rc-proof-", "--", 1)) from None
    with writing(args.out), atomic_text(args.out) as file:
        file.writelines(json.dumps(item.to_file_row()) + "\n" for item in generate(recipe))
    warning = leak_warning(shared_with_suites(recipe))
    return f"Wrote problems to {args.out}: {recipe.describe()}.{warning}"
