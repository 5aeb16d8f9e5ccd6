"""Where a model runs, in which dtype, and how large a batch that allows."""

import json
import re
from dataclasses import dataclass
from typing import Any

import torch

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.backend import BatchLimits

_DEVICE_MAPS = ("auto", "balanced", "balanced_low_0", "sequential")
# Their activations pass float16's largest number.
_OVERFLOWING = ("gemma2", "gemma3", "gemma4", "glm4", "plamo2")
_CACHE_BYTES = 2 * 2**30  # of keys and values, where the model shares the machine's memory


@dataclass(frozen=True)
class Placement:
    device: torch.device
    dtype: torch.dtype
    device_map: str | dict[str, Any] | None

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")


def place(options: ModelOptions, saved_dtype: object, model_type: str = "") -> Placement:
    if options.device_map and options.device != "auto":
        raise ModelError("--rc-device and --rc-device-map both place the model. Give one of them.")
    device_map = _device_map(options.device_map)
    off_gpu = isinstance(device_map, dict) and all(
        where in ("cpu", "disk") for where in device_map.values()
    )
    device = _device("cpu" if off_gpu else options.device)
    named = options.dtype != "auto"
    dtype = getattr(torch, options.dtype) if named else _fast_dtype(device, saved_dtype, model_type)
    return Placement(device, dtype, device_map)


def input_device(model: Any) -> torch.device:
    """Weights that are offloaded have no device until they run, and take inputs from any."""
    device: torch.device = model.get_input_embeddings().weight.device
    offloaded = device.type == "meta" and any(hasattr(each, "_hf_hook") for each in model.modules())
    return torch.device("cpu") if offloaded else device


def batch_limits(options: ModelOptions, placement: Placement, cache_width: int) -> BatchLimits:
    """These follow the hardware and not its load, so that batches are the same in every run."""
    on_cuda = placement.device.type == "cuda"
    memory = _CACHE_BYTES
    if on_cuda:
        memory = torch.cuda.get_device_properties(placement.device).total_memory // 4
    tokens = min(max(memory // (cache_width * placement.dtype.itemsize), 2048), 2**17)
    rows = 1 if options.reference else 256 if on_cuda else 64
    waves = 1 if options.reference or options.replicas else 2 if on_cuda else 4
    return BatchLimits(rows, options.batch_tokens or tokens, waves)


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    signs = "out of memory|can't allocate memory|not enough memory|ALLOC_FAILED|bad_alloc"
    return isinstance(error, RuntimeError) and re.search(signs, str(error)) is not None


def release_memory(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.empty_cache()
    elif device.type == "mps":
        torch.mps.empty_cache()


def _device(name: str) -> torch.device:
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    usable = ["cuda"] * bool(gpus) + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    usable += [f"cuda:{index}" for index in range(gpus)]
    if name != "auto" and name not in usable:
        raise ModelError(
            f"--rc-device={name} is not a device that torch {torch.__version__} can use here. "
            f"Choose one of auto, {', '.join(usable)}."
        )
    return torch.device(usable[0] if name == "auto" else name)


def _fast_dtype(device: torch.device, saved_dtype: object, model_type: str) -> torch.dtype:
    if device.type == "cpu":
        return torch.float32  # half precision is slow on most CPUs, and rounds differently on each
    has_bfloat16 = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    if model_type.startswith(_OVERFLOWING):
        has_bfloat16 |= device.type == "mps" and torch.backends.mps.is_macos_or_newer(14, 0)
        return torch.bfloat16 if has_bfloat16 else torch.float32
    return torch.bfloat16 if has_bfloat16 and saved_dtype != torch.float16 else torch.float16


def _device_map(text: str | None) -> str | dict[str, Any] | None:
    if text is None or text in _DEVICE_MAPS:
        return text
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict) or not value:
        raise ModelError(
            f"--rc-device-map={text} is not valid. Choose one of {', '.join(_DEVICE_MAPS)}, "
            "or give a JSON object from module names to devices."
        )
    return value
