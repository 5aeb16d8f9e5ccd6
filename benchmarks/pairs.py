"""Counterfactual pairs with their supporting passages, through transformers."""

from benchmarks.generation import against_both
from benchmarks.ratio import Ratio
from benchmarks.workloads import model_name, pair_requests
from reasoncheck.core.model_options import ModelOptions


def measure(scale: float = 1.0) -> list[Ratio]:
    requests = pair_requests(scale)
    work = f"{len(requests) // 2} pairs, supporting passages"
    options = ModelOptions(model=model_name())
    return against_both(work, requests, options, targets=(2.5, 1.5), batch_sizes=(1, 4, 16))
