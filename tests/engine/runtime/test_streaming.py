import asyncio
import threading
import time

import pytest

from tests.engine.graphs import TIMEOUT, Order, build_graph, create_config
from tutor import NodeExecutionError, SqliteCheckpointer, ThreadBusyError, report


def resume_when_unlocked(desk, config):
    """A cancelled run unlocks its thread a moment later, if the machine is busy."""
    for _ in range(TIMEOUT * 100):
        try:
            return desk.resume(config)
        except ThreadBusyError:
            time.sleep(0.01)
    raise AssertionError("The stopped run kept its thread.")


def test_progress_arrives_while_the_node_still_runs():
    received = threading.Event()

    def bake(order):
        report("in the oven")
        assert received.wait(TIMEOUT)
        return order

    for event in build_graph("START bake END", bake=bake).stream(Order()):
        if event.kind == "progress":
            received.set()
    assert event.kind == "finished"


def test_astream_gives_the_events_of_stream():
    desk = build_graph("START a b END")

    async def read():
        return [event async for event in desk.astream(Order())]

    assert asyncio.run(read()) == list(desk.stream(Order()))


def test_a_failure_is_streamed_and_then_raised():
    kinds = []
    with pytest.raises(NodeExecutionError):
        kinds.extend(e.kind for e in build_graph("START a END", a=lambda _: 1 / 0).stream(Order()))
    assert kinds[-1] == "node_failed"


def test_leaving_a_stream_starts_no_further_step_and_the_run_can_be_resumed():
    ran = []
    desk, config = (
        build_graph("START a b END", b=lambda order: ran.append("b") or order),
        create_config(),
    )
    for event in desk.stream(Order(), config):
        if event.kind == "step_finished":
            break
    assert (ran, desk.last_result(config).next_nodes) == ([], ["b"])
    assert resume_when_unlocked(desk, config).state.log == ("a",)
    assert ran == ["b"]


def test_the_reader_of_a_pause_can_resume_at_once(tmp_path):
    desk, store = build_graph("START a b END"), SqliteCheckpointer(tmp_path / "checkpoints.db")
    for thread in "123456789":
        config = create_config(checkpointer=store, thread_id=thread, interrupt_before=["b"])
        ends = [desk.resume(config) for e in desk.stream(Order(), config) if e.kind == "paused"]
        assert [end.state.log for end in ends] == [("a", "b")]


def test_cancelling_ainvoke_cancels_its_node_and_aresume_continues():
    async def main():
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def wait_for_cancel(order):
            if not started.is_set():
                started.set()
                try:
                    await asyncio.sleep(TIMEOUT)
                finally:
                    cancelled.set()
            return order

        desk, config = (
            build_graph("START a wait_for_cancel b END", wait_for_cancel=wait_for_cancel),
            create_config(),
        )
        task = asyncio.create_task(desk.ainvoke(Order(), config))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.wait_for(cancelled.wait(), TIMEOUT / 2)
        fork = desk.fork(config, 1)
        return await desk.aresume(fork)

    assert asyncio.run(main()).state.log == ("a", "b")
