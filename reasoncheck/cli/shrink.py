"""`reasoncheck shrink`: the smallest form of a missed case that the model still fails."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from reasoncheck import registry
from reasoncheck.cli.show import find_cases
from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.check import Case, Check
from reasoncheck.core.errors import ModelError, UsageError
from reasoncheck.core.options import Option, options_of
from reasoncheck.core.phrases import counted
from reasoncheck.core.printable import printable
from reasoncheck.core.record import Record
from reasoncheck.core.settings import Settings
from reasoncheck.engine.progress import Meter
from reasoncheck.engine.session import Session
from reasoncheck.engine.shrinking import Shrunk, shrink
from reasoncheck.replies.thinking import without_thinking
from reasoncheck.report.provenance import is_in_memory, rerun_command
from reasoncheck.results.records import case_of
from reasoncheck.results.run import StoredRun
from reasoncheck.results.stored import CASES, SUMMARY, read_run


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "shrink",
        help="cut a missed case down to the smallest that the model still fails",
        description="Take sentences and hops out of a missed pair or problem, for as long as it "
        "stays sound and the run's model still fails it.",
    )
    parser.add_argument("folder", type=Path, metavar="RUN", help="the run's folder")
    parser.add_argument("name", metavar="ID", help="a case's id, its start, or a test's name")
    parser.add_argument("-o", "--out", required=True, type=Path, help="a JSON Lines file to write")
    parser.add_argument(
        "--budget", type=int, default=200, metavar="N", help="try at most N cases (default: 200)"
    )
    parser.set_defaults(run=_run)


class _Tester:
    """Tells whether the model fails cases as it failed the first, and keeps their records."""

    def __init__(self, session: Session, check: Check[Any], first: Case) -> None:
        self._session, self._check = session, check
        self.records: dict[str, Record] = {}
        self._grade([first])
        self._may_be_cut_off = self.records[first.id].cut_off
        self.untold = 0

    def fails(self, cases: Sequence[Case]) -> list[bool | None]:
        verdicts = [self._verdict(record) for record in self._grade(cases)]
        self.untold += verdicts.count(None)
        return verdicts

    def _verdict(self, record: Record) -> bool | None:
        # A smaller case has a smaller token limit, and running into that is another failure.
        if record.status == "missed" and (self._may_be_cut_off or not record.cut_off):
            return True
        return False if record.status == "passed" else None

    def _grade(self, cases: Sequence[Case]) -> list[Record]:
        """Of a case's repeats, the first that did not pass stands for it."""
        records = self._session.grade(self._check, cases)
        repeats = len(records) // len(cases)
        for at, case in enumerate(cases):
            own = records[at * repeats :][:repeats]
            self.records[case.id] = min(own, key=lambda record: record.status == "passed")
        return [self.records[case.id] for case in cases]


def _run(args: argparse.Namespace) -> str:

    if args.budget < 1:
        raise UsageError("--budget must be at least 1.")
    run = read_run(args.folder)
    _require_a_model(run)
    check, case = _missed_case(run, args.name)
    _require_writable(args.out, run, check)
    meter = Meter(lambda line: print(line, file=sys.stderr))  # noqa: T201
    # The hub may have moved on since the run.
    revision = run.manifest.model.get("revision") or run.manifest.settings.get("revision")
    settings = Settings({**run.manifest.settings, "revision": revision})
    with closing(Session(settings, meter.update)) as session:
        tester = _Tester(session, check, case)
        _require_a_miss(tester.records[case.id])
        shrunk = shrink(case, check.smaller, tester.fails, args.budget)
    with atomic_text(args.out) as file:
        file.write(json.dumps(shrunk.failing.to_row()) + "\n")
    lines = [*_account(shrunk, case, tester, check), "", f"Wrote the failing case to {args.out}."]
    lines += _rerun(tester.records[shrunk.failing.id], check, run, args.out)
    return "\n".join(map(printable, "\n".join(lines).split("\n")))


def _require_a_model(run: StoredRun) -> None:

    if not run.manifest.complete:
        raise UsageError(f"the run in {run.folder} is not complete. Run it again, to its end.")
    if run.manifest.settings.get("replay"):
        raise UsageError(
            f"the run in {run.folder} is a replay, so it has no model to ask. "
            "Run the case with --rc-model, and shrink that run."
        )
    if is_in_memory(run.manifest):
        raise UsageError(
            f"the run in {run.folder} was of a model in memory, which cannot be opened again. "
            "Save the model, run the case with --rc-model, and shrink that run."
        )


def _missed_case(run: StoredRun, name: str) -> tuple[Check[Any], Any]:

    able = {
        n: c for n, c in registry.catalog().checks.items() if type(c).smaller is not Check.smaller
    }
    found = find_cases(run.records, name, run.folder)
    if not (shrinkable := [record for record in found if record.check in able]):
        raise UsageError(
            f"{name} is a case of {found[0].check}, whose cases cannot be made smaller. "
            f"Name a missed case of {' or '.join(able)}."
        )
    record = next((record for record in shrinkable if record.status == "missed"), shrinkable[0])
    if record.status != "missed":
        ended = "passed" if record.status == "passed" else f"was not graded ({record.explanation})"
        raise UsageError(f"{name} {ended}, so there is no miss to shrink. Name a missed case.")
    check = able[record.check]
    return check, case_of(check, record)


def _file_option(check: Check[Any]) -> Option | None:
    options = options_of(check.options) if check.options else ()
    return next((option for option in options if option.is_repeatable and option.path), None)


def _require_writable(out: Path, run: StoredRun, check: Check[Any]) -> None:

    option = _file_option(check)
    given = run.manifest.settings.get(option.name) or () if option else ()
    own = run.folder / CASES, run.folder / SUMMARY, *map(Path, given)
    if any(out.resolve() == path.resolve() for path in own):
        raise UsageError(f"{out} is one of the run's own files. Give -o another name.")
    if out.is_dir():
        raise UsageError(f"{out} is a folder. Give -o a file to write.")


def _require_a_miss(record: Record) -> None:
    if record.status == "passed":
        raise UsageError(
            f"the model passes {record.id} when it is asked again, so there is no miss to shrink. "
            "It may have changed since the run, or its replies may vary."
        )
    if record.status != "missed":
        raise ModelError(f"the model could not be asked {record.id}: {record.explanation}")


def _account(shrunk: Shrunk[Any], case: Case, tester: _Tester, check: Check[Any]) -> Iterator[str]:
    tries = counted(shrunk.tries, "smaller case")
    if shrunk.failing is not case:
        yield f"Shrank {case.label} to {shrunk.failing.label}, and tried {tries}."
    elif shrunk.tries:
        yield f"{case.label} stays as it is: the model failed none of {tries}."
    else:
        yield f"{case.label} stays as it is: nothing can be taken out of it safely."
    if tester.untold:
        yield f"{tester.untold:,} of them told nothing, being errors or cut off by the token limit."
    if not shrunk.is_finished:
        yield "The budget ran out, so a larger --budget may find a smaller case."
    yield from _shown("The smallest case that fails", tester.records[shrunk.failing.id], check)
    if shrunk.passing:
        yield from _shown("The nearest case that passes", tester.records[shrunk.passing.id], check)
    elif shrunk.tries:
        yield from ("", "The model passed none of the smaller cases.")


def _shown(title: str, record: Record, check: Check[Any]) -> Iterator[str]:
    exchanges = check.view().exchanges(record)
    parts = [("Context", text) for text in dict.fromkeys(e.context for e in exchanges) if text]
    for exchange in exchanges:
        reply = without_thinking(exchange.reply)[0].strip() or "(nothing)"
        parts += [("Question", exchange.question), ("Reply", reply)]
    yield from ("", f"{title}:")
    for name, text in (*parts, ("Result", record.explanation)):
        yield f"  {name + ':':<10}" + text.replace("\n", "\n" + " " * 12)


def _rerun(record: Record, check: Check[Any], run: StoredRun, out: Path) -> list[str]:

    if (option := _file_option(check)) is None:
        return []
    # A problem carries its shots, which these options would replace. It cannot say "no shots".
    settings = {
        name: value
        for name, value in run.manifest.settings.items()
        if not name.startswith("proof_") or (name, value) == ("proof_shots", 0)
    }
    settings |= dict.fromkeys(("preset", "limit", "baseline"))
    settings |= {"gate": [], "out": str(run.folder), option.name: [str(out)]}
    manifest = replace(run.manifest, settings=settings)
    return [
        "To run it:",
        "  " + " \\\n    ".join(rerun_command(registry.catalog(), record, manifest)),
    ]
