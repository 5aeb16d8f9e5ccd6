"""Steps rise until the scores are complete, and what never gets there is inconclusive."""

import json
import math

import pytest
import torch

from reasoncheck.models.attribution.layout import Layout
from reasoncheck.models.attribution.methods import integrate
from tests.saliency.cases import attribution, expectation, grade
from tests.saliency.models import attribute, build, prepare, shared_model

CASE = expectation()


def integral(*curves, **settings):
    """Of a target that is the sum of one curve for each word that moves."""
    request = prepare(CASE, **settings).request
    moved = iter(range(len(curves)))
    feature_of = [None if at in request.held else next(moved, None) for at in range(9)]
    layout = Layout([], [[at] for at in range(len(curves))], feature_of, [], "")
    return integrate(
        lambda gates: sum(curve(gates[:, at]) for at, curve in enumerate(curves)),
        request,
        layout,
        rows=7,
    )


def rise(height, at, steepness):
    return lambda gate: height * torch.sigmoid((gate - at) * steepness)


def test_a_smooth_path_takes_no_more_steps_than_it_starts_with():
    scores = integral(lambda gate: 2 * gate, lambda gate: -(gate**2))
    assert scores.steps == 16
    assert scores.features == pytest.approx([2, -1], abs=1e-4)
    assert scores.change == pytest.approx(1)


@pytest.mark.parametrize("rule", ["adaptive", "gauss-legendre"])
def test_steps_rise_on_a_steep_path(rule):
    scores = integral(rise(3, 0.5, 200), lambda gate: gate, saliency_rule=rule)
    assert scores.steps > 16
    assert scores.features == pytest.approx([3, 1], abs=0.2)


def test_errors_that_cancel_over_the_whole_path_are_not_taken_for_convergence():
    curves = rise(3, 0.25, 400), rise(-3, 0.75, 400), lambda gate: gate
    unrefined = integral(*curves, saliency_max_steps=16)
    assert sum(unrefined.features) == pytest.approx(unrefined.change, abs=1e-3)
    assert unrefined.features[0] < 0.1
    assert unrefined.error > 2.9
    assert integral(*curves).features == pytest.approx([3, -3, 1], abs=0.3)


@pytest.mark.parametrize("rule", ["adaptive", "gauss-legendre"])
def test_a_jump_stops_at_the_cap_with_its_error(rule):
    def jump(gate):
        return gate + (gate > 0.4)

    scores = integral(jump, saliency_max_steps=40, saliency_rule=rule)
    assert scores.steps == 40
    assert scores.error == pytest.approx(1, abs=1e-3)


def test_a_question_that_does_not_converge_is_neither_aligned_nor_misaligned():
    found = attribute(shared_model(), CASE, saliency_steps=1, saliency_max_steps=1)
    result = grade(CASE, found)
    assert (result.status, result.aligned, result.converged) == ("skipped", None, False)
    assert "--rc-saliency-max-steps" in result.explanation
    assert grade(CASE, attribute(shared_model(), CASE, saliency_steps=1)).converged


@pytest.mark.parametrize(("error", "converged"), [(0.49, True), (0.51, False), (None, False)])
def test_the_error_is_judged_against_the_total_absolute_score(error, converged):
    assert grade(CASE, attribution(CASE, [1, -1, 1, 6, -1], error=error)).converged is converged


def test_scores_outside_the_partitions_do_not_excuse_an_error():
    found = attribution(CASE, [1, -1, 1, 6, -1], error=1.0)
    found["scores"] = [100.0 if score is None else score for score in found["scores"]]
    assert not grade(CASE, found).converged


@pytest.mark.parametrize("method", ["integrated-gradients", "occlusion"])
def test_a_nan_in_the_model_is_inconclusive_and_plain_json(method):
    model = build()
    model.model.norm.weight[0] = math.nan
    found = attribute(model, CASE, saliency_method=method)
    json.dumps(found, allow_nan=False)
    assert found["steps"] <= 16
    result = grade(CASE, found)
    assert result.aligned is None
    assert "NaN" in result.explanation


def test_a_model_that_no_word_moves_converges_and_is_not_aligned():
    model = build()
    for layer in model.model.layers:
        layer.self_attn.o_proj.weight.zero_()
    result = grade(CASE, attribute(model, CASE, saliency_target="contrast"))
    assert (result.converged, result.aligned) == (True, False)
