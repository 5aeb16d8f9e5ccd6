"""Where a run keeps things: the user's cache, and a folder that is private to the run."""

import os
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from reasoncheck.core.errors import UsageError
from reasoncheck.core.run_options import RunOptions

# A Unix socket's path holds about 100 bytes, and the host's socket lives in the private folder.
_LONGEST_PARENT = 60


def cache_folder(options: RunOptions) -> Path | None:
    if options.no_cache:
        return None
    if options.cache:
        return Path(options.cache)
    from platformdirs import user_cache_path

    return user_cache_path("reasoncheck")


def keep_from_others(path: Path) -> None:
    """Leave a file or folder of the cache to its owner alone, since it holds users' text."""
    with suppress(OSError):  # Not every file system has modes.
        path.chmod(path.stat().st_mode & 0o700)


def private_path() -> Path:
    """An unguessable name. Nothing is made until `make_private`."""
    parent = tempfile.gettempdir()
    if os.name == "posix" and len(os.fsencode(parent)) > _LONGEST_PARENT:
        parent = "/tmp"
    return Path(parent, f"reasoncheck-{secrets.token_hex(8)}")


def make_private(folder: Path) -> Path:
    """Make a folder that only this user can enter, or check that it is one."""
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError as error:
        raise UsageError(
            f"cannot make the temporary folder {folder}: {error.strerror}. "
            "Free some space, or set TMPDIR."
        ) from None
    if os.name == "posix" and (
        found.st_uid != os.geteuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077
    ):
        raise UsageError(f"other users can reach {folder}. Set TMPDIR to a folder of your own.")
    return folder
