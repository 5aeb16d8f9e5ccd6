"""Building a check's cases in a process of its own.

Building can import spaCy, which imports torch, and neither may stay in a pytest worker or a reward.
"""

import json
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from reasoncheck import registry
from reasoncheck.cases.store import CaseStore
from reasoncheck.core.errors import ReasoncheckError, UsageError
from reasoncheck.core.settings import Settings

_REFUSED = 4


def build_apart(store: CaseStore, check: str, settings: Settings, cwd: Path) -> None:
    """Build a check's cases unless another worker has. Paths are relative to `cwd`."""
    with FileLock(store.folder / "build.lock"):
        if store.has(check):
            return
        order = {"folder": str(store.folder), "check": check, "settings": settings.to_json()}
        done = subprocess.run(
            [sys.executable, "-m", __name__],
            input=json.dumps({**order, "path": sys.path}, default=str).encode(),
            capture_output=True,
            cwd=cwd,
        )
    if done.returncode == _REFUSED:
        raise UsageError(json.loads(done.stdout.splitlines()[-1]))
    if done.returncode:
        output = done.stderr.decode(errors="replace")[-3000:]
        raise UsageError(f"building the {check} cases failed (status {done.returncode}):\n{output}")


if __name__ == "__main__":
    from reasoncheck.engine.building import build

    order = json.load(sys.stdin)
    sys.path.extend(path for path in order["path"] if path not in sys.path)
    try:
        store = CaseStore(Path(order["folder"]))
        build(registry.catalog(), store, order["check"], Settings(order["settings"]))
    except ReasoncheckError as error:
        sys.stdout.write("\n" + json.dumps(str(error)) + "\n")
        sys.exit(_REFUSED)
