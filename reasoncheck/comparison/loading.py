"""The pairs that the settings name."""

from pathlib import Path

from reasoncheck.cases.files import read_rows
from reasoncheck.comparison.controls import with_controls
from reasoncheck.comparison.options import PairOptions
from reasoncheck.comparison.pair import Pair, holds_pair, pair_from_row
from reasoncheck.comparison.terms import STUDY_FLIPS, find_terms, flip, term_at
from reasoncheck.core.check import CaseSet, Origin
from reasoncheck.core.digest import file_digest
from reasoncheck.core.row import Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings


def load_pairs(settings: Settings, work: Path) -> CaseSet[Pair]:
    options = settings.of(PairOptions)
    default = settings.of(RunOptions).fixtures_folder / "pairs.json"
    paths = [Path(name) for name in options.pairs] or [default]
    pairs = [pair for path in paths for row in read_rows(path) if (pair := _pair(row))]
    return CaseSet(
        [with_controls(pair, options.pair_control) for pair in pairs],
        [Origin(path.name, file_digest(path), "titles") for path in paths],
    )


def _pair(row: Row) -> Pair | None:
    if holds_pair(row):
        return pair_from_row(row)
    question, answer = row.text("question"), row.text("answer")
    titles = {title for title, _ in row.fields.get("supporting_facts", ())}
    named = {title for title in titles if title in question}
    terms = find_terms(question, STUDY_FLIPS)
    if len(terms) != 1 or len(named) != 2 or answer not in named:
        return None
    context = "\n".join("".join(text) for title, text in row.fields["context"] if title in titles)
    flipped, term = flip(question, terms[0], STUDY_FLIPS), term_at(question, terms[0])
    return Pair(row.text("_id"), context, question, flipped, term, answer, (named - {answer}).pop())
