"""A file's text, however it was saved."""

import gzip
from pathlib import Path

from reasoncheck.core.errors import UsageError


def read_text(path: Path) -> str:
    """The whole file, with CRLF as LF."""
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        return data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n")
    except (OSError, EOFError, UnicodeError) as error:
        raise UsageError(f"{path}: cannot be read as text ({error}).") from None


def read_head(path: Path, characters: int) -> str:
    """The start of the file's text, or "" for a binary file."""
    return "" if is_parquet(path) else read_text(path)[:characters]


def is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"
