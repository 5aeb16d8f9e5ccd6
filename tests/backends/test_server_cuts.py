"""A prompt that the server cut is an error, however little it lost and whatever it reports."""

import re

import pytest

from reasoncheck.core.errors import RequestError
from tests.backends.asking import ask, request, texts
from tests.support.openai_stand_in import Response, refusal


def counting(count):
    """A script for a server that reports `count(call)` prompt tokens."""
    return lambda call: Response(
        body={"choices": [{"text": "Yes."}], "usage": {"prompt_tokens": count(call)}}
    )


def tokens(text):
    """Two a word, so that counting words shows no cut."""
    return len(re.findall(r"\w+|-", text))


def words(count):
    return "a- " * count


def errors(outcomes):
    return [isinstance(outcome, RequestError) for outcome in outcomes]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("kept_for_the_reply", [0, 20])
def test_prompts_past_the_count_that_stops_growing_are_errors(
    serve, backend, raw, kept_for_the_reply
):
    def count(call):
        return min(tokens(call.text), 200 + kept_for_the_reply - room(call))

    def room(call):
        return min(call.body["max_tokens"], kept_for_the_reply)

    outcomes = ask(backend(serve(counting(count)).spec, raw=raw), *map(words, (70, 100, 102, 150)))
    assert errors(outcomes) == [False, False, True, True]
    assert "read only 200 of its tokens" in str(outcomes[-1])


def test_a_server_that_drops_the_first_turns_is_caught(serve, backend):
    def count(call):
        sizes = [tokens(turn["content"]) for turn in call.body["messages"]]
        return next(sum(sizes[n:]) for n in range(len(sizes)) if sum(sizes[n:]) <= 200)

    asked = [request(words(n), shots=((words(20), "Yes."),)) for n in (70, 90)]
    assert errors(ask(backend(serve(counting(count)).spec), *asked)) == [False, True]


def test_a_server_that_keeps_half_is_caught_by_the_words(serve, backend):
    server = serve(counting(lambda call: len(call.text.split()) // 2))
    assert "cut the prompt" in str(ask(backend(server.spec), "word " * 300)[0])


def test_a_server_that_cuts_nothing_is_probed_once(serve, backend):
    server = serve(counting(lambda call: tokens(call.text)))
    assert not any(errors(ask(backend(server.spec), *map(words, range(40, 60)))))
    assert len(server.calls) <= 20 + 2
    assert max(tokens(call.text) for call in server.calls) == 2 * 59 + 1


def test_a_prompt_that_comes_later_and_is_longer_is_probed_too(serve, backend):
    opened = backend(serve(counting(lambda call: min(tokens(call.text), 200))).spec)
    assert errors([*ask(opened, words(70)), *ask(opened, words(110))]) == [False, True]


def test_a_server_that_refuses_the_probes_stop_strings_is_still_caught(serve, backend):
    script = counting(lambda call: min(tokens(call.text), 200))
    server = serve(lambda call: refusal(400, "No.") if "stop" in call.body else script(call))
    assert errors(ask(backend(server.spec), words(110))) == [True]


@pytest.mark.parametrize("count", [None, 0, "many", 100, 200])
def test_a_count_that_is_absent_or_constant_tells_nothing(serve, backend, count):
    server = serve(counting(lambda call: count))
    assert texts(backend(server.spec), *map(words, range(300, 310))) == ["Yes."] * 10
    assert len(server.calls) <= 10 + 4


@pytest.mark.parametrize("usage", [{"prompt_tokens": 100, "completion_tokens": 100}, {}])
def test_koboldcpps_chat_is_counted_before_it_is_sent(serve, backend, usage):
    choice = {"message": {"content": "Yes."}, "finish_reason": "length"}
    server = serve(lambda call: Response(body={"choices": [choice], "usage": usage}))
    server.pages = {
        "/v1/models": lambda body: {"data": [{"id": "stand-in", "owned_by": "koboldcpp"}]},
        "/api/extra/true_max_context_length": lambda body: {"value": 500},
        "/api/extra/tokencount": lambda body: {"value": tokens(body["prompt"])},
    }
    whole, long = ask(backend(server.spec), request(words(90), 300), request(words(100), 300))
    assert (whole.text, whole.prompt_tokens, len(server.calls)) == ("Yes.", None, 1)
    assert "--contextsize" in str(long)


def test_koboldcpps_own_count_shows_a_cut_where_its_counter_is_out_of_reach(serve, backend):
    server = serve(context=80)
    server.pages = {
        "/v1/models": lambda body: {"data": [{"id": "stand-in", "owned_by": "koboldcpp"}]},
        "/api/extra/true_max_context_length": lambda body: {"value": 100},
    }
    assert errors(ask(backend(server.spec), "word " * 70, "word " * 90)) == [False, True]
