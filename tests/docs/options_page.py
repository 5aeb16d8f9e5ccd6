"""Writes docs/options.md from the options' own declarations."""

from reasoncheck import registry
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import options_of
from reasoncheck.core.run_options import RunOptions
from tests.support.needs import ROOT

PAGE = ROOT / "docs/options.md"
TITLES = {"run": "The run", "model": "The model", "counterfactual": "Counterfactual pairs"}
OPENING = """\
# Options

Every `--rc-name` flag is also the ini option `rc_name`. A flag replaces the ini value, except that
`--rc-gate` adds to the ini file's gates. A path in the ini file is relative to that file.

Write `--rc-pairs=PATH`, with the equals sign. pytest takes a path after a space for a test path and
may then read another ini file; reasoncheck refuses such a run.

`--rc-preset=comparison-study` or `llama-study` sets many options at once, and any that you give
beside it win. For the other commands, see `reasoncheck --help`.
"""


def row(option):
    value = option.metavar or "\\|".join(option.choices)
    flag = option.flag if option.is_switch else f"{option.flag}={value}"
    shown = option.default not in (None, ()) and not option.is_switch
    repeats = "; repeatable" if option.is_repeatable and "repeatable" not in option.help else ""
    return f"| `{flag}` | {option.help}{repeats} | {f'`{option.default}`' if shown else ''} |"


def page():
    parts = [OPENING]
    checks = sorted(registry.catalog().checks.items())
    groups = {"run": RunOptions, "model": ModelOptions}
    for name, group in (groups | {n: c.options for n, c in checks if c.options}).items():
        rows = "\n".join(map(row, options_of(group)))
        title = TITLES.get(name, name.capitalize())
        parts.append(f"## {title}\n\n| Flag | Meaning | Default |\n|---|---|---|\n{rows}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page())
