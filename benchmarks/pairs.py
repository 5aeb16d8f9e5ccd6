"""Counterfactual pairs with their supporting passages, through transformers."""

from benchmarks.generation import Peer, against_all
from benchmarks.ratio import Ratio
from benchmarks.workloads import model_name, pair_requests
from reasoncheck.core.model_options import ModelOptions


def measure(scale: float = 1.0) -> list[Ratio]:
    requests = pair_requests(scale)
    work = f"{len(requests) // 2} pairs, supporting passages"
    options = ModelOptions(model=model_name())
    return against_all(
        work,
        requests,
        options,
        alone=Peer(2.5, 8),
        harness=Peer(1.5, 32, (16,)),
        continuous=Peer(1.5, 48, (16,)),
        twins=2,
    )
