"""Comparing two expressions by math-verify, in a process with limited time and memory.

SymPy can spend hours and gigabytes on a few characters, and math-verify's own time limit is an
alarm signal, which no thread can use. The limit here is on CPU time, so a busy machine gives the
same result as an idle one. The process runs this file as a script, and ends with its parent.
"""

import json
import logging
import os
import resource
import signal
import subprocess
import sys
import threading
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

LONGEST_EXPRESSION = 1000
CPU_SECONDS = 5.0
MEMORY_BYTES = 1 << 30


class _Verifier:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, key: str, answer: str) -> bool:
        with self.lock:
            # It is put back once it has replied, so that an interrupt leaves no stale reply.
            process, self.process = self.process, None
            if not process or process.poll() is not None:
                process = _started()
            assert process.stdin is not None
            assert process.stdout is not None
            process.stdin.write(json.dumps([key, answer, CPU_SECONDS]).encode() + b"\n")
            verdict = process.stdout.read(1)
            if verdict:
                self.process = process
            else:
                process.communicate()
            return verdict == b"1"


def _started() -> "subprocess.Popen[bytes]":
    pipe = subprocess.PIPE
    command = [sys.executable, "-P", __file__]
    steady = os.environ | {"PYTHONHASHSEED": "0"}  # SymPy's search follows the order of its sets
    process = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, bufsize=0, env=steady, start_new_session=True
    )
    if not process.stdout or not process.stdout.read(1):
        process.communicate()
        raise RuntimeError("math-verify did not start. Install it: pip install math-verify")
    return process


@cache
def _verifier_of(process_id: int) -> _Verifier:
    """A forked process must not share its parent's pipes."""
    return _Verifier()


@lru_cache(maxsize=4096)
def equivalent(key: str, answer: str) -> bool:
    """Whether two pieces of LaTeX are equal. They are not if the limits do not let us tell."""
    return len(answer) <= LONGEST_EXPRESSION and _verifier_of(os.getpid()).ask(key, answer)


def _atom(text: str, **_: object) -> Any:
    """Stands in for SymPy's parser, which hands any string to `eval`, a model's numerals too."""
    from sympy import Float, Integer, Symbol

    if text.isidentifier():
        return Symbol(text)
    return Integer(int(text)) if text.lstrip("-").isdigit() else Float(str(Decimal(text)))


def _compare(key: str, answer: str) -> bool:
    from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify

    # With its units on, math-verify drops the variable from "2m".
    tidy = LatexNormalizationConfig(units=False, malformed_operators=True, nits=True)
    as_latex = [LatexExtractionConfig(normalization_config=tidy)]
    gold, said = (
        parse(f"${text}$", as_latex, "no_fallback", "first_match", None) for text in (key, answer)
    )
    is_equal = verify(gold, said, allow_set_relation_comp=True, timeout_seconds=None)
    return is_equal and not _differ_in_size(gold[0], said[0])


def _differ_in_size(one: Any, other: Any) -> bool:
    """math-verify rounds to six places, which makes all small numbers equal."""
    if not (getattr(one, "is_number", False) and getattr(other, "is_number", False)):
        return False
    small, large = sorted(abs(number.doit().evalf()) for number in (one, other))
    return bool(1e-100 < large < 0.01 and small < 0.9999 * large)


def _prepare() -> None:
    import math_verify  # noqa: F401
    from sympy.parsing import sympy_parser

    sympy_parser.parse_expr = _atom
    logging.disable()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))


def _serve() -> None:
    _prepare()
    os.write(1, b"1")
    for line in sys.stdin:
        key, answer, seconds = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, seconds)  # its signal ends the process
        os.write(1, b"1" if _compare(key, answer) else b"0")
        signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    _serve()
