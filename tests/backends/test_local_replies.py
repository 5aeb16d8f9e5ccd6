"""Local back ends count tokens, draw samples apart, and report each reply as it finishes."""

from dataclasses import replace

import pytest

from reasoncheck.core.digest import digest
from reasoncheck.core.errors import RequestError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Output
from reasoncheck.models.backend import PROGRESS, Prepared, run_apart
from reasoncheck.models.decoding import sampling_seed
from tests.backends.asking import ask, request, texts
from tests.support import needs


@pytest.fixture(params=["scripted_folder", "scripted_gguf"])
def path(request):
    needs.module("llama_cpp" if "gguf" in request.param else "torch")
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("reference", [False, True])
def test_every_token_that_the_model_read_or_chose_is_counted(backend, path, reference):
    opened = backend(path, raw=True, reference=reference)
    outputs = ask(opened, "1", "ab5", request("4", 30), request("3", stop=("Q:",)))
    counts = [(output.prompt_tokens, output.reply_tokens) for output in outputs]
    assert counts == [(2, 3), (4, 1), (2, 30), (2, 6)]


def test_samples_differ_and_the_first_keeps_its_seed(backend, path):
    opened = backend(path, raw=True, temperature=1.0, top_k=2)
    samples = [replace(request(f"{word} 4"), sample=n) for n in range(3) for word in "abcdef"]
    found = texts(opened, *samples)
    assert len({tuple(found[at : at + 6]) for at in (0, 6, 12)}) == 3
    assert texts(opened, *samples[6:12]) == found[6:12]
    assert sampling_seed("a", ModelOptions(seed=7)) == int(digest(7, "a")[:8], 16) % 2**31


def test_each_reply_is_reported_once_as_it_finishes(backend, path):
    opened, reported = backend(path, raw=True), []
    batch = [opened.prepare(each) for each in (request("4", 30), request("1"), request("5"))]
    outcomes = run_apart(opened, batch, lambda *reply: reported.append(reply))
    assert reported == [(index, outcomes[index]) for index in (2, 1, 0)]


def test_a_reported_reply_is_not_run_again_when_its_batch_fails():
    class Failing:
        supports = frozenset({PROGRESS})

        def run(self, batch, on_reply):
            for index, item in enumerate(batch):
                if item.text == "c":
                    raise RuntimeError("broken")
                on_reply(index, Output(item.text))
            return [Output(item.text) for item in batch]

    reported = []
    batch = [Prepared(request(text), text) for text in "abcde"]
    outcomes = run_apart(Failing(), batch, lambda *reply: reported.append(reply))
    assert isinstance(outcomes[2], RequestError)
    assert reported == [(index, Output("abcde"[index])) for index in (0, 1, 3, 4)]
    assert all(outcomes[index] == output for index, output in reported)
