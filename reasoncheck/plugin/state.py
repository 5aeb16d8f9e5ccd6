"""What every process of a run shares: its settings, its cases and its way to the model."""

import json
import secrets
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from reasoncheck import registry
from reasoncheck.core.folders import make_private, private_path
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.settings import Settings

if TYPE_CHECKING:
    from reasoncheck.cases.store import CaseStore, Entry, Index
    from reasoncheck.host.builder import Builder
    from reasoncheck.host.client import Address, Model

_HANDOVER = "reasoncheck"
_LIMIT = "max_tokens"


class RunState:
    """One process's way to the run's settings, cases and model.

    The controller fills in `settings`, and hands them to each xdist worker.
    """

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.cwd = config.invocation_params.dir
        self.is_controller = not hasattr(config, "workerinput")
        self.settings = Settings()
        self._indexes: dict[str, Index] = {}
        self._has_limit = False
        if self.is_controller:
            self.private, self._key = private_path(), secrets.token_hex(32)
        else:
            handed = json.loads(config.workerinput[_HANDOVER])  # type: ignore[attr-defined]
            self.private, self._key = Path(handed["private"]), handed["key"]
            self.settings = Settings(handed["settings"])

    def hand_over(self, workerinput: dict[str, object]) -> None:
        handed = {
            "private": str(self.private),
            "key": self._key,
            "settings": self.settings.to_json(),
        }
        workerinput[_HANDOVER] = json.dumps(handed)

    @property
    def options(self) -> RunOptions:
        return self.settings.of(RunOptions)

    @property
    def address(self) -> "Address":
        from reasoncheck.host.client import Address

        return Address(self.private, self._key)

    @cached_property
    def store(self) -> "CaseStore":
        from reasoncheck.cases.store import CaseStore

        return CaseStore(make_private(self.private))

    @cached_property
    def model(self) -> "Model":
        from reasoncheck.core.model_options import ModelOptions
        from reasoncheck.host.client import Model

        return Model(self.address, self.settings.of(ModelOptions).max_tokens)

    @cached_property
    def builder(self) -> "Builder":
        from reasoncheck.host.builder import Builder

        return Builder(self.cwd)

    def index(self, check: str) -> "Index":
        """A check's cases, which the first process to ask builds for all."""
        if check not in self._indexes:
            self.builder.build(self.store, check, self.settings)
            self._indexes[check] = self.store.index(check)
        return self._indexes[check]

    def share_limit(self, max_tokens: int) -> None:
        """Workers got their settings before the model had shown that it thinks."""
        (self.private / _LIMIT).write_text(str(max_tokens), encoding="ascii")

    def take_limit(self) -> None:
        if not self._has_limit and (path := self.private / _LIMIT).exists():
            self.model.max_tokens = int(path.read_text(encoding="ascii"))
            self.settings = self.settings.but(max_tokens=self.model.max_tokens)
        self._has_limit = True

    def case(self, check: str, entry: "Entry | None") -> Any:
        assert entry, "a test with no case is never run"
        return self.store.case(registry.catalog().checks[check], entry.offset)

    def release(self, *parts: str) -> None:
        """Close those of "builder", "store" and "model" that were opened."""
        for part in parts:
            if part in vars(self):
                getattr(self, part).close()

    def close(self) -> None:
        self.release("builder", "store", "model")
        if self.is_controller:
            shutil.rmtree(self.private, ignore_errors=True)


RUN_STATE = pytest.StashKey[RunState]()
