"""Saliency on a GGUF model."""

import pytest

from reasoncheck.core.errors import UnsupportedError
from tests.backends.asking import ask, attribution_request, request

OCCLUSION = {"saliency_method": "occlusion"}


def numbers(value):
    if isinstance(value, dict | list):
        return [
            n for v in (value.values() if isinstance(value, dict) else value) for n in numbers(v)
        ]
    return [value] if isinstance(value, float) else []


@pytest.mark.parametrize("reference", [False, True])
@pytest.mark.parametrize("raw", [False, True])
def test_occlusion_equals_that_of_transformers(backend, export, random_folder, raw, reference):
    asked = attribution_request(**OCCLUSION)
    (ours,) = ask(backend(export(), raw=raw, reference=reference), asked)
    (theirs,) = ask(backend(random_folder, raw=raw), asked)
    assert ours.prompt == theirs.prompt
    assert any(numbers(ours.attribution))
    assert numbers(ours.attribution) == pytest.approx(numbers(theirs.attribution), abs=5e-3)


def test_occlusion_and_generation_do_not_disturb_each_other(backend, export):
    path = export(dtype="float16")
    steps = [request("shots " * 60), attribution_request(**OCCLUSION)] * 2
    used = backend(path)
    assert [ask(used, step) for step in steps] == [ask(backend(path), step) for step in steps]


def test_gradients_are_declined_with_the_remedy(backend, export):
    with pytest.raises(UnsupportedError, match="--rc-saliency-method=occlusion"):
        backend(export()).prepare(attribution_request())
