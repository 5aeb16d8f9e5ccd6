"""Occlusion: how far the target falls when one word alone is replaced by the baseline."""

import torch
from captum.attr import FeatureAblation
from torch import Tensor

from reasoncheck.models.attribution.scores import Scores, Target


def occlude(target: Target, features: int, rows: int) -> Scores:
    """`target` is given at most `rows` rows at once."""
    values: list[Tensor] = []

    def watched(gates: Tensor) -> Tensor:
        values.append(target(gates))
        return values[-1]

    scores = FeatureAblation(watched).attribute(
        torch.ones(1, features), baselines=0.0, perturbations_per_eval=min(rows, features)
    )
    # captum's first call is the prompt as it stands.
    return Scores(scores[0].tolist(), value=values[0].item(), steps=features)
