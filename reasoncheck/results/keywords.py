"""Advice for a run from Python. Messages name options by their flags, which it cannot type."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import options_of
from reasoncheck.core.run_options import RunOptions
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.run import Run

_FLAG = re.compile(r"""--rc-([a-z][a-z-]*[a-z])(?:=('[^']*'|"[^"]*"|\S*[^\s,.;:)]))?""")
# A number, a text in quotes, or a placeholder such as K.
_NEEDS_NO_QUOTES = re.compile(r"""-?\d+(\.\d+)?|['"].*|[A-Z]+""")


def as_keywords(text: str, catalog: Catalog) -> str:
    """The text with `suite="release"` for `--rc-suite=release`, and so for every flag."""

    def keyword(flag: re.Match[str]) -> str:
        name, value = flag[1].replace("-", "_"), flag[2]
        if value:
            return f"{name}={value if _NEEDS_NO_QUOTES.fullmatch(value) else json.dumps(value)}"
        groups = (RunOptions, ModelOptions, *(check.options for check in catalog.checks.values()))
        switches = {o.name for group in groups if group for o in options_of(group) if o.is_switch}
        return f"{name}=True" if name in switches else f"{name}="

    return _FLAG.sub(keyword, text)


def with_keywords(run: Run) -> Run:
    """The run with keywords in all that it says. Its cases and replies stay as they are."""

    def one(text: str) -> str:
        return as_keywords(text, run.catalog)

    def each(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(one, texts))

    return replace(
        run,
        manifest=replace(
            run.manifest, faults=[replace(f, message=one(f.message)) for f in run.manifest.faults]
        ),
        records=[replace(record, explanation=one(record.explanation)) for record in run.records],
        figures=[
            replace(
                part,
                findings=replace(part.findings, sentences=each(part.findings.sentences)),
                causes=replace(part.causes, advice=each(part.causes.advice)),
            )
            for part in run.figures
        ],
        gates=[
            replace(gate, detail=one(gate.detail), warning=gate.warning and one(gate.warning))
            for gate in run.gates
        ],
        reasons=each(run.reasons),
        warnings=each(run.warnings),
        notes={check: each(notes) for check, notes in run.notes.items()},
    )
