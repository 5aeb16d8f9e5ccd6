"""Identifying a model's files by their content, and noticing when they change."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import ModelError
from reasoncheck.models.weights import weights_digest


class _Stamp(NamedTuple):
    inode: int
    size: int
    mtime_ns: int
    ctime_ns: int


class Contents:
    """The hash of some files' names and bytes, and a watch on them from then on."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._stamps = {path: _stamp(path) for path in files}
        try:
            self.digest = digest([(path.name, weights_digest(path)) for path in files])
        except OSError as error:
            raise ModelError(f"cannot read the model: {error}. Check the file.") from None

    def require_unchanged(self) -> None:
        """Otherwise one checkpoint's outputs would be cached as another's."""
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise _changed(path)

    def require_not_overwritten(self) -> None:
        """Weights mapped from a file outlive its removal, but change with a write in place."""
        for path, then in self._stamps.items():
            now = _stamp(path)
            if now and then and now.inode == then.inode and now.mtime_ns != then.mtime_ns:
                raise _changed(path)


def _changed(path: Path) -> ModelError:
    return ModelError(
        f"{path} changed during the run. Run again, on a copy if it is still being written."
    )


def _stamp(path: Path) -> _Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
