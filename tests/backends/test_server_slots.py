"""Many threads, each with one request at a time."""

import io
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest

import reasoncheck
from reasoncheck.core.errors import ModelError
from reasoncheck.core.request import Output
from reasoncheck.core.settings import Settings
from reasoncheck.engine.cache import OutputCache
from reasoncheck.engine.progress import Meter
from reasoncheck.engine.session import Session
from tests.backends.asking import request
from tests.support.kobold_stand_in import KoboldStandIn
from tests.support.openai_stand_in import DROP, HANG, refusal


def one(opened, text):
    return opened.run([opened.prepare(request(str(text)))])[0]


def test_a_slow_reply_holds_up_only_its_own_slot(serve, backend):
    others_done = threading.Event()
    server = serve(lambda call: "Late." if call.message == "0" and others_done.wait(30) else "Yes.")
    opened = backend(server.spec, concurrency=2)
    with ThreadPoolExecutor(opened.slots) as pool:
        slow, *rest = (pool.submit(one, opened, n) for n in range(20))
        assert {each.result().text for each in rest} == {"Yes."}
        others_done.set()
    assert slow.result().text == "Late."
    assert sum(got.path == "/v1/models" for got in server.received) == 1


def test_more_callers_than_slots_do_not_raise_the_concurrency(serve, backend):
    together = threading.Barrier(3, timeout=30)
    server = serve(lambda call: (together.wait(), call.message)[1])
    opened = backend(server.spec, concurrency=3)
    with ThreadPoolExecutor(9) as pool:
        assert list(pool.map(lambda n: int(one(opened, n).text), range(18))) == list(range(18))
    assert server.most_in_flight == opened.slots == 3
    assert backend(serve(kind=KoboldStandIn).spec, concurrency=3).slots == 1


def test_a_run_keeps_as_many_in_flight_as_the_server_tells_and_says_so(serve):
    together, facts = threading.Barrier(12, timeout=30), {}
    server = serve(lambda call: (together.wait(), "Yes.")[1])
    server.pages = {"/props": lambda body: {"total_slots": 12}}
    with closing(Session(Settings({"model": server.spec, "no_cache": True}), facts.update)) as run:
        run.ask([request(str(n)) for n in range(36)])
    assert server.most_in_flight == 12
    screen = io.StringIO()
    Meter(print, screen).update(
        {"due": 2, "requests": {"computed": 1}, "in_flight": facts["in_flight"]}
    )
    assert "12 at a time" in screen.getvalue()


def test_a_run_grows_its_threads_with_a_capacity_that_it_has_to_find(serve):
    server = serve(lambda call: time.sleep(0.25 * (server.most_in_flight < 16)) or "Yes.")
    with closing(
        Session(Settings({"model": server.spec, "no_cache": True}), lambda facts: None)
    ) as run:
        run.ask([request(str(n)) for n in range(100)])
    assert server.most_in_flight >= 16


def test_refused_fields_are_found_once_and_no_slot_runs_with_too_few(serve, backend):
    server = serve(lambda call: refusal(400, "No.") if "min_p" in call.body else "Yes.")
    opened = backend(server.spec, concurrency=8)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda n: one(opened, n).text, range(24))) == {"Yes."}
    taken = [call for call in server.calls if "min_p" not in call.body]
    assert len({frozenset(call.body) for call in taken if call.message.isdigit()}) == 1
    assert sum("top_p" not in call.body for call in taken) == 1


def hanging(server_of, count):
    """A server on which `count` requests hang, and a barrier that they have all come."""
    arrived = threading.Barrier(count + 1, timeout=30)

    def script(call):
        return refusal(401, "Revoked.") if call.message == "last" else (arrived.wait(), HANG)[1]

    return server_of(script), arrived


def test_a_fatal_error_stops_every_slot_now_and_later(serve, backend):
    server, arrived = hanging(serve, 3)
    opened = backend(server.spec, concurrency=4)
    with ThreadPoolExecutor(4) as pool:
        waiting = [pool.submit(one, opened, n) for n in range(3)]
        arrived.wait()
        waiting.append(pool.submit(one, opened, "last"))
        assert all("wants a key" in str(each.exception(30)) for each in waiting)
    with pytest.raises(ModelError, match="wants a key"):
        one(opened, "later")
    assert len(server.calls) == 4


def test_closing_ends_every_slot_now_and_later(serve, backend):
    server, arrived = hanging(serve, 3)
    opened = backend(server.spec, concurrency=3)
    with ThreadPoolExecutor(3) as pool:
        waiting = [pool.submit(one, opened, n) for n in range(3)]
        arrived.wait()
        opened.close()
        assert all(isinstance(each.exception(30), CancelledError) for each in waiting)
    with pytest.raises(CancelledError):
        one(opened, "late")


def test_a_run_keeps_the_replies_that_came_before_the_server_died(serve, tmp_path):
    server = serve(lambda call: "Yes." if len(server.calls) <= 7 else DROP)
    options = {"checks": ["counterfactual"], "limit": 6, "revision": "r", "cache": tmp_path}
    with pytest.raises(ModelError, match="cannot run any request"):
        reasoncheck.evaluate(server.spec, **options, concurrency=1, max_tokens=9, progress=False)
    server.script, server.calls = lambda call: "Yes.", []
    reasoncheck.evaluate(server.spec, **options, max_tokens=9, progress=False)
    assert len(server.calls) == 12 - 7


def test_slots_share_a_commit_and_none_waits_for_later_ones(tmp_path, monkeypatch):
    cache, committing, turn = (
        OutputCache(tmp_path, print),
        threading.Event(),
        threading.Semaphore(0),
    )
    commit = cache._transaction

    def slow(action):
        committing.set()
        assert turn.acquire(timeout=30)
        return commit(action)

    monkeypatch.setattr(cache, "_transaction", slow)
    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(cache.put, {"a": Output("a")})
        assert committing.wait(30)
        later = as_completed([pool.submit(cache.put, {key: Output(key)}) for key in "bcd"], 30)
        assert [next(later).result(), next(later).result()] == [None, None]
        turn.release()
        first.result(30)
        turn.release(2)  # one commit for the three, and the read below
    assert [output.text for output in cache.get("abcd")] == list("abcd")
