"""The sentences that go with a comparison, on its page and in the terminal."""

from collections import Counter
from collections.abc import Iterator

from reasoncheck.results import wording
from reasoncheck.results.comparison import Comparison, Standing
from reasoncheck.results.gates import MOST_INCONCLUSIVE


def method(comparison: Comparison) -> str:
    tests = comparison.tests
    corrected = f", Holm-corrected over {tests} comparisons" if tests > 1 else ""
    return (
        f"Worse and better: an exact one-sided McNemar test at 5%{corrected}. Within the margin: "
        f"a drop of more than {comparison.margin * 100:g} points is ruled out at that level. "
        "Undecided: the cases show none of these."
    )


def reason(row: Standing) -> str:
    """Why a run got its verdict."""
    change = row.change
    if change is None:
        return "no case counts in both runs"
    if change.inconclusive > MOST_INCONCLUSIVE * change.cases:
        return f"{change.inconclusive:,} of {change.cases:,} cases are inconclusive"
    bound = wording.points(max(change.worst_drop, 0))
    if row.verdict == "within the margin":
        return f"the drop is at most {bound}"
    if row.verdict == "undecided":
        return f"p = {row.p_value:.2g}; drop up to {bound}"
    return f"p = {row.p_value:.2g}"


def cautions(comparison: Comparison) -> Iterator[str]:
    """What the figures leave out."""
    for entrant in comparison.entrants:
        records = entrant.run.records
        ungraded = Counter(record.check for record in records if not record.graded)
        for check, count in ungraded.items():
            yield (
                f"{entrant.label} did not grade {wording.counted(count, f'{check} case')}. "
                "Lost and gained count only what both runs graded."
            )
    for table in comparison.tables:
        for row in table.standings[1:]:
            if not row.change or row.change.inconclusive > MOST_INCONCLUSIVE * row.change.cases:
                yield f"{row.entrant.label}, {table.entry.metric.name}: {reason(row)}."
