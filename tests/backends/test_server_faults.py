"""A bad request is one error. A bad server ends the run, soon."""

import asyncio
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import chain, repeat
from types import SimpleNamespace

import pytest

from reasoncheck.core.errors import ModelError, RequestError
from reasoncheck.models.servers import connection, throttle
from reasoncheck.models.servers.backend import FAILURES_IN_A_ROW, PROBE
from tests.backends.asking import ask, texts
from tests.support.openai_stand_in import DROP, HANG, TRICKLE, Response, refusal

NOON = "Mon, 01 Jan 2024 12:00:00 GMT"
FAULTS = {
    "500": refusal(500, "it broke"),
    "429": refusal(429, "slow down"),
    "dropped": DROP,
    "no choices": Response(body={"choices": []}),
    "error in a 200": Response(body={"error": "it broke"}),
    "not JSON": Response(body=b"<html>"),
    "400": refusal(400, "too long"),
}


def in_turn(*replies):
    following = chain(replies, repeat("Yes."))
    return lambda call: next(following)


@pytest.fixture
def waits(monkeypatch):
    asked, sleep = [], asyncio.sleep

    async def note(seconds):
        asked.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(connection.asyncio, "sleep", note)
    monkeypatch.setattr(connection, "FIRST_WAIT_S", 0.5)
    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=lambda: 1 + sum(asked)))
    return asked


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_one_bad_request_does_not_take_its_batch(serve, backend, fault):
    server = serve(lambda call: fault if call.message == "bad" else "Yes.")
    bad, *rest = ask(backend(server.spec), "bad", "a", "b")
    assert type(bad) is RequestError
    assert [output.text for output in rest] == ["Yes.", "Yes."]


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_server_that_fails_every_request_ends_the_run(serve, backend, fault, waits):
    with pytest.raises(ModelError, match="cannot run any request"):
        ask(backend(serve(lambda call: fault).spec), "a", "b")


@pytest.mark.parametrize("name", ["500", "429", "dropped", "error in a 200"])
def test_a_passing_fault_is_tried_again(serve, backend, name):
    server = serve(in_turn(FAULTS[name], FAULTS[name]))
    assert texts(backend(server.spec, retries=2), "Q") == ["Yes."]
    assert len(server.calls) == 3


def test_a_refusal_is_not_tried_again_and_gives_the_servers_reason(serve, backend):
    server = serve(lambda call: FAULTS["400"] if call.message == "bad" else "Yes.")
    opened = backend(server.spec)
    ask(opened, "a")
    assert "HTTP 400: too long" in str(ask(opened, "bad")[0])
    assert len(server.calls) == 2


def test_retry_after_is_honoured_in_both_forms_and_bounded(serve, backend, waits):
    script = in_turn(
        refusal(429, "wait", Retry_After="7"),
        refusal(503, "wait", Retry_After="Fri, 01 Jan 2100 00:00:00 GMT"),
        refusal(429, "wait", Retry_After="86400"),
    )
    assert texts(backend(serve(script).spec), "Q") == ["Yes."]
    assert waits == [7, 60, 60]


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("Mon, 01 Jan 2024 12:00:09 GMT", 9),
        ("Mon Jan  1 12:00:09 2024", 9),
        ("Mon, 01 Jan 2024 11:00:00 GMT", 0),
        ("1.5", 1.5),
        ("-3", 0),
        ("nan", None),
        ("soon", None),
    ],
)
def test_a_date_is_read_by_the_servers_clock(value, seconds):
    assert connection.retry_after({"Retry-After": value, "Date": NOON}) == seconds


def test_waits_grow_when_the_server_names_none(serve, backend, waits):
    ask(backend(serve(in_turn(*[FAULTS["500"]] * 4)).spec), "Q")
    assert len(waits) == 4
    assert waits == sorted(set(waits))


@pytest.mark.parametrize("hang", [HANG, TRICKLE], ids=["silent", "trickling"])
def test_a_hung_server_ends_the_run_without_trying_each_case(serve, backend, hang):
    server = serve(lambda call: hang)
    opened = backend(server.spec, timeout=0.5, concurrency=2)
    with pytest.raises(ModelError, match=r"no reply came in 0\.5 s"):
        ask(opened, *"abcdefgh")
    assert {call.message for call in server.calls} == {"a", "b", PROBE.prompt.message}


def test_one_request_that_hangs_is_one_error(serve, backend):
    server = serve(lambda call: HANG if call.message == "bad" else "Yes.")
    bad, good = ask(backend(server.spec, timeout=1), "bad", "good")
    assert "--rc-timeout" in str(bad)
    assert good.text == "Yes."
    assert [call.message for call in server.calls].count("bad") == 2


def test_a_server_that_answers_only_trifles_ends_the_run(serve, backend):
    server = serve(lambda call: "Yes." if call.message == PROBE.prompt.message else FAULTS["500"])
    opened = backend(server.spec, retries=0)
    for _ in range(FAILURES_IN_A_ROW - 1):
        assert isinstance(ask(opened, "Q")[0], RequestError)
    with pytest.raises(ModelError, match="in a row"):
        ask(opened, "Q")


def test_a_server_that_is_not_there_is_found_when_loading(serve, backend):
    server = serve()
    server.stop()
    opened = backend(server.spec)
    with pytest.raises(ModelError, match=f"cannot reach the server at {server.url}"):
        opened.load([])


@pytest.mark.parametrize("retries", [0, 2])
def test_a_server_that_goes_away_ends_the_run(serve, backend, retries):
    server = serve(lambda call: server.stop() or DROP if call.message == "last" else "Yes.")
    opened = backend(server.spec, retries=retries)
    assert texts(opened, "first") == ["Yes."]
    with pytest.raises(ModelError, match="cannot reach"):
        ask(opened, "last")


def test_an_unknown_model_ends_the_run_and_lists_the_known_ones(serve, backend):
    with pytest.raises(ModelError, match=r"`typo` does not exist.* one of: stand-in"):
        ask(backend(serve().spec, served_model="typo"), "Q")


def test_closing_ends_a_batch_that_is_waiting(serve, backend):
    asked = threading.Event()
    opened = backend(serve(lambda call: asked.set() or HANG).spec, timeout=30)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(ask, opened, "Q")
        assert asked.wait(30)
        opened.close()
        assert isinstance(running.exception(), CancelledError)


def test_it_runs_where_an_event_loop_is_running(serve, backend):
    async def inside():
        return texts(backend(serve().spec), "Q")

    loop = asyncio.new_event_loop()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(loop.run_until_complete, inside()).result() == ["Yes."]
    loop.close()
