"""The `reasoncheck` command. Its exit codes are pytest's."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import NoReturn

from reasoncheck import __version__, registry
from reasoncheck.cli import compare, init, merge, show, shrink
from reasoncheck.core.errors import ReasoncheckError, UsageError
from reasoncheck.core.printable import printable


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(UsageError.exit_code, f"ERROR: {message}\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="reasoncheck",
        description="The checks are run by pytest: pytest evals/ -n auto",
        epilog="For a run's flags, such as --rc-model and --rc-gate, see the section "
        "'reasoning checks' of pytest --help, or docs/options.md.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = [f"{package}.commands" for package in registry.SOURCES if ":" not in package]
    of_checks = [import_module(name) for name in names if find_spec(name)]
    for module in (init, *of_checks, show, shrink, compare, merge):
        module.add_commands(commands)
    generate = commands.add_parser("generate", help="write new cases from a seed")
    kinds = generate.add_subparsers(title="kinds", metavar="KIND", required=True)
    for module in of_checks:
        module.add_generators(kinds)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """A command's `run` returns the text to print, or that text and an exit code."""
    args = _parser().parse_args(arguments)
    try:
        result = args.run(args)
    except (ReasoncheckError, OSError) as error:
        print(f"ERROR: {printable(str(error))}", file=sys.stderr)
        return getattr(error, "exit_code", UsageError.exit_code)
    except KeyboardInterrupt:
        return 2
    text, exit_code = result if isinstance(result, tuple) else (result, 0)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would flush, and fail, again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return int(exit_code)
