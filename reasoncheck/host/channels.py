"""How a process that we start talks to the one that started it."""

import os
from typing import BinaryIO, TextIO


def private_channels() -> tuple[BinaryIO, TextIO]:
    """Take this process's stdin and stdout away from the libraries that it will import.

    They print to stdout, so they get stderr in its place. They get no stdin either: on Windows,
    importing numpy hangs while another thread is reading it.
    """
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return inbox, outbox
