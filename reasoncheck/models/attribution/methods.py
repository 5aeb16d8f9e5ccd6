"""Occlusion and Integrated Gradients through captum, and the scores that they give.

The steps of the integral rise until it is complete.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from captum.attr import FeatureAblation, IntegratedGradients
from torch import Tensor

from reasoncheck.core.request import Attribute
from reasoncheck.core.row import Json
from reasoncheck.models.attribution.layout import Layout

Target = Callable[[Tensor], Tensor]
"""From rows of gates, one for each feature, to one value for each row."""


@dataclass(frozen=True)
class Scores:
    """One score for each feature, in nats, as are the other figures.

    `value` is the target on the real prompt. An integral also has `change`, which is `value` less
    the target at the baseline, and `error`, by how much the scores miss it.
    """

    features: list[float]
    value: float
    steps: int
    change: float | None = None
    error: float | None = None

    @property
    def is_finite(self) -> bool:
        figures = (*self.features, self.value, self.change or 0.0, self.error or 0.0)
        return all(map(math.isfinite, figures))

    def to_json(self, request: Attribute, layout: Layout) -> Json:
        """If any figure is not finite, none is kept."""
        figures = {
            "scores": [None if at is None else self.features[at] for at in layout.feature_of],
            "value": self.value,
            "change": self.change,
            "error": self.error,
        }
        if not self.is_finite:
            figures = {**dict.fromkeys(figures), "scores": [None] * len(request.words)}
        lengths = [None if at is None else len(layout.features[at]) for at in layout.feature_of]
        integral = {"scope": request.scope, "rule": request.rule}
        return {
            "method": request.method,
            "baseline": request.baseline,
            "target": request.target,
            **({} if request.method == "occlusion" else integral),
            "opening": layout.opening,
            "tokens": lengths,
            "steps": self.steps,
            "finite": self.is_finite,
            **figures,
        }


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


class _Step(NamedTuple):
    """A stretch of the path, with the target and each feature's slope at its middle."""

    middle: float
    width: float
    value: float
    slopes: Tensor


def integrate(target: Target, request: Attribute, layout: Layout, rows: int) -> Scores:
    """The first scores that are within the tolerance or not finite, or else those at the cap.

    `target` is given at most `rows` rows at once.
    """
    integral = _Integral(target, request, layout, rows)
    return integral.adaptive() if request.rule == "adaptive" else integral.gauss_legendre()


class _Integral:
    def __init__(self, target: Target, request: Attribute, layout: Layout, rows: int) -> None:
        self._target = target
        self._request = request
        self._rows = rows
        self._cap = max(request.steps, request.max_steps)
        self._ones = torch.ones(1, len(layout.features))
        self._judged = [
            feature
            for word, feature in enumerate(layout.feature_of)
            if feature is not None and word not in request.held
        ]
        with torch.no_grad():
            ends = torch.cat([self._ones * 0, self._ones])
            values = [target(gates) for gates in torch.split(ends, rows)]
        self._start, self._end = torch.cat(values).tolist()

    def gauss_legendre(self) -> Scores:
        """captum's own rule over the whole path, with twice the steps at each try."""
        count = self._request.steps
        while True:
            found = IntegratedGradients(self._target).attribute(
                self._ones, baselines=0.0, n_steps=count, internal_batch_size=self._rows
            )[0]
            scores = self._scores(found, count, abs(self._end - self._start - found.sum().item()))
            if self._is_settled(scores) or count >= self._cap:
                return scores
            count = min(2 * count, self._cap)

    def adaptive(self) -> Scores:
        """The midpoint rule, with the steps that miss most cut in three. No gradient is wasted.

        Errors of opposite sign can cancel over the whole path while the scores are still far
        off, so the error here is the largest over any stretch of the path, the whole included.
        """
        count = self._request.steps
        steps = self._measure([((index + 0.5) / count, 1 / count) for index in range(count)])
        while True:
            shares = torch.stack([step.slopes * step.width for step in steps])
            misses = self._misses(steps, shares)
            running = torch.cat([torch.zeros(1), misses.cumsum(dim=0)])
            error = (running.max() - running.min()).item()
            scores = self._scores(shares.sum(dim=0), len(steps), error)
            cuts = min(max(2, len(steps) // 8), (self._cap - len(steps)) // 2, len(steps))
            if self._is_settled(scores) or not cuts:
                return scores
            widths = torch.tensor([step.width for step in steps])
            blame = (misses[:-1].abs() + misses[1:].abs()) * widths
            steps = self._cut(steps, blame.argsort(descending=True, stable=True)[:cuts].tolist())

    def _misses(self, steps: Sequence[_Step], shares: Tensor) -> Tensor:
        """From each middle to the next, the change in the target that the scores leave out."""
        values = torch.tensor(
            [self._start, *(step.value for step in steps), self._end], dtype=torch.float64
        )
        halves = torch.nn.functional.pad(shares.sum(dim=1) / 2, (1, 1))
        return values.diff() - halves[:-1] - halves[1:]

    def _cut(self, steps: Sequence[_Step], chosen: Sequence[int]) -> list[_Step]:
        kept = list(steps)
        sides = []
        for index in chosen:
            middle, third = steps[index].middle, steps[index].width / 3
            kept[index] = steps[index]._replace(width=third)
            sides += [(middle - third, third), (middle + third, third)]
        return sorted(kept + self._measure(sides), key=lambda step: step.middle)

    def _measure(self, stretches: Sequence[tuple[float, float]]) -> list[_Step]:
        """Integrated Gradients adds up along a path, so each stretch is one input to captum."""
        values: list[float] = []

        def watched(gates: Tensor) -> Tensor:
            found = self._target(gates)
            values.extend(found.tolist())
            return found

        method = IntegratedGradients(watched, multiply_by_inputs=False)
        slopes: list[Tensor] = []
        for chunk in torch.split(torch.tensor(stretches), self._rows):
            middles, halves = chunk[:, :1] * self._ones, chunk[:, 1:] / 2
            # With one step, captum's rule takes the gradient at the middle.
            found = method.attribute(middles + halves, baselines=middles - halves, n_steps=1)
            slopes.extend(found.detach().double())
        return [
            _Step(*stretch, value, slope)
            for stretch, value, slope in zip(stretches, values, slopes, strict=True)
        ]

    def _scores(self, features: Tensor, steps: int, error: float) -> Scores:
        return Scores(features.tolist(), self._end, steps, self._end - self._start, error)

    def _is_settled(self, scores: Scores) -> bool:
        if not scores.is_finite or scores.error is None:
            return True
        total = math.fsum(abs(scores.features[feature]) for feature in self._judged)
        return scores.error <= self._request.tolerance * total
