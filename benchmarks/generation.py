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
    # The faster a CPU multiplies, the more the rest weighs: from 1.7 to 2.8 times has been seen.
    ratios = [Ratio(work, "the bare matrix products", seconds, linear + attention, 1 / 3, note)]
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
        tries = []
        for size in sorted({min(size, wanted) for size in _sizes(peer)}):
            groups = _batches(ours, size) if peer is harness else _cases(ours, twins)
            chosen = spread(groups, math.ceil(wanted / len(groups[0])))
            sample = sorted(at for group in chosen for at in group)
            count, expected = len(sample), [ours[at] for at in sample]
            texts, each, once = run([requests[at] for at in sample], expected, size)
            _progress(f"{name}, batch size {size}", count, once + each)
            equal = sum(one.text == other for one, other in zip(expected, texts, strict=True))
            notes = [f"{equal} of {count} outputs equal"]
            notes += [f"theirs scaled up from {count} prompts"] * (count < len(requests))
            notes += [f"batch size {size}"] * (peer is not alone)
            tries.append((once + each * len(requests) / count, "; ".join(notes)))
        theirs, note = min(tries)
        ratios.append(Ratio(work, name, seconds, theirs, peer.target, note))
    return ratios


def _sizes(peer: Peer) -> Sequence[int]:
    chosen = os.environ.get(BATCH_SIZES_VARIABLE)
    return (
        [int(size) for size in chosen.split(",")] if chosen and peer.sizes != (1,) else peer.sizes
    )


def _cases(outputs: Sequence[Output], twins: int) -> list[Sequence[int]]:
    """The places of each case's prompts, from the shortest replies to the longest."""
    cases: list[Sequence[int]] = [range(at, at + twins) for at in range(0, len(outputs), twins)]
    cases.sort(key=lambda case: outputs[case[0]].prompt_tokens or 0)
    cases.sort(key=lambda case: sum(outputs[at].reply_tokens or 0 for at in case))
    return cases


def _batches(outputs: Sequence[Output], size: int) -> list[Sequence[int]]:
    """Those that the harness would make of all prompts. Any others would hold more padding."""
    order = sorted(range(len(outputs)), key=lambda at: -(outputs[at].prompt_tokens or 0))
    return [order[at : at + size] for at in range(0, len(order), size)]


def _progress(side: str, prompts: int, seconds: float) -> None:
    print(f"  {side}: {prompts} prompts in {seconds:.1f} s", file=sys.stderr)
