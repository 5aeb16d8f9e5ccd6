"""`reasoncheck compare`. The statistics and templates are imported only when it runs."""

import argparse
from pathlib import Path
from typing import Any

from reasoncheck import registry
from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.errors import UsageError


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "compare",
        help="compare runs on the cases that they share",
        description="Compare runs with the first and with each other, on the cases they share.",
    )
    parser.add_argument(
        "reference",
        type=Path,
        metavar="RUN",
        help="the reference: a run's folder, a log, or cases with outputs",
    )
    parser.add_argument("others", type=Path, nargs="+", metavar="RUN", help="the other runs")
    parser.add_argument("-o", "--out", type=Path, metavar="OUT.html", help="write the page here")
    parser.add_argument(
        "--margin",
        default="2%",
        metavar="SHARE",
        help="the drop that does not matter, as 2%% or 0.02 (default: 2%%)",
    )
    parser.add_argument(
        "--metric",
        action="append",
        default=[],
        metavar="NAME",
        help="a metric to give verdicts on; repeatable (default: the first headline metric of "
        "each check)",
    )
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        metavar="TEXT",
        help="a run's name; give it once for each run, in their order (default: its --rc-label, "
        "or its model)",
    )
    parser.set_defaults(run=compare)


def compare(args: argparse.Namespace) -> str:
    """Write the page, if one was asked for, and return the terminal's table."""
    from reasoncheck.report.comparison import comparison_page, comparison_table
    from reasoncheck.results.comparison import compare_runs

    comparison = compare_runs(
        registry.catalog(),
        [args.reference, *args.others],
        margin=_margin(args.margin),
        metrics=args.metric,
        labels=args.label,
    )
    table = comparison_table(comparison)
    if args.out is None:
        return table
    page = comparison_page(comparison)
    try:
        with atomic_text(args.out) as file:
            file.write(page)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot write {args.out}: {cause}. Name another file with -o.") from None
    return f"{table}\n\nPage: {args.out}"


def _margin(text: str) -> float:
    try:
        margin = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        margin = 0
    if not 0 < margin < 1:
        raise UsageError(
            f"--margin={text} is not valid: give a share above 0% and below 100%, as 2% or 0.02."
        )
    return margin
