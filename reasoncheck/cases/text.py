"""A file's bytes and text, gzipped or not."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import IO, TextIO, cast

from reasoncheck.cases import limits
from reasoncheck.core.errors import UsageError

BLOCK_BYTES = 1 << 18


@contextmanager
def open_bytes(path: Path, *, verify: bool = False) -> Iterator[IO[bytes]]:
    """The file's content. Every fault in reading it is a UsageError.

    With `verify`, damaged gzip data or a bomb is refused before any of it is given.
    """
    try:
        if path.is_dir():
            raise UsageError(f"{path}: this is a folder. Name a file in it.")
        if path.exists() and not path.is_file():
            raise UsageError(f"{path}: this is a pipe or a device. Save its content as a file.")
        with path.open("rb") as file, gzip.open(file) as unzipped:
            if not file.peek().startswith(b"\x1f\x8b"):
                yield file
                return
            while verify and unzipped.read(BLOCK_BYTES):
                if unzipped.tell() > max(limits.GZIP_AFTER_BYTES, limits.GZIP_RATIO * file.tell()):
                    cause = f"the gzip data expands past the limit of {limits.GZIP_RATIO} times"
                    raise UsageError(f"{path}: {cause} its size. If you trust it, unpack it.")
            unzipped.seek(0)
            yield cast(IO[bytes], unzipped)
    except (FileNotFoundError, NotADirectoryError):
        where = "" if path.is_absolute() else f" in {Path.cwd()}"
        raise UsageError(f"{path}: there is no such file{where}. Check the path.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        cause = "cut short" if isinstance(error, EOFError) else f"damaged ({error})"
        raise UsageError(f"{path}: the gzip data is {cause}. Copy the file again.") from None
    except OSError as error:
        cause = f"the file cannot be read ({error.strerror})"
        raise UsageError(f"{path}: {cause}. Check its path and permissions.") from None


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    """The file's text, without a BOM and with its line ends as they are."""
    with open_bytes(path) as file:
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        text = io.TextIOWrapper(file, encoding, errors, newline="")
        try:
            yield text
        except UnicodeDecodeError as error:
            offset = file.tell() - len(error.object) + error.start
            file.seek(0)
            line = 1 + sum(1 for _ in takewhile(lambda _: file.tell() <= offset, file))
            raise UsageError(
                f"{path}, line {line}: byte 0x{error.object[error.start]:02X} is not valid "
                f"{error.encoding.upper()}. The file is a workbook, an archive, other binary data "
                "or text in an encoding such as Windows-1252. Save it as UTF-8 text (in a "
                "spreadsheet, as CSV UTF-8), or unpack it."
            ) from None


def read_text(path: Path) -> str:
    """The whole file, without a BOM and with its line ends as LF. It is never blank."""
    with open_bytes(path, verify=True), open_text(path) as file:
        text = file.read(limits.TEXT_CHARACTERS + 1)
    if len(text) > limits.TEXT_CHARACTERS:
        limit = f"the limit of {limits.TEXT_CHARACTERS:,} characters"
        raise UsageError(f"{path}: the text is longer than {limit}. Split the file.")
    if not text or text.isspace():
        raise UsageError(f"{path}: the file is empty. Check the step that wrote it.")
    return _with_lf(text)


def read_head(path: Path, characters: int) -> str:
    """The start of the text, for telling its format, or "" for a folder."""
    if path.is_dir():
        return ""
    with open_text(path, errors="replace") as file:
        return _with_lf(file.read(2 * characters + 2))[:characters]


def excerpt(text: str) -> str:
    """The start of some text from a file, quoted so that it is safe in a one-line message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def _with_lf(text: str) -> str:
    # Among LFs, a lone CR is part of the text and no line end.
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
