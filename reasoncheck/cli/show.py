"""`reasoncheck show`: one case of a stored run, beside the baseline's."""

import argparse
import difflib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reasoncheck import registry
from reasoncheck.cases.identity import partners
from reasoncheck.core.errors import UsageError
from reasoncheck.core.printable import printable
from reasoncheck.core.record import Record
from reasoncheck.core.settings import Settings
from reasoncheck.report.case_text import case_text
from reasoncheck.results.baseline import load_baseline, run_folder
from reasoncheck.results.records import case_of, regraded
from reasoncheck.results.stored import read_run
from reasoncheck.results.wording import some


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "show",
        help="print one case of a run, and the command that reruns it",
        description="Print a case's prompt, reply and grades, with the baseline's.",
    )
    parser.add_argument("folder", type=Path, metavar="RUN", help="the run's folder")
    parser.add_argument("name", metavar="ID", help="a case's id, its start, or a test's name")
    parser.add_argument("--whole", action="store_true", help="leave out no shots and no thinking")
    parser.add_argument("--baseline", metavar="RUN", help="in place of the one that the run names")
    parser.set_defaults(run=show)


def show(args: argparse.Namespace) -> str:

    run = read_run(args.folder)
    if not run.manifest.complete:
        raise UsageError(
            f"the run in {args.folder} is not complete. See its report.html for what finished."
        )
    found = find_cases(run.records, args.name, args.folder)
    baseline = args.baseline or run.manifest.settings.get("baseline")
    earlier: dict[tuple[str, str], Record] = {}
    notes = []
    try:
        if baseline and (folder := run_folder(Path(baseline))):
            earlier = partners(run.records, read_run(folder).records)
        elif baseline:
            log = load_baseline(registry.catalog(), Path(baseline), Settings(run.manifest.settings))
            earlier = partners(run.records, log.records)
    except UsageError as error:
        if args.baseline:
            raise
        notes.append(f"The baseline is left out: {error} --baseline=RUN says where it is now.")
        baseline = None
    settings = {**run.manifest.settings, "baseline": baseline, "out": str(args.folder)}
    manifest = replace(run.manifest, settings=settings)
    texts = []
    for record in found:
        if before := earlier.get((record.check, record.id)):
            # The other replies show whether a template had opened this one's thinking.
            among = [before, *earlier.values()]
            before = next(regraded(registry.catalog(), among, Settings(settings), str(baseline)))
        elif baseline:
            notes.append(f"The baseline in {baseline} does not have this {record.check} case.")
        texts.append(case_text(registry.catalog(), record, before, manifest, whole=args.whole))
    return "\n\n".join([*map(printable, dict.fromkeys(notes)), f"\n\n{'-' * 80}\n".join(texts)])


def find_cases(records: Sequence[Record], name: str, folder: Path) -> list[Record]:
    """The cases with this id, test name or unit, or else those of the one id that begins so."""
    if found := [r for r in records if name in (r.id, f"{r.check}/{r.id}")]:
        return found
    label = name.removesuffix("]").partition("[")[2] if name.endswith("]") else name
    labelled = [(record, _labels(record)) for record in records]
    found = [record for record, labels in labelled if name in labels or label in labels]
    if found := found or [record for record in records if record.unit == name]:
        return found
    begun = [record for record in records if name and record.id.startswith(name)]
    begun = begun or [r for r, labels in labelled if name and labels[0].startswith(name)]
    if not begun:
        ids = list(dict.fromkeys(record.id for record in records))
        near = [i for i in ids if name.lower() in i.lower()] or difflib.get_close_matches(name, ids)
        missed = [record.id for record in records if record.status == "missed"]
        hint = f"Did you mean {some(near, 5)}?" if near else "Its report.html lists them all."
        hint += f" Among its misses: {some(missed, 5)}." if missed and not near else ""
        raise UsageError(f"the run in {folder} has no case {name}. {hint}")
    first = min(begun, key=lambda record: len(record.id))
    # Other checks name the cases that they make from one case after it, and keep its unit.
    if all(r.id == first.id or (r.id.startswith(first.id) and r.unit == first.unit) for r in begun):
        return [record for record in begun if record.id == first.id]
    names = dict.fromkeys(record.id for record in begun)
    raise UsageError(
        f"{len(names):,} cases begin with {name}: {some([*names], 5)}. Give more of the id."
    )


def _labels(record: Record) -> tuple[str, ...]:
    """What a case's test is called, also as pytest escapes it."""

    if (check := registry.catalog().checks.get(record.check)) is None:
        return (record.id.rpartition("::")[2],)
    label = case_of(check, record).label
    return label, label.encode("unicode_escape").decode()
