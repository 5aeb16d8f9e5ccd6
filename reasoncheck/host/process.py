"""The model in a process of its own, as the controller starts, asks and stops it."""

import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from reasoncheck.cases.store import CaseStore
from reasoncheck.core.errors import ModelError, UsageError
from reasoncheck.core.request import Request
from reasoncheck.core.settings import Settings
from reasoncheck.engine.plan import Plan
from reasoncheck.engine.progress import Meter
from reasoncheck.host.client import Address, Model
from reasoncheck.models.backend import Outcome
from reasoncheck.results.catalog import Catalog

_SECONDS_TO_CLOSE = 20


class HostProcess:
    """A `Session` in another process, which tests reach at `address`. It reports to `meter`."""

    def __init__(self, address: Address, settings: Settings, cwd: Path, meter: Meter) -> None:
        self._address, self._settings, self._client = address, settings, Model(address)
        self._meter, self._heard = meter, threading.Event()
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

    def start(self, catalog: Catalog, plan: Plan, store: CaseStore) -> None:
        """Wait until the host can serve the plan. It finds the installed checks by itself."""
        plan.write(store.folder)
        orders = {"folder": store.folder, "key": self._address.key, "path": sys.path}
        self._send({**orders, "settings": self._settings.to_json()})
        self._wait_for("ready")
        facts = self._meter.facts
        if "fatal" in facts:
            kind = UsageError if facts["exit_code"] == UsageError.exit_code else ModelError
            raise kind(facts["fatal"])
        if "ready" not in facts:
            raise ModelError(
                f"the model's process ended while it was starting (status {self._process.wait()}). "
                "If it ran out of memory, try a smaller model or --rc-dtype=bfloat16."
            )

    def ask(self, requests: Sequence[Request]) -> Sequence[Outcome]:
        self._client.exchanges.clear()
        return self._client.outcomes(requests)

    def close(self, *, cut_short: bool = False) -> None:
        """End the host and all that it started. A run that is `cut_short` waits for no batch."""
        try:
            self._client.close()
            if "ready" in self._meter.facts:
                self._send("keep" if cut_short else "close")
                self._wait_for("closed", _SECONDS_TO_CLOSE)
        finally:
            if os.name == "posix":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
        self._listener.join(5)
        if self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(json.dumps(message, default=str).encode() + b"\n")
            self._process.stdin.flush()

    def _wait_for(self, fact: str, seconds: float = math.inf) -> None:
        deadline = time.monotonic() + seconds
        while self._meter.facts.keys().isdisjoint((fact, "fatal")) and time.monotonic() < deadline:
            if self._process.poll() is not None:
                self._listener.join(5)
                return
            if not self._heard.wait(1):
                self._meter.update({})
            self._heard.clear()

    def _listen(self, channel: IO[bytes]) -> None:
        with channel:
            for line in channel:
                with suppress(ValueError, TypeError):
                    self._meter.update(json.loads(line))
                self._heard.set()
        self._heard.set()
