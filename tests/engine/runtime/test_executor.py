"""Overlap is shown with barriers, which open only if all their nodes run at the same time."""

import asyncio
import threading
from contextvars import ContextVar
from dataclasses import replace

import pytest

from tests.engine.graphs import TIMEOUT, Order, add_to_log, build_graph, build_routed_graph
from tutor import NodeExecutionError
from tutor.engine.runtime import executor


def build_fan_out(**functions):
    edges = ", ".join(f"START {name} END" for name in functions)
    return build_graph(
        edges, **{n: {"function": f, "update": add_to_log} for n, f in functions.items()}
    )


async def increment_async(order):
    await asyncio.sleep(0)
    return replace(order, amount=order.amount + 1)


def test_a_hundred_sync_nodes_overlap():
    barrier = threading.Barrier(100, timeout=TIMEOUT)
    desk = build_fan_out(**{f"n{n}": lambda _: barrier.wait() for n in range(100)})
    assert sorted(desk.invoke(Order()).state.log) == list(range(100))


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
def test_async_nodes_overlap_with_each_other_and_with_sync_ones(way):
    among_async, with_plain = asyncio.Barrier(2), threading.Barrier(2, timeout=TIMEOUT)

    async def first(_):
        await asyncio.wait_for(among_async.wait(), TIMEOUT)
        return "first"

    async def second(order):
        await asyncio.to_thread(with_plain.wait)
        return await first(order) and "second"

    desk = build_fan_out(a=first, b=second, c=lambda _: with_plain.wait() < 2 and "plain")
    result = desk.invoke(Order()) if way == "invoke" else asyncio.run(desk.ainvoke(Order()))
    assert result.state.log == ("first", "second", "plain")


def test_results_merge_in_the_order_the_nodes_were_added():
    other_is_done = threading.Event()
    desk = build_fan_out(z=lambda _: other_is_done.wait(TIMEOUT) and "z", a=lambda _: "a")
    for event in desk.stream(Order()):
        if (event.kind, event.node) == ("node_finished", "a"):
            other_is_done.set()
    assert event.state.log == ("z", "a")


def test_invoke_runs_async_nodes_and_routers_inside_a_running_loop():
    async def router(_):
        return "c"

    async def cell():
        return build_graph("START a END", a=increment_async).invoke(Order()), build_routed_graph(
            router
        ).invoke(Order())

    first, second = asyncio.run(cell())
    assert (first.state.amount, second.state.log) == (1, ("a", "c"))


def test_an_async_node_may_run_another_graph_either_way():
    inner = build_graph("START a END", a=increment_async)

    async def both(order):
        return (await inner.ainvoke(inner.invoke(order).state)).state

    desk = build_graph("START a END", a=both)
    assert desk.invoke(Order()).state.amount == 2
    assert asyncio.run(desk.ainvoke(Order())).state.amount == 2


async def get_event_loop(_):
    return asyncio.get_running_loop()


def test_the_very_first_async_nodes_share_one_loop(monkeypatch):
    new_loop, both = asyncio.new_event_loop, threading.Barrier(2, timeout=TIMEOUT)
    monkeypatch.setattr(executor, "_event_loops", {})
    monkeypatch.setattr(asyncio, "new_event_loop", lambda: (both.wait(), new_loop())[1])
    first, second = build_fan_out(a=get_event_loop, b=get_event_loop).invoke(Order()).state.log
    assert first is second


def test_under_ainvoke_nodes_share_the_callers_loop():
    async def cell():
        result = await build_fan_out(a=get_event_loop, b=get_event_loop).ainvoke(Order())
        return set(result.state.log) == {asyncio.get_running_loop()}

    assert asyncio.run(cell())


def test_an_interrupt_just_as_an_async_node_starts_still_cancels_it(monkeypatch):
    started, cancelled = threading.Event(), threading.Event()
    loop = build_fan_out(a=get_event_loop).invoke(Order()).state.log[0]

    def interrupted(callback):
        monkeypatch.undo()
        loop.call_soon_threadsafe(callback)
        started.wait(TIMEOUT)
        raise KeyboardInterrupt

    async def wait_for_cancel(_):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    monkeypatch.setattr(loop, "call_soon_threadsafe", interrupted)
    with pytest.raises(KeyboardInterrupt):
        build_fan_out(a=wait_for_cancel).invoke(Order())
    assert cancelled.wait(TIMEOUT)


def test_nodes_see_the_callers_context():
    shop = ContextVar("shop")
    shop.set("Napoli")

    async def read(_):
        return shop.get()

    assert (
        build_fan_out(a=read, b=lambda _: shop.get()).invoke(Order()).state.log == ("Napoli",) * 2
    )


def test_of_two_failures_the_first_nodes_is_raised():
    async def fails(_):
        raise KeyError("a")

    with pytest.raises(NodeExecutionError, match="'a' failed with KeyError"):
        build_fan_out(a=fails, b=lambda _: 1 / 0).invoke(Order())
