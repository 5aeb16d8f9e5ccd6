"""What the checks' commands share, when they write a file of cases."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from reasoncheck.core.errors import UsageError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a failure to write the file that -o names into an error with a remedy."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path}: cannot write it ({error.strerror}). Check -o.") from None


def leak_warning(shared: Mapping[str, int]) -> str:
    """Lines to end a command's text with, given how many of each suite's cases it wrote."""
    return "".join(
        f"\nWARNING: the file holds {count:,} of the {suite} suite's cases. A model trained "
        "on them can pass that suite from memory. For training data, choose another --seed."
        for suite, count in shared.items()
        if count
    )
