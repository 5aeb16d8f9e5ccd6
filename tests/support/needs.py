"""What some tests need beyond pip. Without it they skip, or fail under REASONCHECK_NO_SKIPS=1."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def need(present, reason):
    if present:
        return
    if os.environ.get("REASONCHECK_NO_SKIPS") == "1":
        pytest.fail(f"{reason}, and REASONCHECK_NO_SKIPS is set", pytrace=False)
    pytest.skip(reason)


def shared(relative):
    """A file or folder under ../shared, such as "data/comparison/2wiki.json"."""
    path = ROOT.parent / "shared" / relative
    need(path.exists(), f"needs ../shared/{relative}")
    return path


def program(*names):
    """The path of the first of these programs on PATH."""
    found = next(filter(None, map(shutil.which, names)), None)
    need(found, f"needs {names[0]} on PATH")
    return found


def module(name):
    need(importlib.util.find_spec(name), f"needs the Python package {name}")
