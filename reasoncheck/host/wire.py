"""What passes between tests and the host: JSON, never pickles, on an authenticated socket."""

import json
import os
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from reasoncheck.core.errors import RequestError, UnsupportedError
from reasoncheck.core.request import Output
from reasoncheck.core.row import Json


@dataclass(frozen=True)
class Address:
    """The run's private folder, and a key that only its own processes are given."""

    folder: Path
    key: str

    @property
    def socket(self) -> str:
        return rf"\\.\pipe\{self.folder.name}" if os.name == "nt" else str(self.folder / "host")


def send(connection: Connection, message: object) -> None:
    connection.send_bytes(json.dumps(message).encode())


def receive(connection: Connection) -> Any:
    return json.loads(connection.recv_bytes())


def outcome_to_json(outcome: Output | RequestError) -> Json:
    if isinstance(outcome, Output):
        return outcome.to_json()
    return {"error": str(outcome), "unsupported": isinstance(outcome, UnsupportedError)}


def outcome_from_json(data: Json) -> Output | RequestError:
    if "error" not in data:
        return Output(**data)
    return (UnsupportedError if data["unsupported"] else RequestError)(data["error"])
