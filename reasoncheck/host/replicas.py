"""Replicas of the model on Ray. The host keeps the plan and the cache, and hands out batches."""

import logging
import math
import os
import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest import mock

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Request
from reasoncheck.models.backend import (
    BEGUN,
    THOUGHT,
    Backend,
    BatchLimits,
    ModelInfo,
    Outcome,
    Prepared,
    ReplicaLostError,
    run_apart,
)
from reasoncheck.models.spec import open_backend

_SECONDS_TO_WAIT_FOR_A_PLACE = 600
_FIRST_RAY_WITH_TOKENS = (2, 52)

_Opened = tuple[ModelInfo, BatchLimits, frozenset[str] | None]


class _Actor:
    """The back end, in a Ray worker."""

    def __init__(self, options: ModelOptions, variables: Mapping[str, str]) -> None:
        os.environ.update(variables)  # Ray would show a runtime environment's to the whole cluster
        self._options = options
        self._backend: Backend

    def placed(self) -> None:
        pass

    def open(self) -> _Opened:
        self._backend = open_backend(self._options)
        declared = getattr(self._backend, "supports", None)
        features = None if declared is None else frozenset({BEGUN, THOUGHT}).intersection(declared)
        return self._backend.info, self._backend.limits, features

    def prepare(self, request: Request) -> Prepared:
        return self._backend.prepare(request)

    def load(self, plan: Sequence[Prepared]) -> None:
        self._backend.load(plan)

    def run(self, batch: Sequence[Prepared]) -> tuple[list[Outcome], ModelInfo]:
        return run_apart(self._backend, batch), self._backend.info


class Replica:
    """A back end on some machine of the cluster. One that has died is started anew when needed."""

    def __init__(
        self, options: ModelOptions, resources: dict[str, float], first: "Replica | None" = None
    ) -> None:
        self._options, self._resources = options, resources
        self._actor: Any = None
        self._opening = threading.Lock()
        self._has_weights = False
        self._first: Replica = first or self
        self._opened: _Opened = first._opened if first else self._start()
        self.info: ModelInfo = self._opened[0]
        self.limits: BatchLimits = self._opened[1]
        if self._opened[2] is not None:  # the engine asks less of a back end that declares nothing
            self.supports = self._opened[2]

    def prepare(self, request: Request) -> Prepared:
        try:
            self._revive()
            prepared: Prepared = self._call("prepare", request)
        except ReplicaLostError:
            self._revive()
            prepared = self._call("prepare", request)
        return prepared

    def load(self, plan: Sequence[Prepared]) -> None:
        self._revive()
        self._call("load", plan)
        self._has_weights = True

    def run(self, batch: Sequence[Prepared]) -> Sequence[Outcome]:
        if not self._has_weights:
            raise ReplicaLostError("a replica died.")
        outcomes, self._first.info = self._call("run", batch)  # running adds to its details
        return list(outcomes)

    def close(self) -> None:
        self._actor, self._has_weights = None, False

    def _start(self) -> _Opened:
        import ray

        self._actor = (
            ray.remote(_Actor)
            .options(**self._resources)
            .remote(self._options, credentials(self._options))
        )
        self._call("placed", timeout=_SECONDS_TO_WAIT_FOR_A_PLACE)
        opened: _Opened = self._call("open")
        return opened

    def _revive(self) -> None:
        with self._opening:
            if self._actor is None and self._start()[0].identity != self.info.identity:
                raise ModelError(
                    "the replicas do not hold the same model: their weights, dtype or kind of "
                    "device differ. Give every machine the same files, and set --rc-dtype."
                )

    def _call(self, method: str, *arguments: object, timeout: float | None = None) -> Any:
        import ray
        from ray.exceptions import GetTimeoutError, RayError, RayTaskError

        try:
            return ray.get(getattr(self._actor, method).remote(*arguments), timeout=timeout)
        except GetTimeoutError:
            raise ModelError(
                f"the Ray cluster found no room for a replica in {timeout:.0f} s. "
                "Lower --rc-replicas, or add machines."
            ) from None
        except RayTaskError as error:
            raise error.cause from None  # as the back end raised it
        except RayError as error:
            self.close()
            raise ReplicaLostError(f"a replica died ({type(error).__name__}).") from None


def open_replicas(options: ModelOptions) -> list[Replica]:
    """The first replica also renders the prompts. Each loads its weights on its first batch."""
    count = options.replicas or 1
    resources = share_of(_join_cluster(options.ray_address), count, options)
    if Path(options.model).exists():
        options = replace(options, model=str(Path(options.model).resolve()))
    first = Replica(options, resources)
    return [first, *(Replica(options, resources, first) for _ in range(count - 1))]


def share_of(
    nodes: Sequence[Mapping[str, float]], count: int, options: ModelOptions
) -> dict[str, float]:
    """What one of `count` replicas reserves, so that they all fit on the cluster's machines."""
    with_gpus = [node for node in nodes if node.get("GPU") and options.device != "cpu"]
    usable = with_gpus or nodes

    def room(cpus: int, gpus: float) -> float:
        """For how many replicas of that size. None is split between GPUs or machines."""
        total = 0.0
        for node in usable:
            held = node.get("GPU", 0)
            by_gpu = count if not gpus else held // gpus if gpus >= 1 else held * int(1 / gpus)
            total += min(by_gpu, node.get("CPU", 0) // cpus if cpus else count)
        return total

    def most(resource: str) -> range:
        return range(int(max((node.get(resource, 0) for node in usable), default=0)), 0, -1)

    gpus: float = 0
    if with_gpus:
        parts = [math.floor(100 / sharing) / 100 for sharing in range(1, 101)]
        sizes = [*(most("GPU") if options.device_map else ()), *parts]
        gpus = next((size for size in sizes if room(0, size) >= count), parts[-1])
    cpus = next((size for size in most("CPU") if room(size, gpus) >= count), 0)
    return {"num_cpus": cpus, "num_gpus": gpus}


def credentials(options: ModelOptions) -> dict[str, str]:
    """The variables that let another machine open the model as this one would."""
    if options.model.startswith(("openai:", "kobold:")):
        found = {options.key_variable: os.environ.get(options.key_variable)}
    else:  # an adapter in a folder may still have its base on the hub
        from huggingface_hub import constants, get_token

        token = get_token()
        # A token belongs to the hub that issued it, whichever one that machine would ask.
        found = {"HF_TOKEN": token, "HF_ENDPOINT": token and constants.ENDPOINT}
    return {name: value for name, value in found.items() if value}


def _join_cluster(address: str | None) -> list[dict[str, float]]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address is None:
        # Ray then binds to loopback, and serves only callers that hold this run's token.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        os.environ["RAY_AUTH_MODE"] = "token"
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    try:
        ray = import_module("ray")
    except ImportError:
        raise ModelError(
            '--rc-replicas needs Ray. Install the extra: pip install ".[ray]" in the checkout.'
        ) from None
    if tuple(map(int, ray.__version__.split(".")[:2])) < _FIRST_RAY_WITH_TOKENS:
        raise ModelError(
            f"Ray {ray.__version__} would serve callers without a token. "
            'Upgrade it: pip install "ray>=2.52".'
        )
    try:
        # Even with its dashboard and usage reports off, a new cluster starts an API server that
        # asks the cloud providers' metadata addresses where it is. No setting stops that.
        with mock.patch("ray._private.node.Node.start_api_server"):
            ray.init(address or "local", include_dashboard=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise ModelError(f"cannot join the Ray cluster: {error}. Check --rc-ray-address.") from None
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]
