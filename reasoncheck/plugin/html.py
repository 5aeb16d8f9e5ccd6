"""The verdict at the top of the report that pytest-html writes under its own `--html=PATH`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from reasoncheck.results.run import Run


def register(config: pytest.Config, latest: "Callable[[], Run | None]") -> None:
    """Does nothing unless `--html` was given. `latest` gives the finished run, if there is one."""
