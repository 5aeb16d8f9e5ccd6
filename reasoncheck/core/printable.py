"""Text that is safe to show."""

import re

# GitHub Actions, Azure Pipelines and TeamCity obey "##[error]", "##vso[" and "##teamcity[" anywhere
# in a line of the log, and GitHub "::error::" at its start, where wrapping a line can put it.
# The "::" inside a test's id follows a word or a bracket.
_CI_COMMAND = re.compile(r"#(?=#\w*\[)|(?<![\w\]]):(?=:[\w-]+(?:::| .*::))|^[^\S\n]*:(?=:)", re.M)


def printable(text: str) -> str:
    """One line in which nothing can steer a terminal, command a CI service or break an XML file."""
    if not text.isprintable():
        text = "".join(
            c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text
        )
    return without_ci_commands(text)


def without_ci_commands(text: str) -> str:
    """Any number of lines, with a space put into the prefix of each command to a CI service."""
    return _CI_COMMAND.sub(r"\g<0> ", text) if "##" in text or "::" in text else text
