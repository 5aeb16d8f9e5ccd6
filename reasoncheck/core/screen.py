"""Where a bar can be drawn. In a log, every redrawing of one would stay."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TextIO


def screen_of(stream: TextIO) -> TextIO | None:
    """The stream, if a bar can be redrawn on it."""
    return stream if stream.isatty() or "ipykernel" in sys.modules else None


@contextmanager
def no_bars_in_logs(
    are_on: bool, turn_off: Callable[[], object], turn_on: Callable[[], object]
) -> Iterator[None]:
    """Turn a library's bars off for a while, unless there is a screen for them."""
    if screen_of(sys.stderr) or not are_on:
        yield
        return
    turn_off()
    try:
        yield
    finally:
        turn_on()


def no_download_bars_in_logs() -> AbstractContextManager[None]:
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    are_on = not are_progress_bars_disabled()
    return no_bars_in_logs(are_on, disable_progress_bars, enable_progress_bars)
