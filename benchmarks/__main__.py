"""Run each side of each row on the same model, prompts and token limits, and print the ratios."""

import argparse
import math
import os
import platform
import re
import sys
import time
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.ratio import Ratio
from benchmarks.workloads import (
    BATCH_SIZES_VARIABLE,
    MODEL_VARIABLE,
    PAIRS_VARIABLE,
    SHARE_VARIABLE,
    model_name,
)
from reasoncheck.core.errors import ReasoncheckError

ROWS = (
    "proofs",
    "pairs",
    "saliency",
    "long_replies",
    "thinking",
    "window",
    "gguf_proofs",
    "gpu",
    "shared_machine",
    "servers",
    "llama_server",
    "replay",
    "questions",
    "looping",
)


def main(arguments: list[str] | None = None) -> int:
    """0 if every chosen row was measured and met its target, else 1."""
    options = _parse(arguments)
    given = {
        MODEL_VARIABLE: options.model,
        PAIRS_VARIABLE: os.pathsep.join(options.pairs),
        SHARE_VARIABLE: str(options.share or ""),
        BATCH_SIZES_VARIABLE: ",".join(map(str, options.batch_size)),
    }
    os.environ.update({name: value for name, value in given.items() if value})
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    start = time.perf_counter()
    print(f"{model_name()} on {_machine()}\n")
    print("| Work | Against | Ours | Theirs | Speed-up | Target | Notes |\n" + "|---" * 7 + "|")
    all_hold = True
    for row in options.rows or ROWS:
        try:
            ratios = import_module(f"benchmarks.{row}").measure(options.scale)
        except (ModuleNotFoundError, ReasoncheckError) as error:
            print(f"The row {row} was not measured: {error}", file=sys.stderr)
            ratios = []
        for ratio in ratios:
            print(_line(ratio), flush=True)
        all_hold &= bool(ratios) and all(ratio.holds for ratio in ratios)
    print(f"\nThis took {(time.perf_counter() - start) / 60:.1f} minutes.")
    return 0 if all_hold else 1


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
    parser.add_argument("--scale", type=float, default=1.0, help="a share of each row's cases")
    parser.add_argument(
        "--share",
        "--harness-share",
        type=float,
        help="time each peer on this share of the prompts; 1 also has the GGUF loop and captum do "
        "all of their work (default: a sample that keeps the run short)",
    )
    parser.add_argument("--model", help="a hub id or folder")
    parser.add_argument(
        "--pairs",
        action="append",
        default=[],
        metavar="FILE",
        help="as --rc-pairs; repeatable (default: the release suite's pairs)",
    )
    parser.add_argument(
        "--batch-size",
        action="append",
        default=[],
        type=int,
        metavar="N",
        help="a batch size for the peers to try; repeatable, and the best counts",
    )
    options = parser.parse_args(arguments)
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}: choose from {', '.join(ROWS)}")
    if not 0 < options.scale < math.inf or any(size < 1 for size in options.batch_size):
        parser.error("--scale and --batch-size must be above 0")
    if options.share is not None and not 0 < options.share <= 1:
        parser.error("--share must be above 0 and at most 1")
    return options


def _line(ratio: Ratio) -> str:
    measured = not math.isnan(ratio.theirs_seconds)
    target = "none" if ratio.target is None else f"{ratio.target:.3g}×"
    cells = (
        ratio.work,
        ratio.against,
        f"{ratio.ours_seconds:.1f} s",
        f"{ratio.theirs_seconds:.1f} s" if measured else "not measured" if ratio.against else "",
        f"{ratio.speedup:.2f}×" if measured else "",
        f"{target}{'' if ratio.holds else ', missed'}",
        ratio.note,
    )
    return f"| {' | '.join(cells)} |"


def _machine() -> str:
    import_module("reasoncheck.models.hf")  # it loads torch as a run would
    import torch

    about = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    parts = [named[1] if named else platform.machine(), f"{torch.get_num_threads()} threads"]
    if torch.cuda.is_available():
        parts.append(torch.cuda.get_device_name())
    return ", ".join(parts + [f"{name} {version(name)}" for name in ("torch", "transformers")])


if __name__ == "__main__":
    sys.exit(main())
