"""With no flag, a server is kept full, and neither crowded nor hammered."""

import asyncio
import json
import random
from functools import partial
from statistics import median

import pytest

from reasoncheck.core.request import Output
from tests.support.simulated_server import Limited, Slots, simulate


def uneven(mean=1.0, seed=0):
    return partial(random.Random(seed).expovariate, 1 / mean)


def all_answered(run):
    return all(isinstance(outcome, Output) for outcome in run.outcomes)


@pytest.mark.parametrize("seconds", [lambda: 1, uneven()], ids=["even", "uneven"])
def test_128_slots_are_busy_within_20_rounds(seconds):
    server = Slots(128, seconds)
    simulate(server, 128 * 16)
    assert server.busy(15, 20) > 0.9 * 128


@pytest.mark.parametrize("seed", range(3))
def test_a_server_that_only_queues_is_not_overfilled(seed):
    server = Slots(8, uneven(seed=seed))
    run = simulate(server, 600)
    assert sum(run.levels) / len(run.levels) < 4 * 8
    assert server.busy(20, 60) > 0.9 * 8


def test_replies_that_grow_longer_do_not_pass_for_a_full_server_for_long():
    lengths = iter([0.1] * 10 + [0.4] * 20 + [1.0] * 1000)
    assert max(simulate(Slots(128, lambda: next(lengths)), 400).levels) >= 128


def test_a_batch_that_slows_as_it_grows_is_grown_while_throughput_does():
    in_flight = 0

    async def gpu():
        nonlocal in_flight
        in_flight += 1
        await asyncio.sleep(1 + in_flight / 32)
        in_flight -= 1

    assert median(simulate(gpu, 800).levels[-400:]) >= 96


@pytest.mark.parametrize("spread", [0, 0.2])
def test_one_slot_whose_replies_take_two_fifths_of_the_timeout_gives_no_error(spread):
    seconds = partial(random.Random(0).uniform, 0.4 - spread, 0.4 + spread)
    server = Slots(1, seconds)
    assert all_answered(simulate(server, 40, timeout=1))
    assert len(server.spans) <= (44 if spread else 40)


def test_many_slots_are_still_filled_with_such_slow_replies():
    server = Slots(16, lambda: 0.4)
    assert all_answered(simulate(server, 300, timeout=1))
    assert server.busy(5, 7) > 0.9 * 16


def test_a_told_capacity_that_only_times_out_is_lowered():
    running = asyncio.Semaphore(2)

    async def tgi():
        async with running:
            await asyncio.sleep(0.2)

    pages = {"/info": lambda: json.dumps({"max_concurrent_requests": 128})}
    run = simulate(tgi, 200, pages, timeout=1, retries=0)
    assert all_answered(run)
    assert median(run.levels[-100:]) in range(2, 10)


SGLANG = {"internal_states": [{"effective_max_running_requests_per_dp": 12}] * 2}


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/props", {"total_slots": 24}),
        ("/server_info", {"max_running_requests": None, **SGLANG}),
        ("/server_info", {"max_running_requests": 24}),
        ("/info", {"max_concurrent_requests": 24}),
    ],
)
def test_a_server_that_tells_its_capacity_gets_that_many_from_the_start(path, page):
    pages = {path: lambda: json.dumps(page)}
    assert set(simulate(Slots(24, uneven()), 100, pages).levels) == {24}
    assert set(simulate(Slots(24, uneven()), 20, pages, concurrency=3).levels) == {3}


@pytest.mark.parametrize("page", ['{"total_slots": "8"}', '{"total_slots": 0}', "<html>", "[]"])
def test_a_page_that_tells_nothing_is_passed_over(page):
    assert max(simulate(Slots(64, uneven()), 100, {"/props": lambda: page}).levels) > 8


def test_vllms_queue_is_kept_short():
    server = Slots(40, uneven(5))

    def metrics():
        running = min(server.in_flight, 40)
        return (
            f'vllm:num_requests_running{{engine="0",model_name="a b"}} {running}.0\n'
            f'vllm:num_requests_waiting{{engine="0"}} {server.in_flight - running}.0\n'
        )

    run = simulate(server, 900, {"/metrics": metrics})
    assert sorted(run.levels)[-100] <= 51
    assert server.busy(80, 120) > 0.9 * 40


def test_koboldcpp_gets_one_request_at_a_time():
    pages = {
        "/v1/models": lambda: '{"data": [{"id": "m", "owned_by": "koboldcpp"}]}',
        "/api/extra/true_max_context_length": lambda: '{"value": 4096}',
    }
    for concurrency in (None, 4):
        assert set(simulate(Slots(9, uneven()), 9, pages, concurrency=concurrency).levels) == {1}


@pytest.mark.parametrize(
    "limit",
    [{"burst": 20}, {"burst": 20, "headers": {"Retry-After": "1"}}, {"burst": 4}, {"window": 1}],
    ids=str,
)
def test_a_rate_limit_is_used_and_seldom_hit(limit):
    run = simulate(Limited(20, uneven(0.3), **limit), 800)
    assert all_answered(run)
    assert (800 - limit.get("burst", 0)) / run.seconds > 0.8 * 20
    assert run.refused < 0.05 * 800


def test_a_limit_on_requests_in_flight_is_kept_to():
    server = Slots(8, uneven())

    async def limited():
        return {} if server.in_flight >= 8 else await server()

    run = simulate(limited, 600)
    assert run.refused < 0.05 * 600
    assert server.busy(20, 70) > 0.7 * 8


@pytest.mark.parametrize("share", [0.05, 0.2])
def test_refusals_that_come_at_any_pace_do_not_slow_the_run_for_ever(share):
    server, dice = Slots(16, uneven()), random.Random(0)

    async def busy():
        return {} if dice.random() < share else await server()

    simulate(busy, 1000)
    last = server.spans[-1][0]
    assert server.busy(last - 20, last) > 0.7 * 16
