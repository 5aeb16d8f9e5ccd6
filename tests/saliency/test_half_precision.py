"""Half-precision weights are explained in float32 arithmetic, without a float32 copy."""

import copy

import pytest
import torch

from reasoncheck.models.attribution.passes import Float32Arithmetic
from tests.saliency.cases import expectation, grade
from tests.saliency.models import attribute, build, gap, scored

CASE = expectation()


@pytest.mark.parametrize("model_type", ["llama", "gpt2", "qwen2"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_scores_are_those_of_the_same_weights_in_float32(model_type, dtype):
    half = build(model_type).to(dtype)
    found = attribute(half, CASE)
    assert found["arithmetic"] == "float32"
    assert grade(CASE, found).converged
    assert gap(found, scored(attribute(copy.deepcopy(half).float(), CASE))) < 1e-3
    assert {weight.dtype for weight in half.parameters()} == {dtype}


def test_the_backward_pass_holds_no_wide_copy_of_a_weight():
    layer = torch.nn.Linear(8, 16, dtype=torch.bfloat16).requires_grad_(False)
    saved = []
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t)
    with hooks, Float32Arithmetic():
        output = layer(torch.ones(1, 8, requires_grad=True))
    assert output.dtype == torch.float32
    assert [tensor.dtype for tensor in saved] == [torch.bfloat16]


def test_a_kernel_that_refuses_float32_is_run_in_the_models_own_type():
    def refuse(module, inputs):
        if inputs[0].dtype != torch.bfloat16:
            raise RuntimeError("this kernel takes only bfloat16")

    model = build().to(torch.bfloat16)
    model.model.layers[0].mlp.register_forward_pre_hook(refuse)
    found = attribute(model, CASE, saliency_max_steps=16)
    assert (found["arithmetic"], found["finite"]) == ("bfloat16", True)
