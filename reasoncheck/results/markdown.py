"""`summary.md`: the verdict in a size that fits a pull request comment."""

import re
from collections.abc import Iterator, Mapping, Sequence

from reasoncheck.core.printable import printable
from reasoncheck.core.record import Record
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings
from reasoncheck.core.view import View
from reasoncheck.replies.thinking import without_thinking
from reasoncheck.results import wording
from reasoncheck.results.gates import Decision
from reasoncheck.results.measure import Measure
from reasoncheck.results.run import Run

_MOST_ROWS = 30
_MOST_LISTED = 10
_MOST_CHARACTERS = 700
_MOST_SHOWN = 3
_MOST_QUOTED = 400


def summary_markdown(run: Run) -> str:
    gated = {gate.metric for gate in run.gates}
    every = (measure for figures in run.figures for measure in figures.measures.values())
    measures = [m for m in every if m.metric.headline or m.metric.name in gated]
    blocks = [
        f"## reasoncheck {run.outcome}: {_text(run.manifest.label)}",
        *map(_text, run.reasons[:_MOST_LISTED]),
        *(f"**Warning:** {_text(warning)}" for warning in run.warnings[:_MOST_ROWS]),
        *(_text(loss.sentence) for loss in run.losses),
        _table(("gate", "result", "detail"), [_gate_row(run, gate) for gate in run.gates]),
        _table(wording.COLUMNS, list(map(_metric_row, measures))),
        "\n".join(f"- {_text(f'{f.check}: {said}')}" for f in run.figures for said in f.sentences),
        "\n".join(f"- {_text(note)}" for notes in run.notes.values() for note in notes),
        *_regressions(run),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _metric_row(measure: Measure) -> dict[str, str]:
    """A comment has room to say what each chance level is."""
    chance = wording.chance(measure.chance, measure.metric)
    return wording.cells(measure) | ({"chance": chance} if chance else {})


def _gate_row(run: Run, gate: Decision) -> dict[str, str]:
    see = f" See one: {_show(run, gate.against[0])}" if gate.against else ""
    return {"gate": gate.gate, "result": gate.status.replace("_", " "), "detail": gate.detail + see}


def _regressions(run: Run) -> Iterator[str]:
    if run.baseline is None:
        return
    changed = "; ".join(f"{name} {old} -> {new}" for name, (old, new) in run.differences.items())
    yield _text(f"Baseline: {run.baseline.manifest.label}. Changed: {changed or 'no setting'}.")
    yield _text(wording.LOST)
    losing = [g for g in run.gates if g.against and g.change and not g.change.quantity]
    for gate in losing[:_MOST_LISTED]:
        yield _text(f"Regressed in {gate.metric}: {wording.some(gate.against, _MOST_LISTED)}")
    earlier = {(r.check, r.id): r for r in run.baseline.records if r.graded}
    now = {(r.check, r.id): r for r in run.records if r.graded and (r.check, r.id) in earlier}
    lost = [(run.catalog.find(gate.metric).check, name) for gate in losing for name in gate.against]
    lost += [key for key in now if (earlier[key].status, now[key].status) == ("passed", "missed")]
    for key in [key for key in dict.fromkeys(lost) if key in now][:_MOST_SHOWN]:
        yield f"### Lost: {_text(key[1], _MOST_QUOTED)}"
        yield "\n".join(_lost_case(run.catalog.view_of(key[0]), earlier[key], now[key]))
        yield _text(f"In full: {_show(run, key[1])}")


def _lost_case(view: View, before: Record, now: Record) -> Iterator[str]:
    """The questions whose reply changed, with the baseline's reply and this run's."""
    both = list(zip(view.exchanges(before), view.exchanges(now), strict=False))
    for old, new in ([(a, b) for a, b in both if a.reply != b.reply] or both)[:_MOST_SHOWN]:
        yield f"- {_text(new.question, _MOST_QUOTED)}"
        for who, reply in (("Baseline", old.reply), ("This run", new.reply)):
            said, still_thinking = without_thinking(reply)
            said = said.strip() or ("(cut off while thinking)" if still_thinking else "(blank)")
            yield f"  - {who}: {_text(said, _MOST_QUOTED)}"
    yield f"- {_text(now.explanation, _MOST_QUOTED)}"


def _show(run: Run, case: str) -> str:
    return wording.show_command(Settings(run.manifest.settings).of(RunOptions).out, case)


def _table(columns: Sequence[str], rows: Sequence[Mapping[str, str]]) -> str:
    used = [column for column in columns if any(column in row for row in rows)]
    lines = [[column.capitalize() for column in used], ["---"] * len(used)]
    lines += [[_text(row.get(column, "")) for column in used] for row in rows[:_MOST_ROWS]]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines if line)
    more = len(rows) - _MOST_ROWS
    return f"{table}\n\nThe report has {more} more." if more > 0 else table


def _text(text: str, most: int = _MOST_CHARACTERS) -> str:
    """Text that Markdown shows as it is. A word joiner keeps GitHub from linking or mentioning."""
    line = printable(text)
    if len(line) > most:
        # A reply's answer is at its end.
        line = f"{line[: most // 2]} ... {line[-most // 2 :]}"
    line = line.replace("&", "&amp;").replace("<", "&lt;")
    line = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+>]", r"\\\g<0>", line)
    return re.sub(r"@|:(?=//)|www(?=\.)", r"\g<0>&#8288;", line)
