"""Keeping idle threads from spinning away a machine that others use too."""

import os
from importlib import import_module
from types import ModuleType

# GNU OpenMP's threads spin 300,000 times before they sleep. Beside one busy process, that is time
# taken from the very thread that they wait for. Not spinning at all is slower on an idle machine.
_SPINS = "800"
_SETTINGS = ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")


def import_threaded(name: str) -> ModuleType:
    """Import a library that may load OpenMP, which reads its settings then and never again.

    The user's own setting is left alone, and the environment is as it was afterwards.
    """
    if any(setting in os.environ for setting in _SETTINGS):
        return import_module(name)
    os.environ["GOMP_SPINCOUNT"] = _SPINS
    try:
        return import_module(name)
    finally:
        del os.environ["GOMP_SPINCOUNT"]
