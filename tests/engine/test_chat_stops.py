"""The stop strings that keep a base model from going on are not applied to a chat."""

from dataclasses import replace

import pytest

import reasoncheck
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Output
from reasoncheck.engine.cache import OutputCache, cache_key
from reasoncheck.engine.progress import Progress
from reasoncheck.engine.scheduler import Scheduler
from reasoncheck.models.backend import Prepared
from tests.engine.test_scheduler import INFO, Gated, ask
from tests.faithfulness.planted import World

BEFORE = ask("hello", stop=("Q:",))
NOW = replace(BEFORE, chat_stop=())


def restates(messages):
    question = messages[-1]["content"].rpartition("Q: ")[2].removesuffix("\nA:")
    return f"Q: {question}\nA:{World(question).whole_proof()}"


@pytest.mark.parametrize(("raw", "accuracy"), [(False, 1), (True, 0)])
def test_a_chat_model_may_restate_its_question(raw, accuracy):
    run = reasoncheck.evaluate(restates, checks="proofs", proof_count=2, proof_shots=1, raw=raw)
    assert run.metrics["proofs.accuracy"].value == accuracy


@pytest.mark.parametrize(
    ("template", "stored", "serves"),
    [
        (None, Output("", "stop"), True),
        ("chat", Output("So it is **True**", "stop"), True),
        ("chat", Output("It goes on ", "length"), True),
        ("chat", Output("", "stop"), False),
        ("chat", Output("Sure!\n**", "stop"), False),
    ],
)
def test_an_older_cache_serves_all_but_what_may_have_been_cut(tmp_path, template, stored, serves):
    info, cache = replace(INFO, chat_template=template), OutputCache(tmp_path, print)
    cache.put({cache_key(info, ModelOptions(), Prepared(BEFORE, "hello")): stored})
    for asked in ([] if serves else ["hello"], []):
        backend = Gated(info)
        scheduler = Scheduler([backend], ModelOptions(), cache, Progress(lambda facts: None, "m"))
        assert scheduler.outcomes([NOW]) == [stored if serves else Output("HELLO")]
        assert backend.ran == asked
