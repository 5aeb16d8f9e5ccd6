"""The controller's hold on the host process."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from reasoncheck.core.errors import ModelError, UsageError
from reasoncheck.core.row import Json
from reasoncheck.core.settings import Settings
from reasoncheck.host.wire import Address


class HostProcess:
    """`facts` gathers what the host reports: `model`, `model_loads` and `requests`."""

    def __init__(self, cwd: Path) -> None:
        self.facts: Json = {}
        self._settled = threading.Event()
        # In its own process group, Ctrl-C reaches only the controller, which then stops it.
        self._process = subprocess.Popen(
            [sys.executable, "-m", "reasoncheck.host.server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=cwd,
            start_new_session=True,
        )
        self._listener = threading.Thread(
            target=self._listen, args=(self._process.stdout,), daemon=True
        )
        self._listener.start()

    def start(
        self, address: Address, settings: Settings, cases: Mapping[str, Sequence[int]]
    ) -> None:
        """Give the host the plan, as offsets in the case store, and wait until it can serve."""
        orders = {
            "folder": str(address.folder),
            "key": address.key,
            "path": sys.path,
            "settings": settings.to_json(),
            "cases": cases,
        }
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(orders, default=str).encode() + b"\n")
            self._process.stdin.flush()
        while not self._settled.wait(0.2) and self._process.poll() is None:
            pass
        if "fatal" in self.facts:
            kind = UsageError if self.facts["exit_code"] == UsageError.exit_code else ModelError
            raise kind(self.facts["fatal"])
        if "ready" not in self.facts:
            raise ModelError(
                f"the model's process ended while it was starting (status {self._process.wait()}). "
                "If it ran out of memory, try a smaller model or --rc-dtype=bfloat16."
            )

    def stop(self) -> None:
        """End the host and all that it started. Finished batches are in the cache already."""
        if os.name == "posix":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        self._listener.join(5)
        if self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()

    def _listen(self, channel: IO[bytes]) -> None:
        with channel:
            for line in channel:
                with suppress(ValueError, TypeError):
                    self.facts.update(json.loads(line))
                if "ready" in self.facts or "fatal" in self.facts:
                    self._settled.set()
        self._settled.set()
