"""Running a graph on a worker thread, for streams and for async callers."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any
lazy import asyncio

from tutor.engine.events import Event, Listener
from tutor.engine.runtime.executor import BackgroundCall, caller_event_loop, wait_for_item

type StartRun = Callable[[Listener], Any]
CANCEL_TIMEOUT = 1.0  # seconds that a cancelled run has to write its checkpoint


class EventProducer:
    """Queues a run's events and then its finished call. A step waits until its event is read."""

    def __init__(
        self, start_run: StartRun, put: Callable[[Event | BackgroundCall], object]
    ) -> None:
        self._put = put
        self._step_permits: SimpleQueue[None] = SimpleQueue()
        self._final_event: Event | None = None
        self.call = BackgroundCall(lambda: start_run(self._handle_event), self._handle_done)

    def acknowledge_event(self, event: Event) -> None:
        if _starts_outer_step(event):
            self._step_permits.put(None)

    def cancel(self) -> Callable[[], None]:
        """Cancel the run. Return a function that waits until it has released its thread id."""
        thread = self.call.cancel()
        self._step_permits.put(None)
        return lambda: thread.join(CANCEL_TIMEOUT) if thread else None

    def _handle_event(self, event: Event) -> None:
        if event.kind in ("paused", "finished") and not event.within:
            # Queued after the run has released its lock, so that the reader can resume at once.
            self._final_event = event
            return
        self._put(event)
        if _starts_outer_step(event):
            wait_for_item(self._step_permits)

    def _handle_done(self, call: BackgroundCall) -> None:
        if self._final_event:
            self._put(self._final_event)
        self._put(call)


def _starts_outer_step(event: Event) -> bool:
    return event.kind == "step_started" and not event.within


def stream(start_run: StartRun) -> Iterator[Event]:
    queue: SimpleQueue[Event | BackgroundCall] = SimpleQueue()
    producer = EventProducer(start_run, queue.put)
    try:
        producer.call.start()
        while isinstance(item := wait_for_item(queue), Event):
            yield item
            producer.acknowledge_event(item)
    finally:
        wait_for_release = producer.cancel()
        wait_for_release()
    item.get_result()


async def astream(start_run: StartRun) -> AsyncIterator[Event]:
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[Event | BackgroundCall] = asyncio.Queue()
    context = copy_context()
    context.run(caller_event_loop.set, loop)
    producer = context.run(
        EventProducer, start_run, lambda item: loop.call_soon_threadsafe(queue.put_nowait, item)
    )
    try:
        producer.call.start()
        while isinstance(item := await queue.get(), Event):
            yield item
            producer.acknowledge_event(item)
    except BaseException:
        await asyncio.to_thread(producer.cancel())
        raise
    item.get_result()


async def run_in_background[T](function: Callable[[], T]) -> T:
    """Call `function` on a worker thread, with its async nodes on the caller's event loop."""
    results: list[T] = []
    async for _ in astream(lambda _: results.append(function())):
        pass  # the listener is unused, so there are no events
    return results[0]
