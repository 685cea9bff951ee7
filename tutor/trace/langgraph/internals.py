"""Every use of LangGraph's private API, and every patch of its classes.

LangGraph's stream and callbacks leave out the route that an untraced router takes, a state that
was changed in place, a subgraph's private keys, and which graph a tool invokes. So the methods in
`PATCHED_METHODS` are wrapped. A wrapper changes no argument or result, and does nothing unless the
run has an `Observer` among its callbacks.
"""

import inspect
import sys
import threading
from collections.abc import Callable, Iterable
from functools import wraps
from importlib.metadata import version
from types import FrameType
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables.config import var_child_runnable_config
from langgraph._internal._constants import (
    ERROR,
    ERROR_SOURCE_NODE,
    INTERRUPT,
    NULL_TASK_ID,
    PUSH,
    TASKS,
)
from langgraph.constants import END
from langgraph.graph._branch import BranchSpec
from langgraph.pregel import Pregel
from langgraph.pregel._io import read_channels
from langgraph.pregel._loop import PregelLoop
from langgraph.pregel._task_status import CONTROL_WRITES
from langgraph.store.base import BaseStore
from langgraph.store.base.batch import AsyncBatchedBaseStore
from langgraph.types import Send, StateSnapshot

from tutor.engine.errors import ConfigError

__all__ = ["CONTROL_WRITES", "ERROR", "ERROR_SOURCE_NODE", "INTERRUPT", "NULL_TASK_ID", "TASKS"]

Write = tuple[str, Any]  # a channel and the value written to it

_patched: set[tuple[type, str]] = set()
_patch_lock = threading.Lock()


class Observer(BaseCallbackHandler):
    """A callback handler that the patched methods also call. A loop is one run of one graph."""

    def on_loop_loaded(self, loop: Any, graph: Any) -> None:
        """The checkpoint is loaded, and the input is not yet applied."""

    def on_loop_started(self, loop: Any) -> None:
        """The input is applied."""

    def on_step_started(self, loop: Any) -> None:
        """`loop.tasks` is about to run."""

    def on_step_finished(self, loop: Any) -> None:
        """The tasks' writes are applied."""

    def on_route_to_end(self, run_id: UUID) -> None:
        """A router of the task with this callback `run_id` chose END, which writes nothing."""

    def on_store_operation(
        self, run_id: UUID, operation: str, arguments: dict[str, Any], result: Any
    ) -> None:
        """A method of a store has returned."""


def read_state(loop: Any) -> Any:
    """Return the value of every key, including those that the output schema leaves out."""
    return read_channels(loop.channels, loop.stream_keys)


def read_checkpoint(graph: Any, checkpointer: Any, saved: Any) -> StateSnapshot:
    """`saved` is a CheckpointTuple. Its pending writes are applied to the result's values."""
    saved = saved._replace(checkpoint={**saved.checkpoint})
    for key in ("channel_versions", "versions_seen"):  # applying writes modifies them
        saved.checkpoint[key] = {
            name: {**item} if isinstance(item, dict) else item
            for name, item in saved.checkpoint[key].items()
        }
    snapshot: StateSnapshot = graph._prepare_state_snapshot(
        saved.config, saved, saver=checkpointer, live=True
    )
    return snapshot


def get_send_index(task: Any) -> int | None:
    """Return the index of the task's Send among all those of its step, if a Send created it."""
    return task.path[1] if task.path[0] == PUSH and type(task.path[1]) is int else None


def find_targets(writes: Iterable[Write]) -> list[str]:
    """Return the names of the nodes that the writes trigger, whether or not such nodes exist."""
    targets = []
    for channel, value in writes:
        if channel == TASKS and isinstance(value, Send):
            targets.append(value.node)
        elif channel.startswith("branch:to:"):
            targets.append(channel.removeprefix("branch:to:"))
        elif channel.startswith("join:"):
            targets.append(channel.rpartition(":")[2])
    return targets


def _find_observers(manager: Any) -> list[Observer]:
    handlers = getattr(manager, "handlers", ())
    return [handler for handler in handlers if isinstance(handler, Observer)]


def _find_running_graph() -> Any:
    """A loop has no reference to its graph, whose `stream` or `astream` is on the call stack."""
    frame: FrameType | None = sys._getframe(1)
    while frame and Pregel not in type(frame.f_locals.get("self")).__mro__:
        frame = frame.f_back
    return frame.f_locals["self"] if frame else None


def _wrap_first(method: Any) -> Any:
    def apply_input(loop: Any, *args: Any, **kwargs: Any) -> Any:
        observers = _find_observers(loop.manager)
        for observer in observers:
            observer.on_loop_loaded(loop, _find_running_graph())
        result = method(loop, *args, **kwargs)
        for observer in observers:
            observer.on_loop_started(loop)
        return result

    return apply_input


def _wrap_tick(method: Any) -> Any:
    def start_step(loop: Any) -> Any:
        has_tasks = method(loop)
        for observer in _find_observers(loop.manager) if has_tasks else ():
            observer.on_step_started(loop)
        return has_tasks

    return start_step


def _wrap_after_tick(method: Any) -> Any:
    def finish_step(loop: Any) -> None:
        step = loop.step
        try:
            method(loop)
        finally:  # interrupt_after raises once the step is complete
            for observer in _find_observers(loop.manager) if loop.step != step else ():
                observer.on_step_finished(loop)

    return finish_step


def _wrap_finish(method: Any) -> Any:
    def apply_route(branch: Any, writer: Any, input: Any, result: Any, config: Any) -> Any:
        output = method(branch, writer, input, result, config)
        for observer in _find_observers(config.get("callbacks")):
            for choice in result if isinstance(result, list | tuple) else [result]:
                if not isinstance(choice, Send) and (
                    (branch.ends[choice] if branch.ends else choice) == END
                ):
                    observer.on_route_to_end(config["callbacks"].parent_run_id)
        return output

    return apply_route


def _wrap_store_method(method: Any) -> Any:
    signature, operation = inspect.signature(method), method.__name__.removeprefix("a")

    def notify_observers(args: Any, kwargs: Any, result: Any) -> Any:
        manager: Any = (var_child_runnable_config.get() or {}).get("callbacks")
        for observer in _find_observers(manager):
            arguments = signature.bind(*args, **kwargs).arguments
            observer.on_store_operation(manager.parent_run_id, operation, arguments, result)
        return result

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return notify_observers(args, kwargs, await method(*args, **kwargs))

    def call(*args: Any, **kwargs: Any) -> Any:
        return notify_observers(args, kwargs, method(*args, **kwargs))

    return call_async if inspect.iscoroutinefunction(method) else call


_STORE_OPERATIONS = "get", "search", "put", "delete"
PATCHED_METHODS: list[tuple[type, str, Callable[[Any], Any]]] = [
    (PregelLoop, "_first", _wrap_first),
    (PregelLoop, "tick", _wrap_tick),
    (PregelLoop, "after_tick", _wrap_after_tick),
    (BranchSpec, "_finish", _wrap_finish),
    *((BaseStore, name, _wrap_store_method) for name in _STORE_OPERATIONS),
    # The synchronous methods of AsyncBatchedBaseStore call these.
    *(
        (cls, f"a{name}", _wrap_store_method)
        for cls in (BaseStore, AsyncBatchedBaseStore)
        for name in _STORE_OPERATIONS
    ),
]


def install_patches() -> None:
    """Wrap each of `PATCHED_METHODS`, unless that is done."""
    for cls, name, _ in PATCHED_METHODS:
        if name not in vars(cls):
            raise ConfigError(
                f"graph-tutor cannot record LangGraph {version('langgraph')}, which has no "
                f"{cls.__name__}.{name}. Upgrade graph-tutor, or install an earlier LangGraph."
            )
    with _patch_lock:
        for cls, name, wrap in PATCHED_METHODS:
            if (cls, name) not in _patched:
                setattr(cls, name, wraps(vars(cls)[name])(wrap(vars(cls)[name])))
                _patched.add((cls, name))
