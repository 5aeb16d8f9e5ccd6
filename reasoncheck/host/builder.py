"""Building cases in a process of its own.

Building can import spaCy, which imports torch, and neither may stay in a pytest worker or a reward.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from filelock import FileLock

from reasoncheck import registry
from reasoncheck.cases.store import CaseStore
from reasoncheck.core.errors import ReasoncheckError, UsageError
from reasoncheck.core.settings import Settings
from reasoncheck.host.channels import private_channels


class Builder:
    """One process for all checks, from the first build until `close`. Paths start at `cwd`."""

    def __init__(self, cwd: Path) -> None:
        self._cwd, self._opened = cwd, ExitStack()
        self._process: subprocess.Popen[bytes] | None = None

    def build(self, store: CaseStore, check: str, settings: Settings) -> None:
        """Build a check's cases unless another worker has."""
        order = {"folder": store.folder, "check": check, "settings": settings.to_json()}
        with FileLock(store.folder / "build.lock"):
            if store.has(check):
                return
            process = self._process or self._start()
            answer = _ask(process, json.dumps({**order, "path": sys.path}, default=str))
        if not answer:
            status = process.wait()
            self._printed.seek(0)
            output = self._printed.read().decode(errors="replace")[-3000:]
            raise UsageError(f"building the {check} cases failed (status {status}):\n{output}")
        if refusal := json.loads(answer):
            raise UsageError(refusal)

    def _start(self) -> "subprocess.Popen[bytes]":
        self._printed = self._opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._printed,
            cwd=self._cwd,
        )
        self._process = self._opened.enter_context(process)
        return process

    def close(self) -> None:
        self._process = None
        with suppress(BrokenPipeError):
            self._opened.close()


def _ask(process: "subprocess.Popen[bytes]", order: str) -> bytes:
    """The answer, which is empty if the process has died."""
    assert process.stdin
    assert process.stdout
    try:
        with suppress(BrokenPipeError):
            process.stdin.write(f"{order}\n".encode())
            process.stdin.flush()
        return process.stdout.readline()
    except BaseException:
        process.kill()
        raise


def _serve() -> None:
    from reasoncheck.engine.building import build

    orders, answers = private_channels()
    for order in map(json.loads, orders):
        sys.path.extend(path for path in order["path"] if path not in sys.path)
        refusal = None
        try:
            with closing(CaseStore(Path(order["folder"]))) as store:
                build(registry.catalog(), store, order["check"], Settings(order["settings"]))
        except ReasoncheckError as error:
            refusal = str(error)
        answers.write(json.dumps(refusal) + "\n")


if __name__ == "__main__":
    _serve()
