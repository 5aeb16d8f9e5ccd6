"""Three-hop proofs after 8 shots, through transformers."""

from benchmarks.generation import Peer, against_all
from benchmarks.ratio import Ratio
from benchmarks.workloads import proof_options, proof_requests


def measure(scale: float = 1.0) -> list[Ratio]:
    requests = proof_requests(scale)
    work = f"{len(requests)} three-hop proofs, 8 shots"
    return against_all(
        work,
        requests,
        proof_options(),
        alone=Peer(8, 2),
        harness=Peer(5, 8, (8,)),
        continuous=Peer(1.5, 6, (3,)),
    )
