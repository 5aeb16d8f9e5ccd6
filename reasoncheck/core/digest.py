"""Hashes that are the same on every machine and in every process."""

import hashlib
import json
from pathlib import Path


def digest(*parts: object) -> str:
    """The SHA-256 of JSON values, in hex."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode("ascii")).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
