"""`reasoncheck merge`: decide the gates on the whole of a sharded run."""

import argparse
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from reasoncheck import registry
from reasoncheck.core.errors import ReasoncheckError, UsageError, fault_of
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.report.page import report_page
from reasoncheck.results import folder, preflight
from reasoncheck.results.baseline import load_baseline
from reasoncheck.results.gate_syntax import gates_for
from reasoncheck.results.merge import merged
from reasoncheck.results.run import Manifest, Run
from reasoncheck.results.stored import read_run
from reasoncheck.results.terminal import summary_lines


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("merge", help="join shards into one run, and decide its gates")
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="each shard's folder")
    parser.add_argument("-o", "--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--gate", action="append", default=[], metavar="EXPR", help="one more gate")
    parser.add_argument(
        "--baseline", metavar="RUN", help="in place of the one that the shards name"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="every metric and finding")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> tuple[str, int]:

    _require_apart(args.out, [*args.runs, *filter(None, [args.baseline])])
    try:
        run = _merge(args)
    except _InTheWayError:
        raise
    except ReasoncheckError as error:
        refused = Manifest({"name": "merge"}, {}, faults=[fault_of(error)])
        with suppress(UsageError):
            folder.begin(args.out, refused)
        raise
    lines = summary_lines(run, args.out, verbose=args.verbose)
    return "\n".join(line.text for line in lines), run.exit_code


def _merge(args: argparse.Namespace) -> Run:

    manifest, records = merged([read_run(path) for path in args.runs])
    for key in ("gate", "typed_gates"):
        manifest.settings[key] = [*manifest.settings.get(key, ()), *args.gate]
    manifest.settings["baseline"] = args.baseline or manifest.settings["baseline"]
    manifest.settings["out"] = str(args.out)
    settings = Settings(manifest.settings)
    options = settings.of(RunOptions)
    catalog = registry.catalog()
    gates = gates_for(catalog, options)
    baseline = None
    if options.baseline:
        _require_apart(args.out, [options.baseline])
        baseline = load_baseline(catalog, Path(options.baseline), settings)
    preflight.require_options(gates, options)
    preflight.require_decidable(catalog, gates, manifest, records, baseline)
    folder.begin(args.out, replace(manifest, complete=False, faults=[]))
    return folder.finish(catalog, args.out, manifest, records, baseline, report_page)


class _InTheWayError(UsageError):
    pass


def _require_apart(out: Path, inputs: list[Path | str]) -> None:
    if any(Path(path).resolve() == out.resolve() for path in inputs):
        raise _InTheWayError(f"{out} is one of the runs to read. Choose another folder with -o.")
