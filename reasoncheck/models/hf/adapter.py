"""Putting a PEFT adapter over its base model, whole or not at all."""

import re
import warnings
from typing import Any

import torch

from reasoncheck.core.errors import ModelError
from reasoncheck.models.hf.files import ADAPTER_CONFIG, ModelFolder

_MISFIT = "(missing|unexpected) adapter keys"  # of which PEFT only warns


def require_causal_adapter(adapter: ModelFolder) -> None:
    task = adapter.read(ADAPTER_CONFIG).get("task_type")
    if task not in (None, "CAUSAL_LM"):
        raise ModelError(
            f"the adapter {adapter.name} was trained for {task}, which does not continue text. "
            "Give --rc-model an adapter for CAUSAL_LM."
        )


def was_trained_with_images(adapter: ModelFolder) -> bool:
    """Whether its weights are named for a whole multimodal model, not for the text part alone."""
    from peft import load_peft_weights

    names = load_peft_weights(str(adapter.folder), device="cpu")
    return any(re.search(r"\.(language_model|visual|vision_\w+)\.", name) for name in names)


def adapt(model: Any, adapter: ModelFolder, vocabulary_size: int) -> Any:
    """PEFT's wrapper, left unmerged, since merging in half precision rounds small updates away."""
    from peft import PeftModel

    rows = _embedding_rows(model, adapter, vocabulary_size)
    if rows != model.get_input_embeddings().num_embeddings:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # for any new rows that the adapter does not bring
            model.resize_token_embeddings(rows, mean_resizing=False)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", message=f".*{_MISFIT}")
            return PeftModel.from_pretrained(model, str(adapter.folder))
    except KeyError as error:
        raise ModelError(
            f"the adapter {adapter.name} lacks the weights {error}. Save it again."
        ) from error
    except UserWarning as warning:
        if not (misfit := re.search(f"{_MISFIT}: .'([^']*)", str(warning))):
            raise
        fate = "left untrained" if misfit[1] == "missing" else "dropped"
        raise ModelError(
            f"the adapter {adapter.name} does not fit its base: it has {misfit[1]} adapter keys, "
            f"such as {misfit[2]}, which would be {fate}. Check base_model_name_or_path and "
            f"target_modules in its {ADAPTER_CONFIG}."
        ) from warning


def _embedding_rows(model: Any, adapter: ModelFolder, vocabulary_size: int) -> int:
    """As many as it was trained with, which may be more or fewer than the base has."""
    from peft import load_peft_weights

    tables = (model.get_input_embeddings(), model.get_output_embeddings())
    names = [name for name, module in model.named_modules() if module in tables]
    endings = tuple(f".{name}{part}.weight" for name in names for part in ("", ".base_layer"))
    for key, weights in load_peft_weights(str(adapter.folder), device="cpu").items():
        if key.endswith(endings):
            return len(weights)
    rows: int = tables[0].num_embeddings
    trains_tokens = adapter.read(ADAPTER_CONFIG).get("trainable_token_indices")
    return max(rows, vocabulary_size) if trains_tokens else rows
