"""How batches are shaped for each kind of device."""

from dataclasses import dataclass

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.llama.placement import Placement


@dataclass(frozen=True)
class Tuning:
    """`step_cost` is what a call to llama.cpp costs besides its tokens, counted in tokens."""

    rows: int
    batch_tokens: int
    prompt_chunk: int
    step_cost: float
    flash_attention: bool


# Each token attends over every row's cells, masked or not, so a CPU gains nothing from many rows.
# Its flash attention is slower than the plain kind on the few tokens of a step.
CPU = Tuning(rows=4, batch_tokens=8192, prompt_chunk=64, step_cost=3.0, flash_attention=False)
GPU = Tuning(rows=32, batch_tokens=16384, prompt_chunk=512, step_cost=32.0, flash_attention=True)
REFERENCE = Tuning(rows=1, batch_tokens=1, prompt_chunk=512, step_cost=0.0, flash_attention=False)


def tuning_for(placement: Placement, options: ModelOptions) -> Tuning:
    if options.reference:
        return REFERENCE
    return GPU if placement.gpu_layers else CPU
