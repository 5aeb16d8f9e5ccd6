"""Where a GGUF model's layers go."""

import re
from dataclasses import dataclass

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.llama.library import llama


@dataclass(frozen=True)
class Placement:
    """`gpu_layers` is -1 for all. `gpu` is one card's number, or None to spread over them all."""

    gpu_layers: int
    gpu: int | None = None

    @property
    def device(self) -> str:
        return "gpu" if self.gpu_layers else "cpu"


def place(options: ModelOptions) -> Placement:
    named = re.fullmatch(r"auto|cpu|mps|cuda(?::(\d+))?", options.device)
    if named is None:
        raise ModelError(f"--rc-device={options.device} is unknown. Give cpu, cuda, cuda:N or mps.")
    if options.device == "cpu" or options.gpu_layers == 0:
        return Placement(0)
    if llama().llama_supports_gpu_offload():
        return Placement(options.gpu_layers, int(named[1]) if named[1] else None)
    if options.device != "auto" or options.gpu_layers > 0:
        raise ModelError(
            "llama-cpp-python sees no GPU. Give --rc-device=cpu, or build it for one, as in: "
            'CMAKE_ARGS="-DGGML_CUDA=on" pip install --force-reinstall --no-cache-dir '
            "llama-cpp-python"
        )
    return Placement(0)
