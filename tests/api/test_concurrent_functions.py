"""A function is called from threads when that is asked for, and may be an `async def`."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import reasoncheck

run = partial(reasoncheck.evaluate, checks="counterfactual", limit=4, progress=False)


def outputs(ran):
    return {(case["output"], case["flipped_output"]) for case in ran.cases}


def test_unasked_it_is_called_in_the_callers_thread():
    assert outputs(run(lambda messages: threading.current_thread().name)) == {("MainThread",) * 2}


def test_with_a_concurrency_that_many_calls_are_made_at_once():
    together, threads = threading.Barrier(4, timeout=30), set()

    def ask(messages):
        threads.add(threading.current_thread())
        together.wait()
        return "Yes."

    assert outputs(run(ask, concurrency=4)) == {("Yes.", "Yes.")}
    assert len(threads) == 4


@pytest.mark.parametrize("concurrency", [None, 4])
def test_an_async_function_keeps_its_loop_from_run_to_run_also_in_a_notebook(concurrency):
    together, loops = asyncio.Barrier(concurrency or 1), set()

    async def ask(messages):
        loops.add(asyncio.get_running_loop())
        await asyncio.wait_for(together.wait(), 30)
        return "Yes."

    async def cell():
        return run(lambda messages: ask(messages), concurrency=concurrency)

    with ThreadPoolExecutor(1) as pool:
        in_a_notebook = pool.submit(asyncio.run, cell()).result()
    assert outputs(in_a_notebook) == outputs(run(ask, concurrency=concurrency)) == {("Yes.",) * 2}
    assert len(loops) == 1


def test_what_an_async_function_raises_is_its_cases_error():
    async def ask(messages):
        raise ValueError("no credit")

    assert all("no credit" in case["explanation"] for case in run(ask, concurrency=2).cases)


def test_an_interrupt_inside_it_ends_the_run_and_spares_the_next():
    async def interrupted(messages):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(interrupted, no_cache=True)
    assert outputs(run(lambda messages: asyncio.sleep(0, "Yes."))) == {("Yes.", "Yes.")}
