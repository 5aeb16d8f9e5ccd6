"""A real llama-server with 8 slots: no flag, against the best `--rc-concurrency`."""

import random
import shutil
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import quantized_model, scaled
from reasoncheck.core.errors import UsageError
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.core.settings import Settings
from reasoncheck.engine.session import Session
from reasoncheck.models.llama.placement import thread_count
from tests.support.llama_server import llama_server

SLOTS = 8
_GIVEN = (4, 8, 16)


def measure(scale: float = 1.0) -> list[Ratio]:
    """Each side is timed twice, in mirrored order, against a machine's drift."""
    if not shutil.which("llama-server"):
        raise UsageError("it needs llama-server on PATH.")
    dice = random.Random(0)
    texts = [f"Story {number}: Once upon a time" for number in range(scaled(48, scale))]
    requests = [Generate(Prompt(text, text), dice.randint(8, 56)) for text in texts]
    flags = ("--parallel", str(SLOTS), "--ctx-size", "2048", "--threads", str(thread_count()))
    seconds = dict.fromkeys([None, *_GIVEN], 0.0)
    with (
        tempfile.TemporaryDirectory() as folder,
        llama_server(quantized_model(), Path(folder, "log"), *flags) as server,
    ):
        ask = partial(_ask, server.spec)
        ask(requests[:SLOTS], SLOTS)  # to warm it up
        for concurrency in [*seconds, *reversed(seconds)]:
            seconds[concurrency] += timed(partial(ask, requests, concurrency))[1]
    best = min(_GIVEN, key=seconds.__getitem__)
    work = f"{len(requests)} replies from llama-server with {SLOTS} slots, twice, with no flag"
    note = ", ".join(f"{given} took {seconds[given]:.1f} s" for given in _GIVEN)
    return [Ratio(work, f"`--rc-concurrency={best}`", seconds[None], seconds[best], 1 / 1.1, note)]


def _ask(spec: str, requests: list[Generate], concurrency: int | None) -> None:
    # Every side writes the same number of tokens, whichever requests share a batch.
    fields = {"ignore_eos": True, "cache_prompt": False}
    options = {"raw": True, "no_cache": True, "request_fields": fields, "concurrency": concurrency}
    with closing(Session(Settings({"model": spec, **options}), lambda facts: None)) as session:
        session.ask(requests)
