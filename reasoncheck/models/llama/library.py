"""llama.cpp itself: importing it, taking turns inside it, and hearing why it failed."""

import ctypes
import os
import platform
import threading
from collections import deque
from functools import cache
from importlib import import_module
from typing import Any

from reasoncheck.core.errors import ModelError
from reasoncheck.core.threads import import_threaded

# llama.cpp crashes when two threads are inside it. Every call is made with this held.
LOCK = threading.RLock()
_ERROR_LEVEL = 4
_errors: deque[str] = deque(maxlen=4)
_callbacks: list[object] = []  # C keeps only a pointer


@cache
def llama() -> Any:
    """The module `llama_cpp`, started, with its log silenced."""
    try:
        module = import_threaded("llama_cpp")
    except ImportError as error:
        raise ModelError(
            f"GGUF files need llama-cpp-python ({error}). "
            'Install the extra: pip install ".[llama]" in the checkout.'
        ) from None
    except (OSError, RuntimeError) as error:
        raise ModelError(
            f"llama-cpp-python cannot load its library: {error}. "
            "Build it again: pip install --force-reinstall --no-cache-dir llama-cpp-python"
        ) from None
    _callbacks.append(module.llama_log_callback(_log))
    module.llama_log_set(_callbacks[-1], ctypes.c_void_p())
    module.llama_backend_init()
    return module


def last_error() -> str:
    """What llama.cpp has complained of since this was last called."""
    said = "; ".join(_errors)
    _errors.clear()
    return said or "llama.cpp gave no reason"


def sums_ignore_threads() -> bool:
    """Whether each sum is known to be made the same way by any number of threads.

    On ARM that number chooses between kernels, and a BLAS may split a sum. Only the package's own
    build can be asked whether it has one.
    """
    if platform.machine().lower() not in ("x86_64", "amd64") or "LLAMA_CPP_LIB_PATH" in os.environ:
        return False
    llama()
    try:
        find = import_module("llama_cpp._ggml").libggml.ggml_backend_reg_by_name
    except (ImportError, AttributeError, OSError, RuntimeError):
        return False
    find.restype = ctypes.c_void_p
    return bool(find(b"CPU")) and not find(b"BLAS")


def _log(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(" ".join(text.decode(errors="replace").split()).rstrip(".")[:300])
