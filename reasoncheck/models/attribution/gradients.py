"""Noticing a layer that gradients cannot pass, as in MXFP4's and some FP8 kernels.

Such a layer seldom raises. The residual stream carries a gradient around it, and the scores would
leave out all that the layer does.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from reasoncheck.core.errors import UnsupportedError
from reasoncheck.models.hf.architecture import quantization_of
from reasoncheck.models.runner import first_line

_NO_BACKWARD = re.compile(
    r"derivative for .* is not implemented|no autograd formula|must implement .*backward", re.I
)


@contextmanager
def requiring_gradients(model: Any) -> Iterator[None]:
    """Within this, a layer with no backward pass raises `UnsupportedError`."""
    quantized = quantization_of(model.config) is not None
    with ExitStack() as stack:
        for name, module in model.named_modules():
            if _has_weights(module, quantized):
                watch = partial(_require_gradient, name)
                stack.enter_context(module.register_forward_hook(watch, with_kwargs=True))
        try:
            yield
        except RuntimeError as error:
            if _NO_BACKWARD.search(str(error)):
                raise _unsupported(f"one of its kernels ({first_line(error)})") from error
            raise


def _has_weights(module: nn.Module, quantized: bool) -> bool:
    """Quantized weights need not be parameters. Rotary angles take states only for their type."""
    if "Rotary" in type(module).__name__ or "Embedding" in type(module).__name__:
        return False
    own = [*module.parameters(recurse=False), *module.buffers(recurse=False)]
    return quantized or bool(own)


def _require_gradient(name: str, module: nn.Module, args: Any, kwargs: Any, output: Any) -> None:
    given = (each for each in (*args, *kwargs.values()) if isinstance(each, Tensor))
    if not torch.is_grad_enabled() or not any(each.requires_grad for each in given):
        return
    states = output[0] if isinstance(output, tuple) and output else output
    if isinstance(states, Tensor) and states.is_floating_point():
        step = states.grad_fn
        if not states.requires_grad or (step and "NotImplemented" in step.name()):
            raise _unsupported(f"its layer {name} ({type(module).__name__})")


def _unsupported(where: str) -> UnsupportedError:
    return UnsupportedError(
        f"Integrated Gradients cannot run on this model: {where} has no backward pass, as is "
        "usual for quantized kernels. Give --rc-saliency-method=occlusion, or unquantized weights."
    )
