"""A file's bytes, gzipped or not."""

import gzip
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from reasoncheck.cases import limits
from reasoncheck.core.errors import UsageError

BLOCK_BYTES = 1 << 18
GZIP = b"\x1f\x8b"


def first_bytes(path: Path, count: int) -> bytes:
    """The first `count` bytes of the content, or all of a shorter one."""
    start = b""
    for block in read_blocks(path):
        start += block
        if len(start) >= count:
            break
    return start[:count]


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(GZIP)) == GZIP


def verify_gzip(path: Path) -> None:
    """Refuse damaged gzip data, or a bomb, before any of it is taken for records."""
    if is_gzipped(path):
        for _ in read_blocks(path):
            pass


def read_blocks(path: Path) -> Iterator[bytes]:
    """The file's content in order. Every fault in reading it is a UsageError."""
    try:
        _require_plain_file(path)
        with path.open("rb") as file:
            if is_gzipped(path):
                yield from _unzipped(path, file)
            else:
                yield from iter(lambda: file.read(BLOCK_BYTES), b"")
    except (FileNotFoundError, NotADirectoryError):
        where = "" if path.is_absolute() else f" in {Path.cwd()}"
        raise UsageError(f"{path}: there is no such file{where}. Check the path.") from None
    except EOFError:
        raise UsageError(f"{path}: the gzip data is cut short. Copy the file again.") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise UsageError(
            f"{path}: the gzip data is damaged ({error}). Copy the file again."
        ) from None
    except OSError as error:
        raise UsageError(
            f"{path}: the file cannot be read ({error.strerror}). Check its path and permissions."
        ) from None


def _require_plain_file(path: Path) -> None:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise UsageError(f"{path}: this is a folder. Name a file in it.")
    if not stat.S_ISREG(mode):
        raise UsageError(
            f"{path}: this is a pipe or a device, which can be read only once. "
            "Save its content as a file, and name that."
        )


def _unzipped(path: Path, file: BinaryIO) -> Iterator[bytes]:
    size = 0
    with gzip.GzipFile(fileobj=file) as content:
        while block := content.read(BLOCK_BYTES):
            size += len(block)
            if size > max(limits.GZIP_RATIO_AFTER_BYTES, limits.GZIP_RATIO * file.tell()):
                raise UsageError(
                    f"{path}: the gzip data expands past the limit of {limits.GZIP_RATIO} times "
                    "its size. If you trust the file, unpack it and name the result."
                )
            yield block
