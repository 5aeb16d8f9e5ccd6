"""Three-hop proofs after 8 shots, through transformers."""

from benchmarks.generation import against_both
from benchmarks.ratio import Ratio
from benchmarks.workloads import proof_options, proof_requests


def measure(scale: float = 1.0) -> list[Ratio]:
    requests = proof_requests(scale)
    work = f"{len(requests)} three-hop proofs, 8 shots"
    return against_both(work, requests, proof_options(), targets=(8, 5), batch_sizes=(1, 4, 8))
