"""llama.cpp itself: importing it, taking turns inside it, and hearing why it failed."""

import ctypes
import threading
from collections import deque
from functools import cache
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


def _log(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(" ".join(text.decode(errors="replace").split()).rstrip(".")[:300])
