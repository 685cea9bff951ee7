"""Worker threads, so that the tasks of a step overlap and async nodes need no second step loop.

concurrent.futures can neither cancel a running call nor let Python exit before it returns, and an
interrupted notebook needs both.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar, copy_context
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any
lazy import asyncio
lazy import ctypes

POLL_INTERVAL = 0.05  # seconds; a blocked thread receives a cancellation only when it wakes
MAX_IDLE_WORKERS = 1024

caller_event_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar(
    "caller_event_loop", default=None
)
_async_depth = ContextVar("async_depth", default=0)
_idle_workers: list[SimpleQueue[BackgroundCall]] = []
_event_loops: dict[int, asyncio.AbstractEventLoop] = {}


class CallCancelled(BaseException):
    """Raised inside a BackgroundCall that was cancelled."""


class BackgroundCall:
    """One call on a worker thread. `on_done(call)` follows unless the call is cancelled."""

    def __init__(
        self, function: Callable[[], Any], on_done: Callable[[BackgroundCall], object]
    ) -> None:
        self._function, self._on_done, self._context = function, on_done, copy_context()
        self._value: Any = None
        self._error: BaseException | None = None
        self._lock, self._is_cancelled = threading.Lock(), False
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        try:
            queue = _idle_workers.pop()
        except IndexError:
            queue = SimpleQueue()
            threading.Thread(target=_run_worker, args=[queue], name="tutor", daemon=True).start()
        queue.put(self)

    def cancel(self) -> threading.Thread | None:
        """End the call at its next line of Python. Return its thread, if it was running."""
        with self._lock:
            self._is_cancelled = True
            if self._thread:
                ident = ctypes.c_ulong(self._thread.ident or 0)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(CallCancelled))
            return self._thread

    def get_result(self) -> Any:
        """Return the finished call's value, or raise its error."""
        if self._error is not None:
            raise self._error
        return self._value

    def execute(self, queue: SimpleQueue[BackgroundCall]) -> bool:
        """Make the call on the worker that reads `queue`. Return whether it can be reused."""
        with self._lock:
            if self._is_cancelled:
                return False
            self._thread = threading.current_thread()
        try:
            self._value = self._context.run(self._function)
        except BaseException as error:
            self._error = error
        with self._lock:
            self._thread = None
            if self._is_cancelled:
                return False
        if is_reusable := len(_idle_workers) < MAX_IDLE_WORKERS:
            _idle_workers.append(queue)
        self._on_done(self)
        return is_reusable


def _run_worker(queue: SimpleQueue[BackgroundCall]) -> None:
    with suppress(CallCancelled):
        while queue.get().execute(queue):
            pass


def wait_for_item[T](queue: SimpleQueue[T], timeout: float = math.inf) -> T:
    deadline = monotonic() + timeout
    while (remaining := deadline - monotonic()) > 0:
        with suppress(Empty):
            return queue.get(timeout=min(POLL_INTERVAL, remaining))
    raise TimeoutError(f"The call did not finish within {timeout:g} seconds.")


def call_with_timeout[T](function: Callable[[], T], timeout: float) -> T:
    """Call `function` on a worker. After `timeout` seconds, cancel it and raise TimeoutError."""
    finished: SimpleQueue[BackgroundCall] = SimpleQueue()
    call = BackgroundCall(function, finished.put)
    try:
        call.start()
        wait_for_item(finished, timeout)
    except BaseException:
        call.cancel()
        raise
    return call.get_result()  # type: ignore[no-any-return]


def run_concurrently(functions: Sequence[Callable[[], None]]) -> None:
    """Call all the functions concurrently. When all have returned, raise the first error, if any.

    Each worker starts one more before its first call, and then takes calls until none is left. So
    calls that block get a thread each, and fast ones share a few.
    """
    if len(functions) <= 1:
        return functions[0]() if functions else None
    remaining = deque(enumerate(functions))
    outcomes: dict[int, BaseException | None] = {}
    all_finished: SimpleQueue[None] = SimpleQueue()
    workers: list[BackgroundCall] = []

    def start_worker() -> None:
        workers.append(worker := BackgroundCall(call_remaining, lambda _: None))
        worker.start()

    def call_remaining() -> None:
        if remaining:
            with suppress(RuntimeError):  # the system has no more threads, so the calls queue
                start_worker()
        with suppress(IndexError):  # no call is left
            while True:
                index, function = remaining.popleft()
                outcomes[index] = _capture_error(function)
                if len(outcomes) == len(functions):
                    all_finished.put(None)

    try:
        start_worker()
        wait_for_item(all_finished)
    except BaseException:
        remaining.clear()
        for worker in workers:
            worker.cancel()
        raise
    if errors := [error for _, error in sorted(outcomes.items()) if error is not None]:
        # A failure takes precedence, so that a pause cannot hide it.
        raise min(errors, key=lambda error: not isinstance(error, Exception))
    return None


def _capture_error(function: Callable[[], None]) -> BaseException | None:
    try:
        copy_context().run(function)
    except BaseException as error:
        return error
    return None


def await_result(result: Any) -> Any:
    """Block until an awaitable has its value, and return it. Return any other result unchanged."""
    if not hasattr(type(result), "__await__"):
        return result
    outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()
    loop = caller_event_loop.get() or _get_shared_event_loop(_async_depth.get())
    # The event loop fills and reads this list, so a cancellation cannot precede the task.
    tasks: list[asyncio.Task[None]] = []
    try:
        loop.call_soon_threadsafe(
            lambda: tasks.append(loop.create_task(_await_outcome(result, outcome)))
        )
        value, error = wait_for_item(outcome)
    except BaseException:
        with suppress(RuntimeError):  # the caller's event loop has closed
            loop.call_soon_threadsafe(lambda: [task.cancel() for task in tasks])
        raise
    if error is not None:
        raise error
    return value


async def _await_outcome(awaitable: Awaitable[Any], outcome: SimpleQueue[Any]) -> None:
    # A graph that this node invokes blocks this event loop, so its async nodes need another.
    caller_event_loop.set(None)
    _async_depth.set(_async_depth.get() + 1)
    try:
        outcome.put((await awaitable, None))
    except BaseException as error:
        outcome.put((None, error))


def _get_shared_event_loop(depth: int) -> asyncio.AbstractEventLoop:
    """Async nodes use one event loop, so that they can share a lock, a queue or a client."""
    if depth not in _event_loops:
        loop = asyncio.new_event_loop()
        if _event_loops.setdefault(depth, loop) is loop:
            threading.Thread(target=loop.run_forever, name="tutor-async", daemon=True).start()
        else:  # a concurrent task created one first
            loop.close()
    return _event_loops[depth]


if hasattr(os, "register_at_fork"):  # threads do not survive a fork
    os.register_at_fork(after_in_child=_idle_workers.clear)
    os.register_at_fork(after_in_child=_event_loops.clear)
