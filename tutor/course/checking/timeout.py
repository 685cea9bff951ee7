"""Stops a call that exceeds its time limit, without counting time lost to a busy machine."""

import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from tutor._core.tracebacks import is_user_file

TICK_SECONDS = 0.05
IDLE_CPU_SECONDS = 0.001  # a tick that used less was spent blocked, not waiting for a core
HAS_INTERVAL_TIMER = hasattr(signal, "setitimer")  # Windows has none

Interrupt = Callable[[FrameType | None], None]


class TrialTimeout(BaseException):
    """Not an Exception, so that the learner's `except Exception` does not catch it."""


class _TimeBudget:
    def __init__(self, cpu_seconds: float) -> None:
        self._limit = cpu_seconds
        self._start = self._last = time.process_time()
        self._tick_count = self._idle_tick_count = 0

    def tick(self) -> None:
        now = time.process_time()
        self._tick_count += 1
        self._idle_tick_count += now - self._last < IDLE_CPU_SECONDS
        self._last = now

    @property
    def is_exhausted(self) -> bool:
        return (
            time.process_time() - self._start >= self._limit
            or self._idle_tick_count * TICK_SECONDS >= 2 * self._limit
            or self._tick_count * TICK_SECONDS >= 20 * self._limit
        )


def call_with_timeout[T](cpu_seconds: float, function: Callable[[], T]) -> T:
    """Call `function`, which may compute for `cpu_seconds` and be blocked for twice as long."""
    if threading.current_thread() is not threading.main_thread():
        return function()  # only the main thread handles signals
    budget, interrupt_count = _TimeBudget(cpu_seconds), 0

    def call_function() -> T:
        return function()

    def interrupt(frame: FrameType | None) -> None:
        nonlocal interrupt_count
        frames = [outer for outer, _ in traceback.walk_stack(frame)]
        codes = [outer.f_code for outer in frames]
        if call_function.__code__ in codes:  # otherwise the call has just returned
            interrupt_count += 1
            if interrupt_count > 1:
                _raise_on_next_line(frames[: codes.index(call_function.__code__)])
            raise TrialTimeout

    tracer = sys.gettrace()
    start_timer = _start_interval_timer if HAS_INTERVAL_TIMER else _start_timer_thread
    try:
        with start_timer(budget, interrupt):
            result = call_function()
    finally:
        if interrupt_count > 1:
            sys.settrace(tracer)
    if budget.is_exhausted:  # it caught the timeout, or was in a call that cannot be interrupted
        raise TrialTimeout
    return result


def _raise_on_next_line(frames: list[FrameType]) -> None:
    """Get past a bare `except:` by raising again on the first line of its body."""

    def trace_line(frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            raise TrialTimeout
        return trace_line

    sys.settrace(lambda *_: None)
    for frame in frames:
        if is_user_file(frame.f_code.co_filename):
            frame.f_trace = trace_line


@contextmanager
def _start_interval_timer(budget: _TimeBudget, interrupt: Interrupt) -> Iterator[None]:
    def handle_alarm(signal_number: int, frame: FrameType | None) -> None:
        budget.tick()
        if budget.is_exhausted:
            interrupt(frame)

    previous_handler = signal.signal(signal.SIGALRM, handle_alarm)
    previous_timer = signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *previous_timer)
        signal.signal(signal.SIGALRM, previous_handler)


@contextmanager
def _start_timer_thread(budget: _TimeBudget, interrupt: Interrupt) -> Iterator[None]:
    """Count ticks in a thread, since a blocked main thread runs no signal handler on Windows."""
    stop = threading.Event()

    def count_ticks() -> None:
        while not stop.wait(TICK_SECONDS):
            budget.tick()
            if budget.is_exhausted:
                signal.raise_signal(signal.SIGINT)  # the one signal that ends time.sleep there

    def handle_sigint(signal_number: int, frame: FrameType | None) -> None:
        if not budget.is_exhausted:
            raise KeyboardInterrupt
        interrupt(frame)

    previous_handler = signal.signal(signal.SIGINT, handle_sigint)
    thread = threading.Thread(target=count_ticks, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        signal.signal(signal.SIGINT, previous_handler)
