"""Proofs on a Q4_K_M GGUF, against a loop over llama-cpp-python's `create_completion`."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.ratio import Ratio, timed
from benchmarks.workloads import model_name, proof_options, proof_requests, run_plan
from reasoncheck.core.request import Generate
from reasoncheck.models.backend import Prepared
from reasoncheck.models.llama.backend import LlamaBackend
from reasoncheck.models.llama.library import llama, thread_count
from tests.support.gguf_export import export_gguf, quantize


def measure(scale: float = 1.0) -> list[Ratio]:
    """Both sides get the same file, prompts, limits and threads. Loading is not timed."""
    requests = proof_requests(scale)
    with tempfile.TemporaryDirectory() as folder:
        path = _quantized_model(Path(folder))
        with closing(LlamaBackend(proof_options(model=str(path)))) as backend:
            prepared = [backend.prepare(request) for request in requests]
            backend.load(prepared)
            ours, ours_seconds = timed(lambda: run_plan(backend, requests))
        theirs, theirs_seconds = _completion_loop(path, prepared)
    same = sum(output.text == text for output, text in zip(ours, theirs, strict=True))
    lengths = sum(len(output.text) for output in ours), sum(map(len, theirs))
    return [
        Ratio(
            work=f"{len(requests)} proofs on a Q4_K_M GGUF",
            against="a `create_completion` loop",
            ours_seconds=ours_seconds,
            theirs_seconds=theirs_seconds,
            target=1.5,
            note=f"{same} replies the same; {lengths[0]:,} characters against {lengths[1]:,}",
        )
    ]


def _quantized_model(folder: Path) -> Path:
    from huggingface_hub import snapshot_download

    source = model_name()
    if not Path(source).is_dir():
        source = snapshot_download(source, allow_patterns=["*.json", "model.safetensors"])
    llama()  # silences the quantizer's log
    whole = export_gguf(source, folder / "f16.gguf", dtype="float16")
    return Path(quantize(whole, folder / "q4_k_m.gguf"))


def _completion_loop(path: Path, prepared: Sequence[Prepared]) -> tuple[list[str], float]:
    """`Llama` keeps the last prompt's tokens, so the shots are computed once here too."""
    requests = [item.request for item in prepared if isinstance(item.request, Generate)]
    model = llama().Llama(
        str(path),
        n_ctx=max(len(item.tokens) for item in prepared) + max(r.max_tokens for r in requests),
        n_threads=thread_count(),
        n_threads_batch=thread_count(),
        verbose=False,
    )

    def complete(item: Prepared, request: Generate) -> str:
        reply = model.create_completion(
            list(item.tokens),
            max_tokens=request.max_tokens,
            stop=list(request.stop),
            temperature=0,
            repeat_penalty=1.0,
        )
        return str(reply["choices"][0]["text"])

    with closing(model):
        return timed(lambda: list(map(complete, prepared, requests)))
