"""Timing one list of requests on the fast path, against its limit and against three peers."""

import math
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from benchmarks import peers
from benchmarks.limit import run_with_limit
from benchmarks.ratio import Ratio
from benchmarks.workloads import BATCH_SIZES_VARIABLE, SHARE_VARIABLE, loaded, scaled, spread
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate, Output


@dataclass(frozen=True)
class Peer:
    """The least speed-up wanted, the prompts that the peer is timed on, and its sizes of batch."""

    target: float
    prompts: int
    sizes: Sequence[int] = (1,)


def against_all(
    work: str,
    requests: Sequence[Generate],
    options: ModelOptions,
    *,
    alone: Peer,
    harness: Peer,
    continuous: Peer,
    twins: int = 1,
) -> list[Ratio]:
    """No side's time includes loading.

    A peer runs a sample of the cases, each of `twins` prompts, and its best time is scaled up.
    """
    backend = loaded(options)
    ours, seconds, linear, attention = run_with_limit(backend, requests)
    _progress("ours", len(requests), seconds)
    note = (
        f"{seconds / (linear + attention):.2f} times as long; attention is {attention:.1f} s of it"
    )
    ratios = [Ratio(work, "the bare matrix products", seconds, linear + attention, 1 / 1.5, note)]
    sides = [
        ("`generate`, one at a time", alone, partial(peers.one_at_a_time, options)),
        ("`generate_batch`", continuous, partial(peers.continuous, backend)),
        ("lm-evaluation-harness", harness, partial(peers.harness, backend)),
    ]
    for name, peer, run in sides:
        if peer is harness and not find_spec("lm_eval"):
            ratios.append(Ratio(work, name, seconds, math.nan, peer.target, "pip install lm_eval"))
            continue
        share = float(os.environ.get(SHARE_VARIABLE) or 0)
        wanted = scaled(len(requests), share) if share else min(peer.prompts, len(requests))
        sample = _sample(ours, wanted, twins)
        count = len(sample)
        asked, expected = [requests[at] for at in sample], [ours[at] for at in sample]
        runs = {}
        for size in sorted({min(size, count) for size in _sizes(peer)}):
            runs[size] = run(asked, expected, size)
            _progress(f"{name}, batch size {size}", count, runs[size][1])
        size, (texts, theirs) = min(runs.items(), key=lambda run: run[1][1])
        equal = sum(one.text == other for one, other in zip(expected, texts, strict=True))
        notes = [f"{equal} of {count} outputs equal"]
        notes += [f"theirs scaled up from {count} prompts"] * (count < len(requests))
        notes += [f"batch size {size}"] * (peer is not alone)
        theirs *= len(requests) / count
        ratios.append(Ratio(work, name, seconds, theirs, peer.target, "; ".join(notes)))
    return ratios


def _sizes(peer: Peer) -> Sequence[int]:
    chosen = os.environ.get(BATCH_SIZES_VARIABLE)
    return (
        [int(size) for size in chosen.split(",")] if chosen and peer.sizes != (1,) else peer.sizes
    )


def _sample(outputs: Sequence[Output], count: int, twins: int) -> list[int]:
    """About `count` places, spread evenly from the shortest replies to the longest."""
    cases = [range(at, at + twins) for at in range(0, len(outputs), twins)]
    cases.sort(key=lambda case: outputs[case[0]].prompt_tokens or 0)
    cases.sort(key=lambda case: sum(outputs[at].reply_tokens or 0 for at in case))
    return sorted(at for case in spread(cases, max(1, count // twins)) for at in case)


def _progress(side: str, prompts: int, seconds: float) -> None:
    print(f"  {side}: {prompts} prompts in {seconds:.1f} s", file=sys.stderr)
