"""How batches are shaped for each kind of device and size of model."""

from dataclasses import dataclass

from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.llama.placement import Placement


@dataclass(frozen=True)
class Tuning:
    """`step_cost` is what a call to llama.cpp costs besides its tokens, counted in tokens."""

    rows: int
    step_cost: float
    batch_tokens: int = 8192
    prompt_chunk: int = 512
    flash_attention: bool = False  # on a CPU it is the slower kind for the few tokens of a step


REFERENCE = Tuning(rows=1, step_cost=0)
GPU = Tuning(rows=32, step_cost=32, batch_tokens=16384, flash_attention=True)
CPU = Tuning(rows=8, step_cost=4)
# A small model spends half its time attending, and each token attends over every row's cells,
# masked or not. So few rows are best.
SMALL_ON_CPU = Tuning(rows=4, step_cost=2, prompt_chunk=64)
_SMALL_PARAMETERS = 500_000_000


def tuning_for(placement: Placement, parameters: int, options: ModelOptions) -> Tuning:
    if options.reference:
        return REFERENCE
    if placement.gpu_layers:
        return GPU
    return SMALL_ON_CPU if parameters < _SMALL_PARAMETERS else CPU
